// The queue of files to send. It outlives the capture screen, so that looking at something else loses nothing.

import { filled, newIdempotencyKey, upload } from "../api.js";
import { explain } from "../problems.js";

const RETRY_AFTER_MS = [1000, 3000];

/** One patient's visit. Its exam is created with the first file that the service accepts. */
export class Visit {
  /** The uploads of the latest drop, which the large verdict is about. */
  latest = [];
  /** By job id. File names may name the patient, so they are shown here and never sent. */
  fileNames = new Map();

  constructor(examId, reference) {
    Object.assign(this, { examId, reference });
  }
}

class Uploads extends EventTarget {
  unsent = [];
  #visits = new Map();
  #sending = false;

  visitOf(examId) {
    if (!this.#visits.has(examId)) this.#visits.set(examId, new Visit(examId));
    return this.#visits.get(examId);
  }

  /** Whether closing the page would abandon a photograph that could still be sent. */
  get atRisk() {
    return this.unsent.some((each) => !each.refused);
  }

  /** `examFields` apply if the visit is new; `stated` is the eye and field that the photographer meant. */
  add(visit, files, examFields, stated = {}) {
    visit.latest = files.map((file) => ({ key: newIdempotencyKey(), visit, file, examFields, stated, percent: null }));
    this.unsent.push(...visit.latest);
    this.#sendAll();
  }

  retry(each) {
    each.error = null;
    this.#sendAll();
  }

  remove(each) {
    this.unsent = this.unsent.filter((other) => other !== each);
    if (!each.jobId) each.visit.latest = each.visit.latest.filter((other) => other !== each);
    this.#changed();
  }

  // One at a time: the first verdict comes soonest, and one bad file refuses no other.
  async #sendAll() {
    this.#changed();
    if (this.#sending) return;
    this.#sending = true;
    for (let next; (next = this.unsent.find((each) => !each.error));) await this.#deliver(next);
    this.#sending = false;
  }

  async #deliver(each, tries = 0) {
    try {
      this.#received(each, await this.#send(each));
    } catch (error) {
      if (error.passing && tries < RETRY_AFTER_MS.length) {
        await new Promise((resolve) => setTimeout(resolve, RETRY_AFTER_MS[tries]));
        return this.#deliver(each, tries + 1);
      }
      Object.assign(each, {
        percent: null,
        error: explain(error).replace("Photograph 1 of 1: ", ""),
        refused: !error.passing && error.code !== "unauthorized",
      });
      this.#changed();
    }
  }

  #send(each) {
    const { examId } = each.visit;
    const form = new FormData();
    const fields = filled({ ...(!examId && each.examFields), ...each.stated });
    for (const [name, value] of Object.entries(fields)) form.set(name, value);
    form.set("images", each.file, "photograph");
    const onProgress = (share) => {
      each.percent = Math.round(100 * share);
      this.#changed();
    };
    onProgress(0);
    return upload(examId ? `/v1/exams/${examId}/images` : "/v1/exams", form, { idempotencyKey: each.key, onProgress });
  }

  #received(each, exam) {
    const { visit } = each;
    Object.assign(visit, { examId: exam.id, reference: exam.input.reference });
    this.#visits.set(exam.id, visit);
    each.jobId = exam.jobs.findLast((id) => !visit.fileNames.has(id));
    visit.fileNames.set(each.jobId, each.file.name);
    this.remove(each);
    this.dispatchEvent(new Event("received"));
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

export const uploads = new Uploads();
