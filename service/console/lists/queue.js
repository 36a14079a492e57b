// The grader's queue: the visits that nobody has signed, worst first. Its filters also find any other visit.

import { searchVisits } from "../api/patients.js";
import { post } from "../api/requests.js";
import { session } from "../api/session.js";
import { h, redraw } from "../ui/dom.js";
import { t } from "../ui/language.js";
import { attempting, Hindrance, problemBox } from "../ui/problems.js";
import { followShortcuts } from "../ui/shortcuts.js";
import { button, caveat, emptyState, heading, keyHint, quoted } from "../ui/widgets.js";
import { reportShortcut } from "../visit/report.js";
import { forgetSkipped, takeNext } from "../visit/turns.js";
import { listing } from "./listing.js";
import { QUEUE, queueFields, searchOf } from "./queue-filters.js";
import { visitsTable } from "./visits-table.js";

const PATIENTS_OFFERED = 6;

export function queueScreen(signal) {
  forgetSkipped();
  const [start, patients] = [h(".actions"), h("nav.actions", { "aria-label": t("Patients") })];
  const problems = problemBox();

  const startGrading = attempting(problems, async () => {
    const address = await takeNext(signal);
    if (!address)
      throw new Hindrance(
        t("No visit is free for you: each is being read, still analysed, or waits for someone else."),
      );
    location.assign(address);
  });

  async function draw(rows, exams, filters) {
    const { patient, show } = filters;
    const json = { patient, limit: PATIENTS_OFFERED };
    const matching = patient ? (await post("/v1/patients/search", { json, signal })).data : [];
    const hasWork = !["signed", "all"].includes(show) && session.may("sign") && exams.length > 0;
    redraw(
      start,
      hasWork,
      () => hasWork && button([t("Start grading"), keyHint("S")], startGrading, ".primary", { "data-key": "start" }),
    );
    redraw(patients, matching, () => matching.length > 0 && [h("span.hint", t("Patients")), matching.map(patientLink)]);
    redraw(rows, [exams, filters], () => (exams.length ? visitsTable(exams) : nothing(filters)));
  }

  const load = (filters, paging) => searchVisits({ ...searchOf(filters), ...paging }, signal);
  const list = listing(signal, QUEUE, { fields: queueFields, load, draw });
  followShortcuts(signal, [
    { keys: ["s"], does: t("Start grading"), act: () => start.querySelector("button")?.click() },
    { keys: ["/"], does: t("Search by patient"), act: () => list.form.elements.patient.select() },
    reportShortcut,
  ]);
  return h(
    ".page.list",
    h("header.page-head", heading(t("Visits")), start),
    problems,
    list.form,
    patients,
    list.body,
    caveat(),
  );
}

const patientLink = ({ id, patient, patient_name: name, issuer }) =>
  h(
    "a.button.small",
    { href: `#/patients/${id}`, "data-key": id },
    quoted(patient),
    [name, issuer].map((text) => text && h("span.hint", quoted(text))),
  );

function nothing({ show, ...filters }) {
  if (Object.values(filters).some(Boolean)) {
    return emptyState(
      t("No visits match"),
      show ? t("Widen the filters.") : t("Widen the filters, or show signed visits too."),
    );
  }
  const advice = t("Visits sent from Capture, a camera or a PACS appear by themselves.");
  return emptyState(
    { signed: t("No visit has been signed"), all: t("No visits yet") }[show] ?? t("Nothing waits to be graded"),
    advice,
  );
}
