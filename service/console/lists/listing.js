// A list that keeps itself up to date, and keeps its filters and its place through Back and a reload.
// It grows rather than turning pages, and is always read from the top, so that what arrives pushes no row out of reach.

import { onErasure, wouldFind } from "../api/erasures.js";
import { keepFresh } from "../api/polling.js";
import { session } from "../api/session.js";
import { h, redraw } from "../ui/dom.js";
import { t, tn } from "../ui/language.js";
import { problemBox } from "../ui/problems.js";
import { button, labelled, select } from "../ui/widgets.js";
import { siteChoices } from "../ui/words.js";

const PAGE_SIZE = 20;
const MOST_AT_ONCE = 100;
const REST_MS_A_PAGE = 3000;
const TYPING_MS = 250;
const NAMING_FILTERS = ["patient", "reference"];

export const filtersOf = (name) => session.recall(name)?.filters ?? {};

/**
 * `fields(filters)` gives the controls, each with a `name`. `load(filters, paging)` gives a page of the API's, and
 * `draw(element, records, filters)` shows those of all pages, a row each. Returns the `form` and the `body`.
 */
export function listing(signal, name, { fields, load, draw }) {
  // `place` is a row's `id` and its `top` in the window.
  let { filters = {}, size = PAGE_SIZE, place = null } = session.recall(name) ?? {};
  /** The ids of the rows on show, while the filters are those that they were found by. */
  let shown = null;
  let admitsArrivals = false;
  const [problems, rows, more] = [problemBox(), h("section.card.rows"), h(".more")];
  const arrivals = h(".arrivals", { role: "status" });
  const rowOf = (id) => rows.querySelector("tbody")?.rows[shown?.indexOf(id)];
  // On a touch screen the last tap stays hovered, which does no harm.
  const isInUse = () => scrollY > 0 || rows.matches(":hover");

  /** At least `size` rows, and on to the last row that must stay, however many have arrived above it. */
  async function readAll(asked, last) {
    const found = new Map();
    const isEnough = () => found.size >= size && (!last || found.has(last) || found.size >= size + MOST_AT_ONCE);
    for (let page = { has_more: true, data: [] }; ;) {
      if (!page.has_more || isEnough()) return { data: [...found.values()], hasMore: page.has_more };
      const limit = Math.min(Math.max(size - found.size, PAGE_SIZE), MOST_AT_ONCE);
      page = await load(asked, { limit, starting_after: page.data.at(-1)?.id });
      for (const record of page.data) found.set(record.id, record);
    }
  }

  /** While the user is at the rows they keep their order, and what would come between them waits. */
  function arranged(data) {
    const kept = shown?.flatMap((id) => data.find((record) => record.id === id) ?? []) ?? [];
    if (!kept.length || admitsArrivals || !isInUse()) return { records: data, waiting: 0 };
    const end = 1 + data.findLastIndex((record) => kept.includes(record));
    return { records: [...kept, ...data.slice(end)].slice(0, Math.max(size, kept.length)), waiting: end - kept.length };
  }

  const refresh = keepFresh(signal, problems, async () => {
    const asked = filters;
    const { data, hasMore } = await readAll(asked, shown ? isInUse() && shown.at(-1) : place?.id);
    if (asked !== filters) return 0;
    const { records, waiting } = arranged(data);
    await draw(rows, records, asked);
    if (asked !== filters || signal.aborted) return 0;
    [shown, size, admitsArrivals] = [records.map(({ id }) => id), Math.max(size, records.length), false];
    rows.ariaBusy = null;
    redraw(
      more,
      hasMore || data.length > records.length + waiting,
      (isMore) => isMore && button(t("Show more"), showMore),
    );
    redraw(
      arrivals,
      waiting,
      () => waiting > 0 && button(tn("Show {count} new", "Show {count} new", waiting), showArrivals, ".primary.small"),
    );
    if (place) goBackToPlace();
    return (REST_MS_A_PAGE * size) / PAGE_SIZE;
  });

  function goBackToPlace() {
    const row = rowOf(place.id);
    if (row) scrollBy(0, row.getBoundingClientRect().top - place.top);
    if (place.hadFocus) row?.querySelector("a")?.focus({ preventScroll: true });
    place = null;
  }

  /** The row that was opened, or else the first in view of a list that has been scrolled. */
  function remember() {
    const topOf = (id) => rowOf(id)?.getBoundingClientRect().top;
    const opened = shown?.find((id) => rowOf(id)?.contains(document.activeElement));
    const id = opened ?? (scrollY > 0 && shown?.find((each) => topOf(each) >= 0));
    session.note(name, {
      filters,
      size,
      place: place ?? (id ? { id, top: topOf(id), hadFocus: Boolean(opened) } : null),
    });
  }

  function showMore() {
    size += PAGE_SIZE;
    refresh();
  }

  function showArrivals() {
    admitsArrivals = true;
    scrollTo(0, 0);
    refresh();
  }

  let typing;
  function apply(event) {
    if (event?.type === "submit") event.preventDefault();
    const typed = Object.fromEntries([...new FormData(form)].map(([field, value]) => [field, value.trim()]));
    if (JSON.stringify(typed) === JSON.stringify(filters)) return;
    [filters, size, shown, place] = [typed, PAGE_SIZE, null, null];
    rows.ariaBusy = "true";
    remember();
    clearTimeout(typing);
    typing = setTimeout(refresh, event?.target.type === "search" ? TYPING_MS : 0);
  }

  const form = h("form.filters", { role: "search", oninput: apply, onsubmit: apply }, fields(filters));
  signal.addEventListener("abort", remember);
  addEventListener("pagehide", remember, { signal });
  onErasure((erased) => {
    for (const field of NAMING_FILTERS)
      if (wouldFind(filters[field], erased)) Object.assign(form.elements[field], { value: "", defaultValue: "" });
    apply();
    refresh();
  }, signal);
  return { form, body: [problems, arrivals, rows, more], refresh };
}

// The lists that are not on show keep their filters too.
onErasure((erased) => {
  for (const [name, noted] of Object.entries(session.notes)) {
    if (!noted?.filters) continue;
    const others = Object.entries(noted.filters).filter(
      ([field, typed]) => !NAMING_FILTERS.includes(field) || !wouldFind(typed, erased),
    );
    session.note(name, { ...noted, filters: Object.fromEntries(others) });
  }
});

export const searchBox = (name, filters, placeholder) =>
  h("input", { name, type: "search", maxlength: 128, autocomplete: "off", placeholder, value: filters[name] });

export const patientField = (filters) => labelled(t("Patient"), searchBox("patient", filters, t("Identifier or name")));

/** The first choice is "Any", unless `choices` has its own for no value. */
export const choiceField = (label, name, choices, filters) =>
  labelled(label, select({ name }, { "": t("Any"), ...choices }, filters[name]));

export const siteField = (filters) => siteChoices() && choiceField(t("Site"), "site", siteChoices(), filters);

export const dayFields = (filters) => [
  labelled(t("From"), h("input", { name: "from", type: "date", value: filters.from })),
  labelled(t("To"), h("input", { name: "to", type: "date", value: filters.to })),
];

/** The first and last moments of the days in `dayFields`, once typed. A day is the user's own, wherever the service is. */
export function periodOf({ from, to }) {
  const ifTyped = (time) => (time.getFullYear() >= 1900 && time.getFullYear() < 2200 ? time : undefined);
  return [from && ifTyped(new Date(`${from}T00:00`)), to && ifTyped(new Date(`${to}T23:59:59.999`))];
}

/** Each row starts with its heading. */
export function table(headings, rows) {
  const head = headings.map((heading) => h("th", { scope: "col" }, heading));
  const row = ([first, ...cells]) => h("tr", h("th", { scope: "row" }, first), ...cells.map((cell) => h("td", cell)));
  return h("table", h("thead", h("tr", head)), h("tbody", rows.map(row)));
}
