// What a task does or did: its objects before and after, the exact calls, and
// what nothing takes back.

/** @import { Block, Call, Direct, Effects, Field, Kind } from "./api.js" */
/** @import { Child, Tone } from "./dom.js" */
import { diff, table, words } from "./diff.js";
import { button, clipped, count, fold, gradually, h, notice, section, tag } from "./dom.js";

/** @param {Effects} effects */
export function changes({ blocks, direct }) {
  return [
    blocks.length > 0 && gradually(h("div", "stack tight"), blocks, 10, (one) => block(one)),
    direct.length > 0 && gradually(h("div", "stack tight"), direct, 5, directCall),
  ];
}

/** @param {Effects} effects */
export function calls({ calls }) {
  return calls.length > 0 && gradually(h("ol", "calls"), calls, 50, call);
}

/** @type {(texts: string[]) => HTMLElement} */
export const bullets = (texts) => gradually(h("ul", texts.length > 1 ? "bullets" : ""), texts, 10, (text) => h("li", "", clipped(text)));

/** @param {{stays: string[]}} effects */
export const stays = ({ stays }) => stays.length > 0 && notice("warn", h("strong", "", "Nothing takes this back"), bullets(stays));

/** @param {{notes: string[]}} effects */
export const notes = ({ notes }) => notes.length > 0 && notice("warn", bullets(notes));

/**
 * Returns all that a person needs to judge a plan, what is final first. Its calls are in view if they are few and short.
 * @param {Effects} effects
 */
export function plan(effects) {
  const sent = calls(effects);
  const brief = effects.calls.length <= 10 && effects.calls.every(({ text }) => text.length <= 300);
  return [stays(effects), notes(effects), ...changes(effects), sent && (brief ? section : fold)(`Sends exactly ${count(effects.calls.length, "call")}`, sent)];
}

/** @param {Call} call */
function call({ text, outcome, error }) {
  return h("li", "", h("code", "", clipped(text)), outcome && tag("bad", outcome), error && h("p", "soft small", clipped(error)));
}

/** @param {Direct} direct */
function directCall({ tool, failed, args, edits, samples }) {
  return h("div", "change",
    h("header", "row", h("strong", "grow", tool), failed ? tag("bad", "gave an error") : tag("plain", "call")),
    ...args.map((arg) => field({ ...arg, changed: false, lines: arg.lines.map((line) => ({ ...line, sign: line.sign && " " })) }, "created")),
    ...edits.map((edit) => field(edit, "changed")),
    ...samples.flatMap((sample) => [h("p", "caption", "The first that it reaches, as they are now"), table(sample)]));
}

/** @type {Record<Kind, Tone>} */
const tones = { created: "good", changed: "accent", deleted: "bad", moved: "accent" };

/**
 * @param {Block} block
 * @param {[string, string]} [sides] what its two states are called
 */
export function block({ kind, type, name, title, odd, fields, table: rows }, sides = ["Before", "After"]) {
  const twoSided = kind === "changed" || kind === "moved";
  const diffs = fields.filter((one) => one.changed && one.lines.length > 0);
  const values = fields.filter((one) => one.changed && one.lines.length === 0);
  const same = fields.filter((one) => !one.changed);
  return h("div", "change",
    h("header", "row", h("strong", "", name), h("bdi", "grow", title), h("span", "soft small", type), odd ? tag("warn", "unlike the rest") : tag(tones[kind], kind)),
    twoSided && values.length > 0 && h("div", "pair columns", h("span", "name"), ...sides.map((side) => h("span", "", side))),
    ...values.map((one) => field(one, kind)),
    ...diffs.map((one) => field(one, kind)),
    same.length > 0 && reveal(count(same.length, "unchanged field"), () => same.map((one) => field(one, "created"))),
    rows && (rows.folded ? reveal("which", () => [table(rows)]) : table(rows)));
}

/**
 * Builds a button that shows and hides what is below it.
 * @param {string} what
 * @param {() => Child[]} draw
 */
function reveal(what, draw) {
  const toggle = button("quiet", `Show ${what}`, () => {
    const hiding = toggle.ariaExpanded === "true";
    if (hiding) toggle.nextSibling?.remove();
    else toggle.after(h("div", "", ...draw()));
    toggle.ariaExpanded = String(!hiding);
    toggle.textContent = `${hiding ? "Show" : "Hide"} ${what}`;
  });
  toggle.ariaExpanded = "false";
  return h("div", "reveal", toggle);
}

/**
 * @param {Field} field
 * @param {Kind} kind
 */
function field({ name, changed, before, after, lines, numbered }, kind) {
  const label = h("span", "name", name);
  if (lines.length > 0) return h("div", "pair whole", label, diff(lines, numbered));
  /** @type {(mark: "del" | "ins", spans: Field["before"]) => HTMLElement} */
  const side = (mark, spans) => h("span", "value", h(changed && !spans.every((span) => span.aside) ? mark : "span", "", ...words(spans)));
  return h("div", "pair", label, kind !== "created" && side("del", before), kind !== "deleted" && side("ins", after));
}
