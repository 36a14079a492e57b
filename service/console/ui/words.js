// What the API's values are called on screen. Every screen words a state through here.

import { catalogue, named } from "../api/catalogue.js";
import { identifierOf } from "../api/patients.js";
import { hasEnded } from "../api/requests.js";
import { session } from "../api/session.js";
import { h } from "./dom.js";
import { calendarDay, instant, listed, moment, number, worded } from "./format.js";
import { rich, t, term, tn } from "./language.js";
import { problemText } from "./problems.js";
import { quoted } from "./widgets.js";

/** The right eye comes first, as the patient faces the camera. */
export const EYES = { right: t("Right eye"), left: t("Left eye") };

export const fieldNames = () =>
  named(named(catalogue.analyses, "anatomy").measurements, "field").answers.map(({ value }) => value);

export const FIELDS = {
  disc: t("Disc field"),
  macula: t("Macula field"),
  temporal: t("Temporal field"),
  other: t("Other field"),
};

const withField = (name, field) => (field ? `${name}, ${FIELDS[field].toLowerCase()}` : name);

export const fieldName = (eye, field) => withField(EYES[eye], field);

export const qualityOf = (score) => t("Quality {score} of 5", { score: number(score, 1) });

export const protocolName = (name) => named(catalogue.protocols, name)?.label ?? t("No protocol");

/** Whose visit or photograph it is. */
export function nameOf(record) {
  const name = identifierOf(record) ?? record.input.reference;
  return name ? quoted(name) : h("span.absent", record.patient_id ? t("Patient not shown") : t("No patient named"));
}

/** The name, as a link to the patient's page if there is one. */
export function linkedName(record) {
  const href = record.patient_id && session.may("read") && `#/patients/${record.patient_id}`;
  return href ? h("a", { href, "data-key": "patient" }, nameOf(record)) : nameOf(record);
}

export const issuedBy = (issuer) => issuer && rich("Issued by {issuer}", { issuer: quoted(issuer) });

/** What `nameOf` leaves unsaid. */
export function referenceOf(record) {
  const { reference } = record.input;
  if (identifierOf(record)) return reference && quoted(reference);
  return reference && !record.patient_id && t("No patient named");
}

export const SEXES = { female: t("Female"), male: t("Male"), other: t("Other"), unknown: t("Unknown") };

/** A visit's name, birth date and sex, as far as they are known. */
export const personOf = ({ patient_name: name, birth_date: born, sex }) =>
  [name && quoted(name), born && t("born {day}", { day: calendarDay(born) }), SEXES[sex]].filter(Boolean);

export const ROLES = {
  camera: t("Camera"),
  photographer: t("Photographer"),
  grader: t("Grader"),
  arbitrator: t("Arbitrator"),
  officer: t("Officer"),
  admin: t("Admin"),
};

export const STAGES = {
  analysing: t("Analysing"),
  first_reading: t("First reading"),
  second_reading: t("Second reading"),
  arbitration: t("Arbitration"),
  signed: t("Signed"),
};

/** A one-room clinic is shown nothing of arbitration. */
export const isProgramme = () => session.holder.settings.second_reading || session.holder.sites.length > 0;

/** A visit's site, for those who see several. */
export const siteOf = ({ site }) => site && siteChoices() && quoted(site);

/** The sites to choose among, by name. A key of one site, or a clinic without any, has no choice. */
export function siteChoices() {
  const { site, sites } = session.holder;
  return !site && sites.length > 0 && Object.fromEntries(sites.map((name) => [name, name]));
}

export function sizeOf({ jobs, result }) {
  const reruns = result?.photographs.filter(({ use }) => use === "rerun").length ?? 0;
  return tn("{count}\u00a0photograph", "{count}\u00a0photographs", jobs.length - reruns);
}

export function takenOf(job) {
  const when = moment(job.taken_at);
  return job.input.taken_at_source === "received" ? t("Received {when}", { when }) : when;
}

/** What tells this run of a photograph from its others, if it has any: when it was asked for, and any other method. */
export function runOf({ input, superseded_by: successor, created_at: asked }) {
  if (!input.rerun_of && !successor) return null;
  const options = catalogue.analyses.flatMap((analysis) => analysis.options);
  const methods = options
    .filter((option) => input[option.name] !== option.default)
    .map(({ name, label, choices }) => `${label}: ${t(choices[input[name]])}`);
  const when = instant(asked);
  return [input.rerun_of ? t("Run again {when}", { when }) : t("First run {when}", { when }), ...methods].join(" · ");
}

/** What the photograph shows, or else what was stated for it. In a visit, `sorted` says where it counts. */
export function placeOf({ input, result }, sorted) {
  if (result && result.image.kind !== "fundus") {
    return result.image.kind === "external" ? t("Outside of the eye") : t("Not a fundus photograph");
  }
  const eye = sorted?.eye ?? result?.anatomy?.eye ?? input.eye ?? result?.image.dicom_eye;
  const field = sorted?.field ?? result?.anatomy?.field ?? input.field ?? result?.image.dicom_field;
  const unknown = result ? t("Eye not recognised") : t("Photograph");
  return withField(EYES[eye] ?? unknown, field);
}

export const VERDICTS = {
  accept: { tone: "good", icon: "check", text: t("Keep") },
  retake: { tone: "bad", icon: "retake", text: t("Retake") },
};
export const CHECKING = { tone: "neutral", icon: "waiting", text: t("Checking") };
const ANALYSING = { ...CHECKING, text: t("Analysing") };
export const NOT_ASSESSED = { tone: "unknown", icon: "unknown", text: t("Not assessed") };
export const CANNOT_TELL = { ...NOT_ASSESSED, text: t("Cannot tell") };

/** The worst first. @type {Record<string, {tone: string, icon: string, text: string}>} */
export const LEVELS = {
  urgent: { tone: "urgent", icon: "alert", text: t("Urgent") },
  refer: { tone: "warn", icon: "refer", text: t("Refer") },
  borderline: { tone: "doubtful", icon: "eye", text: t("Borderline") },
  ungradable: { tone: "unknown", icon: "unknown", text: t("Ungradable") },
  routine: { tone: "good", icon: "check", text: t("Routine") },
};
export const GRADES = [t("None"), t("Mild"), t("Moderate"), t("Severe"), t("Proliferative")];
const RETINOPATHIES = [
  t("No retinopathy"),
  t("Mild retinopathy"),
  t("Moderate retinopathy"),
  t("Severe retinopathy"),
  t("Proliferative retinopathy"),
];

/** What a review says of one eye. */
export function gradesOf(review, eye) {
  const { retinopathy_grade: grade = null, maculopathy = null, gradable, findings = [] } = review.eyes[eye] ?? {};
  const said = [
    gradable === false && t("Cannot be graded"),
    RETINOPATHIES[grade],
    maculopathy !== null && (maculopathy ? t("Maculopathy") : t("No maculopathy")),
    ...findings.map((name) => named(catalogue.grading.findings, name)?.label ?? name),
  ].filter(Boolean);
  return listed(said.length ? said : [t("Not graded")]);
}

/** The levels that a person can sign, the worst first. @returns {string[]} */
export const outcomes = () => catalogue.grading.outcomes;

export const levelName = (level) => LEVELS[level].text.toLowerCase();

export const isMilder = (level, than) => Object.keys(LEVELS).indexOf(level) > Object.keys(LEVELS).indexOf(than);
export const worstOf = (levels) => Object.keys(LEVELS).find((level) => levels.includes(level));
export const signsOf = (triage) => triage?.reasons.filter(({ level }) => !isMilder(level, "refer")) ?? [];

/** A visit says so itself. Its photographs only lack their findings, which must not read as never assessed. */
export function isTriageHidden({ triage_hidden: isHidden, exam_id: examId, result }) {
  const isUnaided = session.holder.settings.hide_triage && session.may("sign") && !session.may("administer");
  return isHidden ?? Boolean(isUnaided && examId && result && !result.triage);
}

/** Of a visit or a photograph. */
export function triageOf(record) {
  if (isTriageHidden(record)) return { tone: "neutral", icon: "minus", text: t("Hidden until graded") };
  const level = record.result?.triage?.level;
  return LEVELS[level] ?? (hasEnded(record) ? { ...NOT_ASSESSED, text: t("Not triaged") } : ANALYSING);
}

export const STATUSES = {
  queued: t("Queued"),
  running: t("Running"),
  succeeded: t("Finished"),
  failed: t("Failed"),
  canceled: t("Canceled"),
};

/** A mark for a visit or a photograph whose analysis did not run to its end. */
export const setbackOf = ({ status }) =>
  ["failed", "canceled"].includes(status) && { tone: "warn", icon: "alert", text: STATUSES[status] };

/** A mark for a run that is not the one that counts. */
export function supersessionOf(job) {
  const text = job.superseded_by ? t("Superseded") : job.input.research && t("Trial run");
  return text && { tone: "neutral", icon: "minus", text };
}

export function verdictOf(job) {
  return VERDICTS[job.result?.quality.verdict] ?? (setbackOf(job) || CHECKING);
}

/** Why a photograph has no verdict, if it never will. */
export function failureOf(job) {
  if (job.result || !hasEnded(job)) return null;
  return job.error ? problemText(job.error) : t("It was canceled before its verdict. Open it to run it again.");
}

const REASONS = {
  external_eye: t("Outside of the eye"),
  not_fundus: t("No retina"),
  different_eye: t("Not the last visit's eye"),
  eye_missing: t("An eye not photographed"),
  eye_incomplete: t("Photographs incomplete"),
  weak_signs: t("Weak signs"),
};
export function reasonName(code) {
  const condition = catalogue.grading.findings.find(({ name }) => code === `suspected_${name}`);
  return condition ? t("Suspected: {name}", { name: condition.label.toLowerCase() }) : (REASONS[code] ?? worded(code));
}

/** The sentence for a triage's reason, or for why something was skipped or not measured. */
export const reasonText = ({ code, detail }) => term(`reason.${code}`, detail);

const RELABELLING = {
  wrong_eye: t(
    "Photograph the other eye: this is not the stated one. If the label is wrong, ask a photographer or grader to correct it.",
  ),
  wrong_field: t(
    "Photograph the stated field: this shows another. If the label is wrong, ask a photographer or grader to correct it.",
  ),
};

/** What to do about a quality reason, for someone who may or may not correct a label. */
export const adviceOn = ({ code, advice }) =>
  (!session.may("correct") && RELABELLING[code]) || term(`advice.${code}`, advice);

const WARNINGS = {
  different_eye: t("This is not the eye that was photographed at the last accepted visit. Check the patient of both."),
  disputed_patient: t(
    "Since the patient was corrected, a DICOM header has named another. Correct or confirm the patient.",
  ),
  different_name: t("This identifier has been sent with different names. Check who the patient is."),
  different_birth_date: t("This identifier has been sent with different birth dates. Check who the patient is."),
  similar_patient: t("Another patient has nearly the same identifier. Check how it was typed."),
  doubtful_date: t("The date of the photographs is doubtful. Check the camera's clock, and correct the visit's date."),
  one_eye_two_patients: t("One eye is filed under two patients."),
};

export const warningText = ({ code, detail, eye }) => [EYES[eye], WARNINGS[code] ?? detail].filter(Boolean).join(": ");

/** Why a section of a photograph's result is null. */
export function absenceOf(job, analysis) {
  const skipped = job.result?.skipped.find((each) => each.analysis === analysis);
  const absent = (detail) => ({ ...NOT_ASSESSED, detail });
  if (skipped) return absent(reasonText(skipped));
  if (!job.input.analyses.includes(analysis)) return absent(t("It was not asked for."));
  return hasEnded(job) ? absent(t("The analysis did not finish.")) : ANALYSING;
}
