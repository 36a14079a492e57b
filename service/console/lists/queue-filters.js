// @ts-check
// What the queue's filters ask of the service. They also decide which visit a grader is given next.

import { catalogue } from "../api/catalogue.js";
import { filled } from "../api/requests.js";
import { session } from "../api/session.js";
import { t } from "../ui/language.js";
import { labelled } from "../ui/widgets.js";
import { isProgramme, LEVELS, outcomes, reasonName, STAGES } from "../ui/words.js";
import { choiceField, dayFields, filtersOf, patientField, periodOf, searchBox, siteField } from "./listing.js";

/** @typedef {Record<string, string | undefined>} Filters */

export const QUEUE = "visits";

/** @type {Record<string, object>} */
const SEARCHES = {
  "": { reviewed: false, order: "worst" },
  first_reading: { stage: "first_reading", order: "worst" },
  second_reading: { stage: "second_reading", order: "worst" },
  arbitration: { stage: "arbitration", order: "worst" },
  signed: { stage: "signed", order: "signed" },
  all: {},
};

/** @param {Filters} filters */
export function searchOf({ show = "", from, to, ...others }) {
  const [first, last] = periodOf({ from, to });
  return { ...filled({ ...others, taken_from: first, taken_to: last }), ...SEARCHES[show] };
}

/** For `POST /v1/exams/next`, which has its own order and gives only what waits. */
export function gradingSearch() {
  const { show, ...filters } = filtersOf(QUEUE);
  const stage = show !== "signed" && show in STAGES ? show : undefined;
  return { ...searchOf({ ...filters, show: "all" }), stage };
}

/** @param {Filters} filters */
export function queueFields(filters) {
  const { settings } = session.holder;
  const isTriageHidden = settings.hide_triage && session.may("sign");
  const stages = {
    ...(settings.second_reading && { first_reading: STAGES.first_reading, second_reading: STAGES.second_reading }),
    ...(isProgramme() && { arbitration: STAGES.arbitration }),
  };
  const shown = {
    "": t("To grade, worst first"),
    ...stages,
    signed: t("Signed, latest first"),
    all: t("All, newest first"),
  };
  const levels = Object.fromEntries(Object.entries(LEVELS).map(([level, { text }]) => [level, text]));
  const codes = [...catalogue.findings.map(({ code }) => code), "different_eye", "disputed_patient"];
  return [
    patientField(filters),
    choiceField(t("Show"), "show", shown, filters),
    labelled(t("Reference"), searchBox("reference", filters, t("Exact"))),
    siteField(filters),
    !isTriageHidden && choiceField(t("Triage"), "triage", { ...levels, none: t("Not triaged") }, filters),
    choiceField(t("Outcome"), "outcome", Object.fromEntries(outcomes().map((each) => [each, levels[each]])), filters),
    !isTriageHidden &&
      choiceField(t("Finding"), "finding", Object.fromEntries(codes.map((code) => [code, reasonName(code)])), filters),
    dayFields(filters),
  ];
}
