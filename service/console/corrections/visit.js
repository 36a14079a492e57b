// Correcting and deleting a visit.

import { catalogue, labelsOf } from "../api/catalogue.js";
import { identifierOf, issuerOf } from "../api/patients.js";
import { erase, patch, unlessGone } from "../api/requests.js";
import { session } from "../api/session.js";
import { detailFields, detailsOf } from "../patient/details.js";
import { ask, confirmed } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { localTime, moment } from "../ui/format.js";
import { t } from "../ui/language.js";
import { button, labelled, select } from "../ui/widgets.js";
import { nameOf, protocolName } from "../ui/words.js";

/** The buttons that the key allows. `onCorrected` is given the visit, which is another if the two have merged. */
export function visitActions(exam, onCorrected, onDeleted) {
  async function correctDetails() {
    const corrected = await correct(exam);
    if (corrected) onCorrected(corrected);
  }
  return [
    session.may("correct") && button(t("Correct details"), correctDetails),
    session.may("erase") && button(t("Delete visit"), async () => (await remove(exam)) && onDeleted()),
  ];
}

function correct(exam) {
  const held = {
    patient: identifierOf(exam) ?? "",
    issuer: issuerOf(exam) ?? "",
    ...detailsOf(exam),
    protocol: exam.input.protocol ?? "",
    taken_at: localTime(exam.taken_at),
  };
  const input = (name, attributes) => h("input", { name, value: held[name], autocomplete: "off", ...attributes });
  const isDisputed = exam.warnings.some(({ code }) => code === "disputed_patient");
  const protocols = { "": protocolName(null), ...labelsOf(catalogue.protocols) };
  const fields = [
    h(
      ".pairs",
      labelled(t("Patient"), input("patient", { maxlength: 128 })),
      labelled(t("Issued by"), input("issuer", { maxlength: 128, placeholder: t("Optional") })),
    ),
    isDisputed && h("p.hint", t("Saving confirms this patient, and takes the warning away.")),
    detailFields(held),
    h(
      ".pairs",
      labelled(t("Protocol"), select({ name: "protocol" }, protocols, held.protocol)),
      labelled(t("Taken"), input("taken_at", { type: "datetime-local", required: true })),
    ),
    h(
      "p.hint",
      t(
        "A new patient clears the details that you leave as they are. After a new patient or protocol, the visit must be signed again.",
      ),
    ),
  ];

  return ask(t("Correct this visit"), fields, t("Save"), (typed) => {
    const changed = Object.keys(held).filter((name) => typed[name].trim() !== held[name]);
    const valueOf = (name) => (name === "taken_at" ? new Date(typed[name]) : typed[name].trim() || null);
    const json = Object.fromEntries(changed.map((name) => [name, valueOf(name)]));
    // The identifier and its issuer name a patient only together.
    if (isDisputed || "patient" in json || "issuer" in json) {
      Object.assign(json, { patient: valueOf("patient"), issuer: valueOf("patient") && valueOf("issuer") });
    }
    return patch(`/v1/exams/${exam.id}`, json);
  });
}

function remove(exam) {
  const consequence = [
    nameOf(exam),
    `, ${moment(exam.taken_at)}. `,
    t("Its photographs and decisions are erased for good."),
  ];
  return confirmed(t("Delete this visit?"), consequence, t("Delete"), () =>
    erase(`/v1/exams/${exam.id}`).catch(unlessGone),
  );
}
