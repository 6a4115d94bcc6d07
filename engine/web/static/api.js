// The server's routes, and the shapes that they answer. Addresses are relative,
// so each request carries the secret that is in the page's own path.

/**
 * @typedef {{text: string, marked?: boolean, aside?: boolean}} Line a line of a value, marked if the other side lacks it, or an aside about it
 * @typedef {{name: string, changed: boolean, before: Line[], after: Line[]}} Field
 * @typedef {{kind: "created" | "changed" | "deleted", type: string, name: string, title: string, fields: Field[]}} Change
 * @typedef {{text: string, outcome?: string, error?: string}} Call
 * @typedef {{changes: Change[], calls: Call[], stays: string[], notes: string[], program: string}} Effects
 * @typedef {Effects & {id: string, digest: string, app: string, sentence: string, reason: string, live: boolean, expires: string}} Card
 * @typedef {Effects & {args: string, canUndo: boolean, canRepeat: boolean}} Task
 * @typedef {{key: string, number: number, id: string, type: string, time: string, sentence: string, app: string, status: string,
 *   connectors: string[], shortcut: string, undoOf: string, undone: boolean, objects: number, caveats: boolean}} Entry
 * @typedef {{id: string, text: string, outcome: string, caveats: boolean, plan?: Card}} Answer
 * @typedef {{job: string, done: number, total: number, card?: Card, answer?: Answer}} Job
 * @typedef {{stamp: string, waiting: number}} Pulse
 * @typedef {{element: HTMLElement, refresh: () => Promise<void>, unstamped?: boolean}} View
 *   unstamped if it shows files that the pulse does not follow
 */

/** A request that never reached mcpdelta. */
export class Offline extends Error {}

/**
 * @param {string} route
 * @param {RequestInit} [init]
 * @returns {Promise<any>}
 */
async function send(route, init) {
  const response = await fetch(`api/${route}`, init).catch(() => null);
  if (!response || response.status === 403) throw new Offline("mcpdelta is not answering.");
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

/**
 * @param {string} route
 * @param {Record<string, string>} [query]
 */
export const get = (route, query = {}) => send(`${route}?${new URLSearchParams(query)}`);

/**
 * Posts, then tells the page that something may have changed.
 * @param {string} route
 * @param {object} [body]
 */
export const post = (route, body = {}) =>
  send(route, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) })
    .finally(() => dispatchEvent(new Event("changed")));
