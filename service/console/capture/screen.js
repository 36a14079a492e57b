// The photographer's screen: the open visit, new or under way.

import { catalogue, labelsOf } from "../api/catalogue.js";
import { keepFresh } from "../api/polling.js";
import { session } from "../api/session.js";
import { restOf } from "../api/visits.js";
import { visitActions } from "../corrections/visit.js";
import { detailFields } from "../patient/details.js";
import { announce } from "../ui/announcements.js";
import { confirmed } from "../ui/dialogs.js";
import { h, redraw } from "../ui/dom.js";
import { line, moment } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { t } from "../ui/language.js";
import { problemBox } from "../ui/problems.js";
import { present, screenSignal } from "../ui/screens.js";
import { actionMenu, button, heading, labelled, menu, notice, select } from "../ui/widgets.js";
import { personOf, protocolName, referenceOf, siteChoices, siteOf, warningText } from "../ui/words.js";
import { desk } from "./desk.js";
import { dropZone } from "./drop-zone.js";
import { eyesGrid } from "./eyes.js";
import { folderBar } from "./folder-bar.js";
import { instructionBanner, instructionFor, refusalsOf } from "./instruction.js";
import { drawUnsent, photographList } from "./lists.js";
import { drawTray, handIn, tray } from "./tray.js";
import { unfinishedVisits } from "./unfinished.js";
import { uploads } from "./uploads.js";

export function captureScreen(signal) {
  const { visit } = desk;
  const [problems, outage, warnings] = [problemBox(), problemBox(), h(".problems")];
  const [title, subtitle, corrections] = [heading(), h("p.hint"), h(".actions")];
  const setup = detailsForm(visit, draw);
  const next = button([icon("plus"), t("Next patient")], nextPatient, ".primary", { "data-key": "next" });
  const verdict = h("section", { role: "status", "aria-label": t("Verdict") });
  const [unsent, photographs, eyes] = [h("section"), h("section"), h("section.eyes", { "aria-label": t("Both eyes") })];
  const [waiting, unfinished] = [h("section"), unfinishedVisits(signal, () => !visit.begun)];
  const add = (files, stated) => files.length && handIn(visit, files, stated);
  const intake = dropZone(signal, problems, add);

  function draw() {
    const { begun, summary, stored, details } = visit;
    const exam = stored?.exam;
    setup.hidden = unfinished.hidden = begun;
    next.hidden = !begun && !visit.latest.length;
    intake.classList.toggle("compact", begun);
    redraw(title, [begun, visit.name.textContent], () => (begun ? visit.name : t("New visit")));
    redraw(subtitle, exam, () => exam && aboutVisit(exam));
    const filing = [exam?.id, exam?.patient_id, exam?.input, exam?.version];
    redraw(corrections, filing, () => exam && correctionsOf(exam, onCorrected, refresh));
    redraw(warnings, exam?.warnings, (all) => all?.map((each) => notice("bad", warningText(each))));
    redraw(verdict, [instructionFor(visit), refusalsOf(visit)], (shown) => instructionBanner(...shown));
    drawTray(waiting, visit);
    drawUnsent(unsent, visit);
    const listed = [stored?.jobs.map(({ id, status }) => [id, status]), summary?.photographs, exam?.patient_id];
    redraw(photographs, listed, () => photographList(visit, refresh));
    const { site_protocols: atSites, settings } = session.holder;
    const usual = details.site ? atSites[details.site] : settings.exam_protocol;
    const protocol = exam ? exam.input.protocol : details.protocol || usual;
    const checking = visit.awaited.some((each) => each.jobId);
    redraw(eyes, { result: summary, protocol, checking }, (shown) => eyesGrid(shown, add));
  }

  async function load() {
    if (!visit.examId) return Infinity;
    await visit.load(signal);
    draw();
    return restOf(visit.stored);
  }

  async function nextPatient() {
    const instruction = instructionFor(visit);
    if (instruction?.holds) {
      const question =
        visit.level === "urgent" ? t("Has the urgent finding been dealt with?") : t("Leave this visit unfinished?");
      const pending = [h("strong", `${instruction.text}: `), instruction.action];
      if (!(await confirmed(question, pending, t("Go on to the next patient")))) return;
      // News that came while the question stood has not been seen.
      if (instruction.action === instructionFor(visit).action) desk.acknowledge();
    }
    desk.nextPatient();
  }

  function onCorrected({ id }) {
    visit.examId = id;
    desk.remember();
    refresh();
  }

  function gone() {
    desk.closeGone();
    const news = t("The visit that was open is gone: it was deleted, or its last photograph was moved or deleted.");
    announce("gone", "warn", news, { until: screenSignal() });
  }

  const refresh = keepFresh(signal, outage, load, gone);
  uploads.addEventListener("change", draw, { signal });
  tray.addEventListener("change", draw, { signal });
  uploads.addEventListener("arrived", refresh, { signal });
  desk.addEventListener("change", () => present(captureScreen), { signal });
  draw();
  return h(
    ".page.capture",
    h("header.page-head", h("div", title, subtitle), h(".actions", setup, corrections, next)),
    outage,
    problems,
    warnings,
    verdict,
    h(
      ".capture-columns",
      h(".stack.intake", waiting, intake, folderBar(signal, problems), unfinished, unsent, photographs),
      eyes,
    ),
  );
}

const aboutVisit = (exam) =>
  line(...personOf(exam), referenceOf(exam), moment(exam.taken_at), siteOf(exam), protocolName(exam.input.protocol));

function detailsForm(visit, onChange) {
  const { details, onFile } = visit;
  const text = (name, attributes) => h("input", { name, value: details[name], autocomplete: "off", ...attributes });
  const protocols = { "": t("The clinic's"), ...labelsOf(catalogue.protocols) };
  const sites = siteChoices();

  /** What a patient's page has filled in comes only with that patient's identifier. */
  function followIdentifier(fields) {
    const { patient, ...theirs } = onFile;
    for (const [name, value] of Object.entries(theirs)) {
      details[name] = details.patient === patient ? value : "";
      if (fields[name]) fields[name].value = details[name];
    }
  }

  function oninput({ target, currentTarget: form }) {
    details[target.name] = target.value.trim();
    if (target.name === "patient") {
      followIdentifier(form.elements);
      visit.isBeingTyped = true;
    } else delete onFile[target.name];
    desk.remember();
    onChange();
  }

  return h(
    "fieldset.actions.details",
    { oninput, onchange: () => (visit.isBeingTyped = false), onfocusout: () => (visit.isBeingTyped = false) },
    labelled(
      t("Patient"),
      text("patient", { maxlength: 128, placeholder: t("Identifier"), "data-first": !visit.begun }),
    ),
    sites && labelled(t("Site"), select({ name: "site" }, { "": t("No site"), ...sites }, details.site)),
    labelled(t("Protocol"), select({ name: "protocol" }, protocols, details.protocol)),
    menu(t("More"), detailFields(details)),
  );
}

function correctionsOf(exam, onCorrected, onDeleted) {
  const open = session.may("read") && h("a.button", { href: `#/exams/${exam.id}` }, t("Open the visit"));
  return actionMenu(t("Visit"), visitActions(exam, onCorrected, onDeleted), open);
}
