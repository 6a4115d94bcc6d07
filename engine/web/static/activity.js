// The journal, newest first: each task in a sentence that opens on what it changed.

/** @import { Entry, Task, View } from "./api.js" */
/** @import { Icon, Tone } from "./dom.js" */
import { get, post } from "./api.js";
import { dialog, follow } from "./dialog.js";
import { button, choice, clock, count, disc, empty, facts, failure, fill, fold, h, heading, icon, item, sync, tag } from "./dom.js";
import { calls, changes, notes, stays } from "./effects.js";

/** @typedef {{entries: Entry[], next: string, problem?: string}} Page */

/** @returns {View} */
export function activity() {
  const query = { q: "", reads: "" };
  /** @type {Page} all that is shown; next leads to what is older */
  let shown = { entries: [], next: "" };
  let turn = Promise.resolve();
  const days = h("div", "stack");
  const note = h("div", { hidden: true });
  const older = button("more", "Show older", () => inTurn(loadOlder));
  older.hidden = true;

  /**
   * Runs loads one at a time, so that a slow answer never lands on a newer one.
   * @param {() => Promise<Page>} load
   */
  function inTurn(load) {
    const done = turn.then(async () => draw(await load()));
    turn = done.catch(() => {});
    return done;
  }

  async function loadOlder() {
    /** @type {Page} */
    const page = await get("activity", { ...query, from: shown.next });
    return { ...page, entries: [...shown.entries, ...page.entries] };
  }

  /** @param {Page} page */
  function draw(page) {
    shown = page;
    const groups = Map.groupBy(page.entries, (entry) => dayOf(entry.time));
    sync(days, [...groups.keys()], String, (day) => h("section", "stack tight", h("h2", "label", day), h("div", "card list")));
    [...groups.values()].forEach((entries, i) => sync(/** @type {Element} */ (days.children[i]?.lastChild), entries, (entry) => entry.key, row));
    older.hidden = !page.next;
    days.hidden = page.entries.length === 0;
    note.hidden = !days.hidden && !page.problem;
    fill(note, page.problem ? failure(page.problem) : nothing(query.q));
  }

  let restarts = 0;
  function restart() {
    const mine = ++restarts; // searching a long history is slow: skip those that more typing has overtaken
    return inTurn(async () => (mine === restarts ? get("activity", query) : shown)).catch((error) => (fill(note, failure(error)).hidden = false));
  }

  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search activity" });
  let typing = 0;
  search.addEventListener("input", () => {
    query.q = search.value.trim();
    clearTimeout(typing);
    typing = setTimeout(restart, 150);
  });
  const filter = choice("Show", [["", "Changes"], ["1", "Everything"]], "", (reads) => {
    query.reads = reads;
    return restart();
  });
  return {
    element: h("div", "",
      heading("Activity", "What was changed, and the way back.", filter, h("label", "search", icon("search"), search)),
      h("div", "stack", note, days, older)),
    refresh: () => inTurn(() => get("activity", { ...query, through: String(shown.entries.at(-1)?.number ?? 0) })),
  };
}

/** @param {string} search */
function nothing(search) {
  return search
    ? empty("search", "Nothing matches", "Search looks for every word in a task’s objects, calls, program, id and app.")
    : empty("activity", "Nothing has been changed yet", "When your AI changes something through mcpdelta, it shows here with what it was before, and a way to undo it.");
}

/** @param {string} time */
function dayOf(time) {
  const [day, now] = [new Date(time), new Date()];
  if (day.toDateString() === now.toDateString()) return "Today";
  const year = day.getFullYear() === now.getFullYear() ? undefined : "numeric";
  now.setDate(now.getDate() - 1);
  if (day.toDateString() === now.toDateString()) return "Yesterday";
  return day.toLocaleDateString("en", { weekday: "long", month: "long", day: "numeric", year });
}

/**
 * @param {Entry} entry
 * @returns {[Tone, Icon, string?]} how it looks, and what its tag says
 */
function look({ type, status, undoOf, undone, objects, caveats }) {
  if (type === "refuse") return ["warn", "stop", "not done"];
  if (type === "recover") return ["warn", "alert", "recovered"];
  if (type === "keep") return ["accent", "bolt"];
  if (type === "read") return ["plain", "eye"];
  if (type !== "apply") return ["plain", "plug"];
  if (undone) return ["plain", "check", "undone"];
  if (status === "failed") return ["bad", "alert", "stopped"];
  if (status === "partial") return ["warn", "undo", "in part"];
  if (caveats) return ["warn", "alert", "see its note"];
  if (objects === 0) return ["plain", "play", "not read back"];
  return undoOf ? ["accent", "undo"] : ["good", "check"];
}

/** @param {Entry} entry */
function row(entry) {
  const [tone, name, label] = look(entry);
  const summary = [
    disc(tone, name),
    h("span", "grow", h("span", "title", entry.sentence),
      facts(h("time", { datetime: entry.time }, clock(entry.time)), entry.connectors.join(", "), entry.app && `by ${entry.app}`,
        entry.shortcut && `shortcut ${entry.shortcut}`, entry.id && h("code", "", entry.id))),
    label && tag(tone, label),
  ];
  if (!entry.id) return h("div", "item flat", ...summary);
  const element = item(summary, async () => details(entry, await get(`entries/${entry.key}`)));
  element.id = `entry-${entry.key}`;
  element.classList.toggle("undone", entry.undone);
  return element;
}

/**
 * @param {Entry} entry
 * @param {Task} task
 */
function details(entry, task) {
  /** @type {(verb: string, name: Icon, route: string) => HTMLElement} */
  const action = (verb, name, route) =>
    button("", [icon(name), verb], () => void follow(dialog(`${verb}: ${entry.sentence}`), verb, post(`tasks/${entry.id}/${route}`)));
  const sent = calls(task);
  return [
    notes(task),
    changes(task),
    stays(task),
    (sent || task.program) && h("div", "stack tight",
      sent && fold(count(task.calls.length, "call"), sent),
      task.program && fold("Program", h("pre", "", task.program), task.args && h("pre", "", `args = ${task.args}`))),
    (task.canUndo || task.canRepeat) && h("div", "row", task.canUndo && action("Undo", "undo", "undo"), task.canRepeat && action("Do again", "redo", "again")),
  ];
}
