// Analysing the stored photograph again, with other methods or labels.

import { post } from "../api.js";
import { h } from "../dom.js";
import { attempting, problemBox } from "../problems.js";
import { labelled, select } from "../widgets.js";
import { EYES, FIELDS, METHODS } from "../words.js";
import { part } from "./findings.js";

const ALL_ANALYSES = "quality,vessels,exudates,drusen,spectral";
const CHOICES = {
  exudate_method: ["Exudate method", METHODS.exudate_method],
  vessel_method: ["Vessel method", METHODS.vessel_method],
  quality_method: ["Quality method", METHODS.quality_method],
  spectral_method: ["Spectral method", METHODS.spectral_method],
  eye: ["Stated eye", { "": "Not stated", ...EYES }],
  field: ["Stated field", { "": "Not stated", ...FIELDS, external: "External" }],
};

export function rerunPart(job) {
  const problems = problemBox();

  async function rerun({ target }) {
    const chosen = Object.fromEntries([...new FormData(target)].map(([name, value]) => [name, value || null]));
    const json = { ...chosen, analyses: ALL_ANALYSES, priority: "capture" };
    const made = await post(`/v1/jobs/${job.id}/reruns`, { json });
    location.hash = `#/jobs/${made.id}/workbench`;
  }

  const choice = ([name, [label, choices]]) =>
    labelled(label, select({ name, "data-key": name }, choices, job.input[name] ?? ""));
  const outcome = job.exam_id ? "The new result takes this one's place in the visit." : "This result is kept as well.";
  const form = h(
    "form.stack",
    { onsubmit: attempting(problems, rerun) },
    h(".pairs", Object.entries(CHOICES).map(choice)),
    h(".actions.unbroken", h("button.button.primary", "Run again"), h("span.hint", outcome)),
  );
  return part("Methods", null, form, problems);
}
