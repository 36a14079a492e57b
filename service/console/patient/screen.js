// A patient's page: who they are, every visit, and the ways to export or erase them all.

import { tellOfErasure } from "../api/erasures.js";
import { notePatient } from "../api/patients.js";
import { keepFresh, SETTLED_MS } from "../api/polling.js";
import { erase, filled, get, unlessGone } from "../api/requests.js";
import { session } from "../api/session.js";
import { desk } from "../capture/desk.js";
import { photographsTable } from "../lists/photographs.js";
import { visitsTable } from "../lists/visits-table.js";
import { ask } from "../ui/dialogs.js";
import { h, redraw } from "../ui/dom.js";
import { day, line, moment } from "../ui/format.js";
import { rich, t, tn } from "../ui/language.js";
import { Hindrance, problemBox } from "../ui/problems.js";
import { saveAs, transfer } from "../ui/saving.js";
import { deadEnd, present, whenGone } from "../ui/screens.js";
import { button, caveat, heading, labelled, notice, quoted } from "../ui/widgets.js";
import { issuedBy, personOf } from "../ui/words.js";

const EXPORT_MS = 1_800_000;

export function patientScreen(signal, patientId) {
  const problems = problemBox();
  const [title, about, actions] = [heading(t("Patient")), h("p.hint"), h(".actions")];
  const [visits, others] = [h("section.card.rows", { "aria-label": t("Visits") }), h("section.stack")];

  async function load() {
    const patient = await get(`/v1/patients/${patientId}`, { signal });
    notePatient(patient);
    const loose = await Promise.all(patient.jobs.map((id) => get(`/v1/jobs/${id}`, { signal }).catch(unlessGone)));
    const [exams, jobs] = [patient.visits.toReversed(), loose.filter(Boolean).reverse()];
    redraw(title, patient.patient, quoted);
    redraw(
      about,
      exams.map(({ version }) => version),
      () => summary(patient),
    );
    redraw(actions, exams.length, () => patientActions(patient));
    redraw(visits, exams, () => exams.length > 0 && visitsTable(exams, { ofOnePatient: true }));
    const table = () => [h("h2", t("Photographs in no visit")), h(".card.rows", photographsTable(jobs))];
    redraw(others, jobs, () => jobs.length > 0 && table());
    return SETTLED_MS * (1 + jobs.length);
  }

  keepFresh(signal, problems, load, whenGone(t("This patient is gone")));
  const head = h("header.page-head", h("div", title, about), actions);
  return h(".page.list.patient", head, problems, visits, others, caveat());
}

/** Each detail as the latest visit that has it gives it. */
function latestDetails(visits) {
  const latest = (name) => [name, visits.findLast((visit) => visit[name])?.[name]];
  return filled(Object.fromEntries(["patient_name", "birth_date", "sex"].map(latest)));
}

function summary({ issuer, visits, has_earlier: hasEarlier }) {
  const count = hasEarlier
    ? tn("The latest {count} visit", "The latest {count} visits", visits.length)
    : tn("{count} visit", "{count} visits", visits.length);
  const since = visits.length > 0 && t("since {day}", { day: day(visits[0].taken_at) });
  return line(...personOf(latestDetails(visits)), issuedBy(issuer), count, since);
}

function patientActions(patient) {
  const saveAll = () =>
    saveAs(patient.patient, `/v1/patients/${patient.id}/export`, { id: patient.id, limitMs: EXPORT_MS });
  function newVisit() {
    desk.nextPatient({ patient: patient.patient, issuer: patient.issuer, ...latestDetails(patient.visits) });
    location.hash = "#/capture";
  }
  return [
    session.may("audit") && h("a.button", { href: `#/audit/${patient.id}` }, t("Audit trail")),
    session.may("export") &&
      !session.holder.site &&
      button(t("Export"), () => transfer(t("the patient's data"), saveAll)),
    session.may("erase") && !session.holder.site && button(t("Erase patient"), () => erasePatient(patient)),
    session.may("send") && button(t("New visit"), newVisit, ".primary"),
  ];
}

async function erasePatient({ id, patient, visits }) {
  const content = [
    h(
      "p",
      tn(
        "This erases {count} visit for good, with every photograph, result and signed decision.",
        "This erases {count} visits for good, with every photograph, result and signed decision.",
        visits.length,
      ),
    ),
    h("p.hint", t("What has already gone to a PACS or a record system, or into a backup, stays there.")),
    labelled(
      rich("Type {patient} to confirm", { patient: quoted(patient) }),
      h("input", { name: "typed", autocomplete: "off" }),
    ),
  ];
  const erasing = async ({ typed }) => {
    if (typed.trim() !== patient) throw new Hindrance(t("That is not this patient's identifier."));
    const answer = await erase(`/v1/patients/${id}`).catch(unlessGone);
    tellOfErasure({ id, patient, ...latestDetails(visits) });
    present(() => erasedScreen(answer?.reports_sent ?? []));
  };
  await ask(t("Erase this patient?"), content, t("Erase"), erasing, { danger: true });
}

function erasedScreen(sent) {
  const page = deadEnd(
    t("The patient has been erased"),
    t("The service no longer holds anything about this patient."),
  )();
  const copy = ({ target, address, report, sent_at: when }) =>
    h(
      "li",
      line(
        target === "pacs" ? "PACS" : t("Record system"),
        address && quoted(address),
        when ? moment(when) : t("Arrival not confirmed"),
        report === "withdrawn" && t("Withdrawn since"),
      ),
    );
  if (sent.length)
    page.firstChild.after(
      notice("warn", t("Reports had been sent to these systems, which may still hold them:"), h("ul", sent.map(copy))),
    );
  return page;
}
