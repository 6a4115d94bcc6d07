// URL and URLSearchParams, over a parser in Go that follows the WHATWG standard.
/* global TextDecoder */

/**
 * @typedef {Record<string, string>} UrlParts href, protocol, host and the others, by name
 * @typedef {object} UrlHost
 * @property {(text: string, base: string) => UrlParts} parse throws for what is no URL
 * @property {(href: string, part: string, text: string) => UrlParts} change
 */

/** @param {UrlHost} host */
(host) => {
  /** @param {string} text */
  const encode = (text) =>
    encodeURIComponent(text)
      .replace(/[!'()~]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`)
      .replaceAll("%20", "+");

  /** @param {string} text */
  const decode = (text) => text.replaceAll("+", " ").replace(/(%[\da-f]{2})+/gi, (bytes) => new TextDecoder().decode(toBytes(bytes)));

  /** @param {string} escaped */
  const toBytes = (escaped) => Uint8Array.from(escaped.slice(1).split("%"), (hex) => parseInt(hex, 16));

  /** @param {string} query */
  const pairsOf = (query) =>
    query
      .replace(/^\?/, "")
      .split("&")
      .filter(Boolean)
      .map((pair) => pair.split("="))
      .map(([name, ...rest]) => [decode(name), decode(rest.join("="))]);

  /** @param {unknown[][]} pairs */
  const queryOf = (pairs) => pairs.map((pair) => pair.map((text) => encode(String(text))).join("=")).join("&");

  class URLSearchParams {
    /** @type {{ search: string }} */
    #holder;

    /**
     * @param {string | Iterable<unknown[]> | Record<string, unknown>} given
     * @param {{ search: string }} [url] the URL whose query this is
     */
    constructor(given = "", url = undefined) {
      const search = typeof given === "string" ? given : queryOf(Symbol.iterator in given ? [...given] : Object.entries(given));
      this.#holder = url ?? { search };
    }

    get #pairs() {
      return pairsOf(this.#holder.search);
    }

    set #pairs(pairs) {
      this.#holder.search = queryOf(pairs);
    }

    get size() {
      return this.#pairs.length;
    }

    /** @param {string} name */
    getAll(name) {
      return this.#pairs.filter(([key]) => key === name).map(([, text]) => text);
    }

    /** @param {string} name */
    get(name) {
      return this.getAll(name)[0] ?? null;
    }

    /** @param {string} name */
    has(name) {
      return this.get(name) !== null;
    }

    /**
     * @param {string} name
     * @param {string} text
     */
    append(name, text) {
      this.#pairs = [...this.#pairs, [name, text]];
    }

    /**
     * @param {string} name
     * @param {string} text
     */
    set(name, text) {
      const first = this.#pairs.findIndex(([key]) => key === name);
      const others = this.#pairs.filter(([key]) => key !== name);
      others.splice(first < 0 ? others.length : first, 0, [name, text]);
      this.#pairs = others;
    }

    /** @param {string} name */
    delete(name) {
      this.#pairs = this.#pairs.filter(([key]) => key !== name);
    }

    sort() {
      this.#pairs = this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b));
    }

    /** @param {(text: string, name: string) => void} visit */
    forEach(visit) {
      for (const [name, text] of this.#pairs) visit(text, name);
    }

    keys() {
      return this.#pairs.map(([name]) => name).values();
    }

    values() {
      return this.#pairs.map(([, text]) => text).values();
    }

    entries() {
      return this.#pairs.values();
    }

    [Symbol.iterator]() {
      return this.entries();
    }

    toString() {
      return queryOf(this.#pairs);
    }
  }

  class URL {
    /** @type {UrlParts} */
    #parts;

    /** @param {unknown} text */
    constructor(text, base = "") {
      this.#parts = host.parse(String(text), String(base));
      for (const part of Object.keys(this.#parts)) {
        Object.defineProperty(this, part, {
          get: () => this.#parts[part],
          set: (to) => {
            this.#parts = part === "href" ? host.parse(String(to), "") : host.change(this.#parts.href, part, String(to));
          },
        });
      }
      this.searchParams = new URLSearchParams("", /** @type {any} */ (this));
    }

    /** @param {unknown} text */
    static canParse(text, base = "") {
      try {
        return Boolean(new URL(text, base));
      } catch {
        return false;
      }
    }

    get origin() {
      return /^(https?|wss?|ftp):$/.test(this.#parts.protocol) ? `${this.#parts.protocol}//${this.#parts.host}` : "null";
    }

    toString() {
      return this.#parts.href;
    }

    toJSON() {
      return this.#parts.href;
    }
  }

  return { URL, URLSearchParams };
};
