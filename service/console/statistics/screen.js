// @ts-check
// The programme's figures: its workload and waiting, its photographs, and how well its readers agree.

import { keepFresh } from "../api/polling.js";
import { filled, get } from "../api/requests.js";
import { dayFields, periodOf, siteField } from "../lists/listing.js";
import { fill, h, redraw } from "../ui/dom.js";
import { calendarDay, line, number, percent } from "../ui/format.js";
import { language, t } from "../ui/language.js";
import { problemBox } from "../ui/problems.js";
import { spreadsheetButton } from "../ui/saving.js";
import { emptyState, heading, quoted } from "../ui/widgets.js";
import { LEVELS, outcomes, siteOf } from "../ui/words.js";
import { barPlot, sharePlot } from "./plots.js";

/** @import { Statistics } from "api" */
/** @typedef {Statistics["total"]} Counts */

const REST_MS = 60_000;
const MONTH = new Intl.DateTimeFormat(language.locale, { month: "short", year: "numeric" });

/** @param {AbortSignal} signal */
export function statisticsScreen(signal) {
  const [problems, period, body] = [problemBox(), h("p.hint"), h(".stack")];
  const form = h("form.filters", { onchange: () => refresh() }, dayFields({}), siteField({}));

  function path() {
    const { from, to, site } = Object.fromEntries(new FormData(form));
    const [first, last] = periodOf({ from, to });
    return `/v1/statistics?${new URLSearchParams(filled({ since: first && from, until: last && to, site }))}`;
  }

  const refresh = keepFresh(signal, problems, async () => {
    /** @type {Statistics} */
    const found = await get(path(), { signal });
    fill(period, `${calendarDay(found.since)} – ${calendarDay(found.until)}`);
    redraw(body, found, () =>
      found.total.visits
        ? [totals(found.total), h(".charts", workload(found), photography(found), agreement(found))]
        : emptyState(t("No visits in this period"), t("Widen the filters.")),
    );
    return REST_MS;
  });

  const head = h(
    "header.page-head",
    h("div", heading(t("Statistics")), period),
    spreadsheetButton(() => ({ path: path() })),
  );
  return h(".page.list", head, form, problems, body);
}

/** @param {Counts} counts */
const meanWait = ({ hours_to_signature: hours }) => number(hours?.mean ?? null, 1, "h");

/** @param {Counts} total */
function totals(total) {
  const tiles = [
    [t("Visits"), number(total.visits)],
    [t("Waiting"), number(total.waiting)],
    [t("Mean time to signature"), meanWait(total)],
    [t("Longest time to signature"), number(total.hours_to_signature?.longest ?? null, 1, "h")],
    [t("Retakes"), percent(total.retakes.value)],
    [t("Ungradable visits"), percent(total.ungradable.value)],
  ];
  return h(
    "dl.tiles",
    tiles.map(([name, value]) => h(".card", h("dt", name), h("dd", value))),
  );
}

/**
 * @param {unknown} name
 * @param {Counts[]} groups added up
 */
function outcomeBar(name, groups) {
  /** @param {(counts: Counts) => number} count */
  const sum = (count) => groups.reduce((total, each) => total + count(each), 0);
  const signed = outcomes().map((outcome) => ({
    tone: LEVELS[outcome].tone,
    label: LEVELS[outcome].text,
    value: sum((each) => /** @type {Record<string, number>} */ (each.outcomes)[outcome]),
  }));
  const parts = [...signed, { tone: "waiting", label: t("Waiting"), value: sum(({ waiting }) => waiting) }];
  return { name, parts, figure: number(sum(({ visits }) => visits)) };
}

/** Nothing is plotted by site in a clinic that has none. @param {Statistics} found */
const sitesOf = ({ sites }) =>
  sites.some(({ site }) => site)
    ? sites.map((each) => ({ ...each, name: each.site ? quoted(each.site) : t("No site") }))
    : [];

/** @param {Statistics} found */
function workload(found) {
  const months = Object.entries(Object.groupBy(found.months, ({ month }) => month)).sort(([a], [b]) =>
    a.localeCompare(b),
  );
  const waits = sitesOf(found).map((site) => ({
    name: site.name,
    parts: [{ tone: "plain", label: t("Hours"), value: site.hours_to_signature?.mean ?? 0 }],
    figure: meanWait(site),
  }));
  return [
    barPlot(
      t("Visits by month"),
      months.map(([month, groups = []]) => outcomeBar(MONTH.format(new Date(`${month}-15`)), groups)),
    ),
    barPlot(
      t("Visits by site"),
      sitesOf(found).map((site) => outcomeBar(site.name, [site])),
    ),
    barPlot(t("Mean time to signature"), waits),
  ];
}

/** @param {Statistics} found */
function photography(found) {
  const people = () =>
    found.photographers.map((each) => ({
      ...each,
      name: line(each.name ? quoted(each.name) : t("Unnamed"), siteOf(each)),
    }));
  /** @type {(title: string, groups: ReturnType<typeof people> | ReturnType<typeof sitesOf>, figure: "retakes" | "ungradable") => unknown} */
  const shares = (title, groups, figure) =>
    sharePlot(
      title,
      groups.map((each) => ({ name: each.name, share: each[figure] })),
    );
  return [
    shares(t("Retakes by site"), sitesOf(found), "retakes"),
    shares(t("Ungradable visits by site"), sitesOf(found), "ungradable"),
    shares(t("Retakes by photographer"), people(), "retakes"),
    shares(t("Ungradable visits by photographer"), people(), "ungradable"),
  ];
}

/** @param {Statistics} found */
function agreement({ graders, triage }) {
  const readers = () => [
    { ...triage, name: h("em", t("Triage")) },
    ...graders.map((each) => ({ ...each, name: quoted(each.name) })),
  ];
  /** @type {(title: string, figure: "agreement" | "sensitivity" | "specificity") => unknown} */
  const shares = (title, figure) =>
    sharePlot(
      title,
      readers()
        .map((each) => ({ name: each.name, share: each[figure] }))
        .filter(({ share }) => share.of),
    );
  const readings = graders.map(({ name, readings: value }) => ({
    name: quoted(name),
    parts: [{ tone: "plain", label: t("Readings"), value }],
    figure: number(value),
  }));
  return [
    barPlot(t("Readings by grader"), readings),
    shares(t("Agreement with the final outcome"), "agreement"),
    shares(t("Sensitivity"), "sensitivity"),
    shares(t("Specificity"), "specificity"),
  ];
}
