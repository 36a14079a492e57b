// What each photograph is worth to its visit.

import { sortedIn } from "../api/visits.js";
import { t } from "../ui/language.js";
import { adviceOn, CHECKING, failureOf, placeOf, qualityOf, reasonName, setbackOf, VERDICTS } from "../ui/words.js";

export const NOT_NEEDED = { tone: "neutral", icon: "minus", text: t("Not needed") };

/** A photograph's verdict in its visit: a poor shot asks for no retake once what it was meant for is done. */
export function verdictIn(result, job) {
  const sorted = sortedIn(result, job.id);
  if (!sorted?.verdict) return (!job.result && setbackOf(job)) || CHECKING;
  if (sorted.verdict === "accept") return VERDICTS.accept;
  const eye = result.eyes[job.input.eye ?? sorted.eye];
  const best = sortedIn(result, eye?.best_shots[job.input.field ?? sorted.field]);
  return [result, eye, best].some((each) => each?.verdict === "accept") ? NOT_NEEDED : VERDICTS.retake;
}

/** The one thing to do about a photograph, if anything. */
export function adviceIn(result, job) {
  const [reason] = sortedIn(result, job.id)?.reasons ?? [];
  return reason ? adviceOn(reason) : failureOf(job);
}

/** @returns {import("api").Job[]} */
export const latestJobs = ({ latest, stored }) =>
  stored?.jobs.filter((job) => latest.some((each) => each.jobId === job.id)) ?? [];

export function describe(job, result) {
  const sorted = sortedIn(result, job.id);
  const score = sorted?.score && job.result?.image.kind === "fundus" && qualityOf(sorted.score);
  const reason = score && sorted.verdict === "retake" && sorted.reasons[0];
  return [placeOf(job, sorted), reason && reasonName(reason.code), score].filter(Boolean).join(" · ");
}
