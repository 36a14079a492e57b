// @ts-check
// The optional details of a visit, as fields for opening one and for correcting it.

import { h } from "../ui/dom.js";
import { localDate } from "../ui/format.js";
import { t } from "../ui/language.js";
import { SIDES } from "../ui/reasons.js";
import { labelled, select } from "../ui/widgets.js";
import { SEXES } from "../ui/words.js";

/** @import { Exam } from "api" */

/**
 * What the fields hold for a stored visit.
 * @param {Exam} exam
 * @returns {Record<string, string>}
 */
export function detailsOf({ patient_name, birth_date, sex, accession, referrer, absent_eye, input: { reference } }) {
  const details = { patient_name, birth_date, sex, accession, referrer, absent_eye, reference };
  return Object.fromEntries(Object.entries(details).map(([name, value]) => [name, value ?? ""]));
}

/** @param {Record<string, string>} held */
export function detailFields(held) {
  /** @type {(name: string, attributes: object) => HTMLElement} */
  const input = (name, attributes) => h("input", { name, value: held[name], autocomplete: "off", ...attributes });
  return h(
    ".pairs",
    labelled(t("Name"), input("patient_name", { maxlength: 128, placeholder: t("Family, Given") })),
    labelled(t("Birth date"), input("birth_date", { type: "date", max: localDate(Date.now()) })),
    labelled(t("Sex"), select({ name: "sex" }, { "": t("Not stated"), ...SEXES }, held.sex)),
    labelled(t("Missing an eye"), select({ name: "absent_eye" }, { "": t("No"), ...SIDES }, held.absent_eye)),
    labelled(t("Reference"), input("reference", { maxlength: 256 })),
    labelled(t("Accession number"), input("accession", { maxlength: 64 })),
    labelled(t("Referrer"), input("referrer", { maxlength: 128 })),
  );
}
