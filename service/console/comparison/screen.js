// Two visits side by side. Once aligned, they zoom and pan together.

import { erase, get, hasEnded, post } from "../api.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { keepFresh } from "../polling.js";
import { attempting, problemBox } from "../problems.js";
import { Stage } from "../stage/stage.js";
import { Viewpoint } from "../stage/viewpoint.js";
import { button, emptyState, notice, pill, quoted } from "../widgets.js";
import { placeOf, verdictOf } from "../words.js";
import { changeSummary, samenessOf } from "./summary.js";

const WAIT_S = 30;
const PAUSE_MS = 20;
const DRAWN_SIDE_PX = 2048;

export function comparisonScreen(signal, ...jobIds) {
  const problems = problemBox();
  const sameness = h("span", { role: "status" });
  const body = h(".comparison-body");

  const refresh = keepFresh(signal, problems, async () => {
    // With this key, opening the pair again finds the comparison that was made the first time.
    const asked = { json: { jobs: jobIds }, idempotencyKey: `console:${jobIds.join(":")}`, signal };
    let comparison = await post("/v1/comparisons", asked);
    if (!hasEnded(comparison)) {
      fill(body, emptyState("Aligning the photographs", "This page updates by itself."));
      comparison = await get(`/v1/comparisons/${comparison.id}`, { wait: WAIT_S, signal });
    }
    if (!hasEnded(comparison)) return PAUSE_MS;
    if (comparison.result) await show(comparison);
    else showFailure(comparison);
    return Infinity;
  });

  async function show(comparison) {
    const jobs = await Promise.all(jobIds.map((id) => get(`/v1/jobs/${id}`, { signal })));
    fill(sameness, pill(samenessOf(comparison.result)));
    fill(body, panes(signal, comparison, jobs), changeSummary(comparison.result));
  }

  function showFailure({ id, error }) {
    const again = attempting(problems, () => erase(`/v1/comparisons/${id}`).then(refresh));
    fill(
      body,
      h(
        ".page.stack",
        notice("bad", error?.detail ?? "The comparison was canceled."),
        h(".actions", button("Try again", again)),
      ),
    );
  }

  const swap = h("a.button", { href: `#/compare/${[...jobIds].reverse().join("/")}` }, "Swap earlier and later");
  return h(
    ".viewer",
    h("header.page-head", h(".actions", h("h1", { tabindex: -1 }, "Comparison"), sameness), swap),
    problems,
    body,
  );
}

function panes(signal, { artifacts }, [first, second]) {
  const aligned = artifacts["aligned.png"];
  const viewpoint = new Viewpoint(first.result.image);
  const earlier = new Stage(signal, viewpoint, "Earlier photograph");
  const later = new Stage(signal, aligned ? viewpoint : new Viewpoint(second.result.image), "Later photograph");
  const asTaken = (job, caption) => ({ path: job.artifacts["photograph.jpg"], caption });
  const drawn = (path, caption) => ({ path, caption, mostSide: DRAWN_SIDE_PX });
  const laterView = aligned ? drawn(aligned, "Later, aligned") : asTaken(second, "Later, not aligned");
  const key = (name) => h(`span.change-key.${name}`, name);
  const changeView = drawn(artifacts["change.png"], ["Candidates:", key("gained"), key("lost"), key("kept")]);
  earlier.backdrop.show(asTaken(first, "Earlier"));
  later.backdrop.show(laterView);

  const onchange = ({ target }) => later.backdrop.show(target.checked ? changeView : laterView);
  const changeSwitch = changeView.path && h("label.choice", h("input", { type: "checkbox", onchange }), "Show change");
  return h(".panes", pane(first, earlier), pane(second, later, changeSwitch));
}

function pane(job, stage, control) {
  const name = h("a", { href: `#/jobs/${job.id}` }, job.input.reference ? quoted(job.input.reference) : "No reference");
  const about = h("p.hint", `${placeOf(job)} · `, h("time", { datetime: job.created_at }, moment(job.created_at)));
  const poor = job.result.quality.verdict === "retake" && pill(verdictOf(job));
  return h("section.pane", h("header", h(".file-text", name, about), poor, control), stage.element);
}
