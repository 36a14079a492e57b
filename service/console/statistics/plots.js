// @ts-check
// Plots made of table rows, so that each figure is also there as text and a phone can show them.

import { h, svg } from "../ui/dom.js";
import { number, outOf, percent } from "../ui/format.js";
import { t } from "../ui/language.js";

/** @import { Share } from "api" */
/** @typedef {{tone: string, label: string, value: number}} Part */

/** @param {number} share */
const across = (share) => `${100 * share}%`;

/** @param {unknown[]} marks */
const track = (...marks) => svg("svg.track", { "aria-hidden": "true" }, marks);

/**
 * @param {string} title
 * @param {[unknown, unknown, unknown][]} rows each a name, a drawing and its figure
 * @param {unknown} [foot]
 */
function plotCard(title, rows, foot) {
  const lines = rows.map(([name, drawing, figure]) =>
    h("tr", h("th", { scope: "row" }, name), h("td", drawing), h("td", figure)),
  );
  return (
    rows.length > 0 &&
    h("section.card.chart", { "aria-label": title }, h("h2", title), h("table", h("tbody", lines)), foot)
  );
}

/**
 * A bar for each name, made of its parts. All have one scale.
 * @param {string} title
 * @param {{name: unknown, parts: Part[], figure: string}[]} bars
 */
export function barPlot(title, bars) {
  /** @param {Part[]} parts */
  const sum = (parts) => parts.reduce((total, { value }) => total + value, 0);
  const most = Math.max(...bars.map(({ parts }) => sum(parts))) || 1;
  /** @type {(part: Part, at: number, parts: Part[]) => unknown} */
  const piece = ({ tone, label, value }, at, parts) =>
    svg(
      `rect.${tone}`,
      { x: across(sum(parts.slice(0, at)) / most), width: across(value / most), height: "100%" },
      svg("title", `${label}: ${number(value)}`),
    );
  const kinds = bars[0]?.parts ?? [];
  const key =
    kinds[1] &&
    h(
      "ul.legend",
      kinds.map(({ tone, label }) => h(`li.${tone}`, label)),
    );
  return plotCard(
    title,
    bars.map(({ name, parts, figure }) => [name, track(parts.map(piece)), figure]),
    key,
  );
}

/**
 * A dot for each share, on the line of its 95% interval.
 * @param {string} title
 * @param {{name: unknown, share: Share}[]} shares
 */
export function sharePlot(title, shares) {
  /** @param {Share} share */
  const marks = ({ value, low, high }) =>
    value !== null && [
      svg("line", { x1: across(low ?? value), x2: across(high ?? value), y1: "50%", y2: "50%" }),
      svg("circle", { cx: across(value), cy: "50%", r: 5 }),
    ];
  /** @param {Share} share */
  const figure = ({ value, count, of }) => [
    h("strong", percent(value)),
    " ",
    h("span.hint", outOf(number(count), number(of))),
  ];
  const scale = h("p.caveat", t("From 0 to 100%. Each line is a 95% interval."));
  return plotCard(
    title,
    shares.map(({ name, share }) => [name, track(marks(share)), figure(share)]),
    scale,
  );
}
