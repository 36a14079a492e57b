// What a grader has entered for a visit. It outlasts a reload, and a look at another screen.

import { catalogue, named } from "../api/catalogue.js";
import { onErasure } from "../api/erasures.js";
import { session } from "../api/session.js";
import { EYES, isMilder, worstOf } from "../ui/words.js";

export const NOT_GRADABLE = "none";

const drafts = () => session.recall("drafts") ?? {};

/** The mildest outcome that the service allows for these grades of one eye. */
function leastFor({ grade, maculopathy, findings = [] }) {
  const rule = catalogue.grading;
  return worstOf([
    grade === NOT_GRADABLE ? rule.ungradable : rule.retinopathy[grade],
    maculopathy && rule.maculopathy,
    ...findings.map((name) => named(rule.findings, name)?.outcome),
  ]);
}

export class Grades {
  constructor(examId) {
    this.examId = examId;
    this.reset();
    Object.assign(this, drafts()[examId]);
  }

  save() {
    session.note("drafts", { ...drafts(), [this.examId]: this.isBegun ? this : undefined });
  }

  /** To the visit that this one has merged into. */
  moveTo(examId) {
    session.note("drafts", { ...drafts(), [this.examId]: undefined });
    this.examId = examId;
    if (this.isBegun) this.save();
  }

  clear() {
    this.eyes = { right: {}, left: {} };
    /** The outcome that the grader picked, rather than left to follow the grades. */
    this.picked = null;
    /** The eye that the grader has turned to, if any. */
    this.eye = null;
  }

  reset() {
    this.clear();
    this.note = "";
    this.dueOn = null;
    /** The outcome that the due date was signed with, if it comes from an earlier decision. */
    this.dueWith = null;
    this.isRevision = false;
    /** Whether it has gone to be signed as it stands, and no answer has come. */
    this.isSent = false;
    /** Why what was entered may no longer hold: `signed` by another, or otherwise `changed`. */
    this.overtaken = null;
  }

  get isBegun() {
    const isGraded = Object.values(this.eyes).some((entry) => Object.keys(entry).length);
    return Boolean(isGraded || this.picked || this.note || this.dueOn || this.isRevision);
  }

  /** Starts from a signed review. */
  revise({ eyes, outcome, note, due_on: dueOn }) {
    for (const eye of Object.keys(EYES)) {
      const { retinopathy_grade: grade, maculopathy, gradable, findings } = eyes[eye] ?? {};
      this.eyes[eye] = {
        grade: gradable === false ? NOT_GRADABLE : (grade ?? undefined),
        maculopathy: maculopathy ?? undefined,
        findings,
      };
    }
    Object.assign(this, { picked: outcome, note: note ?? "", dueOn, dueWith: outcome, isRevision: true });
  }

  /** Notes the visit as it now is. Nothing entered is lost, but an outcome is picked again for other photographs. */
  follow({ version, jobs, patient_id: patientId, reviews }) {
    const seen = { version, patientId, filing: String([jobs, patientId]), reviews: reviews.length };
    if (this.isSent && seen.reviews > this.seen.reviews && reviews[0].key_id === session.holder.id) this.reset();
    if (this.isBegun && this.seen && this.seen.version !== version) {
      const isRefiled = this.seen.filing !== seen.filing;
      if (isRefiled) this.picked = null;
      this.overtaken = !isRefiled && seen.reviews > this.seen.reviews ? "signed" : "changed";
    }
    this.seen = seen;
  }

  set(eye, entry) {
    Object.assign(this.eyes[eye], entry);
    this.eye = eye;
  }

  /** The mildest outcome that the grades entered so far allow. */
  get least() {
    return worstOf(Object.values(this.eyes).map(leastFor));
  }

  /** The worse eye's outcome, once each eye that has a photograph is graded. Routine also takes each macula. */
  implied({ pictured, absent }) {
    const eyes = Object.keys(EYES).filter((eye) => eye !== absent);
    const entries = eyes.map((eye) => ({
      grade: pictured.includes(eye) ? undefined : NOT_GRADABLE,
      ...this.eyes[eye],
    }));
    if (!this.least || entries.some(({ grade }) => grade === undefined)) return null;
    const worst = worstOf(entries.map(leastFor));
    return worst === "routine" && entries.some(({ maculopathy }) => maculopathy === undefined) ? null : worst;
  }

  /** An outcome milder than the visit's `level` is never filled in: the grader must pick it. */
  outcomeGiven(implied, level) {
    return this.picked ?? (implied && !isMilder(implied, level) ? implied : null);
  }

  /** A date that was set for one outcome must not put off another. */
  dueFor(outcome) {
    return this.dueWith && this.dueWith !== outcome ? null : this.dueOn;
  }

  /** As a review states them. An eye of which nothing was said is left out. */
  get signed() {
    const stated = ({ grade = null, maculopathy = null, findings = [] }) => ({
      retinopathy_grade: grade === NOT_GRADABLE ? null : grade,
      gradable: grade !== NOT_GRADABLE,
      maculopathy,
      findings,
    });
    const isSaid = ([, { grade, maculopathy, findings }]) =>
      grade !== undefined || maculopathy !== undefined || findings?.length;
    return Object.fromEntries(
      Object.entries(this.eyes)
        .filter(isSaid)
        .map(([eye, entry]) => [eye, stated(entry)]),
    );
  }
}

onErasure(({ id }) => {
  const others = Object.entries(drafts()).filter(([, { seen }]) => seen?.patientId !== id);
  session.note("drafts", Object.fromEntries(others));
});
