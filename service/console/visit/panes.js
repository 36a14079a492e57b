// A visit's pictures: both eyes side by side, or one eye beside its previous visit.

import { hasEnded } from "../api/requests.js";
import { photographsOfEye, sortedIn } from "../api/visits.js";
import { Picture } from "../picture/picture.js";
import { tie } from "../stage/viewpoint.js";
import { h, redraw } from "../ui/dom.js";
import { day } from "../ui/format.js";
import { t } from "../ui/language.js";
import { thumbnail } from "../ui/thumbnails.js";
import { pill } from "../ui/widgets.js";
import { EYES, failureOf, fieldName, FIELDS, signsOf } from "../ui/words.js";

const POOR = { tone: "warn", icon: "alert", text: t("Poor") };

/** An eye's photographs in a visit, each with its `job`. */
export function shotsOf({ result, jobs }, eye) {
  const withJob = (sorted) => ({ ...sorted, job: jobs.find(({ id }) => id === sorted.job_id) });
  return photographsOfEye(result, eye)
    .map(withJob)
    .filter(({ job }) => job?.result);
}

export class Panes {
  element = h(".eye-panes");
  /** The one eye that is shown, or null for both. */
  eye = null;
  /** The pictures on show. */
  pictures = [];
  areTied = false;
  #visit = null;
  #earlier = {};
  /** The id of the photograph chosen, by eye; and by `earlier ${eye}`, if that does not just follow the field. */
  #chosen = {};
  #kept = new Map();
  #untying = new AbortController();

  constructor(signal, display, onChange) {
    Object.assign(this, { signal, display, onChange });
  }

  update(visit, earlier) {
    [this.#visit, this.#earlier] = [visit, earlier];
    this.#draw();
  }

  /** The eyes that have a photograph. */
  get pictured() {
    return Object.keys(EYES).filter((eye) => this.#visit && shotsOf(this.#visit, eye).length);
  }

  showEye(eye) {
    this.eye = eye;
    this.#draw();
  }

  /** One tour at a time, so that the keys that step are never in doubt. */
  showEvidence(shot, layers) {
    for (const { tour } of this.#kept.values()) if (tour.isOn) tour.end();
    this.show(shot);
    this.#kept.get(shot.job_id).showEvidence(layers);
  }

  /** Brings a photograph of this visit into view. */
  show({ eye, job }) {
    this.#chosen = { ...this.#chosen, [eye]: job.id, [`earlier ${eye}`]: null };
    this.showEye(this.eye && eye);
  }

  nextField() {
    for (const eye of this.#visit ? this.#eyes : []) {
      const { shots, shot } = this.#current(eye);
      if (shot) this.show(shots[(shots.indexOf(shot) + 1) % shots.length]);
    }
  }

  get #eyes() {
    return this.eye ? [this.eye] : Object.keys(EYES);
  }

  #current(eye) {
    const shots = shotsOf(this.#visit, eye);
    const shot = shots.find(({ job }) => job.id === this.#chosen[eye]) ?? shots[0];
    return { slot: eye, eye, title: EYES[eye], shots, shot, vacancy: !shot && vacancyOf(this.#visit, eye) };
  }

  #previous(eye, field) {
    if (!this.#earlier[eye]) return null;
    const { exam, jobs } = this.#earlier[eye];
    const [slot, shots] = [`earlier ${eye}`, shotsOf({ result: exam.result, jobs }, eye)];
    const shot = shots.find(({ job }) => job.id === this.#chosen[slot]) ?? shots.find((each) => each.field === field);
    return {
      slot,
      eye,
      title: t("Previous: {day}", { day: day(exam.taken_at) }),
      shots,
      shot: shot ?? shots[0],
      isEarlier: true,
    };
  }

  #draw() {
    if (!this.#visit) return;
    const current = this.#eyes.map((eye) => this.#current(eye));
    const panes = [this.eye && this.#previous(this.eye, current[0].shot?.field), ...current].filter(Boolean);
    for (const pane of panes) pane.picture = pane.shot && this.#pictureOf(pane);
    this.pictures = panes.map(({ picture }) => picture).filter(Boolean);
    const outline = ({ job, ...sorted }) => [sorted, job.status];
    for (const pane of current) pane.before = !this.eye && this.#previous(pane.eye, pane.shot?.field);
    const shown = panes.map(({ title, shots, shot, before, vacancy }) => [
      title,
      vacancy,
      shots.map(outline),
      shot?.job_id,
      before?.title,
    ]);
    redraw(this.element, shown, () => panes.map((pane) => this.#pane(pane)));
    this.#tie();
    this.onChange();
  }

  #pictureOf({ shot: { job, eye, field }, isEarlier }) {
    const kept = this.#kept.get(job.id);
    const label = [isEarlier && t("Previous visit"), fieldName(eye, field)].filter(Boolean).join(": ");
    if (!kept) this.#kept.set(job.id, new Picture(this.signal, job, this.display, label, { digits: false }));
    else if (kept.job !== job) kept.update(job);
    return this.#kept.get(job.id);
  }

  /** The pair that the service has aligned moves together. */
  #tie() {
    this.#untying.abort();
    this.#untying = new AbortController();
    const history = this.#visit.exam.history[this.eye];
    const alignment = history?.result?.alignment;
    this.areTied = Boolean(alignment) && history.jobs.join() === this.pictures.map(({ job }) => job.id).join();
    if (!this.areTied) return;
    tie(...this.pictures.map(({ stage }) => stage.viewpoint), alignment.affine, this.#untying.signal);
  }

  #pane({ slot, eye, title, shots, shot, picture, isEarlier, before, vacancy }) {
    const choose = (chosen) => {
      if (!isEarlier) return this.show(chosen);
      this.#chosen[slot] = chosen.job_id;
      this.#draw();
    };
    const caption = shot && [
      h("a", { href: `#/jobs/${shot.job_id}`, title: t("Open this photograph"), "data-key": slot }, shotName(shot)),
      shot.verdict === "retake" && pill(POOR),
    ];
    const strip = shots.length > 1 && shots.map((each) => fieldButton(each, each === shot, () => choose(each)));
    return h(
      isEarlier ? "section.eye-pane.earlier" : "section.eye-pane",
      { "aria-label": title },
      h(
        "header",
        h("div", h("h2", title), h(".actions.marks", caption)),
        h(".strip", strip, before && earlierButton(before, () => this.showEye(eye))),
      ),
      picture?.stage.element ?? h("p.vacant-stage", vacancy),
    );
  }
}

function vacancyOf({ exam, result, jobs }, eye) {
  if (exam.absent_eye === eye) return t("The patient lacks this eye");
  const isUnsorted = (job) => !failureOf(job) && !(job.result && sortedIn(result, job.id));
  return !hasEnded(exam) && jobs.some(isUnsorted)
    ? t("The photographs are still being checked")
    : t("No photograph of this eye");
}

function shotName({ use, field }) {
  if (!field) return use === "field_unknown" ? t("Field unknown") : t("Not the retina");
  return use === "best" ? FIELDS[field] : t("{field}, extra shot", { field: FIELDS[field] });
}

function fieldButton(shot, isShown, onclick) {
  const hasSigns = signsOf(shot.job.result.triage).length > 0;
  const name = hasSigns ? t("{shot}, with findings", { shot: shotName(shot) }) : shotName(shot);
  const attributes = { type: "button", "aria-label": name, title: name, "aria-pressed": String(isShown), onclick };
  return h(hasSigns ? "button.flagged" : "button", { ...attributes, "data-key": shot.job_id }, thumbnail(shot.job_id));
}

function earlierButton({ slot, title, shot }, onclick) {
  const attributes = { type: "button", "aria-label": title, title, "data-key": slot, onclick };
  return h("button.before", attributes, thumbnail(shot?.job_id), h("span", t("Before")));
}
