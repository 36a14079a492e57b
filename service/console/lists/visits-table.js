// Visits as rows, for the queue and a patient's page.

import { currentReview, photographsOfEye } from "../api/visits.js";
import { followUpLine } from "../follow-up/record.js";
import { h } from "../ui/dom.js";
import { day, line, moment } from "../ui/format.js";
import { rich, t, tn } from "../ui/language.js";
import { thumbnail } from "../ui/thumbnails.js";
import { pill, quoted } from "../ui/widgets.js";
import {
  EYES,
  gradesOf,
  LEVELS,
  nameOf,
  reasonName,
  referenceOf,
  setbackOf,
  siteOf,
  sizeOf,
  STAGES,
  triageOf,
} from "../ui/words.js";
import { table } from "./listing.js";

const MOST_REASONS = 3;
const CHECK_PATIENT = { tone: "bad", icon: "alert", text: t("Check the patient") };

/** `ofOnePatient` leads with the date instead of the name, and adds the grades that were signed. */
export function visitsTable(exams, { ofOnePatient = false } = {}) {
  const row = (exam) => [visitLink(exam, ofOnePatient), triageCell(exam), decisionCell(exam, ofOnePatient)];
  return table([t("Visit"), t("Suggested triage"), t("Decision")], exams.map(row));
}

function visitLink(exam, ofOnePatient) {
  const pictures = Object.keys(EYES).map((eye) => thumbnail(photographsOfEye(exam.result, eye)[0]?.job_id));
  const [name, when] = ofOnePatient ? [moment(exam.taken_at)] : [nameOf(exam), moment(exam.taken_at)];
  return h(
    "a.file",
    { href: `#/exams/${exam.id}`, "data-key": exam.id },
    h("span.pair", pictures),
    h(
      ".file-text",
      h("strong", name),
      h(
        "p.hint",
        line(
          !ofOnePatient && exam.patient_name && quoted(exam.patient_name),
          when,
          siteOf(exam),
          referenceOf(exam),
          sizeOf(exam),
        ),
      ),
    ),
  );
}

function triageCell(exam) {
  const names = [...new Set(exam.result?.triage?.reasons.map(({ code }) => reasonName(code)))];
  const others = names.length - MOST_REASONS;
  return [
    h(".actions.marks", pill(triageOf(exam)), pill(setbackOf(exam)), exam.warnings.length > 0 && pill(CHECK_PATIENT)),
    names.length > 0 &&
      h(
        "p.hint",
        line(...names.slice(0, MOST_REASONS)),
        others > 0 && [" ", tn("and {count} more", "and {count} more", others)],
      ),
  ];
}

/** An outcome that has been signed stays in view while the visit waits for another signature. */
function waitingCell({ review, reviews, standing: { stage }, hold }) {
  const outcomes = [...new Set(reviews.filter(({ replaced }) => !replaced).map(({ outcome }) => outcome))];
  const waitsFor = ["second_reading", "arbitration"].includes(stage)
    ? STAGES[stage]
    : review
      ? t("Changed since it was signed")
      : t("Not signed");
  return [
    review
      ? [
          h(
            ".actions.marks",
            outcomes.map((each) => pill(LEVELS[each])),
          ),
          h("p.hint", waitsFor),
        ]
      : h("span.absent", waitsFor),
    hold && !hold.yours && h("p.hint", rich("With {name}", { name: quoted(hold.by) })),
  ];
}

function decisionCell(exam, withGrades) {
  const review = currentReview(exam);
  if (!review) return waitingCell(exam);
  return [
    pill(LEVELS[review.outcome]),
    h("p.hint", line(quoted(review.reviewer), day(review.created_at))),
    withGrades && Object.keys(EYES).map((eye) => h("p.hint", `${EYES[eye]}: ${gradesOf(review, eye)}`)),
    withGrades && exam.follow_up && h("p.hint", followUpLine(exam.follow_up)),
  ];
}
