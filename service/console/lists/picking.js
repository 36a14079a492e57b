// The two photographs picked for a comparison. They stay picked across filters, Back and a reload.

import { learnPatients } from "../api/patients.js";
import { get, unlessGone } from "../api/requests.js";
import { session } from "../api/session.js";
import { h } from "../ui/dom.js";
import { line } from "../ui/format.js";
import { t } from "../ui/language.js";
import { button } from "../ui/widgets.js";
import { nameOf, placeOf, runOf, takenOf } from "../ui/words.js";

export class Picks {
  #jobs = new Map();

  constructor(ids, onChange) {
    Object.assign(this, { ids, onChange });
    session.note("picks", ids);
  }

  /** A third pick replaces the second. */
  toggle(job) {
    this.#jobs.set(job.id, job);
    this.#set(this.ids.includes(job.id) ? this.ids.filter((id) => id !== job.id) : [...this.ids.slice(0, 1), job.id]);
  }

  /** Reads them again, and lets go of one that has been deleted. */
  async renew(listed, signal) {
    const read = (id) => listed.find((job) => job.id === id) ?? get(`/v1/jobs/${id}`, { signal }).catch(unlessGone);
    for (const id of this.ids) this.#jobs.set(id, await read(id));
    this.ids = this.ids.filter((id) => this.#jobs.get(id));
    await learnPatients(this.jobs, signal);
  }

  /** The earlier first. */
  get jobs() {
    const jobs = this.ids.map((id) => this.#jobs.get(id)).filter(Boolean);
    return jobs.sort((a, b) => Date.parse(a.taken_at) - Date.parse(b.taken_at));
  }

  bar() {
    const { jobs } = this;
    if (!jobs.length) return null;
    const describe = (job) => h("li", line(h("strong", nameOf(job)), placeOf(job), takenOf(job), runOf(job)));
    const mixed = new Set(jobs.map((job) => job.patient_id).filter(Boolean)).size > 1;
    const href = `#/compare/${jobs.map(({ id }) => id).join("/")}`;
    return h(
      "section.selection",
      { "aria-label": t("Picked for comparison") },
      h(
        "ul",
        jobs.map(describe),
        jobs.length === 1 && h("li.hint", t("Tick another photograph of this eye to compare the two.")),
        mixed && h("li.failure", t("These are two different patients.")),
      ),
      button(t("Clear"), () => this.#set([])),
      jobs.length === 2 && h("a.button.primary", { href }, t("Compare")),
    );
  }

  #set(ids) {
    this.ids = ids;
    session.note("picks", ids);
    this.onChange();
  }
}
