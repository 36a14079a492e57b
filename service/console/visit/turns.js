// @ts-check
// Taking visits in turn: holding the one that is open, and having the next one's photographs ready.

import { learnPatients } from "../api/patients.js";
import { keepFresh } from "../api/polling.js";
import { erase, get, post } from "../api/requests.js";
import { withPhotographs } from "../api/visits.js";
import { gradingSearch } from "../lists/queue-filters.js";
import { prepareAhead } from "../picture/picture.js";
import { problemBox } from "../ui/problems.js";
import { EYES } from "../ui/words.js";
import { shotsOf } from "./panes.js";

/** @import { Exam, Job } from "api" */
/** @typedef {{exam: Exam, jobs: Job[]}} Visit */

const RENEW_MS = 60_000;
const LOOK_AGAIN_MS = 15_000;
const SOON_MS = 100;
const MOST_SKIPPED = 50;

/** Those that the grader has passed over since leaving the queue. @type {string[]} */
let skipped = [];
/** The visit that would come next, as last read. @type {Visit | null} */
let ahead = null;
/** The visit that was just taken, if it had been read ahead. @type {Visit | null} */
let taken = null;

export function forgetSkipped() {
  skipped = [];
}

/**
 * Holds the worst visit that waits under the queue's filters, and gives its address, or null if there is none.
 * @param {AbortSignal} signal
 * @param {string} [passedOver]
 */
export async function takeNext(signal, passedOver) {
  if (passedOver) skipped = [...skipped, passedOver].slice(-MOST_SKIPPED);
  /** @type {Exam | null} */
  const exam = await post("/v1/exams/next", { json: { ...gradingSearch(), skip: skipped }, signal });
  taken = exam && ahead?.exam.id === exam.id && ahead.exam.version === exam.version ? { exam, jobs: ahead.jobs } : null;
  return exam && `#/exams/${exam.id}`;
}

/**
 * The visit as `takeNext` has just left it, so that its screen need not wait for the service.
 * @param {string} examId
 */
export function claimTaken(examId) {
  const visit = taken?.exam.id === examId ? taken : null;
  taken = null;
  return visit;
}

/**
 * @param {AbortSignal} signal
 * @param {string} examId the open visit's
 * @param {() => boolean} isTime whether the open visit is being read, and its own photographs have arrived
 */
export function readAhead(signal, examId, isTime) {
  // If this fails, the next visit is only slower to open.
  keepFresh(signal, problemBox(), async () => {
    if (!isTime()) return SOON_MS;
    const json = { ...gradingSearch(), skip: [...skipped, examId], peek: true };
    /** @type {Exam | null} */
    const exam = await post("/v1/exams/next", { json, signal });
    if (!exam) return LOOK_AGAIN_MS;
    const known = ahead?.exam.id === exam.id ? ahead : null;
    const [{ jobs }] = await Promise.all([withPhotographs(exam, known, signal), learnPatients([exam], signal)]);
    ahead = { exam, jobs };
    const first = Object.keys(EYES).flatMap((eye) => shotsOf({ result: exam.result, jobs }, eye).slice(0, 1));
    prepareAhead(first.map(({ job }) => job));
    return LOOK_AGAIN_MS;
  });
}

/**
 * Keeps others from being given the visit while it is open. It is let go on leaving, unless grading has begun.
 * @param {AbortSignal} signal
 * @param {string} examId
 * @param {{isWanted: () => boolean, isBegun: () => boolean}} reading
 */
export function holdWhileOpen(signal, examId, { isWanted, isBegun }) {
  const path = `/v1/exams/${examId}/hold`;
  keepFresh(signal, problemBox(), async () => {
    if (!isWanted()) return SOON_MS;
    // Another's hold shows on the visit, and may have ended by the next try.
    await get(path, { method: "PUT", signal }).catch(() => {});
    return RENEW_MS;
  });
  // A hold that cannot be let go runs out by itself.
  signal.addEventListener("abort", () => isWanted() && !isBegun() && erase(path).catch(() => {}));
}
