// Every photograph, newest first, whether or not it is part of a visit.

import { analysesIn } from "../api/catalogue.js";
import { learnPatients } from "../api/patients.js";
import { filled, post } from "../api/requests.js";
import { session } from "../api/session.js";
import { h, redraw } from "../ui/dom.js";
import { line, listed, number, outOf } from "../ui/format.js";
import { t } from "../ui/language.js";
import { answerOf, isFound, questionsOf } from "../ui/readings.js";
import { thumbnail } from "../ui/thumbnails.js";
import { caveat, emptyState, heading, labelled, pill } from "../ui/widgets.js";
import {
  nameOf,
  placeOf,
  reasonName,
  runOf,
  setbackOf,
  STATUSES,
  supersessionOf,
  takenOf,
  triageOf,
  verdictOf,
  VERDICTS,
} from "../ui/words.js";
import { choiceField, listing, patientField, searchBox, table } from "./listing.js";
import { Picks } from "./picking.js";

/** It starts with the photograph `pickedId` ticked, if there is one. */
export function photographsScreen(signal, pickedId) {
  // Coming back must find the ticks as they were left, not this one alone.
  history.replaceState(null, "", "#/photographs");
  const bar = h(".picked");
  const picks = new Picks(pickedId ? [pickedId] : (session.recall("picks") ?? []), () => drawRows());
  let drawRows = () => {};

  async function draw(rows, jobs, filters) {
    await Promise.all([learnPatients(jobs, signal), picks.renew(jobs, signal)]);
    const outline = (job) => [
      job.id,
      job.status,
      job.patient_id,
      job.taken_at,
      job.input,
      job.superseded_by,
      !job.result,
    ];
    drawRows = () => {
      redraw(bar, picks.jobs.map(outline), () => picks.bar());
      const data = [jobs.map(outline), picks.ids, filters];
      redraw(rows, data, () => (jobs.length ? photographsTable(jobs, picks) : nothing(filters)));
    };
    drawRows();
  }

  const load = (filters, paging) => post("/v1/jobs/search", { json: filled({ ...filters, ...paging }), signal });
  const list = listing(signal, "photographs", { fields, load, draw });
  return h(".page.list", h("header.page-head", heading(t("Photographs"))), list.form, list.body, bar, caveat());
}

const fields = (filters) => [
  session.may("read") && patientField(filters),
  labelled(t("Reference"), searchBox("reference", filters, t("Exact"))),
  choiceField(t("Verdict"), "verdict", { accept: VERDICTS.accept.text, retake: VERDICTS.retake.text }, filters),
  choiceField(t("Status"), "status", STATUSES, filters),
];

export function photographsTable(jobs, picks) {
  const picking = picks && session.may("correct");
  const row = (job) => [photographLink(job), qualityCell(job), triageCell(job), ...(picking ? [tick(job, picks)] : [])];
  return table(
    [t("Photograph"), t("Quality"), t("Suggested triage"), ...(picking ? [t("Compare")] : [])],
    jobs.map(row),
  );
}

function photographLink(job) {
  return h(
    "a.file",
    { href: `#/jobs/${job.id}`, "data-key": job.id },
    thumbnail(job.result && job.id),
    h(
      ".file-text",
      h("strong", nameOf(job)),
      h("p.hint", line(placeOf(job), takenOf(job))),
      runOf(job) && h("p.hint", runOf(job)),
    ),
  );
}

function qualityCell(job) {
  const quality = job.result?.quality;
  const reason = quality?.verdict === "retake" && quality.reasons[0];
  return [
    h(".actions.marks", pill(verdictOf(job)), quality && pill(setbackOf(job)), pill(supersessionOf(job))),
    quality && h("p.hint", reason ? reasonName(reason.code) : outOf(number(quality.score, 1), 5)),
  ];
}

function triageCell(job) {
  const questions = analysesIn("disease", "lesions").flatMap(questionsOf);
  const found = questions.filter((question) => isFound(answerOf(job, question)));
  return [
    pill(triageOf(job)),
    found.length > 0 && h("p.hint", [t("Candidates:"), " ", listed(found.map(({ label }) => label))]),
  ];
}

function tick(job, picks) {
  const box = h("input", {
    type: "checkbox",
    checked: picks.ids.includes(job.id),
    disabled: Boolean(setbackOf(job)),
    "aria-label": `${t("Compare")}: ${[placeOf(job), takenOf(job), runOf(job)].filter(Boolean).join(", ")}`,
    "data-key": `pick ${job.id}`,
    onchange: () => picks.toggle(job),
  });
  return h("label.pick", box, h("span.hint", t("Compare")));
}

function nothing(filters) {
  if (Object.values(filters).some(Boolean)) {
    return emptyState(
      t("No photographs match"),
      t("Widen the filters. A reference must match exactly, capitals included."),
    );
  }
  const advice = t("Those sent from here, a camera or a PACS appear by themselves.");
  return emptyState(t("No photographs yet"), advice, "#/capture", t("Start a visit"));
}
