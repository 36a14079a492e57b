// The large verdict and its one action: about the photographs just sent, or else about the whole visit.

import { hasEnded } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { icon } from "../icons.js";
import { adviceOf, CHECKING, EYES, fieldName, placeOf, reasonName, unfinished, verdictOf, VERDICTS } from "../words.js";

const VISIT_VERDICTS = {
  accept: { ...VERDICTS.accept, text: "Complete" },
  retake: { tone: "warn", icon: "alert", text: "Incomplete" },
};

export function visitVerdictOf(exam) {
  if (exam.result) return VISIT_VERDICTS[exam.result.verdict];
  return hasEnded(exam) ? unfinished(exam) : CHECKING;
}

export function verdictToShow(latest, exam, jobs) {
  const batch = jobs.filter((job) => latest.some((each) => each.jobId === job.id));
  const kept = batch.filter((job) => verdictOf(job) === VERDICTS.accept);
  const isFaulty = (job) => !kept.includes(job) && verdictOf(job) !== CHECKING;
  const faulty = batch.find((job) => isFaulty(job) && !isBettered(job, kept, exam.result));
  if (faulty) return { ...verdictOf(faulty), about: describe(faulty), action: adviceOf(faulty) };

  const expected = latest.filter((each) => !each.error).length;
  if (batch.filter((job) => job.result).length < expected) return { ...CHECKING, action: "Keep the patient seated." };

  const failed = latest.find((each) => each.error);
  if (failed) return { tone: "bad", icon: "alert", text: "Not sent", about: failed.file.name, action: failed.error };
  if (batch.length) {
    const about = batch.length === 1 ? describe(batch[0]) : `${kept.length} of ${batch.length} photographs will do`;
    return { ...VERDICTS.accept, about, action: exam.result && nextStep(exam.result) };
  }
  return exam && { ...visitVerdictOf(exam), action: exam.result && nextStep(exam.result) };
}

/** Whether one of `kept` stands in its place, as when a poor shot and its retake are dropped together. */
function isBettered(job, kept, result) {
  const sorted = result?.photographs.find((each) => each.job_id === job.id);
  return sorted?.use === "surpassed" && kept.some(({ id }) => id === result.eyes[sorted.eye].best_shots[sorted.field]);
}

function describe(job) {
  const quality = job.result?.quality;
  const reason = quality?.verdict === "retake" && quality.reasons[0];
  const score = job.result?.image.kind === "fundus" && `Quality ${number(quality.score, 1)} of 5`;
  return [placeOf(job), score && reason && reasonName(reason.code), score].filter(Boolean).join(" · ");
}

function nextStep({ eyes }) {
  const wanting = Object.keys(EYES).filter((eye) => eyes[eye].verdict !== "accept");
  // Finishing the eye at the camera comes before moving to the other.
  const eye = wanting.find((each) => eyes[each].score !== null) ?? wanting[0];
  if (!eye) return "Both eyes are photographed well enough.";
  const { retake_fields: toRetake, missing_fields: missing, score } = eyes[eye];
  if (toRetake.length) return `Next, retake: ${fieldName(eye, toRetake[0]).toLowerCase()}.`;
  if (missing.length) return `Next: ${fieldName(eye, missing[0]).toLowerCase()}.`;
  return `Next: ${score === null ? "photograph" : "retake"} the ${eye} eye.`;
}

export function verdictBanner(verdict) {
  if (!verdict) return null;
  return h(
    `.verdict.${verdict.tone}`,
    h("span.verdict-mark", icon(verdict.icon)),
    h("strong", verdict.text),
    h("div", verdict.action && h("p.verdict-action", verdict.action), verdict.about && h("p", verdict.about)),
  );
}
