// What the API's values are called on screen. Every screen words a job's state through here.

import { hasEnded } from "./api.js";
import { sentence } from "./format.js";

export const EYES = { right: "Right eye", left: "Left eye" };
export const FIELDS = { disc: "Disc", macula: "Macula", temporal: "Temporal", other: "Other" };
export const LESIONS = { exudates: "Exudates", drusen: "Drusen" };
export const METHODS = {
  exudate_method: { network: "Network", flann: "FLANN", mlp: "MLP", rbf: "RBF" },
  vessel_method: { network: "Network", iuwt: "Wavelets (IUWT)", fcm: "Fuzzy c-means" },
  quality_method: { network: "Network", symmetry: "Symmetry" },
  spectral_method: { segmentation: "Segmentation", fcm: "Fuzzy c-means" },
};

export const fieldName = (eye, field) => `${EYES[eye]}, ${field} field`;

/** What the photograph shows, or else what was stated for it. */
export function placeOf({ input, result }) {
  if (result && result.image.kind !== "fundus") {
    return result.image.kind === "external" ? "Outside of the eye" : "Not a fundus photograph";
  }
  const eye = result?.anatomy.eye ?? input.eye;
  const field = result?.anatomy.field ?? input.field;
  const unknown = result ? "Eye not recognised" : "Photograph";
  return [EYES[eye] ?? unknown, field && `${field} field`].filter(Boolean).join(", ");
}

export const VERDICTS = {
  accept: { tone: "good", icon: "check", text: "Keep" },
  retake: { tone: "bad", icon: "retake", text: "Retake" },
};
export const CHECKING = { tone: "neutral", icon: "waiting", text: "Checking" };

export function verdictOf(job) {
  if (job.result) return VERDICTS[job.result.quality.verdict];
  return hasEnded(job) ? unfinished(job) : CHECKING;
}

export const unfinished = ({ status }) => ({ tone: "warn", icon: "alert", text: sentence(status) });

/** The one thing to do about a photograph, if anything. */
export function adviceOf(job) {
  if (job.result) return job.result.quality.reasons[0]?.advice;
  return hasEnded(job) ? (job.error?.detail ?? "It was canceled before its verdict. Open it to run it again.") : null;
}

const REASONS = {
  macula_unreadable: "Macula unreadable",
  external_eye: "Outside of the eye",
  external_view: "External view",
  not_fundus: "No retina",
};
export const reasonName = (code) => REASONS[code] ?? sentence(code.replaceAll("_", " "));

/** Why a section of a job's result is null. */
export function absenceOf(job, analysis) {
  const skipped = job.result?.skipped.find((each) => each.analysis === analysis);
  const absent = (detail) => ({ tone: "unknown", icon: "unknown", text: "Not assessed", detail });
  if (skipped) return absent(skipped.detail);
  if (!job.input.analyses.includes(analysis)) return absent("It was not asked for. Run it again from the workbench.");
  if (hasEnded(job)) return absent("The analysis did not finish. Run it again from the workbench.");
  return { tone: "neutral", icon: "waiting", text: "Analysing" };
}

/** Only an explicit `present: false` reads as clear. */
export function findingOf(job, lesion) {
  const section = job.result?.[lesion];
  if (!section) return absenceOf(job, lesion);
  if (section.present === true) return { tone: "warn", icon: "alert", text: "Candidates found" };
  if (section.present === false) return { tone: "neutral", icon: "minus", text: "None found" };
  const detail = "The evidence is weak or the photograph too poor. This is not a normal result: a grader must look.";
  return { tone: "unknown", icon: "unknown", text: "Cannot tell", detail };
}
