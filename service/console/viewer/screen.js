// One photograph, with its findings and its tools.

import { learnPatients } from "../api/patients.js";
import { keepFresh, SETTLED_MS } from "../api/polling.js";
import { get, hasEnded } from "../api/requests.js";
import { session } from "../api/session.js";
import { photographActions } from "../corrections/photograph.js";
import { Display } from "../picture/display.js";
import { Picture } from "../picture/picture.js";
import { toolbar } from "../picture/toolbar.js";
import { fill, h, redraw } from "../ui/dom.js";
import { line } from "../ui/format.js";
import { t } from "../ui/language.js";
import { problemBox, problemText } from "../ui/problems.js";
import { whenGone } from "../ui/screens.js";
import { followShortcuts } from "../ui/shortcuts.js";
import { actionMenu, emptyState, heading, notice, pill, tabs } from "../ui/widgets.js";
import { linkedName, placeOf, referenceOf, runOf, setbackOf, supersessionOf, takenOf, verdictOf } from "../ui/words.js";
import { downloadsPanel } from "./downloads.js";
import { findingsPanel } from "./findings.js";
import { regionPart } from "./region.js";
import { rerunPart } from "./rerun.js";
import { scoresPart } from "./scores.js";
import { spectrumPanel } from "./spectrum.js";

const WAIT_S = 10;
const PAUSE_MS = 20;

export function viewerScreen(signal, jobId, workbench) {
  const outage = problemBox();
  const title = heading(t("Photograph"));
  const [about, actions, remarks, body] = [h(".actions"), h(".actions"), h(".problems"), h(".screen-body")];
  let job = null;
  let update = null;

  function corrected(standing) {
    if (standing?.id === jobId) return refresh();
    location.replace(standing ? `#/jobs/${standing.id}` : "#/photographs");
  }

  async function load() {
    const wait = job && !hasEnded(job) && WAIT_S;
    job = await get(`/v1/jobs/${jobId}${job?.result ? "" : "?until=quality"}`, { wait, signal });
    await learnPatients([job], signal);
    const filing = [job.patient_id, job.exam_id, job.input, job.taken_at];
    redraw(title, placeOf(job), (place) => place);
    redraw(about, [filing, job.status, verdictOf(job), job.superseded_by], () => summary(job));
    redraw(actions, filing, () => jobActions(job, corrected));
    redraw(remarks, [job.status, job.superseded_by], () => remarksOn(job));
    if (job.result) (update ??= workspace(signal, body, job, workbench ? t("Workbench") : t("Findings")))(job);
    else redraw(body, hasEnded(job), () => withoutResult(job));
    return hasEnded(job) ? SETTLED_MS : PAUSE_MS;
  }

  const refresh = keepFresh(signal, outage, load, whenGone(t("This photograph is gone")));
  return h(".screen.viewer", h("header.page-head", h(".actions", title, about), actions), outage, remarks, body);
}

function summary(job) {
  return [
    pill(verdictOf(job)),
    job.result && pill(setbackOf(job)),
    pill(supersessionOf(job)),
    h("strong.whose", linkedName(job)),
    h("span.hint", line(referenceOf(job), takenOf(job), runOf(job))),
    job.input.rerun_of && h("a", { href: `#/jobs/${job.input.rerun_of}/workbench` }, t("Earlier run")),
  ];
}

function remarksOn({ status, error, superseded_by: successor }) {
  const later = h("a", { href: `#/jobs/${successor}` }, t("Open the run that counts"));
  return [
    successor && notice("warn", t("This result no longer counts: the photograph was analysed again."), " ", later),
    status === "failed" && notice("bad", t("The analysis failed."), " ", problemText(error)),
    status === "canceled" && notice("warn", t("The analysis was canceled before it finished.")),
  ];
}

function jobActions(job, onChange) {
  return (
    session.may("read") && [
      job.exam_id && h("a.button", { href: `#/exams/${job.exam_id}` }, t("Open the visit")),
      session.may("correct") && h("a.button", { href: `#/photographs/${job.id}` }, t("Compare with…")),
      actionMenu(t("Correct"), photographActions(job, onChange)),
    ]
  );
}

function withoutResult(job) {
  if (!hasEnded(job)) {
    return emptyState(t("Waiting for its verdict"), t("The photograph is stored. This page updates by itself."));
  }
  const next = t("Nothing is known about this photograph. Send it again, or run it again from the stored file.");
  return h(".card.unanalysed", h("p", next), rerunPart(job), downloadsPanel(job));
}

/** Fills `body` with the stage and its panels, and returns a function that brings them up to date with the job. */
function workspace(signal, body, first, firstTab) {
  const display = new Display();
  const [picture, switches] = [new Picture(signal, first, display, t("Photograph")), toolbar(signal, display)];
  const { stage } = picture;
  const panels = { Findings: h("div"), Spectrum: h("div"), Workbench: h("div"), Files: h("div") };
  const sheets = {
    [t("Findings")]: panels.Findings,
    [t("Spectrum")]: panels.Spectrum,
    [t("Workbench")]: panels.Workbench,
    [t("Files")]: panels.Files,
  };
  const sidebar = tabs(t("Details"), sheets, firstTab);
  fill(
    body,
    h(".pictures", switches.element, stage.element),
    h("aside.sidebar", { "aria-label": t("Details") }, sidebar.elements),
  );
  followShortcuts(signal, [
    { keys: [",", "."], does: t("Previous and next candidate"), act: (key) => picture.step(key === "." ? 1 : -1) },
    { keys: ["Escape"], does: t("The whole photograph"), act: () => picture.tour.end() },
  ]);

  let wasEnded = null;
  return (job) => {
    if (wasEnded === hasEnded(job)) return;
    wasEnded = hasEnded(job);
    const spectrum = spectrumPanel(signal, job, stage, () => sidebar.open(t("Spectrum")));
    stage.tool = spectrum.tool;
    picture.update(job);
    switches.offer([job]);
    redraw(panels.Findings, wasEnded, () => findingsPanel(job, picture));
    fill(panels.Spectrum, spectrum.content);
    redraw(panels.Workbench, wasEnded, () =>
      wasEnded
        ? [rerunPart(job), scoresPart(signal, picture), regionPart(signal, job, stage, spectrum.tool)]
        : emptyState(t("Analysing"), t("The tools appear when it has finished.")),
    );
    fill(panels.Files, downloadsPanel(job));
  };
}
