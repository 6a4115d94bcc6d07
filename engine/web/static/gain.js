// What mcpdelta did in the AI's place. Measured and modeled figures each have a
// card and a chart of their own, and are never added.

/** @import { View } from "./api.js" */
import { get } from "./api.js";
import { choice, count, empty, fill, h, heading } from "./dom.js";

/**
 * @typedef {{from: string, calls: number, saved: number}} Bar a day, or several
 * @typedef {{programs: number, errors: number, shortcuts: number, calls: number, answerTokens: number}} Measured
 * @typedef {{savedTokens: number, toolTokens: number, ownToolTokens: number}} Modeled
 * @typedef {{measured: Measured, modeled: Modeled, byApp: {app: string, measured: Measured}[],
 *   method: {tokens: string, savedTokens: string, toolTokens: string}, bars: Bar[], barDays: number}} Gain
 */

/** @type {(n: number) => string} */
const short = (n) => n.toLocaleString("en", Math.abs(n) < 10000 ? {} : { notation: "compact", maximumFractionDigits: 1 });

/** @returns {View} */
export function gain() {
  let days = "7";
  const body = h("div", "stack");
  async function refresh() {
    const asked = days;
    /** @type {Gain} */
    const g = await get("gain", { days });
    if (asked !== days) return;
    if (g.byApp.length > 0) fill(body, measured(g), modeled(g));
    else fill(body, empty("chart", "Nothing to add up yet", "Figures appear once your AI has run a program through mcpdelta in this period."));
  }
  const period = choice("Period", [["7", "7 days"], ["30", "30 days"], ["all", "All time"]], days, (chosen) => {
    days = chosen;
    return refresh();
  });
  return { element: h("div", "", heading("Gain", "What mcpdelta did in your AI’s place.", period), body), refresh };
}

/** @type {(name: string, value: string, note?: string | false) => HTMLElement} */
const figure = (name, value, note) => h("div", "", h("dt", "", name), h("dd", "figure", value), note && h("dd", "soft small", note));

/** @param {Gain} g */
function measured(g) {
  const { programs, errors, shortcuts, calls, answerTokens } = g.measured;
  return h("section", "card pad stack",
    h("h2", "", "Measured on this machine"),
    h("dl", "figures",
      figure("Programs your AI ran", short(programs), errors > 0 && `${short(errors)} stopped on an error`),
      figure("Shortcuts without AI", short(shortcuts)),
      figure("Server calls", short(calls)),
      figure("Server answers read", `≈ ${short(answerTokens)}`, "tokens; not a saving")),
    chart(g, "Server calls", (day) => day.calls),
    h("p", "soft small", "By app: ", g.byApp.map((share) => `${share.app} ${count(share.measured.calls, "call")}`).join(" · ")));
}

/** @param {Gain} g */
function modeled(g) {
  const { savedTokens, toolTokens, ownToolTokens } = g.modeled;
  return h("section", "card pad stack modeled",
    h("div", "", h("h2", "", "Modeled"), h("p", "soft small", "Never added to what is measured. ", g.method.tokens)),
    h("dl", "figures",
      savedTokens < 0
        ? figure("Tokens saved", "None", `≈ ${short(-savedTokens)} more were spent. ${g.method.savedTokens}`)
        : figure("Tokens saved", `≈ ${short(savedTokens)}`, g.method.savedTokens),
      figure("Tool definitions without mcpdelta", `≈ ${short(toolTokens)}`, `Tokens, against ≈ ${short(ownToolTokens)} with it. ${g.method.toolTokens}`)),
    chart(g, g.bars.some((day) => day.saved < 0) ? "Tokens saved, or spent in addition" : "Tokens saved", (day) => day.saved));
}

/**
 * @param {Gain} g
 * @param {string} title
 * @param {(day: Bar) => number} amount
 */
function chart({ bars: days, barDays }, title, amount) {
  const amounts = days.map(amount);
  const top = roundUp(Math.max(...amounts.map(Math.abs)));
  const bottom = amounts.some((n) => n < 0) ? -top : 0; // a loss hangs below the middle line
  /** @param {number} n */
  const share = (n) => `${(100 * n) / (top - bottom)}%`;
  const labelEvery = Math.ceil(days.length / 8);
  /** @param {Bar} day */
  const date = (day) => new Date(`${day.from}T12:00`).toLocaleDateString("en", { month: "short", day: "numeric" });
  const bars = days.map((day) => {
    const bar = h("span", "bar");
    const n = amount(day);
    bar.style.height = n === 0 ? "0" : `max(2px, ${share(Math.abs(n))})`;
    bar.style.bottom = share(Math.min(n, 0) - bottom);
    const text = `${date(day)}: ${n < 0 ? `${short(-n)} more spent` : n.toLocaleString("en")}`;
    return h("li", { title: text }, bar, h("span", "unseen", text));
  });
  const dates = days.map((day, i) => {
    const nth = (days.length - 1 - i) / labelEvery; // a narrow window keeps every other one
    return h("span", nth % 2 === 1 ? "minor" : "", Number.isInteger(nth) && date(day));
  });
  return h("figure", "chart",
    h("figcaption", "", `${title}, ${barDays === 1 ? "each day" : `every ${barDays} days`}`),
    h("div", { class: "scale", "aria-hidden": "true" }, ...[top, (top + bottom) / 2, bottom].map((n) => h("span", "", n < 0 ? `${short(-n)} more` : short(n)))),
    h("ol", "bars", ...bars),
    h("div", { class: "dates", "aria-hidden": "true" }, ...dates));
}

/**
 * Returns a round number, at least n, whose half is whole.
 * @param {number} n
 */
function roundUp(n) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(n, 1)));
  return 2 * unit * Math.max(1, Math.ceil(n / unit / 2));
}
