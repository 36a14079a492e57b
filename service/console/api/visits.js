// A visit with its photographs: `{exam, jobs}`.

import { learnPatients } from "./patients.js";
import { get, hasEnded } from "./requests.js";
import { SETTLED_MS } from "./polling.js";

const VERDICT_WAIT_S = 5;
const [AWAITING_MS, ANALYSING_MS, OPEN_MS] = [20, 400, 1000];

const awaitsVerdict = (exam) => !exam.result && !hasEnded(exam);

/** If `known`, the visit as last read, awaits a verdict, this returns as soon as that comes. */
export async function loadVisit(examId, known, signal) {
  const wait = known && awaitsVerdict(known.exam) && VERDICT_WAIT_S;
  const exam = await get(`/v1/exams/${examId}?until=quality`, { wait, signal });
  const [visit] = await Promise.all([withPhotographs(exam, known, signal), learnPatients([exam], signal)]);
  return visit;
}

/** Their results are bulky, so they are read only when they may have changed. */
export async function withPhotographs(exam, known, signal) {
  if (known?.exam.version === exam.version && known.jobs.every(hasEnded)) return { exam, jobs: known.jobs };
  const { data } = await get(`/v1/jobs?exam_id=${exam.id}&limit=100`, { signal });
  return { exam, jobs: data.filter((job) => exam.jobs.includes(job.id)).reverse() };
}

/** How long to leave it before reading it again. */
export function restOf({ exam, jobs }) {
  if (awaitsVerdict(exam)) return AWAITING_MS;
  if (!jobs.every(hasEnded)) return ANALYSING_MS;
  return hasEnded(exam) ? SETTLED_MS : OPEN_MS;
}

/** Where the visit's result put a photograph. Its verdict there is the one that counts. */
export const sortedIn = (result, jobId) => result?.photographs.find((each) => each.job_id === jobId);

/** Those with a verdict, without the runs that a later one replaced. */
export const standingIn = (result) => result?.photographs.filter((each) => each.verdict && each.use !== "rerun") ?? [];

/** An eye's photographs: those that count first, and of those the macula's. */
export function photographsOfEye(result, eye) {
  const rank = ({ use, field }) => (use === "best" ? Number(field !== "macula") : 2);
  const own = standingIn(result).filter((each) => each.eye === eye);
  return own.sort((a, b) => rank(a) - rank(b));
}

/** The review that stands, once the last stage has signed. */
export const currentReview = ({ review, standing }) => (standing.stage === "signed" ? review : null);
