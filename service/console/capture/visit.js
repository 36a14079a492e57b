// One patient's visit as the photographer has it. The service learns of it with its first file.

import { noteTypedPatient } from "../api/patients.js";
import { hasEnded, newIdempotencyKey } from "../api/requests.js";
import { session } from "../api/session.js";
import { loadVisit, sortedIn } from "../api/visits.js";
import { h } from "../ui/dom.js";
import { t } from "../ui/language.js";
import { quoted } from "../ui/widgets.js";
import { nameOf } from "../ui/words.js";

export class Visit {
  key = newIdempotencyKey();
  /** The files that may have opened it, for all that this page has heard. */
  openers = new Set();
  /** The uploads that the large verdict is about: the latest drop, and any earlier that still await theirs. */
  latest = [];
  /** By job id. File names may name the patient, so they are shown here and never sent. */
  fileNames = new Map();
  /** Its `exam` and `jobs`, as last read. @type {any} */
  stored = null;
  /** The last result known, which stands while a new photograph is checked. @type {import("api").ExamResult | null} */
  summary = null;

  /** Its last known level, which also stands meanwhile. */
  level = null;
  /** Whether the patient's identifier may still be half typed. */
  isBeingTyped = false;

  /**
   * `details` are the fields that it is opened with, and `onFile` those of them that a patient's page filled in.
   * `known` is the news of it that the photographer has seen.
   */
  constructor({ examId = null, details = {}, onFile = {}, jobIds = [], known = null }) {
    this.examId = examId;
    this.details = details;
    this.onFile = onFile;
    this.known = known;
    this.latest = jobIds.map((jobId) => ({ jobId }));
  }

  /** What outlasts a reload. */
  toJSON() {
    const { examId, details, onFile, known } = this;
    return { examId, details, onFile, known, jobIds: this.latest.flatMap((each) => each.jobId ?? []) };
  }

  get hasPatient() {
    return this.begun || Boolean(this.details.patient);
  }

  /** Whether nothing more can come of it: every file is judged, and every analysis and comparison has ended. */
  get isSettled() {
    if (this.awaited.length) return false;
    const exam = this.stored?.exam;
    const isComparing = (each) => ["queued", "running"].includes(each?.status);
    return exam ? hasEnded(exam) && !Object.values(exam.history).some(isComparing) : !this.examId;
  }

  /** From here on, its details can only be corrected, and another patient needs another visit. */
  get begun() {
    return Boolean(this.examId || this.openers.size || this.latest.some((each) => !each.refused));
  }

  get name() {
    if (this.stored) return nameOf(this.stored.exam);
    const typed = this.details.patient || this.details.reference;
    return typed ? quoted(typed) : h("span.absent", this.examId ? t("Visit") : t("No patient named"));
  }

  awaits(upload) {
    return !upload.refused && !sortedIn(this.summary, upload.jobId);
  }

  get awaited() {
    return this.latest.filter((each) => this.awaits(each));
  }

  expect(added) {
    this.latest = [...this.awaited, ...added];
  }

  forget(upload) {
    this.latest = this.latest.filter((each) => each !== upload);
  }

  receive(upload, exam) {
    const { patient } = this.details;
    if (!this.examId && patient && !session.may("read")) noteTypedPatient(exam.patient_id, patient);
    this.examId = exam.id;
    upload.jobId = exam.jobs.findLast((id) => !this.fileNames.has(id)) ?? exam.jobs.at(-1);
    upload.error = null;
    this.fileNames.set(upload.jobId, upload.file.name);
  }

  async load(signal) {
    const arrived = this.latest.filter((each) => each.jobId);
    this.stored = await loadVisit(this.examId, this.stored, signal);
    const { exam, jobs } = this.stored;
    this.summary = exam.result ?? (hasEnded(exam) ? null : this.summary);
    this.level = exam.standing.level ?? (hasEnded(exam) ? null : this.level);
    // A verdict on a photograph that has since been moved, deleted or run again no longer holds.
    const stands = ({ jobId }) => exam.jobs.includes(jobId) && !jobs.some((job) => job.input.rerun_of === jobId);
    const abandoned = hasEnded(exam) && !exam.result;
    for (const each of arrived) if (abandoned || !stands(each)) this.forget(each);
  }
}
