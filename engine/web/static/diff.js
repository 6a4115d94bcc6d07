// Values and their differences: words, lines and tables.

/** @import { Cell, Line, Span, Table } from "./api.js" */
import { clipped, h, inParts } from "./dom.js";

/** @param {Span[]} spans */
export const words = (spans) => spans.map(({ text, marked, aside }) => h(marked ? "mark" : aside ? "i" : "span", "", clipped(text)));

/**
 * Builds a diff in one column, of which a long one shows only its start.
 * @param {Line[]} lines
 * @param {boolean} numbered
 */
export function diff(lines, numbered) {
  const sides = /** @type {const} */ (["old", "new"]).filter((side) => numbered && lines.some((line) => line[side]));
  const list = h("div", numbered ? "lines numbered" : "lines");
  const highest = lines.reduce((most, line) => Math.max(most, line.old ?? 0, line.new ?? 0), 0);
  list.style.setProperty("--digits", String(highest).length.toString());
  /** @param {Line} line */
  function draw(line) {
    if (!line.sign) return h("div", "gap", "⋯ ", ...words(line.spans));
    return h(line.sign === "+" ? "ins" : line.sign === "-" ? "del" : "div", "",
      ...sides.map((side) => h("span", "number", String(line[side] ?? ""))),
      h("span", "sign", line.sign === "-" ? "−" : line.sign),
      h("span", "text", ...words(line.spans)));
  }
  return h("div", "diff", list, inParts(list, lines, 30, draw));
}

/** @param {Table} table */
export function table({ columns, rows }) {
  const body = h("tbody");
  const more = inParts(body, rows, 10, (row) => h("tr", "", ...row.map(cell)));
  const head = h("thead", "", h("tr", "", ...columns.map((column) => h("th", { scope: "col" }, column))));
  return h("div", "grid", h("div", { class: "scroll", tabindex: "0", role: "group", "aria-label": "Table" }, h("table", "", head, body)), more);
}

/** @param {Cell} cell */
function cell({ was, text }) {
  return was ? h("td", "", h("del", "", was), " ", h("ins", "", text)) : h("td", "", text);
}
