// The photographer's screen: one patient's visit, new or under way.

import { erase, get, hasEnded } from "../api.js";
import { fill, h, redraw } from "../dom.js";
import { moment } from "../format.js";
import { icon } from "../icons.js";
import { keepFresh } from "../polling.js";
import { attempting, problemBox } from "../problems.js";
import { button, confirmed, labelled, quoted, select } from "../widgets.js";
import { dropZone } from "./drop-zone.js";
import { eyesGrid, PROTOCOLS } from "./eyes.js";
import { photographList, unsentList } from "./lists.js";
import { uploads, Visit } from "./uploads.js";
import { verdictBanner, verdictToShow } from "./verdict.js";

const AWAITING_MS = 20;
const RUNNING_MS = 1000;
const ENDED_MS = 5000;

const isUnjudged = (job) => !job.result && !hasEnded(job);

export function captureScreen(signal, examId) {
  const visit = examId ? uploads.visitOf(examId) : new Visit();
  let exam = null;
  let jobs = [];
  let summary = null;

  const [problems, outage] = [problemBox(), problemBox()];
  const title = h("h1", { tabindex: -1 }, examId ? "Visit" : "New visit");
  const subtitle = h("p.hint");
  const reference = h("input", { maxlength: 256, autocomplete: "off", placeholder: "Optional" });
  const protocols = Object.fromEntries(Object.entries(PROTOCOLS).map(([name, { label }]) => [name, label]));
  const protocol = select({ onchange: draw }, { "": "The clinic's", ...protocols });
  const setup = h("fieldset.actions", labelled("Reference", reference), labelled("Protocol", protocol));
  const actions = h(
    ".actions",
    button("Delete visit", attempting(problems, deleteVisit)),
    h("a.button.primary", { href: "#/capture" }, icon("plus"), "Next patient"),
  );
  const verdict = h("section", { role: "status", "aria-label": "Verdict" });
  const [unsent, photographs, eyes] = [h("section"), h("section"), h("section.eyes", { "aria-label": "Both eyes" })];
  const intake = dropZone(signal, problems, add, addSample);

  function add(files, stated) {
    if (!visit.examId) visit.reference = reference.value.trim();
    if (files.length) uploads.add(visit, files, { reference: visit.reference, protocol: protocol.value }, stated);
  }

  function addSample(file) {
    // The sample must never stand under a patient's name.
    reference.value = "Sample";
    add([file]);
  }

  function draw() {
    const started = Boolean(visit.examId);
    setup.hidden = started;
    setup.disabled = uploads.unsent.some((each) => each.visit === visit && !each.refused);
    actions.hidden = !exam;
    intake.classList.toggle("compact", started || setup.disabled);
    redraw(verdict, verdictToShow(visit.latest, exam, jobs), verdictBanner);
    const sending = uploads.unsent.map(({ key, percent, error }) => [key, percent, error]);
    redraw(unsent, sending, () => unsentList(visit));
    redraw(photographs, [jobs, exam?.result], () => photographList(jobs, exam?.result, visit.fileNames));
    const shown = { result: summary, protocol: exam ? exam.input.protocol : protocol.value, checking: awaitsVerdict() };
    redraw(eyes, shown, () => eyesGrid(shown, add));
  }

  /** Returns as soon as the next verdict is known, if one is awaited. */
  async function nextVerdict() {
    const job = jobs.find(isUnjudged);
    const path = job ? `/v1/jobs/${job.id}` : `/v1/exams/${visit.examId}`;
    // A job that was deleted meanwhile is no error: the list that follows leaves it out.
    await get(`${path}?until=quality`, { wait: 5, signal }).catch(() => {});
  }

  const awaitsVerdict = () => exam && !exam.result && !hasEnded(exam);

  const refresh = keepFresh(signal, outage, async () => {
    if (!visit.examId) return Infinity;
    if (awaitsVerdict()) await nextVerdict();
    const sent = visit.latest.filter((each) => each.jobId);
    const listed = await get(`/v1/jobs?exam_id=${visit.examId}&limit=100`, { signal });
    [exam, jobs] = [await get(`/v1/exams/${visit.examId}`, { signal }), listed.data.reverse()];
    const superseded = (id) => !exam.jobs.includes(id) || jobs.some((job) => job.input.rerun_of === id);
    // Once one of them is deleted or run again, the verdict on the latest drop no longer holds.
    if (sent.some((each) => superseded(each.jobId))) visit.latest = visit.latest.filter((each) => !sent.includes(each));
    summary = exam.result ?? (hasEnded(exam) ? null : summary);
    visit.reference = exam.input.reference;
    fill(title, visit.reference ? quoted(visit.reference) : "Visit without a reference");
    fill(subtitle, `${moment(exam.created_at)} · ${PROTOCOLS[exam.input.protocol]?.label ?? "No protocol"}`);
    draw();
    if (awaitsVerdict() || jobs.some(isUnjudged)) return AWAITING_MS;
    return hasEnded(exam) ? ENDED_MS : RUNNING_MS;
  });

  function received() {
    if (!visit.examId) return;
    history.replaceState(null, "", `#/exams/${visit.examId}`);
    refresh();
  }

  async function deleteVisit() {
    const consequence = "Its photographs and their results are erased for good.";
    if (!(await confirmed("Delete this visit?", consequence, "Delete"))) return;
    await erase(`/v1/exams/${visit.examId}`);
    location.replace("#/worklist/visits");
  }

  uploads.addEventListener("change", draw, { signal });
  uploads.addEventListener("received", received, { signal });
  draw();
  return h(
    ".page.capture",
    h("header.page-head", h("div", title, subtitle), setup, actions),
    outage,
    problems,
    verdict,
    h(".capture-columns", h(".stack.intake", intake, unsent, photographs), eyes),
  );
}
