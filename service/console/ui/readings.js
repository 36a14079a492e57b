// Declared measurements in words. Only an explicit "no" or zero ever reads as clear.

import { valueOf } from "../api/catalogue.js";
import { chance, number, outOf, percent, under } from "./format.js";
import { t, tn } from "./language.js";
import { absenceOf, CANNOT_TELL, GRADES, NOT_ASSESSED } from "./words.js";

const RANGE = /^\{(\d+):(\d+)\}$/;
const SMALLEST = 0.001;
export const UNSURE = { ...CANNOT_TELL, weight: 0.5 };
export const NONE_FOUND = { tone: "neutral", icon: "minus", text: t("None found"), weight: 0 };

export function readingOf(measurement, value) {
  const { unit, answers, name } = measurement;
  if (!unit) return answers.find((each) => each.value === value)?.code.meaning ?? CANNOT_TELL.text;
  if (value === null) return "–";
  const [, , most] = RANGE.exec(unit.value) ?? [];
  if (most === "1") return name.endsWith("probability") ? chance(value) : percent(value, 1);
  if (value > 0 && value < SMALLEST) return under(number(SMALLEST, 3, unit.symbol));
  const decimals = Number.isInteger(value) ? 0 : most || value >= 10 ? 1 : value >= 0.1 ? 2 : 3;
  const reading = number(value, decimals, unit.symbol);
  return most ? outOf(reading, most) : reading;
}

/**
 * What an analysis of disease or lesions answers: each presence that it declares, or else its first measurement, which
 * then is clear only if the other answers, its `provisos`, are known too.
 */
export function questionsOf(analysis) {
  const { measurements, label } = analysis;
  const presences = measurements.filter(({ name }) => name.split(".").at(-1) === "present");
  const asked = presences.length ? presences : measurements.slice(0, 1);
  const provisos = presences.length ? [] : measurements.filter(({ answers }) => answers.length);
  return asked.map((measurement) => ({ analysis, measurement, provisos, label: asked[1] ? measurement.label : label }));
}

/** A state for a pill. Its `weight` is 0 when clear, 1 or more when something was found, and between when unknown. */
export function answerOf(job, { analysis, measurement, provisos }) {
  const section = job.result?.[analysis.name];
  if (!section) return { ...absenceOf(job, analysis.name), weight: 0.4 };
  // A result from an earlier model has no answer at all for a condition that was added since.
  if (measurement.name.includes(".") && !section[measurement.name.split(".")[0]])
    return { ...NOT_ASSESSED, weight: 0.4 };
  const value = valueOf(section, measurement);
  if (value) return suspicionOf(section, measurement, value);
  if ([measurement, ...provisos].some((each) => valueOf(section, each) === null)) {
    const detail = t(
      "The evidence is weak or the photograph too poor. This is not a normal result: a grader must look.",
    );
    return { ...UNSURE, detail };
  }
  return NONE_FOUND;
}

export function suspicionOf(section, measurement, value) {
  const presence = section?.count ? tn("{count} found", "{count} found", section.count) : t("Suspected");
  const text = value === true ? presence : briefly(measurement, value);
  return { tone: "warn", icon: "alert", text, weight: 1 + (section?.count || Number(value) || 0) };
}

/** A grade of retinopathy has a short name. */
const briefly = (measurement, value) =>
  (measurement.name === "grade" && GRADES[value]) || readingOf(measurement, value);

export const heaviest = (answers) => answers.toSorted((a, b) => b.weight - a.weight)[0];
export const isFound = (answer) => answer.weight >= 1;
