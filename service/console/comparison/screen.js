// Two photographs side by side. Once aligned, they zoom and pan together.

import { catalogue } from "../api/catalogue.js";
import { learnPatients } from "../api/patients.js";
import { keepFresh, SETTLED_MS } from "../api/polling.js";
import { get, hasEnded, newIdempotencyKey, post } from "../api/requests.js";
import { Stage } from "../stage/stage.js";
import { Viewpoint } from "../stage/viewpoint.js";
import { fill, h, redraw } from "../ui/dom.js";
import { line, worded } from "../ui/format.js";
import { t } from "../ui/language.js";
import { problemBox, problemText } from "../ui/problems.js";
import { whenGone } from "../ui/screens.js";
import { button, emptyState, heading, notice, pill, swatch } from "../ui/widgets.js";
import { nameOf, placeOf, runOf, supersessionOf, takenOf, verdictOf, warningText } from "../ui/words.js";
import { changeSummary, samenessOf } from "./summary.js";

const WAIT_S = 10;
const PAUSE_MS = 20;
const DRAWN_SIDE_PX = 2048;

export function comparisonScreen(signal, ...jobIds) {
  const [problems, warnings] = [problemBox(), h(".problems")];
  const [sameness, actions, body] = [h("span", { role: "status" }), h(".actions"), h(".comparison-body")];
  const headers = [h(".actions.unbroken"), h(".actions.unbroken")];
  // With this key, opening the pair again finds the comparison that was made the first time.
  let idempotencyKey = `console:${jobIds.join(":")}`;
  let comparison = null;

  async function load() {
    comparison = await (comparison
      ? get(`/v1/comparisons/${comparison.id}`, { wait: WAIT_S, signal })
      : post("/v1/comparisons", { json: { jobs: jobIds }, idempotencyKey, signal }));
    const { id, result, input } = comparison;
    if (!result) {
      redraw(body, [id, comparison.status], () => withoutResult(comparison, again));
      return hasEnded(comparison) ? SETTLED_MS : PAUSE_MS;
    }
    const jobs = await Promise.all(input.jobs.map((each) => get(`/v1/jobs/${each}`, { signal })));
    await learnPatients(jobs, signal);
    redraw(sameness, id, () => pill(samenessOf(result)));
    redraw(actions, id, () => swapLink(jobs));
    redraw(warnings, cautionsOf(comparison, jobs), (all) => all.map((text) => notice("bad", text)));
    jobs.forEach((job, at) => redraw(headers[at], [job.patient_id, job.taken_at, job.superseded_by], () => about(job)));
    redraw(body, id, () => [panes(signal, comparison, jobs, headers), changeSummary(result)]);
    return SETTLED_MS;
  }

  function again() {
    [comparison, idempotencyKey] = [null, newIdempotencyKey()];
    fill(problems);
    refresh();
  }

  const refresh = keepFresh(signal, problems, load, whenGone(t("This pair of photographs is gone")));
  const head = h("header.page-head", h(".actions", heading(t("Comparison")), sameness), actions);
  return h(".screen.comparison", head, problems, warnings, body);
}

function withoutResult(comparison, again) {
  if (!hasEnded(comparison)) return emptyState(t("Aligning the photographs"), t("This page updates by itself."));
  const cause = comparison.error ? problemText(comparison.error) : t("The comparison was canceled.");
  return h(".page", notice("bad", cause), h(".actions", button(t("Try again"), again)));
}

function cautionsOf({ warnings }, [first, second]) {
  const mixed = first.patient_id && second.patient_id && first.patient_id !== second.patient_id;
  if (warnings.length) return warnings.map(warningText);
  return mixed ? [t("These photographs are filed under two different patients.")] : [];
}

/** Photographs that both say when they were taken have their order. */
function swapLink(jobs) {
  const undated = jobs.some(({ input }) => input.taken_at_source === "received");
  return undated && h("a.button", { href: `#/compare/${jobs[1].id}/${jobs[0].id}` }, t("Swap earlier and later"));
}

function about(job) {
  const name = h("a", { href: `#/jobs/${job.id}`, "data-key": job.id }, nameOf(job));
  const poor = job.result.quality.verdict === "retake" && verdictOf(job);
  return [
    h(".file-text", name, h("p.hint", line(placeOf(job), takenOf(job), runOf(job)))),
    pill(poor),
    pill(supersessionOf(job)),
  ];
}

function panes(signal, { artifacts }, [first, second], headers) {
  const aligned = artifacts["aligned.png"];
  const viewpoint = new Viewpoint(first.result.image);
  const earlier = new Stage(signal, viewpoint, t("Earlier photograph"));
  const later = new Stage(signal, aligned ? viewpoint : new Viewpoint(second.result.image), t("Later photograph"));
  const asTaken = (job, caption) => ({ path: job.artifacts["photograph.jpg"], caption });
  const drawn = (path, caption) => ({ path, caption, mostSide: DRAWN_SIDE_PX });
  const laterView = aligned ? drawn(aligned, t("Later, aligned")) : asTaken(second, t("Later, not aligned"));
  const keys = Object.entries(catalogue.changeColours).map(([name, colour]) => [
    swatch(colour),
    worded(name).toLowerCase(),
  ]);
  const changeView = drawn(artifacts["change.png"], [t("Candidates:"), keys]);
  earlier.backdrop.show(asTaken(first, t("Earlier")));
  later.backdrop.show(laterView);

  const onchange = ({ target }) => later.backdrop.show(target.checked ? changeView : laterView);
  const changeSwitch =
    changeView.path && h("label.choice", h("input", { type: "checkbox", onchange }), t("Show change"));
  const pane = (header, stage, control) => h("section.pane", h("header", header, control), stage.element);
  return h(".panes", pane(headers[0], earlier), pane(headers[1], later, changeSwitch));
}
