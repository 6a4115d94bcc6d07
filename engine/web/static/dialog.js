// Dialogs, and small forms in them.

/** @import { Child } from "./dom.js" */
import { button, fill, focusRow, h, part } from "./dom.js";

/**
 * @typedef {object} Dialog
 * @property {HTMLDialogElement} element
 * @property {() => void} close
 * @property {(title: string) => void} retitle
 * @property {(body: Child[], buttons: Child[]) => void} show
 */

/**
 * Opens a modal dialog. Focus goes to its first input, or else to its text,
 * and never to a button: a stray Enter must not change anything.
 * @param {string} title
 * @returns {Dialog}
 */
export function dialog(title) {
  const body = h("div", { class: "pad stack", tabindex: "-1" });
  const heading = h("h2", "", title);
  const footer = h("footer");
  const element = h("dialog", { "aria-label": title }, heading, body, footer);
  const rowId = document.activeElement?.closest(".item")?.id ?? "";
  element.addEventListener("close", () => {
    element.remove();
    focusRow();
    // The button that opened it is gone if its row was drawn again meanwhile.
    if (document.activeElement === document.body) (document.getElementById(rowId)?.querySelector("summary") ?? part("main")).focus();
  });
  document.body.append(element);
  element.showModal();
  return {
    element,
    close: () => element.close(),
    retitle: (text) => void (heading.textContent = element.ariaLabel = text),
    show(children, buttons) {
      fill(body, ...children);
      fill(footer, ...buttons);
      /** @type {HTMLElement} */ (body.querySelector("input:checked, input:not([type=radio], [hidden]), select, textarea") ?? body).focus();
    },
  };
}

/**
 * Shows a small form in a dialog, and closes that once submit has ended, unless submit returns true.
 * Enter submits it. In a box of several lines that takes Ctrl or ⌘ as well.
 * @param {Dialog} box
 * @param {Child[]} fields
 * @param {string} verb
 * @param {() => Promise<true | void>} submit
 */
export function ask(box, fields, verb, submit) {
  const form = h("form", "stack", ...fields, h("input", { type: "submit", hidden: true }));
  const go = button("primary", verb, async () => form.reportValidity() && ((await submit()) || box.close()));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    go.click();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) go.click();
  });
  box.element.classList.add("narrow");
  box.show([form], [button("", "Cancel", box.close), go]);
}

/**
 * Asks before something is done. Each choice is a button's label and its action, the gravest last.
 * @param {string} title
 * @param {Child[]} body
 * @param {...([string, () => Promise<unknown>] | false)} choices
 */
export function confirm(title, body, ...choices) {
  const box = dialog(title);
  box.element.classList.toggle("narrow", !body.some((child) => child instanceof Element && child.matches(".change")));
  box.show(body, [
    button("", "Cancel", box.close),
    ...choices.map((one) => one && button(one === choices.at(-1) ? "primary" : "", one[0], () => one[1]().then(box.close))),
  ]);
}

/** @type {(label: Child, control: HTMLElement, hint?: Child) => HTMLElement} */
export const field = (label, control, hint) => h("label", "field", h("span", "", label), control, hint && h("span", "soft small", hint));
