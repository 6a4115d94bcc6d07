// The shortcuts: run one without an AI, and decide which version runs.

/** @import { Line, View } from "./api.js" */
import { get, post } from "./api.js";
import { ask, confirm, dialog, field } from "./dialog.js";
import { diff } from "./diff.js";
import { button, code, consent, disc, empty, facts, failure, focusRow, h, heading, icon, item, notice, section, sync, tag, toast } from "./dom.js";
import { run } from "./run.js";
import { share } from "./share.js";

/**
 * @typedef {{name: string, type: string, options: string[], optional: boolean, secret: boolean, example: string}} Input
 * @typedef {{name: string, about: string, inputs: Input[], uses: string[], usesAny: boolean, code: string, fault: string, live: boolean,
 *   origin: "private" | "shared" | "added" | "project", file: string, heir: string, callers: string[], locked: boolean, trusted: boolean,
 *   fromElsewhere: boolean, version: string, diff: Line[], change?: {version: string, fault: string}}} Shortcut
 * @typedef {{shortcuts: Shortcut[], problems: string[], documents: string, project: string}} Shelf
 */

/** @type {Shelf} */
let shelf;

/** @returns {View} */
export function shortcuts() {
  const problems = h("div", { class: "stack tight", hidden: true });
  const list = h("div", { class: "card list", hidden: true });
  const none = empty("bolt", "No shortcuts yet", "When a task works, ask your AI to keep it as a shortcut. You can then run it from here, with no AI.");
  none.hidden = true;
  return {
    element: h("div", "", heading("Shortcuts", "Tasks that worked, ready to run again without an AI."), h("div", "stack", problems, none, list)),
    unstamped: true,
    async refresh() {
      shelf = await get("shortcuts");
      problems.hidden = shelf.problems.length === 0;
      list.hidden = shelf.shortcuts.length === 0;
      none.hidden = !list.hidden;
      sync(problems, shelf.problems, String, failure);
      sync(list, shelf.shortcuts, (shortcut) => shortcut.name, row);
    },
  };
}

/** @param {Shortcut} s */
function row(s) {
  const uses = s.usesAny ? "may use any connector" : s.uses.length > 0 && `uses ${s.uses.join(", ")}`;
  const element = item([
    disc(s.trusted && !s.fault ? "accent" : "warn", "bolt"),
    h("span", "grow", h("span", "title", s.name), facts(s.about, uses)),
    h("span", "row tags",
      s.live && tag("plain", "live"),
      s.origin !== "private" && tag("plain", s.locked ? `${s.origin}, locked` : s.origin),
      s.change && tag("warn", "change waiting"),
      s.fault && tag("bad", "can’t run"),
      !s.trusted && tag("warn", "not trusted")),
  ], () => [actions(s), s.fault && notice("bad", s.fault), review(s), section("Program", h("pre", "", s.code), s.file && h("code", "soft", s.file))]);
  element.id = `shortcut-${s.name}`;
  return element;
}

/**
 * Does something to a shortcut, and says so.
 * @param {Shortcut} s
 * @param {string} verb
 * @param {object} [body]
 * @param {string} [done] what to say, in place of the library's own words
 */
async function act(s, verb, body, done) {
  /** @type {string} */
  const said = await post(`shortcuts/${encodeURIComponent(s.name)}/${verb}`, body);
  toast(done ?? said);
}

/** @param {Shortcut} s */
const changed = (s) => h("div", "change", diff(s.diff, true));

/**
 * Returns the decision that waits, if one does: a locked file's change, or trust.
 * @param {Shortcut} s
 */
function review(s) {
  if (s.change) {
    const { version, fault } = s.change;
    return h("div", "stack tight",
      notice("warn", "Its file has changed. The locked version keeps running until you accept the change."),
      changed(s),
      fault && notice("bad", "It can’t be accepted until this is corrected: ", fault),
      h("div", "row",
        !fault && consent("", "Accept the change", () => act(s, "accept", { version }, `${s.name} is locked at the new version.`)),
        button("", "Keep the locked version", () => reject(s, version))));
  }
  return !s.trusted && h("div", "stack tight",
    notice("warn", "You have not trusted this version, so each of its changes asks you first, whatever the mode. Read it before you trust it."),
    s.diff.length > 0 && section("Changed since you trusted it", changed(s)));
}

/**
 * @param {Shortcut} s
 * @param {string} version of the change
 */
function reject(s, version) {
  confirm(`Overwrite the change to ${s.name}?`, [
    h("p", "", "This writes the locked version over ", code(s.file), ". The edit below, which may be someone else’s, goes from the file. The history keeps a copy."),
    h("p", "soft", "The locked version also keeps running if you cancel."),
    changed(s),
  ], ["Overwrite the file", () => act(s, "reject", { version }, `The file of ${s.name} holds the locked version again.`)]);
}

/** @param {Shortcut} s */
function actions(s) {
  const own = s.origin !== "project";
  return h("div", "row",
    button("primary", [icon("play"), "Run"], () => run(s)),
    !s.trusted && consent("", "Trust this version", () => act(s, "trust", { version: s.version })),
    h("span", "grow"),
    s.trusted && s.fromElsewhere && button("quiet", "Withdraw trust", () => act(s, "untrust")),
    own && button("quiet", "Share", () => share(s, shelf, (to) => act(s, "share", { to }))),
    own && s.file && (s.locked ? button("quiet", "Unlock", () => act(s, "unlock")) : button("quiet", "Lock", () => act(s, "lock"))),
    own && button("quiet", "Rename", () => rename(s)),
    own && button("quiet", "Remove", () => remove(s)));
}

/** @param {Shortcut} s */
function rename(s) {
  const name = h("input", { value: s.name, required: true, spellcheck: "false" });
  ask(dialog(`Rename ${s.name}`), [field("New name", name, "Programs that call it by its old name will stop.")], "Rename", async () => {
    const to = name.value.trim();
    await act(s, "rename", { to });
    focusRow(`shortcut-${to}`);
  });
  name.select();
}

/** @param {Shortcut} s */
function remove(s) {
  const title = `Remove ${s.name}?`;
  const kept = h("p", "soft", s.callers.length > 0 && `It is still called by ${s.callers.join(", ")}. `, "The history keeps every version of it.");
  if (!s.heir) {
    return confirm(title, [h("p", "", "Your AI can no longer call it.", s.file && " Its file stays."), kept],
      ["Remove", () => act(s, "remove", {}, `Removed ${s.name}.`)]);
  }
  const deletable = s.heir === s.file && !s.change;
  confirm(title, [
    h("p", "", "A project has a file for it, ", code(s.heir), ". While that is there, your AI can still call it in that project, and each of its changes asks you."),
    deletable && h("p", "", "Deleting the file also takes it from your teammates, once you commit that."),
    kept,
  ],
  ["Remove only mine", () => act(s, "remove", {}, `Removed your ${s.name}. The project’s file can still be called.`)],
  deletable && ["Remove and delete the file", () => act(s, "delete")]);
}
