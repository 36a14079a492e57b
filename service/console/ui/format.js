// Numbers and times as people read them. An unknown number is a dash, never a zero.

import { language, t } from "./language.js";

const MOMENT = new Intl.DateTimeFormat(language.locale, { dateStyle: "medium", timeStyle: "short" });
const INSTANT = new Intl.DateTimeFormat(language.locale, { dateStyle: "medium", timeStyle: "medium" });
const DAY = new Intl.DateTimeFormat(language.locale, { dateStyle: "medium" });

export const moment = (timestamp) => MOMENT.format(new Date(timestamp));
export const instant = (timestamp) => INSTANT.format(new Date(timestamp));
export const day = (timestamp) => DAY.format(new Date(timestamp));
/** A date without a time is the same day wherever it is read. */
export const calendarDay = (date) => day(`${date}T00:00`);

/** As a `datetime-local` field holds it. */
export function localTime(timestamp) {
  const time = new Date(timestamp);
  return new Date(time - 60_000 * time.getTimezoneOffset()).toISOString().slice(0, 16);
}

export const localDate = (timestamp) => localTime(timestamp).slice(0, 10);

export function number(value, decimals = 0, unit = "") {
  if (value === null) return "–";
  const style = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "negative" };
  const digits = value.toLocaleString(language.locale, style);
  return unit ? `${digits}\u00a0${unit}` : digits;
}

export const percent = (share, decimals = 0) => (share === null ? "–" : `${number(100 * share, decimals)}%`);

export const outOf = (some, all) => t("{some} of {all}", { some, all });

export const under = (limit) => t("under {limit}", { limit });

/** No model is certain. */
export function chance(share) {
  if (share > 0.99) return t("over {limit}", { limit: percent(0.99) });
  return share < 0.01 ? under(percent(0.01)) : percent(share);
}

export function area(mm2, unit = "mm²") {
  return mm2 > 0 && mm2 < 0.001 ? under(number(0.001, 3, unit)) : number(mm2, 3, unit);
}

export const fileSize = (bytes) => (bytes < 1e9 ? number(bytes / 1e6, 0, "MB") : number(bytes / 1e9, 1, "GB"));

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

/** An API's code as words. */
export const worded = (code) => t(sentence(code.replaceAll("_", " ")));

/** Names, as they stand inside a sentence. */
export const listed = (names) => names.map((name) => name.toLowerCase()).join(", ");

/** The parts that there are, on one line. */
export const line = (...parts) => parts.filter(Boolean).flatMap((part, index) => (index ? [" · ", part] : [part]));

export const cssColour = (rgb) => `rgb(${rgb.join(" ")})`;
