// The form that writes a shortcut as a file.

/** @import { Shelf, Shortcut } from "./shortcuts.js" */
import { get } from "./api.js";
import { ask, dialog } from "./dialog.js";
import { code, fill, h } from "./dom.js";

/**
 * @param {Shortcut} s
 * @param {Shelf} shelf
 * @param {(folder: string) => Promise<void>} write
 */
export function share(s, { documents, project }, write) {
  const other = h("input", { spellcheck: "false", "aria-label": "Folder" });
  const file = h("p", { class: "soft small", role: "status" });
  const places = [
    { name: "This project", about: "Commit it, and everyone on the project has it.", folder: () => project, offered: project },
    { name: "Your documents", about: "To send to someone.", folder: () => documents, offered: documents },
    { name: "Another folder", about: "", folder: () => other.value.trim(), offered: true },
  ].filter((place) => place.offered).map((place) => ({ ...place, radio: h("input", { type: "radio", name: "place" }) }));
  const chosen = () => places.find((place) => place.radio.checked)?.folder() ?? "";

  /** @param {string} path */
  const tell = (path) => void fill(file, ...(path ? ["Writes ", code(path), ", and locks the shortcut."] : []));

  /** Says which file will be written. Only the server knows what a typed folder stands for. */
  async function preview() {
    other.required = places.at(-1)?.radio.checked ?? false;
    other.hidden = !other.required;
    const to = chosen();
    if (!other.required || !to) return tell(to && `${to}${to.includes("\\") ? "\\" : "/"}${s.name}.js`);
    const path = await get(`shortcuts/${encodeURIComponent(s.name)}/path`, { to }).catch(() => ""); // sharing reports it
    if (to === chosen()) tell(path);
  }

  const first = places.find((place) => place.folder() === documents) ?? places[0];
  if (first) first.radio.checked = true;
  const choices = h("fieldset", { class: "stack tight", "aria-label": "Where" },
    ...places.map(({ name, about, radio }) => h("label", "option", radio, h("span", "", name, " ", h("span", "soft small", about)))), other);
  choices.addEventListener("input", preview);
  preview();
  ask(dialog(`Share ${s.name}`), [choices, file], "Share", () => write(chosen()));
}
