// The connectors, each with its mode and whether it starts.

/** @import { View } from "./api.js" */
import { get, post } from "./api.js";
import { button, choice, clock, code, count, disc, empty, facts, h, heading, notice, sync, tag, toast } from "./dom.js";

/**
 * @typedef {{name: string, target: string, mode: string, tools: number | null, disabled?: boolean, documents?: string[],
 *   apps?: string[], projects?: string[], check: {time?: string, findings: Finding[]}}} Connector
 * @typedef {{level: "ok" | "warning" | "problem", what: string, fix?: string}} Finding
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
  const none = firstSteps();
  none.hidden = true;
  return {
    element: h("div", "", heading("Connectors", "What each one may change. A new mode applies from the next task, in every app."), none, some),
    unstamped: true,
    async refresh() {
      /** @type {{connectors: Connector[]}} */
      const { connectors: all } = await get("connectors");
      sync(list, all, (connector) => connector.name, row);
      some.hidden = all.length === 0;
      none.hidden = !some.hidden;
    },
  };
}

/** Says what to do in a home that has no connector. */
export function firstSteps() {
  return empty("plug", "First, add a connector", h("ol", "steps",
    h("li", "", "In a terminal, run ", code("mcpdelta switch"), ". It brings over the servers of your AI apps, and shows what it will change first. Or add one: ", code("mcpdelta add NAME -- COMMAND")),
    h("li", "", "Restart your AI app, and ask it for a task."),
    h("li", "", "Come back here to see what it changed, and to undo it.")));
}

/** @param {Connector} connector */
function row({ name, target, mode, tools, disabled, documents, apps = [], projects = [], check }) {
  const picker = choice(`Mode of ${name}`, modes.map((m) => [m.mode, m.name]), mode, async (chosen) => {
    await post(`connectors/${encodeURIComponent(name)}`, { mode: chosen });
    toast(`${name}: ${modes.find((m) => m.mode === chosen)?.about}`);
  });
  picker.querySelector("[aria-pressed=true]")?.classList.add("stop");
  const only = [...apps, ...projects];
  const faults = check.findings.filter(({ level }) => level !== "ok");
  const broken = faults.some(({ level }) => level === "problem");
  const works = check.findings.some(({ level }) => level === "ok") && !disabled;
  const again = button("", "Check", () => post(`connectors/${encodeURIComponent(name)}/check`));
  again.ariaLabel = `Check ${name}`;
  return h("div", "connector pad", broken ? disc("bad", "alert") : disc(works ? "good" : "plain", "plug"),
    h("div", "grow",
      h("div", "row", h("h2", "", name), works && tools !== null && h("span", "soft small", count(tools, "tool")),
        broken && tag("bad", "does not work"), disabled && tag("plain", "disabled"), documents && tag("accent", "documents")),
      facts(target && code(target)),
      facts(only.length > 0 && `Only in ${only.join(", ")}`, !disabled && (check.time ? `${works ? "Answered" : "Checked"} at ${clock(check.time)}` : "Checking…"))),
    !disabled && again,
    picker,
    ...faults.map(({ level, what, fix }) => notice(level === "problem" ? "bad" : "warn", what, fix && h("p", "", h("strong", "", "To fix it: "), fix))));
}
