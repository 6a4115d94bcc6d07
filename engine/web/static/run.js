// The form that runs a shortcut.

/** @import { Input, Shortcut } from "./shortcuts.js" */
import { post } from "./api.js";
import { ask, dialog, field } from "./dialog.js";
import { button, count, fill, h } from "./dom.js";
import { follow } from "./task.js";

/** @type {Map<string, string>} what was typed, by shortcut and input, until a run has worked */
const typed = new Map();

/** @param {Shortcut} s */
export function run(s) {
  const box = dialog("");
  const controls = s.inputs.map((input) => ({ input, key: `${s.name} ${input.name}`, element: control(input) }));
  const fields = controls.map(({ input, key, element }) => {
    const hint = h("span");
    const describe = () => fill(hint, hintFor(input, element.value));
    element.value = typed.get(key) ?? "";
    element.addEventListener("input", () => {
      typed.set(key, element.value);
      describe();
    });
    const kind = [input.type === "array" ? "list" : input.type, input.optional && "optional"].filter(Boolean).join(", ");
    return field(h("span", "", input.name, " ", h("code", "soft", kind)), element, describe());
  });
  const about = s.trusted
    ? "Your click approves ordinary changes. Deleting or sending still follows the connector’s mode."
    : "It is not trusted, so it will ask before it changes anything.";

  function showForm() {
    box.retitle(`Run ${s.name}`);
    ask(box, [s.about && h("p", "", s.about), ...fields, h("p", "soft small", about, " ", h("kbd", "", "Ctrl"), " ", h("kbd", "", "Enter"), " runs it.")], "Run", start);
  }

  /** @returns {Promise<true>} */
  async function start() {
    const given = controls.filter(({ input, element }) => element.value !== "" || !input.optional);
    const inputs = Object.fromEntries(given.map(({ input, element }) => [input.name, element.value]));
    const started = post(`shortcuts/${encodeURIComponent(s.name)}/run`, { inputs, version: s.version });
    await started; // an input that the server refuses is reported in the form
    follow(box, "Run", started, (outcome) => {
      const failed = !outcome || outcome.kind === "stopped" || outcome.kind === "refused";
      if (failed) return fields.length > 0 && button("", "Back to the form", showForm);
      for (const { key } of controls) typed.delete(key);
      return false;
    });
    return true;
  }

  showForm();
}

/**
 * Says how a control's text will be read, where that is not plain to see.
 * @param {Input} input
 * @param {string} text
 */
function hintFor({ type }, text) {
  if (type === "array") return "One item on each line, or a list in JSON.";
  return type === "string" && text.includes("\n") && count(text.split("\n").length, "line");
}

/**
 * Returns the control for an input's type. The server reads its text by that same type.
 * A text always gets a box of several lines, because one of a single line drops the line ends of what is pasted.
 * @param {Input} input
 */
function control({ name, type, options, optional, secret, example }) {
  const common = { name, required: !optional && type !== "array", spellcheck: "false", autocomplete: "off" };
  if (options.length > 0) return h("select", common, h("option"), ...options.map((option) => h("option", { value: option }, option)));
  if (type === "number") return h("input", { ...common, inputmode: "decimal", placeholder: example });
  if (type === "string") return h("textarea", { ...common, class: secret ? "text secret" : "text", rows: "1", placeholder: example });
  return h("textarea", { ...common, rows: "3", placeholder: example || (type === "array" ? "" : "JSON") });
}
