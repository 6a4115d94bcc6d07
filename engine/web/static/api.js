// The server's routes, and the shapes that they answer. Addresses are relative,
// so each request carries the secret that is in the page's own path.

/**
 * @typedef {{text: string, marked?: boolean, aside?: boolean}} Span a part of a value, marked if the other side lacks it, or an aside about it
 * @typedef {{sign: "-" | "+" | " " | "", old?: number, new?: number, spans: Span[]}} Line a line of a diff; one with no sign stands for those left out
 * @typedef {{name: string, changed: boolean, before: Span[], after: Span[], lines: Line[], numbered: boolean}} Field
 * @typedef {{was?: string, text: string}} Cell
 * @typedef {{columns: string[], rows: Cell[][], folded: boolean}} Table
 * @typedef {"created" | "changed" | "deleted" | "moved"} Kind
 * @typedef {{kind: Kind, type: string, name: string, title: string, odd: boolean, fields: Field[], table?: Table}} Block one object, or several
 * @typedef {{tool: string, failed: boolean, args: Field[], edits: Field[], samples: Table[]}} Direct a call that no block accounts for
 * @typedef {{text: string, outcome?: string, error?: string}} Call
 * @typedef {{blocks: Block[], direct: Direct[], calls: Call[], stays: string[], notes: string[], program: string}} Effects
 * @typedef {Effects & {id: string, digest: string, app: string, sentence: string, reason: string, live: boolean,
 *   midway: boolean, ended: boolean, expires: string}} Card
 * @typedef {Effects & {args: string, state: string, canUndo: boolean, canRepeat: boolean, canRewind: boolean}} Task
 * @typedef {"confirmed" | "undo" | "undone" | "unread" | "warned" | "stopped" | "refused" | "kept" | "read" | "other"} Look
 * @typedef {{key: string, number: number, id: string, time: string, sentence: string, cause: string, facts: string[], look: Look, tag: string}} Entry
 * @typedef {{id: string, sentence: string}} Link
 * @typedef {{block: Block, what: string, by?: Link}} Conflict
 * @typedef {"done" | "warned" | "partial" | "stopped" | "refused" | "idle" | "planned" | "stale"} Ending
 * @typedef {{id: string, kind: Ending, sentence: string, cause: string, state: string, earlier: Link[], rewinds: Link[], notes: string[], stays: string[],
 *   problems: string[], conflicts: Conflict[], output: string, canUndo: boolean, readOnly: boolean, plan?: Card}} Outcome
 * @typedef {{made: number, total: number, puttingBack: boolean}} Progress
 * @typedef {{job: string, progress: Progress, card?: Card, outcome?: Outcome}} Job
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
