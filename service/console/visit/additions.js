// @ts-check
// What a grader can add to a reading: other disease, a due date, or passing it to an arbitrator.

import { catalogue } from "../api/catalogue.js";
import { post } from "../api/requests.js";
import { ask } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { localDate } from "../ui/format.js";
import { t } from "../ui/language.js";
import { SIDES } from "../ui/reasons.js";
import { figures, labelled } from "../ui/widgets.js";
import { EYES } from "../ui/words.js";

/** @import { Entry } from "./grade-bar.js" */

/**
 * The names ticked for each eye, or null if the grader cancels.
 * @param {Record<string, Entry>} eyes
 * @param {string | null} absent
 * @returns {Promise<Record<string, string[]> | null>}
 */
export function askForFindings(eyes, absent) {
  const sides = Object.entries(EYES);
  /** @param {{name: string, label: string}} finding */
  const row = ({ name, label }) => [
    label,
    ...sides.map(([eye, side]) => {
      const state = { checked: eyes[eye].findings?.includes(name), disabled: eye === absent };
      return h(
        "label.pick",
        h("input", { type: "checkbox", name: eye, value: name, "aria-label": `${side}: ${label}`, ...state }),
      );
    }),
  ];
  const table = figures(["", ...Object.values(SIDES)], catalogue.grading.findings.map(row));
  /** @param {string} eye */
  const ticked = (eye) => [...table.querySelectorAll(`[name="${eye}"]:checked`)].map(({ value }) => value);
  return ask(t("Other disease that you confirm"), h(".tick-table", table), t("Done"), () =>
    Object.fromEntries(sides.map(([eye]) => [eye, ticked(eye)])),
  );
}

/**
 * @param {string | null} held
 * @returns {Promise<{due_on: string} | null>}
 */
export function askForDueDate(held) {
  const content = [
    labelled(t("Due"), h("input", { name: "due_on", type: "date", value: held, min: localDate(Date.now()) })),
    h("p.hint", t("Left empty, it follows from the outcome and the clinic's intervals.")),
  ];
  return ask(t("When should the patient be seen?"), content, t("Done"), (/** @type {object} */ typed) => typed);
}

/**
 * Whether the visit was passed on.
 * @param {string} examId
 * @param {string} note what the grader has written so far
 */
export function passToArbitrator(examId, note) {
  const why = labelled(
    t("What should the arbitrator look at?"),
    h("textarea", { name: "note", required: true, maxlength: 4000 }, note),
  );
  return ask(t("Pass to an arbitrator"), why, t("Pass on"), (/** @type {object} */ json) =>
    post(`/v1/exams/${examId}/arbitration`, { json }),
  );
}
