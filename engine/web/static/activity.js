// The journal, newest first: each task in a sentence that opens on what it changed.

/** @import { Entry, Look, Task, View } from "./api.js" */
/** @import { Icon, Tone } from "./dom.js" */
import { get, post } from "./api.js";
import { firstSteps } from "./connectors.js";
import { dialog } from "./dialog.js";
import { button, choice, clipped, clock, code, count, disc, empty, facts, failure, fill, focusRow, fold, h, heading, icon, item, part, sync, tag } from "./dom.js";
import { calls, changes, notes, stays } from "./effects.js";
import { follow } from "./task.js";

/** @typedef {{entries: Entry[], next: string, problem?: string, searching?: boolean, bare?: boolean}} Page */

/**
 * @param {string} wanted the id of a task to find and open
 * @param {URLSearchParams} kept the search, which lives in the address so that Back returns to it
 * @returns {View}
 */
export function activity(wanted, kept) {
  const query = { q: kept.get("q") ?? wanted, reads: kept.get("reads") ?? "" };
  /** @type {Page} all that is shown; next leads to what is older */
  let shown = { entries: [], next: "" };
  let turn = Promise.resolve();
  const days = h("div", "stack");
  const note = h("div", { hidden: true });
  const searching = h("p", { class: "soft small more", role: "status", hidden: true }, "Searching older entries…");
  const older = button("more", "Show older", async () => {
    const known = shown.entries.length;
    await inTurn(loadOlder);
    const first = shown.entries[known] ?? shown.entries.at(-1);
    if (first) focusRow(idOf(first));
  });
  older.hidden = true;
  const search = h("input", { type: "search", value: query.q, placeholder: "Search", "aria-label": "Search activity" });
  const filter = choice("Show", [["", "Changes"], ["1", "Everything"]], query.reads, (reads) => {
    query.reads = reads;
    return restart();
  });
  const element = h("div", "",
    heading("Activity", "What was changed, and the way back.", filter, h("label", "search", icon("search"), search)),
    h("div", "stack", note, days, searching, older));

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
    if (page === shown) return;
    shown = page;
    const groups = Map.groupBy(page.entries, (entry) => dayOf(entry.time));
    sync(days, [...groups.keys()], String, (day) => h("section", "stack tight", h("h2", "label", day), h("div", "card list")));
    [...groups.values()].forEach((entries, i) => sync(/** @type {Element} */ (days.children[i]?.lastChild), entries, (entry) => entry.key, row));
    searching.hidden = !page.searching;
    older.hidden = !page.next || !searching.hidden;
    days.hidden = page.entries.length === 0;
    note.hidden = !page.problem && !(days.hidden && searching.hidden);
    fill(note, page.problem ? failure(page.problem) : nothing(query.q, page));
    openWanted();
    if (page.searching) searchOn(page);
  }

  function openWanted() {
    const found = wanted && shown.entries.find((entry) => entry.id === wanted);
    if (!found) return;
    wanted = "";
    document.getElementById(idOf(found))?.setAttribute("open", "");
    focusRow(idOf(found));
  }

  /** @param {Page} page where a search has paused */
  function searchOn(page) {
    const typed = query.q;
    inTurn(async () => (shown === page && typed === query.q && element.isConnected ? loadOlder() : shown)).catch(fail);
  }

  /** @param {unknown} error */
  function fail(error) {
    fill(note, failure(error)).hidden = false;
  }

  let restarts = 0;
  function restart() {
    const mine = ++restarts; // skip the searches that more typing has overtaken
    return inTurn(async () => (mine === restarts ? get("activity", query) : shown)).catch(fail);
  }

  function keep() {
    const given = new URLSearchParams(Object.entries(query).filter(([, text]) => text));
    history.replaceState(null, "", given.size > 0 ? `#activity?${given}` : "#activity");
  }

  let typing = 0;
  search.addEventListener("input", () => {
    query.q = search.value.trim();
    keep();
    clearTimeout(typing);
    typing = setTimeout(restart, 150);
  });
  search.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault(); // or it would also clear the box
    /** @type {HTMLElement} */ (days.querySelector(".stop") ?? part("main")).focus();
  });
  filter.addEventListener("click", keep);
  return { element, refresh: () => inTurn(() => get("activity", { ...query, through: String(shown.entries.at(-1)?.number ?? 0) })) };
}

/**
 * @param {string} search
 * @param {Page} page
 */
function nothing(search, { bare }) {
  if (search) return empty("search", "Nothing matches", "Search looks for every word in a row, and in its objects, calls and program. Put a phrase in quotes.");
  if (bare) return firstSteps();
  return empty("activity", "Nothing has been changed yet", "When your AI changes something through mcpdelta, it shows here with what it was before, and a way to undo it.");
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

/** @type {Record<Look, [Tone, Icon]>} */
const looks = {
  confirmed: ["good", "check"],
  undo: ["accent", "undo"],
  undone: ["plain", "check"],
  unread: ["plain", "play"],
  warned: ["warn", "alert"],
  stopped: ["bad", "alert"],
  refused: ["warn", "stop"],
  kept: ["accent", "bolt"],
  read: ["plain", "eye"],
  other: ["plain", "plug"],
};

/** @param {Entry} entry */
const idOf = (entry) => `entry-${entry.key}`;

/** @param {Entry} entry */
function row(entry) {
  const [tone, name] = looks[entry.look];
  const summary = [
    disc(tone, name),
    h("span", "grow", h("span", "title", entry.sentence), entry.cause && h("span", "cause", entry.cause),
      facts(h("time", { datetime: entry.time }, clock(entry.time)), ...entry.facts, entry.id && code(entry.id))),
    entry.tag && tag(tone, entry.tag),
  ];
  const element = entry.id && entry.tag !== "pruned"
    ? item(summary, async () => details(entry, await get(`entries/${entry.key}`)))
    : h("div", { class: "item flat stop", tabindex: "-1" }, ...summary);
  element.id = idOf(entry);
  element.classList.toggle("undone", entry.look === "undone");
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
    (task.canUndo || task.canRepeat) && h("div", "row",
      task.canUndo && action(entry.look === "stopped" ? "Undo what stays" : "Undo", "undo", "undo"),
      task.canRewind && action("Undo back to here", "rewind", "rewind"),
      task.canRepeat && action(entry.look === "stopped" ? "Try again" : "Do again", "redo", "again")),
    task.state && h("p", "state", task.state),
    notes(task),
    stays(task),
    ...changes(task),
    (sent || task.program) && h("div", "stack tight",
      sent && fold(count(task.calls.length, "call"), sent),
      task.program && fold("Program", h("pre", "", clipped(task.program, 5000)), task.args && h("pre", "", clipped(`args = ${task.args}`)))),
  ];
}
