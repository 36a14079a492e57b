// The grader's screen: one photograph, its findings and its tools.

import { erase, get, hasEnded } from "../api.js";
import { fill, h, redraw } from "../dom.js";
import { moment } from "../format.js";
import { keepFresh } from "../polling.js";
import { attempting, problemBox } from "../problems.js";
import { Stage } from "../stage/stage.js";
import { Viewpoint } from "../stage/viewpoint.js";
import { button, confirmed, emptyState, notice, pill, quoted, tabs } from "../widgets.js";
import { placeOf, verdictOf } from "../words.js";
import { selection } from "../worklist/selection.js";
import { downloadsPanel } from "./downloads.js";
import { findingsPanel } from "./findings.js";
import { overlaySwitches } from "./overlays.js";
import { regionPart } from "./region.js";
import { rerunPart } from "./rerun.js";
import { scoresPart } from "./scores.js";
import { spectrumPanel } from "./spectrum.js";
import { toneControls, viewChoice } from "./views.js";

const WAIT_S = 30;
const PAUSE_MS = 20;

export function viewerScreen(signal, jobId, workbench) {
  const [problems, outage] = [problemBox(), problemBox()];
  const title = h("h1", { tabindex: -1 }, "Photograph");
  const [about, actions, trouble, body] = [h(".actions"), h(".actions"), h(".problems"), h(".viewer-body")];
  let job = null;
  let update = null;

  keepFresh(signal, outage, async () => {
    job = await get(`/v1/jobs/${jobId}${job?.result ? "" : "?until=quality"}`, { wait: job && WAIT_S, signal });
    fill(title, placeOf(job));
    redraw(about, verdictOf(job), () => summary(job));
    redraw(actions, job.id, () => jobActions(job, problems));
    redraw(trouble, job.status, () => troubleOf(job));
    if (job.result) (update ??= workspace(signal, body, job.result.image, workbench ? "Workbench" : "Findings"))(job);
    else redraw(body, hasEnded(job), () => withoutResult(job));
    return hasEnded(job) ? Infinity : PAUSE_MS;
  });

  return h(".viewer", h("header.page-head", h(".actions", title, about), actions), outage, problems, trouble, body);
}

function summary(job) {
  const { reference, rerun_of: earlier } = job.input;
  return [
    pill(verdictOf(job)),
    reference && h("strong.reference", quoted(reference)),
    h("span.hint", moment(job.created_at)),
    earlier && h("a", { href: `#/jobs/${earlier}/workbench` }, "Earlier run"),
  ];
}

function troubleOf(job) {
  if (job.status === "failed") return notice("bad", `The analysis failed. ${job.error.detail}`);
  return job.status === "canceled" && notice("warn", "The analysis was canceled before it finished.");
}

function jobActions(job, problems) {
  function compare() {
    selection.set([job]);
    location.hash = "#/worklist";
  }

  async function remove() {
    if (!(await confirmed("Delete this photograph?", "It and its results are erased for good.", "Delete"))) return;
    await erase(`/v1/jobs/${job.id}`);
    selection.set([]);
    location.replace(job.exam_id ? `#/exams/${job.exam_id}` : "#/worklist");
  }

  return [
    job.exam_id && h("a.button", { href: `#/exams/${job.exam_id}` }, "Open visit"),
    button("Compare with…", compare),
    button("Delete", attempting(problems, remove)),
  ];
}

function withoutResult(job) {
  if (!hasEnded(job))
    return emptyState("Waiting for its verdict", "The photograph is stored. This page updates by itself.");
  const next = "Nothing is known about this photograph. Send it again, or run it again from the stored file.";
  return h(".card.unanalysed", h("p", next), rerunPart(job), downloadsPanel(job));
}

/** Fills `body` with the stage and its panels, and returns a function that brings them up to date with the job. */
function workspace(signal, body, image, firstTab) {
  const stage = new Stage(signal, new Viewpoint(image), "Photograph");
  const [views, overlays, switches] = [viewChoice(stage), overlaySwitches(signal, stage), h(".switches")];
  const panels = { Findings: h("div"), Spectrum: h("div"), Workbench: h("div"), Files: h("div") };
  const sidebar = tabs("Details", panels, firstTab);
  fill(
    body,
    h("aside.rail", { "aria-label": "Picture" }, switches, toneControls(stage)),
    stage.element,
    h("aside.sidebar", { "aria-label": "Details" }, sidebar.elements),
  );

  let wasEnded = null;
  return (job) => {
    if (wasEnded === hasEnded(job)) return;
    wasEnded = hasEnded(job);
    const spectrum = spectrumPanel(signal, job, stage, () => sidebar.open("Spectrum"));
    stage.tool = spectrum.tool;
    redraw(switches, wasEnded, () => [views(job), overlays(job)]);
    fill(panels.Findings, findingsPanel(job, stage));
    fill(panels.Spectrum, spectrum.content);
    redraw(panels.Workbench, wasEnded, () => [
      rerunPart(job),
      wasEnded && [scoresPart(signal, job, stage), regionPart(signal, job, stage, spectrum.tool)],
    ]);
    fill(panels.Files, downloadsPanel(job));
  };
}
