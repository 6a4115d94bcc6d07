// The web's everyday globals that goja lacks. The script's value is a function
// that returns them; it runs when a program first uses one.

/**
 * @typedef {object} WebHost
 * @property {(size: number) => ArrayBuffer} random
 * @property {(algorithm: string, data: ArrayBuffer) => ArrayBuffer} digest
 * @property {(v: unknown) => boolean} isPlaceholder
 * @property {(text: string, encoding: string) => ArrayBuffer} toBytes
 * @property {(data: ArrayBuffer, encoding: string) => string} toText
 */

/** @param {WebHost} host */
(host) => {
  /**
   * @param {any} v
   * @param {Map<unknown, unknown>} seen
   * @returns {any}
   */
  function clone(v, seen) {
    if (host.isPlaceholder(v)) return v;
    if (typeof v === "function" || typeof v === "symbol") throw new TypeError(`a ${typeof v} cannot be cloned`);
    if (typeof v !== "object" || v === null) return v;
    if (seen.has(v)) return seen.get(v);
    if (v instanceof Promise) throw new TypeError("a promise cannot be cloned → put await before the call that gave it");
    if (v instanceof Date) return new Date(v);
    if (v instanceof RegExp) return new RegExp(v);
    if (v instanceof Error) return Object.assign(new Error(v.message), { name: v.name });
    if (v instanceof ArrayBuffer) return v.slice(0);
    if (ArrayBuffer.isView(v) && "slice" in v) return /** @type {Uint8Array} */ (v).slice();

    const copy = v instanceof Map ? new Map() : v instanceof Set ? new Set() : Array.isArray(v) ? [] : {};
    seen.set(v, copy);
    if (copy instanceof Map) for (const [key, item] of v) copy.set(clone(key, seen), clone(item, seen));
    else if (copy instanceof Set) for (const item of v) copy.add(clone(item, seen));
    else {
      for (const key of Object.keys(v)) {
        Object.defineProperty(copy, key, { value: clone(v[key], seen), writable: true, enumerable: true, configurable: true });
      }
    }
    return copy;
  }

  /** @param {ArrayBuffer | ArrayBufferView} data */
  const bytesOf = (data) => (ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data));

  /**
   * @param {ArrayBuffer | ArrayBufferView} data
   * @param {string} encoding
   */
  const textOf = (data, encoding) => host.toText(bytesOf(data).slice().buffer, encoding);

  /** Node's way between text and bytes, which programs reach for to read base64. */
  class Bytes extends Uint8Array {
    toString(encoding = "utf8") {
      return textOf(this, encoding);
    }
  }

  const Buffer = {
    /** @param {string | ArrayBuffer | number[]} data */
    from: (data, encoding = "utf8") => new Bytes(/** @type {ArrayBuffer} */ (typeof data === "string" ? host.toBytes(data, encoding) : data)),
    /** @param {string} text */
    byteLength: (text, encoding = "utf8") => Buffer.from(text, encoding).length,
    /** @param {Uint8Array[]} parts */
    concat: (parts) => Buffer.from(parts.flatMap((part) => [...part])),
    /** @param {unknown} v */
    isBuffer: (v) => v instanceof Bytes,
  };

  /** @param {unknown} text */
  function btoa(text) {
    if (/[\u0100-\uFFFF]/.test(String(text))) throw new RangeError('btoa takes Latin-1 text only → use Buffer.from(text).toString("base64")');
    return Buffer.from(String(text), "latin1").toString("base64");
  }

  /** @param {unknown} encoded */
  function atob(encoded) {
    const digits = String(encoded).replace(/[\t\n\f\r ]/g, "").replace(/==?$/, "");
    if (/[^A-Za-z0-9+/]/.test(digits) || digits.length % 4 === 1) throw new RangeError("atob was given text that is not base64");
    return Buffer.from(digits, "base64").toString("latin1");
  }

  class TextEncoder {
    encoding = "utf-8";

    encode(text = "") {
      return new Uint8Array(host.toBytes(String(text), "utf8"));
    }
  }

  class TextDecoder {
    encoding = "utf-8";

    constructor(encoding = "utf-8") {
      if (!/^utf-?8$/i.test(encoding)) throw new RangeError(`TextDecoder reads utf-8 only, not ${encoding}`);
    }

    /** @param {ArrayBuffer | ArrayBufferView} data */
    decode(data = new Uint8Array()) {
      return textOf(data, "utf8").replace(/^\uFEFF/, "");
    }
  }

  const crypto = {
    /** @param {ArrayBufferView} array */
    getRandomValues(array) {
      bytesOf(array).set(new Uint8Array(host.random(array.byteLength)));
      return array;
    },
    randomUUID() {
      const bytes = new Uint8Array(host.random(16));
      bytes[6] = 0x40 | (bytes[6] & 0x0f);
      bytes[8] = 0x80 | (bytes[8] & 0x3f);
      return textOf(bytes, "hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    },
    subtle: {
      /**
       * @param {string | { name: string }} algorithm
       * @param {ArrayBuffer | ArrayBufferView} data
       */
      digest: async (algorithm, data) => host.digest(typeof algorithm === "string" ? algorithm : algorithm.name, bytesOf(data).slice().buffer),
    },
  };

  /**
   * @param {any} items
   * @param {(item: unknown, index: number) => unknown} map
   */
  async function fromAsync(items, map = (item) => item) {
    const out = [];
    // An async generator that esbuild has lowered has its iterator under this name.
    const open = items[Symbol.asyncIterator ?? Symbol.for("Symbol.asyncIterator")];
    const iterator = open ? open.call(items) : Array.from(items).values();
    for (let step = await iterator.next(); !step.done; step = await iterator.next()) {
      out.push(await map(await step.value, out.length));
    }
    return out;
  }

  const started = Date.now();

  return {
    Buffer,
    atob,
    btoa,
    TextEncoder,
    TextDecoder,
    crypto,
    fromAsync,
    performance: { now: () => Date.now() - started },
    /** @param {unknown} v */
    structuredClone: (v) => clone(v, new Map()),
    /** @param {() => void} task */
    queueMicrotask: (task) => void Promise.resolve().then(task),
  };
};
