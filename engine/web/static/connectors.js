// The connectors, each with its mode.

/** @import { View } from "./api.js" */
import { get, post } from "./api.js";
import { choice, count, disc, empty, facts, h, heading, sync, tag, toast } from "./dom.js";

/**
 * @typedef {{name: string, target: string, mode: string, tools: number | null, disabled?: boolean, documents?: string[],
 *   apps?: string[], projects?: string[], problem?: string}} Connector
 */

const modes = [
  { mode: "readonly", name: "Read only", about: "Every change is refused." },
  { mode: "ask", name: "Ask", about: "Every change waits for your approval." },
  { mode: "ask-final", name: "Ask if final", about: "Asks before it deletes, sends, pays, runs or does something unknown." },
  { mode: "auto", name: "Auto", about: "Every change is made without a question." },
];

/** @returns {View} */
export function connectors() {
  const list = h("div", "card list");
  const legend = h("dl", "legend", ...modes.map(({ name, about }) => h("div", "", h("dt", "", name), h("dd", "", about))));
  const some = h("div", { class: "stack", hidden: true }, list, legend);
  const none = empty("plug", "No connectors yet",
    "Bring them over from your AI apps with ", h("code", "", "mcpdelta switch"), ", or add one with ", h("code", "", "mcpdelta add"), ".");
  none.hidden = true;
  return {
    element: h("div", "", heading("Connectors", "What each one may change. A new mode applies from the next task, in every app."), none, some),
    async refresh() {
      /** @type {{connectors: Connector[]}} */
      const { connectors: all } = await get("connectors");
      sync(list, all, (connector) => connector.name, row);
      some.hidden = all.length === 0;
      none.hidden = !some.hidden;
    },
  };
}

/** @param {Connector} connector */
function row({ name, target, mode, tools, disabled, documents, apps = [], projects = [], problem }) {
  const picker = choice(`Mode of ${name}`, modes.map((m) => [m.mode, m.name]), mode, async (chosen) => {
    await post(`connectors/${encodeURIComponent(name)}`, { mode: chosen });
    toast(`${name}: ${modes.find((m) => m.mode === chosen)?.about}`);
  });
  picker.querySelector("[aria-pressed=true]")?.classList.add("stop");
  const only = [...apps, ...projects];
  return h("div", "connector pad", problem ? disc("bad", "alert") : disc(disabled ? "plain" : "accent", "plug"),
    h("div", "grow",
      h("div", "row", h("h2", "", name), tools !== null && h("span", "soft small", count(tools, "tool")),
        disabled && tag("plain", "disabled"), documents && tag("accent", "documents")),
      facts(target && h("code", "", target)),
      only.length > 0 && facts(`Only in ${only.join(", ")}`)),
    picker,
    problem && h("p", "notice bad", problem));
}
