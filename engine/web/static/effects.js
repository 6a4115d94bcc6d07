// What a task does or did: each object before and after, the exact calls, and
// what nothing takes back.

/** @import { Call, Change, Effects, Line } from "./api.js" */
import { button, count, gradually, h, section, tag } from "./dom.js";

/** @param {Effects} effects */
export function changes({ changes }) {
  return changes.length > 0 && gradually(h("div", "stack tight"), changes, 20, change);
}

/** @param {Effects} effects */
export function calls({ calls }) {
  return calls.length > 0 && gradually(h("ol", "calls"), calls, 50, call);
}

/** @param {Effects} effects */
export function stays({ stays }) {
  const list = gradually(h("ul", "stays"), stays, 10, (text) => h("li", "", text));
  return stays.length > 0 && h("div", "notice warn", h("strong", "", "Nothing takes this back"), list);
}

/** @param {Effects} effects */
export function notes({ notes }) {
  return notes.length > 0 && h("div", "notice warn", gradually(h("ul"), notes, 10, (text) => h("li", "", text)));
}

/**
 * Returns all that a person needs to judge a plan, what is final first.
 * @param {Effects} effects
 */
export function plan(effects) {
  const sent = calls(effects);
  return [stays(effects), notes(effects), changes(effects), sent && section(`Sends exactly ${count(effects.calls.length, "call")}`, sent)];
}

/** @param {Call} call */
function call({ text, outcome, error }) {
  return h("li", "", h("code", "", text), outcome && tag("bad", outcome), error && h("p", "soft small", error));
}

/** @param {Change} change */
function change({ kind, type, name, title, fields }) {
  const tone = /** @type {const} */ ({ created: "good", changed: "accent", deleted: "bad" })[kind];
  const rows = fields.map((field) =>
    h("tr", { hidden: !field.changed },
      h("th", { scope: "row" }, field.name),
      kind !== "created" && cell(field.before, "del"),
      kind !== "deleted" && cell(field.after, "ins")));
  const same = rows.filter((row) => row.hidden);
  const toggle = button("quiet", `Show ${count(same.length, "unchanged field")}`, () => {
    for (const row of same) row.hidden = !row.hidden;
    toggle.textContent = `${same[0]?.hidden ? "Show" : "Hide"} ${count(same.length, "unchanged field")}`;
  });
  const columns = ["Field", kind !== "created" && "Before", kind !== "deleted" && "After"];
  return h("div", "change",
    h("header", "row", h("strong", "", name), h("bdi", "grow", title), h("span", "soft small", type), tag(tone, kind)),
    rows.length > 0 && h("table", "",
      h("thead", "", h("tr", "", ...columns.map((column) => column && h("th", { scope: "col" }, column)))),
      h("tbody", "", ...rows)),
    same.length > 0 && toggle);
}

/**
 * @param {Line[]} lines
 * @param {"del" | "ins"} mark
 */
function cell(lines, mark) {
  const element = h("td");
  for (const line of lines) element.append(h(line.marked ? mark : line.aside ? "i" : "span", "", line.text));
  return element;
}
