// The two photographs picked for a comparison. They stay picked across pages and filters.

import { h } from "../dom.js";
import { moment } from "../format.js";
import { button, quoted } from "../widgets.js";
import { placeOf } from "../words.js";

class Selection extends EventTarget {
  jobs = [];

  has(job) {
    return this.jobs.some(({ id }) => id === job.id);
  }

  /** A third pick replaces the second. */
  toggle(job) {
    this.set(this.has(job) ? this.jobs.filter(({ id }) => id !== job.id) : [...this.jobs.slice(0, 1), job]);
  }

  set(jobs) {
    this.jobs = jobs;
    this.dispatchEvent(new Event("change"));
  }
}

export const selection = new Selection();

export function selectionBar() {
  const jobs = [...selection.jobs].sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  if (!jobs.length) return null;
  const describe = (job) =>
    h("li", quoted(job.input.reference ?? "No reference"), ` · ${placeOf(job)} · ${moment(job.created_at)}`);
  const href = `#/compare/${jobs.map(({ id }) => id).join("/")}`;
  return h(
    "section.selection",
    { "aria-label": "Picked for comparison" },
    h(
      "ul",
      jobs.map(describe),
      jobs.length === 1 && h("li.hint", "Tick another photograph of this eye to compare the two."),
    ),
    button("Clear", () => selection.set([])),
    jobs.length === 2 && h("a.button.primary", { href }, "Compare"),
  );
}
