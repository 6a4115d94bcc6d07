// The shortcuts: run one without an AI, and decide which version runs.

/** @import { View } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { get, post } from "./api.js";
import { dialog, follow } from "./dialog.js";
import { button, consent, disc, empty, facts, failure, h, heading, icon, item, section, sync, tag, toast } from "./dom.js";

/**
 * @typedef {{name: string, type: string, options: string[], optional: boolean, secret: boolean, example: string}} Input
 * @typedef {{name: string, about: string, inputs: Input[], uses: string[], code: string, live: boolean,
 *   origin: "private" | "shared" | "added" | "project", file: string, locked: boolean, trusted: boolean, version: string,
 *   sinceTrusted: string, change?: {version: string, diff: string}}} Shortcut
 */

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
      /** @type {{shortcuts: Shortcut[], problems: string[]}} */
      const found = await get("shortcuts");
      sync(list, found.shortcuts, (shortcut) => shortcut.name, row);
      sync(problems, found.problems, String, failure);
      problems.hidden = found.problems.length === 0;
      list.hidden = found.shortcuts.length === 0;
      none.hidden = !list.hidden;
    },
  };
}

/** @param {Shortcut} s */
function row(s) {
  const element = item([
    disc(s.trusted ? "accent" : "warn", "bolt"),
    h("span", "grow", h("span", "title", s.name), facts(s.about, s.uses.length > 0 && `uses ${s.uses.join(", ")}`)),
    h("span", "row tags",
      s.live && tag("plain", "live"),
      s.origin !== "private" && tag("plain", s.locked ? `${s.origin}, locked` : s.origin),
      s.locked && s.change && tag("warn", "change waiting"),
      !s.trusted && tag("warn", "not trusted")),
  ], () => [review(s), section("Program", h("pre", "", s.code), s.file && h("code", "soft", s.file)), actions(s)]);
  element.id = `shortcut-${s.name}`;
  return element;
}

/**
 * @param {Shortcut} s
 * @param {string} verb
 * @param {object} [body]
 */
async function act(s, verb, body) {
  /** @type {string} */
  const said = await post(`shortcuts/${encodeURIComponent(s.name)}/${verb}`, body);
  toast(said.replace(s.change?.diff ?? "", "")); // the diff was on the page
}

/**
 * Returns the decision that waits, if one does: a locked file's change, or trust.
 * @param {Shortcut} s
 */
function review(s) {
  const { change } = s;
  if (s.locked && change) {
    const body = { version: change.version };
    return h("div", "stack tight",
      h("p", "notice warn", "Its file has changed. The locked version keeps running until you accept the change."),
      diff(change.diff),
      h("div", "row", consent("", "Accept the change", () => act(s, "accept", body)), button("", "Keep the locked version", () => act(s, "reject", body))));
  }
  return !s.trusted && h("div", "stack tight",
    h("p", "notice warn", "You have not trusted this version, so each of its changes asks you first, whatever the mode. Read it before you trust it."),
    s.sinceTrusted && section("Changed since you trusted it", diff(s.sinceTrusted)));
}

/** @param {string} text a unified diff */
function diff(text) {
  const lines = text.trimEnd().split("\n");
  const body = lines.slice(lines.findIndex((line) => line.startsWith("@@")) + 1);
  return h("pre", "diff", ...body.map((line) =>
    line.startsWith("@@") ? h("span", "soft", "⋯") : h(line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span", "", line)));
}

/** @param {Shortcut} s */
function actions(s) {
  const own = s.origin !== "project";
  return h("div", "row",
    button("primary", [icon("play"), "Run"], () => run(s)),
    !s.trusted && consent("", "Trust this version", () => act(s, "trust", { version: s.version })),
    h("span", "grow"),
    s.origin === "private" && button("quiet", "Share", () => share(s)),
    own && s.file && (s.locked ? button("quiet", "Unlock", () => act(s, "unlock")) : button("quiet", "Lock", () => act(s, "lock"))),
    own && button("quiet", "Rename", () => rename(s)),
    own && button("quiet", "Remove", () => remove(s)));
}

/**
 * Opens a small form. It closes once submit has ended, unless submit returns true.
 * @param {string} title
 * @param {Child[]} fields
 * @param {string} verb
 * @param {(box: import("./dialog.js").Dialog) => Promise<true | void>} submit
 */
function ask(title, fields, verb, submit) {
  const box = dialog(title);
  const form = h("form", "stack", ...fields, h("input", { type: "submit", hidden: true }));
  const go = button("primary", verb, async () => form.reportValidity() && ((await submit(box)) || box.close()));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    go.click();
  });
  box.element.classList.add("narrow");
  box.show([form], [button("", "Cancel", box.close), go]);
}

/** @type {(label: Child, control: HTMLElement, hint?: string) => HTMLElement} */
const field = (label, control, hint) => h("label", "field", h("span", "", label), control, hint && h("span", "soft small", hint));

/** @param {Shortcut} s */
function share(s) {
  const folder = h("input", { placeholder: "Documents/Delta", spellcheck: "false" });
  ask(`Share ${s.name}`, [field("Folder", folder, "It is written there as a file that you can send or keep in git, and locked.")],
    "Share", () => act(s, "share", { to: folder.value.trim() }));
}

/** @param {Shortcut} s */
function rename(s) {
  const name = h("input", { value: s.name, required: true, spellcheck: "false" });
  ask(`Rename ${s.name}`, [field("New name", name, "Programs that call it by its old name will stop.")], "Rename", () => act(s, "rename", { to: name.value.trim() }));
  name.select();
}

/** @param {Shortcut} s */
function remove(s) {
  ask(`Remove ${s.name}?`, [h("p", "", "Your AI can no longer call it. The history keeps every version of it.")], "Remove", () => act(s, "remove"));
}

/** @param {Shortcut} s */
function run(s) {
  const controls = s.inputs.map((input) => ({ input, element: control(input) }));
  const fields = controls.map(({ input, element }) =>
    field(h("span", "", input.name, " ", h("code", "soft", [input.type, input.optional && "optional"].filter(Boolean).join(", "))), element));
  const about = s.trusted ? "Your click approves ordinary changes. Deleting or sending still follows the connector’s mode." : "It is not trusted, so it will ask before it changes anything.";
  ask(`Run ${s.name}`, [s.about && h("p", "", s.about), ...fields, h("p", "soft small", about)], "Run", (box) => {
    const given = controls.filter(({ input, element }) => element.value !== "" || !input.optional);
    const pairs = given.map(({ input, element }) => `${input.name}=${element.value}`);
    const started = post(`shortcuts/${encodeURIComponent(s.name)}/run`, { pairs, version: s.version });
    // An input that the server refuses is reported in the form, with all that was typed still there.
    return started.then(() => {
      follow(box, "Run", started);
      return true;
    });
  });
}

/**
 * Returns the control for an input's type. The server reads its text by that same type.
 * @param {Input} input
 */
function control({ name, type, options, optional, secret, example }) {
  const common = { name, required: !optional, spellcheck: "false", autocomplete: "off" };
  if (options.length > 0) return h("select", common, h("option"), ...options.map((option) => h("option", { value: option }, option)));
  if (type === "number") return h("input", { ...common, inputmode: "decimal", placeholder: example });
  if (type === "string") return h("input", { ...common, type: secret ? "password" : "text", placeholder: example });
  return h("textarea", { ...common, rows: "3", placeholder: example || "JSON" });
}
