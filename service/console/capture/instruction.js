// @ts-check
// The one thing that the photographer is told: take this shot, wait, let the patient leave, or keep them and do this.

import { hasEnded } from "../api/requests.js";
import { currentReview, photographsOfEye, sortedIn } from "../api/visits.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { t, tn } from "../ui/language.js";
import { adviceOn, CHECKING, fieldName, placeOf, VERDICTS, warningText } from "../ui/words.js";
import { adviceIn, describe, latestJobs, NOT_NEEDED, verdictIn } from "./verdict.js";

/** @import { Exam } from "api" */
/** @import { Visit } from "./visit.js" */
/**
 * @typedef {object} Instruction
 * @property {boolean} holds whether the patient should not leave, for a reason that waiting will not end
 * @property {string} tone
 * @property {string} icon
 * @property {string} text
 * @property {string} action
 * @property {string | null} [about]
 */

const TAKE = { holds: true, tone: "next", icon: "camera", text: t("Take") };
const RETAKE = { holds: true, ...VERDICTS.retake };
const WAIT = { holds: false, tone: "neutral", icon: "waiting", text: t("Wait"), action: t("Keep the patient seated.") };
const KEEP = { holds: true, tone: "warn", icon: "alert", text: t("Keep the patient") };
const LEAVE = { holds: false, tone: "good", icon: "check", text: t("May leave") };

const URGENT = { ...KEEP, tone: "urgent", action: t("This may be urgent. Call a grader or a doctor now.") };
/** @type {Record<string, Instruction>} */
const ENDINGS = {
  refer: {
    ...LEAVE,
    tone: "warn",
    icon: "refer",
    action: t("A referral is likely. Check that the clinic can reach the patient."),
  },
  borderline: {
    ...LEAVE,
    tone: "doubtful",
    action: t("A grader will decide. Tell the patient that the result will follow."),
  },
  routine: { ...LEAVE, action: t("Nothing was found. A grader will confirm the result.") },
};
/** By the outcome that was signed. @type {Record<string, Instruction>} */
const DECISIONS = {
  urgent: { ...URGENT, action: t("A grader has signed this visit as urgent. Call a doctor now.") },
  refer: { ...ENDINGS.refer, action: t("A grader has signed a referral. Check that the clinic can reach the patient.") },
  ungradable: { ...KEEP, action: t("A grader could not grade the photographs. Take them again.") },
  routine: { ...LEAVE, action: t("A grader has signed this visit as routine.") },
};
const UNSCREENED = { ...KEEP, action: t("The photographs could not be screened. Take them again, or ask a grader.") };
const HIDDEN = {
  ...KEEP,
  action: t("The triage is hidden from graders. Ask a photographer whether the patient may leave."),
};

/**
 * @param {Visit} visit
 * @returns {Instruction | null}
 */
export function instructionFor(visit) {
  if (!visit.begun && !visit.latest.length) return null;
  const decision = decisionOf(visit);
  if (decision) return decision;
  const shot = poorShotOf(visit) ?? sendingOf(visit) ?? nextShotOf(visit);
  if (visit.level === "urgent") return { ...URGENT, about: shot?.holds ? `${shot.text}: ${shot.action}` : null };
  return shot ?? endingOf(visit);
}

/**
 * What a grader has decided, unless a further photograph is on its way.
 * @param {Visit} visit
 */
function decisionOf({ stored, awaited }) {
  const review = stored && !awaited.length && currentReview(stored.exam);
  if (!review) return null;
  const decision = DECISIONS[review.outcome];
  return decision.holds ? decision : (doubtOf(stored.exam) ?? decision);
}

/** @param {Exam} exam */
function doubtOf({ patient_id: patientId, warnings }) {
  if (!patientId) return { ...KEEP, action: t("This visit names no patient. Have its details corrected.") };
  return warnings.length ? { ...KEEP, action: warningText(warnings[0]) } : null;
}

/** @param {Visit} visit */
function poorShotOf(visit) {
  const { summary } = visit;
  const job = latestJobs(visit).find(
    (each) => ![VERDICTS.accept, NOT_NEEDED, CHECKING].includes(verdictIn(summary, each)),
  );
  return job && { ...RETAKE, action: adviceIn(summary, job) ?? placeOf(job), about: describe(job, summary) };
}

/** @param {Visit} visit */
function sendingOf({ awaited, examId, stored }) {
  const moving = awaited.find((each) => !each.error);
  if (moving) return { ...WAIT, about: moving.jobId ? t("Checking the photograph") : t("Sending the photograph") };
  const [stuck] = awaited;
  if (stuck)
    return { ...WAIT, tone: "bad", icon: "alert", action: t("A photograph has not been sent."), about: stuck.error };
  return examId && !stored ? WAIT : null;
}

/** @param {Visit} visit */
function nextShotOf(visit) {
  const result = visit.summary;
  if (!result) return visit.examId ? null : { ...TAKE, action: t("The first photograph") };
  const wanting = /** @type {const} */ (["right", "left"]).filter((eye) => result.eyes[eye].verdict !== "accept");
  // Finishing the eye at the camera comes before moving to the other.
  const eye = wanting.find((each) => result.eyes[each].score !== null) ?? wanting[0];
  if (!eye) return null;
  const { retake_fields: toRetake, missing_fields: missing, score, best_shots: best } = result.eyes[eye];
  const poor =
    sortedIn(result, best[toRetake[0]]) ?? (!missing.length && score !== null && photographsOfEye(result, eye)[0]);
  if (!poor) return { ...TAKE, action: fieldName(eye, missing[0]), about: lastShotsOf(visit) };
  return { ...RETAKE, action: fieldName(eye, poor.field), about: poor.reasons[0] && adviceOn(poor.reasons[0]) };
}

/** @param {Visit} visit */
function endingOf(visit) {
  /** @type {Exam} */
  const exam = visit.stored.exam;
  const about = lastShotsOf(visit);
  const doubt = doubtOf(exam);
  if (doubt) return doubt;
  if (!exam.result?.triage && !hasEnded(exam)) return { ...WAIT, about: t("Analysing the photographs") };
  if (exam.triage_hidden) return HIDDEN;
  return { ...(ENDINGS[exam.standing.level ?? ""] ?? UNSCREENED), about };
}

/** @param {Visit} visit */
function lastShotsOf(visit) {
  const { summary } = visit;
  const batch = latestJobs(visit);
  const kept = batch.filter((job) => verdictIn(summary, job) === VERDICTS.accept);
  if (!batch.length) return null;
  if (!kept.length) return t("That shot is poor, but a good one is already here.");
  if (batch[1]) return t("{kept} of {all} photographs will do", { kept: kept.length, all: batch.length });
  return t("Kept: {shot}", { shot: describe(batch[0], summary) });
}

/**
 * A refused file is told of beside the instruction, never instead of it.
 * @param {Visit} visit
 */
export function refusalsOf({ latest }) {
  const count = latest.filter((each) => each.refused).length;
  return count ? tn("{count} file was refused.", "{count} files were refused.", count) : null;
}

/**
 * @param {Instruction | null} instruction
 * @param {string | null} refusals
 */
export function instructionBanner(instruction, refusals) {
  if (!instruction) return null;
  const { tone, text, action, about } = instruction;
  return h(
    `.verdict.${tone}`,
    h("span.verdict-mark", icon(instruction.icon)),
    h("strong", text),
    h(".verdict-text", h("p.verdict-action", action), about && h("p", about), refusals && h("p.failure", refusals)),
  );
}
