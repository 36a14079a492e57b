// @ts-check
// The row of grades under each eye.

import { fill, h } from "../ui/dom.js";
import { t } from "../ui/language.js";
import { segments } from "../ui/widgets.js";
import { GRADES } from "../ui/words.js";
import { NOT_GRADABLE } from "./grades.js";

/** @typedef {{grade?: number | string, maculopathy?: boolean, findings?: string[]}} Entry */

const GRADE_CHOICES = [
  ...GRADES.map((title, value) => ({ value, label: String(value), title: `${value}: ${title}` })),
  { value: NOT_GRADABLE, label: "X", title: t("Cannot be graded") },
];
const MACULOPATHY_CHOICES = [
  { value: false, label: t("No") },
  { value: true, label: t("Yes") },
];

/**
 * @param {string} name the eye's
 * @param {(entry: Entry) => void} onChange
 */
export function eyeRow(name, onChange) {
  /** @type {(key: string) => (value: unknown) => void} */
  const enter = (key) => (value) => onChange({ [key]: value });
  const grade = segments(`${name}: ${t("retinopathy")}`, GRADE_CHOICES, enter("grade"));
  const macula = segments(`${name}: ${t("Maculopathy").toLowerCase()}`, MACULOPATHY_CHOICES, enter("maculopathy"));
  const said = h("span", { role: "status" });
  const element = h(
    ".eye-grades",
    h("div", h("p", h("strong", name), said), grade.element),
    h("div", h("p", t("Maculopathy")), macula.element),
  );

  /**
   * @param {Entry} entry
   * @param {{takesKeys: boolean, isAbsent: boolean}} state
   */
  function show(entry, { takesKeys, isAbsent }) {
    grade.show(entry.grade);
    macula.show(entry.maculopathy);
    const words = entry.grade === NOT_GRADABLE ? t("Cannot be graded") : GRADES[Number(entry.grade)];
    fill(said, ": ", (isAbsent ? t("No eye") : words)?.toLowerCase() ?? t("retinopathy"));
    element.classList.toggle("due", takesKeys);
    grade.element.disabled = macula.element.disabled = isAbsent;
  }

  return { element, show };
}
