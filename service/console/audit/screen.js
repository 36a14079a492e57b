// @ts-check
// Who has read or changed what, newest first.

import { identifierOf, learnPatients } from "../api/patients.js";
import { filled, post } from "../api/requests.js";
import { FOLLOW_UP_STATES } from "../follow-up/record.js";
import { choiceField, dayFields, listing, periodOf, searchBox, table } from "../lists/listing.js";
import { h, redraw } from "../ui/dom.js";
import { instant } from "../ui/format.js";
import { rich, t } from "../ui/language.js";
import { emptyState, heading, labelled, quoted } from "../ui/widgets.js";

/** @import { AuditEntry } from "api" */
/** @import { Filters } from "../lists/queue-filters.js" */

/** An action that is not here is shown by its code. @type {Record<string, string>} */
const ACTIONS = {
  create_exam: t("Opened a visit"),
  add_exam_images: t("Added photographs"),
  create_job: t("Sent a photograph"),
  get_exam: t("Looked at a visit"),
  get_job: t("Looked at a photograph"),
  get_artifact: t("Fetched a photograph's file"),
  get_report: t("Fetched a report"),
  get_patient: t("Looked up a patient"),
  list_exams: t("Listed visits"),
  search_exams: t("Searched visits"),
  list_jobs: t("Listed photographs"),
  search_jobs: t("Searched photographs"),
  search_patients: t("Searched patients"),
  next_exam: t("Was offered a visit"),
  hold_exam: t("Began reading a visit"),
  release_exam: t("Stopped reading a visit"),
  rerun_job: t("Analysed a photograph again"),
  get_spectrum: t("Looked at a spectrum"),
  evaluate_job: t("Scored a mask"),
  describe_region: t("Measured a region"),
  create_comparison: t("Compared two photographs"),
  get_comparison: t("Looked at a comparison"),
  get_comparison_artifact: t("Fetched a comparison's picture"),
  list_reviews: t("Listed a visit's decisions"),
  review: t("Signed a visit"),
  correct: t("Made a correction"),
  correct_exam: t("Corrected a visit"),
  correct_job: t("Corrected a photograph"),
  supersede: t("Replaced a photograph's result"),
  dispute: t("Sent a header that names another patient"),
  pass: t("Passed a visit to an arbitrator"),
  update_follow_up: t("Edited a follow-up"),
  follow_up_changed: t("Recorded a follow-up"),
  ...Object.fromEntries(
    Object.entries(FOLLOW_UP_STATES).map(([state, text]) => [
      `follow_up_${state}`,
      `${t("Follow-up")}: ${text.toLowerCase()}`,
    ]),
  ),
  export_patient: t("Exported a patient's data"),
  list_audit: t("Listed the audit trail"),
  search_audit: t("Searched the audit trail"),
  delete: t("Deleted a record"),
  sign_in: t("Signed in"),
  sign_out: t("Signed out"),
};

/** @param {AuditEntry} entry */
function row({ at, actor, name, action, record_id: recordId, exam_id: examId, patient_id: patientId, site }) {
  const patient = identifierOf({ patient_id: patientId });
  return [
    instant(at),
    [quoted(name ?? actor), name && h("p.hint", quoted(actor))],
    ACTIONS[action] ?? h("code", action),
    h(
      ".actions",
      patientId &&
        (patient
          ? h("a", { href: `#/patients/${patientId}` }, quoted(patient))
          : h("span.absent", t("Erased patient"))),
      examId
        ? h("a", { href: `#/exams/${examId}` }, t("Visit"))
        : ![patientId, actor].includes(recordId) && recordId && h("code", recordId),
      site && h("span.hint", quoted(site)),
    ),
  ];
}

/** @param {Filters} filters */
const fields = (filters) => [
  labelled(t("Person"), searchBox("person", filters, t("Exact"))),
  choiceField(t("Action"), "action", ACTIONS, filters),
  dayFields(filters),
];

/**
 * @param {AbortSignal} signal
 * @param {string} [patientId] for the trail of one patient
 */
export function auditScreen(signal, patientId) {
  const whose = h("p.hint");

  /** @type {(filters: Filters, paging: object) => Promise<unknown>} */
  function load({ from, to, ...others }, paging) {
    const [since, until] = periodOf({ from, to });
    return post("/v1/audit/search", {
      json: filled({ ...others, ...paging, since, until, patient_id: patientId }),
      signal,
    });
  }

  /** @type {(rows: HTMLElement, entries: AuditEntry[]) => Promise<void>} */
  async function draw(rows, entries) {
    const own = { patient_id: patientId };
    await learnPatients([own, ...entries], signal);
    redraw(
      whose,
      identifierOf(own),
      () => patientId && rich("Only for {patient}", { patient: quoted(identifierOf(own) ?? t("Erased patient")) }),
    );
    redraw(
      rows,
      entries.map((entry) => [entry.id, identifierOf(entry)]),
      () =>
        entries.length
          ? table([t("When"), t("Who"), t("Action"), t("Concerning")], entries.map(row))
          : emptyState(t("Nothing is recorded"), t("Widen the filters.")),
    );
  }

  const list = listing(signal, "audit", { fields, load, draw });
  return h(".page.list.audit", h("header.page-head", h("div", heading(t("Audit trail")), whose)), list.form, list.body);
}
