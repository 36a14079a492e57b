// A visit's files: those on their way, and those that have arrived.

import { h } from "../dom.js";
import { thumbnail } from "../thumbnails.js";
import { button, pill, quoted } from "../widgets.js";
import { adviceOf, placeOf, verdictOf } from "../words.js";
import { uploads } from "./uploads.js";

const NOTES = {
  surpassed: "A better shot of this field counts instead.",
  eye_unknown: "It counts for neither eye. Open it and state the eye in the workbench, or retake it.",
  field_unknown: "It fills no field. Open it and state the field in the workbench, or retake it.",
  rerun: "It was run again, and that result counts instead.",
};

/** Every visit's unsent files, so that none is forgotten when the next patient comes. */
export function unsentList(visit) {
  if (!uploads.unsent.length) return null;
  return h(
    "ul.card.files",
    { "aria-label": "Uploads" },
    uploads.unsent.map((each) => unsentRow(each, visit)),
  );
}

function unsentRow(each, visit) {
  const { file, key, error } = each;
  const owner =
    each.visit !== visit && h("p.hint", "For another visit: ", quoted(each.visit.reference || "no reference"));
  const state = error
    ? h("p.failure", error)
    : h("progress", { max: 100, value: each.percent ?? 0, "aria-label": "Upload progress" });
  const actions = h(
    ".actions",
    !each.refused && button("Try again", () => uploads.retry(each), ".small", { "data-key": `retry ${key}` }),
    button("Dismiss", () => uploads.remove(each), ".small", { "data-key": `dismiss ${key}` }),
  );
  const progress = h("span.hint", each.percent === null ? "Waiting" : `${each.percent}%`);
  return h("li.file", h(".file-text", h("strong", quoted(file.name)), owner, state), error ? actions : progress);
}

export function photographList(jobs, result, fileNames) {
  if (!jobs.length) return null;
  const useOf = (job) => result?.photographs.find((each) => each.job_id === job.id)?.use;
  const rows = jobs.map((job) => photographRow(job, useOf(job), fileNames.get(job.id)));
  return h("ul.card.files", { "aria-label": "Photographs" }, rows.reverse());
}

function photographRow(job, use, fileName) {
  const advice = adviceOf(job);
  const usable = job.result?.image.kind === "fundus" && job.result.quality.verdict === "accept";
  const note = NOTES[use] ?? (advice && usable ? `Usable. For a better shot: ${advice}` : advice);
  return h(
    "li",
    h(
      "a.file",
      { href: `#/jobs/${job.id}`, "data-key": job.id },
      thumbnail(job.result && job.id),
      h(".file-text", h("strong", placeOf(job)), fileName && h("p.hint", quoted(fileName)), note && h("p", note)),
      pill(verdictOf(job)),
    ),
  );
}
