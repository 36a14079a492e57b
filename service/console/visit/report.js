// A visit's report, to print or to save.

import { language, ownName, t } from "../ui/language.js";
import { download, openInTab, transfer } from "../ui/saving.js";
import { button, keyHint } from "../ui/widgets.js";

const WHAT = t("the report");

const pathOf = (exam, name) => `/v1/exams/${exam.id}/artifacts/${name}`;
const save = (exam, name) => transfer(WHAT, () => download(exam, pathOf(exam, name)));
const show = (exam, name) => transfer(WHAT, () => openInTab(pathOf(exam, name)));

/** The browser's own PDF viewer prints it. `keyed` buttons are those that the keys P and D press. */
export function reportButtons(exam, { keyed = false } = {}) {
  const action = (label, key, act) =>
    button([label, keyed && keyHint(key.toUpperCase())], act, ".small", {
      "aria-keyshortcuts": keyed && key,
      "data-key": label,
    });
  return [
    action(t("Print"), "p", () => show(exam, "report.pdf")),
    action(t("Download"), "d", () => save(exam, "report.pdf")),
  ];
}

/** The patient's letter in each language, and the files for a record system, as far as the visit has them. */
export function otherReportButtons(exam) {
  const letter = (tag) =>
    button(
      t("Patient's letter: {language}", { language: ownName(tag) }),
      () => show(exam, `letter.pdf?language=${tag}`),
      ".small",
    );
  const file = (name, label) => exam.artifacts[name] && button(label, () => save(exam, name), ".small");
  return [
    ...(exam.artifacts["letter.pdf"] ? language.offered.map(letter) : []),
    file("report.fhir.json", t("Download as FHIR")),
    file("report.hl7", t("Download as HL7")),
  ];
}

/** The open visit's, if it is signed; or else that of the visit that was signed just before. */
export const reportShortcut = {
  keys: ["p", "d"],
  does: t("Print or download the report of the signed visit"),
  act: (key) => [...document.querySelectorAll(`[aria-keyshortcuts="${key}"]`)].at(-1)?.click(),
};
