// The worklist's rows.

import { eyeStateOf } from "../capture/eyes.js";
import { visitVerdictOf } from "../capture/verdict.js";
import { h } from "../dom.js";
import { counted, moment, number } from "../format.js";
import { thumbnail } from "../thumbnails.js";
import { pill, quoted } from "../widgets.js";
import { EYES, findingOf, LESIONS, placeOf, reasonName, verdictOf } from "../words.js";
import { selection } from "./selection.js";

export const jobTable = (jobs) =>
  table(["Photograph", "Received", "Quality", ...Object.values(LESIONS), "Compare"], jobs.map(jobRow));

export const examTable = (exams) => table(["Visit", "Received", "State", ...Object.values(EYES)], exams.map(examRow));

function table(headings, rows) {
  const head = h(
    "tr",
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  return h("table", h("thead", head), h("tbody", rows));
}

function row(record, href, pictureId, about, cells) {
  const { reference } = record.input;
  const received = moment(record.created_at);
  const name = reference ? h("strong", quoted(reference)) : h("strong.absent", "No reference");
  const link = h(
    "a.file",
    { href, "data-key": record.id },
    thumbnail(pictureId),
    h(".file-text", name, h("p.hint", about), h("p.hint.received", received)),
  );
  return h(
    "tr",
    h("th", { scope: "row" }, link),
    [received, ...cells].map((cell) => h("td", cell)),
  );
}

const withNote = (state, note) => [pill(state), note && h("p.hint", note)];

function jobRow(job) {
  const quality = job.result?.quality;
  const reason = quality?.verdict === "retake" && quality.reasons[0];
  const pick = h("input", {
    type: "checkbox",
    checked: selection.has(job),
    disabled: ["failed", "canceled"].includes(job.status),
    "aria-label": `Compare: ${placeOf(job)}, ${moment(job.created_at)}`,
    "data-key": `pick ${job.id}`,
    onchange: () => selection.toggle(job),
  });
  const nearFovea = { exudates: job.result?.exudates?.within_one_dd && "Within 1 DD of fovea" };
  return row(job, `#/jobs/${job.id}`, job.result && job.id, placeOf(job) + (job.input.rerun_of ? " · run again" : ""), [
    withNote(verdictOf(job), reason ? reasonName(reason.code) : quality && `${number(quality.score, 1)} of 5`),
    ...Object.keys(LESIONS).map((lesion) => withNote(findingOf(job, lesion), nearFovea[lesion])),
    h("label.pick", pick),
  ]);
}

function examRow(exam) {
  const judged = exam.result?.photographs.filter((each) => each.verdict) ?? [];
  const pictured = judged.find((each) => each.use === "best") ?? judged[0];
  const eyeCell = (summary) => withNote(eyeStateOf(summary), summary.score && `${number(summary.score, 1)} of 5`);
  return row(exam, `#/exams/${exam.id}`, pictured?.job_id, counted(exam.jobs.length, "photograph"), [
    pill(visitVerdictOf(exam)),
    ...Object.keys(EYES).map((eye) => (exam.result ? eyeCell(exam.result.eyes[eye]) : "–")),
  ]);
}
