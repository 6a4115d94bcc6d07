// The few ways in which the page builds itself. Strings only ever become text
// nodes or attribute values, so nothing that a connector says can be markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {"good" | "bad" | "warn" | "accent" | "plain"} Tone */

/**
 * Builds an element. A string in place of the attributes is its class.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} name
 * @param {string | Record<string, string | boolean>} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function h(name, attributes = "", ...children) {
  const element = document.createElement(name);
  for (const [key, value] of Object.entries(typeof attributes === "string" ? { class: attributes || false } : attributes)) {
    if (value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return element;
}

/**
 * Returns an element of index.html.
 * @param {string} selector
 */
export function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

const paths = {
  activity: "M3 12h4l3-7 4 14 3-7h4",
  shield: "M12 3l7.5 3v5.5c0 4.5-3 8-7.5 9.5-4.5-1.5-7.5-5-7.5-9.5V6zM9 12l2.2 2.2L15 10",
  plug: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
  bolt: "M13 3L5 13.5h6L11 21l8-10.5h-6z",
  chart: "M5 20v-7M12 20V4M19 20V9",
  check: "M5 12.5l4.5 4.5L19 7.5",
  undo: "M9 14L4 9l5-5M4 9h10.5a5.5 5.5 0 0 1 0 11H11",
  redo: "M15 14l5-5-5-5M20 9H9.5a5.5 5.5 0 0 0 0 11H13",
  stop: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM5.7 5.7l12.6 12.6",
  alert: "M12 4l9.5 16h-19zM12 10.5v4M12 17.3v.1",
  eye: "M2.5 12S6 5.5 12 5.5 21.5 12 21.5 12 18 18.5 12 18.5 2.5 12 2.5 12zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  play: "M7 4.5v15L19 12z",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7.5V12l3 2",
  rewind: "M11 7l-6 5 6 5zM19 7l-6 5 6 5z",
  next: "M9 5l7 7-7 7",
};

/** @typedef {keyof typeof paths} Icon */

/** @param {Icon} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", paths[name]);
  return svg;
}

/** @type {(tone: Tone, name: Icon) => HTMLElement} */
export const disc = (tone, name) => h("span", `disc ${tone}`, icon(name));

/** @type {(tone: Tone, text: string) => HTMLElement} */
export const tag = (tone, text) => h("span", `tag ${tone}`, text);

/** @type {(...items: Child[]) => HTMLElement} */
export const facts = (...items) => h("span", "facts", ...items.map((item) => item && h("span", "", item)));

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const section = (title, ...children) => h("section", "stack tight", h("h3", "", title), ...children);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const fold = (title, ...children) => h("details", "fold", h("summary", "", title), h("div", "stack tight", ...children));

/** @type {(title: string, about: string, ...controls: Child[]) => HTMLElement} */
export const heading = (title, about, ...controls) =>
  h("header", "heading", h("div", "", h("h1", "", title), h("p", "", about)), controls.length > 0 && h("div", "row", ...controls));

/** @type {(name: Icon, title: string, ...advice: Child[]) => HTMLElement} */
export const empty = (name, title, ...advice) => h("div", "card empty", disc("plain", name), h("h2", "", title), h("div", "", ...advice));

/** @type {(tone: Tone, ...children: Child[]) => HTMLElement} */
export const notice = (tone, ...children) => h("div", `notice ${tone}`, ...children);

/** @type {(text: string) => HTMLElement} */
export const code = (text) => h("code", "", text);

/** @type {(error: unknown) => string} */
export const message = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(error: unknown) => HTMLElement} */
export const failure = (error) => h("p", { class: "notice bad", role: "alert" }, message(error));

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(time: string) => string} */
export const clock = (time) => new Date(time).toLocaleTimeString(undefined, { hour: "numeric", minute: "2-digit" });

let toastTimer = 0;

/**
 * Says something briefly, to screen readers too.
 * @param {string} text
 */
export function toast(text) {
  part("#toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(part("#toast")), 4000 + 40 * text.length);
}

/**
 * Makes a button ignore clicks for a reason, or lifts that reason.
 * @param {Element} element
 * @param {"busy" | "settling"} reason
 * @param {boolean} held
 */
function hold(element, reason, held) {
  element.classList.toggle(reason, held);
  element.ariaDisabled = element.matches(".busy, .settling") ? "true" : null;
}

/**
 * Builds a button that ignores clicks while its action runs, and shows what the
 * action throws. It is never truly disabled, which would drop the keyboard's focus.
 * @param {string} kind its class
 * @param {Child | Child[]} label
 * @param {() => unknown} action
 */
export function button(kind, label, action) {
  const element = h("button", { class: kind, type: "button" }, ...[label].flat());
  element.addEventListener("click", async (event) => {
    // The second half of a double click may land on a button that has just taken another's place.
    if (element.ariaDisabled || event.detail > 1) return;
    hold(element, "busy", true);
    try {
      await action();
    } catch (error) {
      const dialog = element.closest("dialog")?.querySelector(".pad");
      dialog?.querySelector("[role=alert]")?.remove();
      if (dialog) dialog.appendChild(failure(error)).scrollIntoView();
      else toast(message(error));
    }
    hold(element, "busy", false);
  });
  return element;
}

/** How long a button that has just appeared or moved ignores clicks, in milliseconds. */
const settling = 1000;

/** @type {WeakMap<Element, {top: number, timer: number}>} where each such button's card or row last was */
const placed = new WeakMap();

/**
 * Builds a button that answers for what is shown beside it. It ignores clicks for a moment
 * after it appears or moves: one that soon was meant for what was in its place.
 * @type {typeof button}
 */
export const consent = (kind, label, action) => {
  const element = button(`${kind} consent`, label, action);
  hold(element, "settling", true);
  return element;
};

let pageHeight = 0;

function holdWhatMoved() {
  // A page that gets shorter may scroll by itself, which moves everything.
  const shrank = document.documentElement.scrollHeight < pageHeight;
  pageHeight = document.documentElement.scrollHeight;
  for (const element of document.querySelectorAll(".consent")) {
    const holder = element.closest("article, .item");
    const top = holder ? Math.round(holder.getBoundingClientRect().top + scrollY) : 0;
    const last = placed.get(element);
    if (last?.top === top && !shrank) continue;
    clearTimeout(last?.timer);
    hold(element, "settling", true);
    placed.set(element, { top, timer: setTimeout(() => hold(element, "settling", false), settling) });
  }
}

new MutationObserver(holdWhatMoved).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "open"] });

/**
 * Builds a text that shows only its start, if it is long, until the rest is asked for.
 * @param {string} text
 */
export function clipped(text, most = 400) {
  if (text.length <= most * 1.5) return text;
  /** @type {HTMLElement} */
  const element = h("span", { tabindex: "-1" }, `${text.slice(0, most).toWellFormed()}… `,
    button("inline", `Show all ${text.length.toLocaleString("en")} characters`, () => fill(element, text).focus({ preventScroll: true })));
  return element;
}

/**
 * Builds a row of buttons of which one is pressed. They are not radio buttons,
 * because an arrow key would then pick each option on its way to another.
 * @template T
 * @param {string} label
 * @param {[T, string][]} options each value, and its name
 * @param {T} chosen
 * @param {(value: T) => unknown} choose
 */
export function choice(label, options, chosen, choose) {
  const buttons = options.map(([value, name]) => {
    const option = button("", name, async () => {
      await choose(value);
      for (const other of buttons) other.ariaPressed = String(other === option);
    });
    option.ariaPressed = String(value === chosen);
    return option;
  });
  return h("div", { class: "choice", role: "group", "aria-label": label }, ...buttons);
}

/**
 * Builds a row that opens on its details, which are loaded each time it does.
 * @param {Child[]} summary
 * @param {() => Child[] | Promise<Child[]>} load
 */
export function item(summary, load) {
  const body = h("div", "stack");
  const element = h("details", "item", h("summary", "stop", ...summary, icon("next")), body);
  element.addEventListener("toggle", async () => {
    if (!element.open) return;
    try {
      fill(body, ...(await load()));
    } catch (error) {
      fill(body, failure(error));
    }
  });
  return element;
}

let awaited = "";

/**
 * Gives the focus to the row with that id, as soon as it is drawn and no dialog is open.
 * @param {string} [id] left out, the one that was last asked for
 */
export function focusRow(id = awaited) {
  const row = document.querySelector("dialog[open]") ? null : document.getElementById(id);
  awaited = row ? "" : id;
  /** @type {HTMLElement | undefined} */ (row?.querySelector(".stop") ?? row ?? undefined)?.focus();
}

/** @type {WeakMap<Element, {key: string, data: string}>} */
const drawn = new WeakMap();

/**
 * Makes parent show items, and leaves alone the elements of those that have not
 * changed. A live update thus keeps the focus, the selection and what is open.
 * @template T
 * @param {Element} parent
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @param {(item: T) => HTMLElement} draw
 */
export function sync(parent, items, keyOf, draw) {
  const old = new Map([...parent.children].map((child) => [drawn.get(child)?.key, child]));
  const focused = document.activeElement;
  let heir = /** @type {HTMLElement | null} */ (null);
  const wanted = items.map((item) => {
    const key = keyOf(item);
    const data = JSON.stringify(item);
    const before = old.get(key);
    if (before && drawn.get(before)?.data === data) return before;
    const element = draw(item);
    drawn.set(element, { key, data });
    if (before?.hasAttribute("open")) element.setAttribute("open", "");
    if (before?.contains(focused)) {
      const twin = [...element.querySelectorAll("button:not(.consent)")].find((one) => one.textContent === focused?.textContent);
      heir = /** @type {HTMLElement} */ (twin ?? element.querySelector(".stop") ?? element);
    }
    return element;
  });
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  wanted.forEach((element, i) => parent.children[i] === element || parent.insertBefore(element, parent.children[i] ?? null));
  heir?.focus({ preventScroll: true });
  if (focused !== document.body && document.activeElement === document.body) part("main").focus({ preventScroll: true });
  if (awaited) focusRow();
}

/**
 * Draws a long list a part at a time, and returns the button for the rest. That hands the focus to the first item it adds.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {number} step
 * @param {(item: T) => HTMLElement} draw
 */
export function inParts(list, items, step, draw) {
  const more = button("more", "", () => {
    const first = extend(step * 10);
    first?.setAttribute("tabindex", "-1");
    first?.focus({ preventScroll: true });
  });
  /** @param {number} n */
  function extend(n) {
    const added = items.slice(list.childElementCount, list.childElementCount + n).map(draw);
    list.append(...added);
    const left = items.length - list.childElementCount;
    more.textContent = `Show more (${left.toLocaleString("en")} left)`;
    more.hidden = left === 0;
    return added[0];
  }
  extend(items.length <= step * 1.25 ? items.length : step);
  return more;
}

/** @type {<T>(list: HTMLElement, items: T[], step: number, draw: (item: T) => HTMLElement) => HTMLElement} */
export const gradually = (list, items, step, draw) => h("div", "stack tight", list, inParts(list, items, step, draw));
