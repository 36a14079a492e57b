// @ts-check
// The console's language. English is written in the source, and any other is a gettext file in `languages/`.

const CHOICE = "fundusight-language";
const GAP = /\{(\w+)\}/;

/** @type {Record<string, string | string[]>} */
let translations = {};
/** @type {number[]} */
let pluralForms = [];

/** The language spoken, those on offer, and the locale of numbers and dates. */
export const language = { tag: "en", offered: ["en"], locale: "en" };

/** The one that the user has chosen on this device, or else the browser's. */
export async function loadLanguage() {
  const wanted = localStorage.getItem(CHOICE) ?? navigator.languages.join();
  const messages = await (await fetch(`/console/messages.json?${new URLSearchParams({ wanted })}`)).json();
  const tag = messages.language;
  const regional = new Intl.DateTimeFormat().resolvedOptions().locale;
  ({ translations, plural_forms: pluralForms } = messages);
  Object.assign(language, { tag, offered: messages.languages, locale: regional.startsWith(tag) ? regional : tag });
  document.documentElement.lang = tag;
}

/** @param {string} tag */
export function chooseLanguage(tag) {
  localStorage.setItem(CHOICE, tag);
  location.reload();
}

/**
 * A language's name for itself.
 * @param {string} tag
 */
export function ownName(tag) {
  const name = new Intl.DisplayNames(tag, { type: "language" }).of(tag) ?? tag;
  return name[0].toLocaleUpperCase(tag) + name.slice(1);
}

/**
 * @param {string} sentence
 * @param {Record<string, unknown>} values
 */
const withGapsFilled = (sentence, values) => sentence.split(GAP).map((part, at) => (at % 2 ? values[part] : part));

/**
 * The words for a code that the service gives. Its own English stands in for a code that the catalogue lacks.
 * @param {string} code
 * @param {string} english
 */
export const term = (code, english) => (Object.hasOwn(translations, code) ? String(translations[code]) : english);

/**
 * A sentence whose named gaps hold elements, as a list of children.
 * @param {string} english
 * @param {Record<string, unknown>} values
 */
export const rich = (english, values) => withGapsFilled(term(english, english), values);

/**
 * A sentence, with `values` in its named gaps.
 * @param {string} english
 * @param {Record<string, unknown>} [values]
 */
export const t = (english, values) => (values ? rich(english, values).join("") : term(english, english));

/**
 * A sentence about a count, which fills the gap `{count}`.
 * @param {string} one
 * @param {string} several
 * @param {number} count
 */
export function tn(one, several, count) {
  const form = pluralForms[count < 100 ? count : 100 + (count % 100)];
  const sentence = translations[one]?.[form] ?? (count === 1 ? one : several);
  return withGapsFilled(sentence, { count: count.toLocaleString(language.locale) }).join("");
}
