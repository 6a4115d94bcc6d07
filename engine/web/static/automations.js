// The automations: shortcuts that run on a schedule, within what a person has approved.

/** @import { Card, Outcome, View } from "./api.js" */
/** @import { Tone } from "./dom.js" */
import { get, post } from "./api.js";
import { confirm, dialog } from "./dialog.js";
import { button, code, consent, count, disc, empty, facts, failure, fill, h, heading, icon, item, notice, section, sync, tag, toast } from "./dom.js";
import { notes, plan } from "./effects.js";
import { conclude, link, progress } from "./task.js";

/**
 * @typedef {{time: string, outcome: "running" | "done" | "failed" | "waiting", id?: string}} Run
 * @typedef {{name: string, shortcut: string, inputs: string, when: string, state: "proposed" | "paused" | "active", nextRun: string | null,
 *   lastRun: Run | null, why: string, failures: number, tools: string[], finalTools: string[], maxChanges: number}} Automation
 * @typedef {{automation: Automation, code: string, plan?: Card, notes: string[], digest: string}} Review
 */

/** @returns {View} */
export function automations() {
  const problem = h("div", { hidden: true });
  const timer = notice("plain", "No timer is on, so these run only while an AI app or this page does. To have them always run: ", code("mcpdelta automation timer on"));
  const list = h("div", { class: "card list", hidden: true });
  const none = empty("clock", "No automations yet",
    "Ask your AI to propose one for a shortcut, and approve it here. Or add one: ", code("mcpdelta automation add NAME --shortcut SHORTCUT --every 1h"));
  none.hidden = timer.hidden = true;
  return {
    element: h("div", "", heading("Automations", "Shortcuts that run on a schedule, with no AI."), h("div", "stack", problem, none, list, timer)),
    unstamped: true,
    async refresh() {
      /** @type {{automations: Automation[], lacksTimer: boolean, problem: string}} */
      const found = await get("automations");
      sync(list, found.automations, (automation) => automation.name, row);
      if (problem.textContent !== found.problem) fill(problem, failure(found.problem));
      problem.hidden = !found.problem;
      timer.hidden = !found.lacksTimer;
      list.hidden = found.automations.length === 0;
      none.hidden = !list.hidden;
    },
  };
}

/** @type {(time: string) => string} */
const when = (time) => new Date(time).toLocaleString("en", { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/**
 * @param {Automation} a
 * @returns {[Tone, string, string?]} how it looks, what its tag says, and why
 */
function standing({ state, failures, lastRun, why }) {
  if (state === "proposed") return ["warn", "needs your approval"];
  if (state === "paused") return failures > 1 ? ["bad", "paused", `${failures} runs in a row failed. ${why}`] : ["plain", "paused"];
  if (lastRun?.outcome === "waiting") return ["warn", lastRun.id ? "a run waits for you" : "a run was not approved", why];
  if (lastRun?.outcome === "failed") return ["bad", "last run failed", why];
  return ["accent", lastRun?.outcome === "running" ? "running" : ""];
}

/** @param {Automation} a */
function row(a) {
  const [tone, label, why] = standing(a);
  const element = item([
    disc(tone, "clock"),
    h("span", "grow", h("span", "title", a.name), why && h("span", "cause", why),
      facts(`runs ${a.shortcut}`, a.when, a.nextRun && `next ${when(a.nextRun)}`, a.lastRun && `last ${when(a.lastRun.time)}`)),
    label && tag(tone, label),
  ], () => [actions(a), terms(a)]);
  element.id = `automation-${a.name}`;
  return element;
}

/** @type {(a: Automation, verb: string, body?: object) => Promise<any>} */
const send = (a, verb, body) => post(`automations/${encodeURIComponent(a.name)}/${verb}`, body);

/** @param {Automation} a */
function actions(a) {
  const last = a.lastRun;
  /** @type {(verb: string, done: string) => () => Promise<void>} */
  const act = (verb, done) => () => send(a, verb).then(() => toast(`${a.name} is ${done}.`));
  return h("div", "row",
    a.state === "proposed" && button("primary", "Review", () => void review(a)),
    a.state === "paused" && consent("primary", "Resume", act("resume", "active again")),
    a.state === "active" && button("", [icon("play"), "Run now"], () => void runNow(a)),
    a.state === "active" && button("", "Pause", act("pause", "paused")),
    last?.id && (last.outcome === "waiting" ? h("a", { href: `#approvals/${last.id}` }, "Answer the run that waits") : link({ id: last.id, sentence: "Last run" })),
    h("a", { href: `#activity?${new URLSearchParams({ q: `"automation ${a.name}"` })}` }, "All runs"),
    h("span", "grow"),
    a.state !== "proposed" && button("quiet", "Approve anew", () => void review(a)),
    button("quiet", "Remove", () => confirm(`Remove ${a.name}?`, [h("p", "", "It runs no more. Its shortcut and its past runs stay.")], ["Remove", act("remove", "removed")])));
}

/** @param {Automation} a */
function terms({ state, shortcut, inputs, when: schedule, tools, finalTools, maxChanges }) {
  const allowed = tools.map((tool) => (finalTools.includes(tool) ? `${tool} (also to delete, send or run)` : tool));
  const approved = state !== "proposed";
  const pairs = [
    ["Shortcut", shortcut],
    ["Inputs", inputs],
    ["Schedule", schedule],
    ["May call", approved && (allowed.join(", ") || "no tool that writes")],
    ["May make", approved && `at most ${count(maxChanges, "change")} a run`],
  ];
  return h("dl", "terms", ...pairs.map(([name, text]) => text && h("div", "", h("dt", "", name), h("dd", "", text))));
}

/**
 * Opens a dialog, and returns it with the answer to a request that may take a while.
 * @param {Automation} a
 * @param {string} title
 * @param {string} verb
 */
async function awaitIn(a, title, verb) {
  const box = dialog(title);
  box.show([h("p", "soft", "Working…"), progress().elements[1]], []);
  const answer = await send(a, verb).catch((error) => box.show([failure(error)], [button("", "Close", box.close)]));
  return { box, answer };
}

/** @param {Automation} a */
async function runNow(a) {
  const { box, answer } = await awaitIn(a, `Run ${a.name}`, "run");
  const { outcome, waiting } = /** @type {{outcome?: Outcome, waiting?: string}} */ (answer ?? {});
  if (outcome) conclude(box, "Apply", outcome);
  else if (answer) location.hash = `#approvals/${waiting}`;
}

/** @param {Automation} a */
async function review(a) {
  const { box, answer } = await awaitIn(a, `Approve ${a.name}?`, "review");
  if (!answer) return;
  const shown = /** @type {Review} */ (answer);
  box.show([
    h("p", "", "Each run of this exact code, within these limits, is made without asking. Any other, and any payment, waits for you."),
    terms(shown.automation),
    notes(shown),
    section("A run now, of which nothing was sent", ...(shown.plan ? plan(shown.plan) : [h("p", "", "It would change nothing.")])),
    section("Code", h("pre", "", shown.code.trim())),
  ], [
    button("", "Cancel", box.close),
    consent("primary", "Approve", async () => {
      await send(a, "approve", { digest: shown.digest });
      box.close();
      toast(`${a.name} is active.`);
    }),
  ]);
}
