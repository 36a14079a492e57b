// The grader's screen: one visit's photographs, what was found in them, and the decision.

import { onErasure } from "../api/erasures.js";
import { keepFresh } from "../api/polling.js";
import { persistently } from "../api/requests.js";
import { session } from "../api/session.js";
import { loadVisit, restOf } from "../api/visits.js";
import { desk } from "../capture/desk.js";
import { visitActions } from "../corrections/visit.js";
import { followUpPart } from "../follow-up/record.js";
import { Display } from "../picture/display.js";
import { toolbar } from "../picture/toolbar.js";
import { announce, withdraw } from "../ui/announcements.js";
import { h, redraw } from "../ui/dom.js";
import { day, line, moment } from "../ui/format.js";
import { rich, t } from "../ui/language.js";
import { attempting, explain, problemBox } from "../ui/problems.js";
import { SIDES } from "../ui/reasons.js";
import { screenSignal, whenGone } from "../ui/screens.js";
import { followShortcuts } from "../ui/shortcuts.js";
import { actionMenu, button, caveat, heading, keyHint, notice, pill, segments } from "../ui/widgets.js";
import {
  isProgramme,
  levelName,
  linkedName,
  nameOf,
  personOf,
  protocolName,
  referenceOf,
  setbackOf,
  siteOf,
  warningText,
} from "../ui/words.js";
import { decision } from "./decision.js";
import { loadEarlier } from "./earlier.js";
import { evidenceParts } from "./evidence.js";
import { lookingKeys } from "./keys.js";
import { Panes } from "./panes.js";
import { otherReportButtons, reportButtons, reportShortcut } from "./report.js";
import { claimTaken, holdWhileOpen, readAhead, takeNext } from "./turns.js";

const TRIES = 4;
const LAYOUTS = [
  { value: null, label: t("Both") },
  ...Object.entries(SIDES).map(([value, label]) => ({ value, label })),
];

export function visitScreen(signal, examId) {
  const [problems, outage, warnings] = [problemBox(), problemBox(), h(".problems")];
  const [title, about, actions, evidence] = [heading(t("Visit")), h(".actions"), h(".actions"), h("div")];
  const display = new Display();
  const switches = toolbar(signal, display);
  const layout = segments(t("Eyes shown"), LAYOUTS, (eye) => panes.showEye(eye));
  const panes = new Panes(signal, display, () => {
    layout.show(panes.eye);
    switches.offer(panes.pictures.map(({ job }) => job));
    deciding.draw();
  });
  const onMissed = (error) => tellOfFailure(visit.exam, error);
  const deciding = decision(signal, examId, panes, { onDone, onStale: () => refresh(), onMissed });
  const body = h(".screen-body", { hidden: true });
  const followUp = h("div");
  const taken = claimTaken(examId);
  let visit = taken && { ...taken, result: taken.exam.result };
  let isDone = false;
  let earlier = {};

  function draw() {
    const { exam, result, jobs } = visit;
    const filing = [exam.patient_id, exam.input, exam.taken_at, exam.version, exam.artifacts, exam.standing];
    body.hidden = false;
    redraw(title, filing, () => linkedName(exam));
    redraw(about, [filing, exam.status], () => summary(exam));
    redraw(actions, filing, () => menus(exam, onCorrected, deciding.pass));
    redraw(warnings, exam.warnings, (all) => all.map((each) => notice("bad", warningText(each))));
    redraw(followUp, exam.follow_up, () => followUpPart(exam, refresh));
    panes.update(visit, earlier);
    const before = Object.values(earlier).map((each) => each.exam.version);
    const found = [exam.version, exam.status, exam.history, result, jobs.map(({ status }) => status), before];
    redraw(evidence, found, () => evidenceParts(visit, earlier, panes));
    deciding.update(exam);
  }

  async function load() {
    const { exam, jobs } = await loadVisit(examId, visit, signal);
    // The last result stands while a new photograph is checked.
    visit = { exam, jobs, result: exam.result ?? visit?.result };
    draw();
    earlier = await loadEarlier(exam, earlier, signal);
    draw();
    return restOf(visit);
  }

  function onCorrected({ id }) {
    if (id === examId) return refresh();
    deciding.grades.moveTo(id);
    location.replace(`#/exams/${id}`);
  }

  const nextAddress = async (passedOver) =>
    (await persistently(() => takeNext(signal, passedOver), { signal, tries: TRIES })) ?? "#/visits";
  const skip = attempting(problems, async () => location.assign(await nextAddress(examId)));

  async function onDone(review) {
    isDone = true;
    withdraw(examId);
    const next = await nextAddress().catch(() => "#/visits");
    if (signal.aborted) return giveReceipt(visit.exam, review);
    addEventListener("hashchange", () => giveReceipt(visit.exam, review), { once: true });
    location.assign(next);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
  }

  const refresh = keepFresh(signal, outage, load, whenGone(t("This visit is gone")));
  const isReading = () =>
    !isDone && Boolean(visit?.exam.may_sign) && !["analysing", "signed"].includes(visit.exam.standing.stage);
  if (session.may("sign")) {
    holdWhileOpen(signal, examId, { isWanted: isReading, isBegun: () => deciding.grades.isBegun });
    readAhead(signal, examId, () => isReading() && panes.pictures.every(({ stage }) => stage.backdrop.shown));
  }
  const explainKeys = followShortcuts(signal, [
    ...deciding.shortcuts,
    ...(session.may("sign") ? [{ keys: ["s"], does: t("Skip to the next visit"), act: () => skip() }] : []),
    reportShortcut,
    ...lookingKeys(panes, display, evidence),
  ]);

  switches.element.prepend(layout.element);
  body.append(
    h(".pictures", switches.element, panes.element, deciding.bar),
    h(
      "aside.sidebar",
      { "aria-label": t("Findings and decision") },
      h(".evidence", followUp, deciding.history, evidence, caveat()),
      deciding.panel,
    ),
  );
  const onward = [
    button([t("Keys"), keyHint("?")], explainKeys, ".keyboard-only"),
    session.may("sign") && button([t("Skip"), keyHint("S")], skip),
  ];
  const head = h("header.page-head", h(".actions", title, about), h(".actions", actions, onward));
  if (visit) draw();
  return h(".screen.visit", head, outage, problems, warnings, body);
}

/** The receipt stays for one more screen, so that the report can be printed from there. */
function giveReceipt(exam, review) {
  const values = { patient: nameOf(exam), day: day(exam.taken_at), outcome: review && levelName(review.outcome) };
  const news = review
    ? rich("You have just signed {patient}, {day}, as {outcome}.", values)
    : rich("You have passed {patient}, {day}, to an arbitrator.", values);
  const back = h("a.button.small", { href: `#/exams/${exam.id}` }, t("Open"));
  const sequel = review
    ? review.final
      ? reportButtons(exam, { keyed: true })
      : h("span.hint", t("Another person reads it next."))
    : null;
  announce("receipt", "good", news, { actions: [sequel, back], until: screenSignal() });
  onErasure(({ id }) => id === exam.patient_id && withdraw("receipt"), screenSignal());
}

function tellOfFailure(exam, error) {
  const news = [rich("Signing {patient} failed.", { patient: nameOf(exam) }), " ", explain(error)];
  const back = h("a.button.small", { href: `#/exams/${exam.id}`, onclick: () => withdraw(exam.id) }, t("Open"));
  announce(exam.id, "bad", news, { actions: back });
  onErasure(({ id }) => id === exam.patient_id && withdraw(exam.id));
}

const summary = (exam) => [
  pill(setbackOf(exam)),
  h(
    "span.hint",
    line(
      ...personOf(exam),
      moment(exam.taken_at),
      siteOf(exam),
      referenceOf(exam),
      exam.input.protocol && protocolName(exam.input.protocol),
    ),
  ),
];

function menus(exam, onCorrected, pass) {
  function addPhotographs() {
    desk.reopen(exam.id);
    location.hash = "#/capture";
  }
  const mayPass = isProgramme() && exam.may_sign && ["first_reading", "second_reading"].includes(exam.standing.stage);
  const onDeleted = () => location.replace("#/visits");
  return [
    actionMenu(t("Report"), exam.artifacts["report.pdf"] && reportButtons(exam), otherReportButtons(exam)),
    actionMenu(
      t("Visit"),
      session.may("send") && button(t("Add or move photographs"), addPhotographs),
      mayPass && button(t("Pass to an arbitrator"), pass),
      visitActions(exam, onCorrected, onDeleted),
    ),
  ];
}
