// The part of Intl that programs use. Numbers and sorting follow any locale.
// Words are English, and a format that needs another language's words throws
// rather than give the wrong ones.

/**
 * @typedef {object} IntlHost
 * @property {(locale: string, digits: string, fraction: number) => string} decimal the digits with the locale's separators
 * @property {(zone: string, ms: number) => [number, string]} zone its offset in seconds and its abbreviation; "" is the local zone
 * @property {(locale: string, numeric: boolean, sensitivity: string) => (a: string, b: string) => number} collator
 * @typedef {string | string[] | undefined} Locales
 * @typedef {Record<string, any>} Options
 */

/** @param {IntlHost} host */
(host) => {
  /** @param {Locales} locales */
  const localeOf = (locales) => [locales].flat().find((tag) => tag && tag !== "default") ?? "en-US";

  /**
   * @param {string} what
   * @returns {never}
   */
  function unsupported(what) {
    throw new RangeError(`${what} is not available in programs → build the text from its parts`);
  }

  /**
   * @param {string} locale
   * @param {string} what
   */
  const needEnglish = (locale, what) => /^en\b/.test(locale) || unsupported(`${what} for the locale ${locale}`);

  /**
   * Moves the decimal point, with no error from binary arithmetic.
   * @param {number} n
   * @param {number} places
   */
  function shift(n, places) {
    const [digits, exponent = "0"] = String(n).split("e");
    return Number(`${digits}e${Number(exponent) + places}`);
  }

  /**
   * Rounds half up, on the shortest decimal form as Intl does: 1.005 gives 1.01.
   * @param {number} n at least zero
   * @param {number} places
   */
  const round = (n, places) => (n >= 1e15 ? n : shift(Math.round(shift(n, places)), -places));

  /** @type {Record<string, string>} */
  const currencySigns = { USD: "$", EUR: "€", GBP: "£", JPY: "¥", INR: "₹", KRW: "₩", CAD: "CA$", AUD: "A$", BRL: "R$", CNY: "CN¥" };
  /** @type {Record<string, string>} */
  const homeCurrencies = { "en-CA": "CAD", "en-AU": "AUD" };
  const signAfter = /^(fr|de|es|it|pt-PT|sv|pl|fi|da|cs|ru)\b/;

  class NumberFormat {
    /**
     * @param {Locales} [locales]
     * @param {Options} options
     */
    constructor(locales, options = {}) {
      const locale = localeOf(locales);
      const { style = "decimal", currency = "", notation = "standard" } = options;
      if (style === "unit" || !["standard", "compact"].includes(notation)) unsupported(`the number format ${style}, ${notation},`);
      if (style === "currency" && !currency) throw new TypeError("the currency style needs a currency");
      if (notation === "compact") needEnglish(locale, "compact notation");
      const cents = style === "currency" && notation === "standard" && !/^(JPY|KRW)$/i.test(currency) ? 2 : 0;
      const least = options.minimumFractionDigits ?? Math.min(cents, options.maximumFractionDigits ?? cents);
      const most = options.maximumFractionDigits ?? Math.max(least, style === "decimal" && notation === "standard" ? 3 : cents);

      /** @param {number} size */
      const places = (size) => {
        const whole = size ? Math.floor(Math.log10(size)) + 1 : 1;
        if (options.maximumSignificantDigits) return options.maximumSignificantDigits - whole;
        return notation === "compact" && options.maximumFractionDigits === undefined ? Math.max(most, 2 - whole) : most;
      };

      /** @param {number} size */
      const digitsOf = (size) => {
        if (!Number.isFinite(size)) return Number.isNaN(size) ? "NaN" : "∞";
        let step = 0;
        while (notation === "compact" && step < 4 && round(size, places(size)) >= 1000) [size, step] = [size / 1000, step + 1];
        const rounded = round(size, places(size));
        const fraction = Math.max(least, rounded.toFixed(Math.max(0, places(size))).replace(/^\d+\.?|0+$/g, "").length);
        const plain = rounded.toFixed(fraction);
        const digits = options.useGrouping === false ? plain.replace(".", host.decimal(locale, "0.5", 1)[1]) : host.decimal(locale, plain, fraction);
        return "0".repeat(Math.max(0, (options.minimumIntegerDigits ?? 1) - plain.split(".")[0].length)) + digits + ["", "K", "M", "B", "T"][step];
      };

      /** @param {string} digits */
      const withUnit = (digits) => {
        if (style === "percent") return digits + (/^(fr|de|es|sv)\b/.test(locale) ? "\u00A0%" : "%");
        if (style !== "currency") return digits;
        const code = currency.toUpperCase();
        const sign = options.currencyDisplay === "code" ? code : homeCurrencies[locale] === code ? "$" : (currencySigns[code] ?? code);
        return signAfter.test(locale) ? `${digits}\u00A0${sign}` : sign + (sign === code ? "\u00A0" : "") + digits;
      };

      /** @param {number | bigint | string} given */
      this.format = (given) => {
        const n = Number(given);
        if (typeof given !== "number" && Math.abs(n) > Number.MAX_SAFE_INTEGER) unsupported("formatting an integer past 2^53");
        const plus = options.signDisplay === "always" || (options.signDisplay === "exceptZero" && n > 0) ? "+" : "";
        return (n < 0 ? "-" : plus) + withUnit(digitsOf(Math.abs(style === "percent" && Number.isFinite(n) ? shift(n, 2) : n)));
      };
    }
  }

  const months = "January February March April May June July August September October November December".split(" ");
  const weekdays = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

  /** How a locale writes a date in digits, with two letters where it pads, and what comes before the time. @type {[RegExp, string, string][]} */
  const datePatterns = [
    [/^(en-CA|fr-CA)/, "y-MM-dd", ", "],
    [/^sv/, "y-MM-dd", " "],
    [/^en-(GB|IE|AU|NZ)/, "dd/MM/y", ", "],
    [/^en/, "M/d/y", ", "],
    [/^fr/, "dd/MM/y", " "],
    [/^(pt|it)/, "dd/MM/y", ", "],
    [/^es/, "d/M/y", ", "],
    [/^de/, "d.M.y", ", "],
    [/^nl/, "d-M-y", ", "],
    [/^(ja|zh)/, "y/M/d", " "],
  ];
  /** @type {Record<string, Options>} */
  const dateStyles = {
    full: { weekday: "long", year: "numeric", month: "long", day: "numeric" },
    long: { year: "numeric", month: "long", day: "numeric" },
    medium: { year: "numeric", month: "short", day: "numeric" },
    short: { year: "numeric", month: "numeric", day: "numeric" },
  };
  const clock = { hour: "numeric", minute: "2-digit", second: "2-digit" };

  /** @param {Options} o */
  const hasDate = (o) => Boolean(o.weekday || o.year || o.month || o.day || o.dateStyle);
  /** @param {Options} o */
  const hasTime = (o) => Boolean(o.hour || o.minute || o.second || o.timeStyle);
  /** @param {number} n */
  const two = (n) => String(n % 100).padStart(2, "0");
  /**
   * @param {string} name
   * @param {string} width
   */
  const cut = (name, width) => name.slice(0, width === "long" ? undefined : width === "short" ? 3 : 1);

  /** @typedef {{ type: string, value: string }} Part */

  /**
   * Joins the groups that are not empty.
   * @param {string} between
   * @param {...Part[]} groups
   * @returns {Part[]}
   */
  const joined = (between, ...groups) =>
    groups.filter((group) => group.length).flatMap((group, i) => (i ? [{ type: "literal", value: between }, ...group] : group));

  /**
   * @param {string} type
   * @param {unknown} wanted
   * @param {string | number} value
   * @returns {Part[]}
   */
  const part = (type, wanted, value) => (wanted ? [{ type, value: String(value) }] : []);

  /**
   * @param {Date} d whose UTC fields are the zone's
   * @param {string} locale
   * @param {string} pattern
   * @param {Options} o
   */
  function dateParts(d, locale, pattern, o) {
    const named = /long|short|narrow/.test(o.month);
    if (named || o.weekday) needEnglish(locale, "the name of a month or a day");
    /** @type {(type: string, n: number, padded: boolean) => Part[]} */
    const number = (type, n, padded) => part(type, o[type], o[type] === "2-digit" || (padded && !named) ? two(n) : n);
    const year = number("year", d.getUTCFullYear(), false);
    const day = number("day", d.getUTCDate(), pattern.includes("dd"));
    const weekday = part("weekday", o.weekday, cut(weekdays[d.getUTCDay()], o.weekday));
    if (!named) {
      /** @type {Record<string, Part[]>} */
      const fields = { y: year, M: number("month", d.getUTCMonth() + 1, pattern.includes("MM")), d: day };
      return joined(", ", weekday, joined(pattern.replace(/\w/g, "")[0], ...pattern.split(/\W/).map((field) => fields[field[0]])));
    }
    const month = part("month", true, cut(months[d.getUTCMonth()], o.month));
    if (pattern.startsWith("d")) return joined(year.length ? ", " : " ", weekday, joined(" ", day, month, year));
    return joined(", ", weekday, joined(day.length ? ", " : " ", joined(" ", month, day), year));
  }

  /**
   * @param {Date} d whose UTC fields are the zone's
   * @param {string} locale
   * @param {Options} o
   */
  function timeParts(d, locale, o) {
    const twelve = o.hour12 ?? (o.hourCycle ? /h1/.test(o.hourCycle) : /^en(?!-GB|-IE)/.test(locale));
    const hour = twelve ? d.getUTCHours() % 12 || 12 : d.getUTCHours();
    const period = /^en-(GB|IE|AU|NZ)/.test(locale) ? ["am", "pm"] : ["AM", "PM"];
    const time = joined(
      ":",
      part("hour", o.hour, twelve && o.hour !== "2-digit" ? hour : two(hour)),
      part("minute", o.minute, two(d.getUTCMinutes())),
      part("second", o.second, two(d.getUTCSeconds())),
    );
    return joined(" ", time, part("dayPeriod", twelve && o.hour, period[Number(d.getUTCHours() >= 12)]));
  }

  class DateTimeFormat {
    /**
     * @param {Locales} [locales]
     * @param {Options} options
     */
    constructor(locales, options = {}) {
      const locale = localeOf(locales);
      const [, pattern, beforeTime] = datePatterns.find(([locales]) => locales.test(locale)) ?? unsupported(`a date for the locale ${locale}`);
      /** @type {Options} */
      const o = { ...dateStyles[hasDate(options) || hasTime(options) ? options.dateStyle : "short"], ...options };
      if (o.dateStyle === "short" && pattern === "M/d/y") o.year = "2-digit";
      if (o.timeStyle) Object.assign(o, clock, o.timeStyle === "short" && { second: "" }, /long|full/.test(o.timeStyle) && { timeZoneName: "short" });
      host.zone(o.timeZone ?? "", 0); // an unknown zone throws here

      /** @param {Date | number} when */
      this.formatToParts = (when = Date.now()) => {
        const ms = Number(when);
        if (Number.isNaN(ms)) throw new RangeError("Invalid time value");
        const [offset, zone] = host.zone(o.timeZone ?? "", ms);
        const d = new Date(ms + offset * 1000);
        const both = joined(o.month === "long" ? " at " : beforeTime, dateParts(d, locale, pattern, o), timeParts(d, locale, o));
        return joined(hasTime(o) ? " " : ", ", both, part("timeZoneName", o.timeZoneName, zone));
      };
      /** @param {Date | number} [when] */
      this.format = (when) => this.formatToParts(when).map((piece) => piece.value).join("");
      this.resolvedOptions = () => ({ ...o, locale, timeZone: o.timeZone ?? host.zone("", Date.now())[1] });
    }
  }

  /**
   * Returns one of Date's toLocale methods, which adds its usual fields to options that name none.
   * @param {(o: Options) => boolean} names
   * @param {Options} usual
   * @returns {(d: Date, locales?: Locales, options?: Options) => string}
   */
  const dateMethod = (names, usual) => (d, locales, options = {}) =>
    Number.isNaN(d.getTime()) ? "Invalid Date" : new DateTimeFormat(locales, names(options) ? options : { ...usual, ...options }).format(d);

  class Collator {
    /**
     * @param {Locales} [locales]
     * @param {Options} options
     */
    constructor(locales, options = {}) {
      const compare = host.collator(localeOf(locales), Boolean(options.numeric), options.sensitivity ?? "variant");
      /** @type {(a: unknown, b: unknown) => number} */
      this.compare = (a, b) => compare(String(a), String(b));
    }
  }

  class ListFormat {
    /**
     * @param {Locales} [locales]
     * @param {Options} options
     */
    constructor(locales, options = {}) {
      needEnglish(localeOf(locales), "ListFormat");
      const word = options.type === "disjunction" ? "or" : "and";
      /** @param {Iterable<string>} list */
      this.format = (list) => {
        const items = [...list];
        return items.length < 3 ? items.join(` ${word} `) : `${items.slice(0, -1).join(", ")}, ${word} ${items.at(-1)}`;
      };
    }
  }

  class RelativeTimeFormat {
    /**
     * @param {Locales} [locales]
     * @param {Options} options
     */
    constructor(locales, options = {}) {
      needEnglish(localeOf(locales), "RelativeTimeFormat");
      /** @type {(n: number, unit: string) => string} */
      this.format = (n, unit) => {
        unit = unit.replace(/s$/, "");
        const near = unit === "day" ? ["yesterday", "today", "tomorrow"] : ["last", "this", "next"].map((word) => `${word} ${unit}`);
        if (options.numeric === "auto" && !/second|minute|hour/.test(unit) && near[n + 1]) return near[n + 1];
        const span = `${new NumberFormat(locales).format(Math.abs(n))} ${unit}${Math.abs(n) === 1 ? "" : "s"}`;
        return n < 0 ? `${span} ago` : `in ${span}`;
      };
    }
  }

  /**
   * Lets a class be called without new, as Intl's older ones can.
   * @param {new (locales?: Locales, options?: Options) => object} type
   */
  const callable = (type) =>
    /** @type {(locales?: Locales, options?: Options) => object} */
    function (locales, options) {
      return new type(locales, options);
    };

  return {
    Intl: { NumberFormat: callable(NumberFormat), DateTimeFormat: callable(DateTimeFormat), Collator: callable(Collator), ListFormat, RelativeTimeFormat },

    // The methods of the language's own types, each with its receiver first.
    /** @type {(n: number, locales?: Locales, options?: Options) => string} */
    numberToLocaleString: (n, locales, options) => new NumberFormat(locales, options).format(n.valueOf()),
    dateToLocaleString: dateMethod((o) => hasDate(o) || hasTime(o), { ...dateStyles.short, ...clock }),
    toLocaleDateString: dateMethod(hasDate, dateStyles.short),
    toLocaleTimeString: dateMethod(hasTime, clock),
    /** @type {(a: string, b: string, locales?: Locales, options?: Options) => number} */
    localeCompare: (a, b, locales, options) => new Collator(locales, options).compare(a, b),
  };
};
