// The frame: it routes by the address's fragment, keeps the view live, and
// handles the keys that work everywhere.

/** @import { Pulse, View } from "./api.js" */
/** @import { Icon } from "./dom.js" */
import { activity } from "./activity.js";
import { get, Offline } from "./api.js";
import { approvals } from "./approvals.js";
import { automations } from "./automations.js";
import { connectors } from "./connectors.js";
import { failure, fill, h, icon, part } from "./dom.js";
import { gain } from "./gain.js";
import { shortcuts } from "./shortcuts.js";

const badge = h("span", "count");
const problem = h("div", { hidden: true, id: "problem" });
const home = route("Activity", "activity", activity);
const routes = [
  home,
  route("Approvals", "shield", approvals, badge),
  route("Shortcuts", "bolt", shortcuts),
  route("Automations", "clock", automations),
  route("Connectors", "plug", connectors),
  route("Gain", "chart", gain),
];

/** @type {View} */
let view;
let title = "";
let stamp = "";
let beats = Promise.resolve();

/**
 * @param {string} name
 * @param {Icon} picture
 * @param {(argument: string, query: URLSearchParams) => View} open
 * @param {HTMLElement} [extra]
 */
function route(name, picture, open, extra) {
  const hash = `#${name.toLowerCase()}`;
  return { name, hash, open, link: h("a", { href: hash }, icon(picture), name, extra) };
}

function navigate() {
  const [path = "", query] = location.hash.split("?");
  const [hash, argument = ""] = path.split("/");
  document.querySelector("dialog")?.close();
  const current = routes.find((r) => r.hash === hash) ?? home;
  for (const r of routes) r.link.ariaCurrent = r === current ? "page" : null;
  view = current.open(argument, new URLSearchParams(query));
  title = current.name;
  problem.hidden = true;
  view.element.firstChild?.after(problem);
  fill(part("main"), view.element).focus({ preventScroll: true });
  scrollTo(0, 0);
  return beat(true);
}

/**
 * Asks whether anything has changed, in any process, and refreshes the view if so.
 * @param {boolean} force refresh it even if nothing has
 */
function beat(force) {
  return (beats = beats.then(async () => {
    try {
      /** @type {Pulse} */
      const pulse = await get("pulse");
      part("#offline").hidden = true;
      badge.textContent = pulse.waiting > 0 ? String(pulse.waiting) : "";
      document.title = `${pulse.waiting > 0 ? `(${pulse.waiting}) ` : ""}${title} · mcpdelta`;
      if (pulse.stamp === stamp && !force && !view.unstamped) return;
      stamp = pulse.stamp;
      await view.refresh();
      problem.hidden = true;
    } catch (error) {
      if (error instanceof Offline) part("#offline").hidden = false;
      else fill(problem, failure(error)).hidden = false;
    }
  }));
}

/** @param {KeyboardEvent} event */
function press(event) {
  const typing = event.target instanceof Element && event.target.matches("main :is(input, select, textarea)");
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (typing || modified || document.querySelector("dialog[open]")) return;
  const target = routes[Number(event.key) - 1];
  if (target) location.hash = target.hash;
  else if (event.key === "j" || event.key === "k") step(event.key === "j");
  else if (event.key === "/") search();
  else return;
  event.preventDefault();
}

function search() {
  if (title !== home.name) {
    history.pushState(null, "", home.hash);
    navigate();
  }
  /** @type {HTMLInputElement} */ (part("input[type=search]")).select();
  part("input[type=search]").focus();
}

/**
 * Moves the focus to the next row, or the one before.
 * @param {boolean} forward
 */
function step(forward) {
  const stops = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("main .stop"))];
  const side = forward ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const beyond = stops.filter((stop) => (document.activeElement ?? document.body).compareDocumentPosition(stop) & side);
  beyond.at(forward ? 0 : -1)?.focus();
}

fill(part("nav"), ...routes.map((r) => r.link));
addEventListener("hashchange", navigate);
addEventListener("changed", () => beat(true));
addEventListener("focus", () => beat(true));
addEventListener("keydown", press);
for (await navigate(); ; await beat(false)) await new Promise((resume) => setTimeout(resume, 1000));
