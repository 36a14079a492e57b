// @ts-check
// Every decision on a visit that the reader may see, and what its reading now waits for.

import { currentReview } from "../api/visits.js";
import { h } from "../ui/dom.js";
import { line, moment } from "../ui/format.js";
import { rich, t } from "../ui/language.js";
import { button, facts, notice, part, pill, quoted } from "../ui/widgets.js";
import { EYES, gradesOf, LEVELS, STAGES } from "../ui/words.js";
import { reportButtons } from "./report.js";

/** @import { Exam, Review } from "api" */

/** @param {Review} review */
const signerOf = (review) => line(quoted(review.reviewer), moment(review.created_at));

/** @param {Exam["arbitration"]} passed */
const passingOf = (passed) =>
  passed &&
  h("p.note", rich("Passed on by {name}: {note}", { name: quoted(passed.passed_by), note: h("bdi", passed.note) }));

/** @param {Review} review */
const noteOf = ({ note, other_patient: isAnothers, arbitration }) => [
  passingOf(arbitration),
  isAnothers && h("p.failure", t("This was signed while the visit was filed under another patient.")),
  note && h("p.note", h("bdi", note)),
];

/** @param {Review} review */
const gradeFacts = (review) => facts(...Object.entries(EYES).map(([eye, name]) => [name, gradesOf(review, eye)]));

/**
 * The decision that stands.
 * @param {Exam} exam
 * @param {() => void} revise
 */
export function signedPart(exam, revise) {
  const review = currentReview(exam);
  const again = exam.may_sign && button(t("Sign again"), revise, ".small");
  return (
    review &&
    part(
      t("Signed"),
      pill(LEVELS[review.outcome]),
      h("p.hint", signerOf(review)),
      gradeFacts(review),
      noteOf(review),
      h(".actions", reportButtons(exam, { keyed: true }), again),
    )
  );
}

/**
 * Newest first, but for the one that `signedPart` shows.
 * @param {Exam} exam
 * @param {Review | null} shown
 */
export function decisionsPart({ reviews }, shown) {
  const hasStages = reviews.some(({ stage }) => stage !== "first_reading");
  /** @param {Review} review */
  const item = (review) =>
    h(
      "li.reading",
      h(
        ".actions.marks",
        pill(LEVELS[review.outcome]),
        h("span.hint", line(hasStages && STAGES[review.stage], signerOf(review))),
      ),
      gradeFacts(review),
      noteOf(review),
      review.replaced
        ? h("p.hint", t("A later decision has replaced it."))
        : review.outdated && h("p.hint", t("The visit has changed since, so it needs signing again.")),
    );
  const earlier = reviews.filter(({ id }) => id !== shown?.id);
  return earlier.length > 0 && part(t("Earlier decisions"), null, h("ul.stack", earlier.map(item)));
}

/**
 * Nothing, in the ordinary case of a grader at a first reading.
 * @param {Exam} exam
 */
export function stageNote({ standing: { stage }, masked, may_sign: maySign, arbitration, hold }) {
  /** @type {Record<string, unknown>} */
  const notes = {
    first_reading: !maySign && t("No grader has signed this visit yet."),
    second_reading:
      maySign && masked
        ? t("Second reading. The first is hidden from you.")
        : t("It waits for a second reading by another person."),
    arbitration: maySign ? t("Arbitration. Your decision is final.") : t("It waits for an arbitrator."),
  };
  return [
    notes[stage] && h("p.stage-note", notes[stage]),
    stage === "arbitration" && passingOf(arbitration),
    hold &&
      !hold.yours &&
      stage !== "signed" &&
      notice("warn", rich("{name} is reading this visit now.", { name: quoted(hold.by) })),
  ].filter(Boolean);
}
