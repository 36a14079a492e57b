// What the analyses say of a visit, each part a click from the photograph that shows it.

import { analysesIn } from "../api/catalogue.js";
import { currentReview, standingIn } from "../api/visits.js";
import { h } from "../ui/dom.js";
import { area, day, line, listed, sentence } from "../ui/format.js";
import { t } from "../ui/language.js";
import { isFound, NONE_FOUND, questionsOf, suspicionOf, UNSURE } from "../ui/readings.js";
import { reasonList } from "../ui/reasons.js";
import { button, figures, part, pill, quoted, swatch } from "../ui/widgets.js";
import { EYES, failureOf, gradesOf, levelName, NOT_ASSESSED, placeOf, triageOf } from "../ui/words.js";
import { shotsOf } from "./panes.js";

const MOST_NAMED = 6;

export function evidenceParts(visit, earlier, panes) {
  return [triagePart(visit, panes), findingsPart(visit, panes), earlierPart(visit, earlier, panes), othersPart(visit)];
}

function triagePart(visit, panes) {
  const triage = visit.exam.result?.triage;
  if (!triage) return part(t("Suggested triage"), pill(triageOf(visit.exam)));
  function evidenceOf({ code: wanted, eye }) {
    const shots = shotsOf(visit, eye);
    const gives = ({ job }) => job.result.triage?.reasons.some(({ code }) => code === wanted);
    const shot = shots.find(gives) ?? shots.find(({ verdict }) => verdict === "retake");
    if (!shot) return null;
    const { layers = [] } = shot.job.result.triage?.reasons.find(({ code }) => code === wanted) ?? {};
    return () => (eye ? panes.showEvidence(shot, layers) : (location.hash = `#/jobs/${shot.job_id}`));
  }
  return part(t("Suggested triage"), pill(triageOf(visit.exam)), reasonList(triage, evidenceOf));
}

const ANSWERS = { not_found: NONE_FOUND, undetermined: UNSURE, not_assessed: { ...NOT_ASSESSED, weight: 0.4 } };

/** What the service has worked out for the eye, with the photograph that it comes from. */
function answerFor(visit, eye, { analysis, measurement }) {
  const shots = shotsOf(visit, eye);
  const finding = visit.result.eyes[eye].findings.find(({ code }) => code === `${analysis.name}.${measurement.name}`);
  if (!shots.length) return { text: "–", weight: 0 };
  const shot = shots.find((each) => each.job_id === finding?.job_id) ?? shots[0];
  if (finding?.state !== "suspected") return { ...(ANSWERS[finding?.state] ?? ANSWERS.not_assessed), shot };
  return { ...suspicionOf(shot.job.result[analysis.name], measurement, finding.value), shot };
}

/** A row for each thing that can be looked at. What is unsure and what is clear take a line each. */
function findingsPart(visit, panes) {
  const { pictured } = panes;
  if (!pictured.length || visit.exam.triage_hidden) return null;
  const rows = analysesIn("disease", "lesions")
    .flatMap(questionsOf)
    .map((question) => ({ ...question, answers: Object.keys(EYES).map((eye) => answerFor(visit, eye, question)) }));
  const canShow = ({ analysis }, answer) => isFound(answer) || answer.shot?.job.result[analysis.name]?.count > 0;
  const kindOf = (row) => {
    if (row.answers.some((answer) => canShow(row, answer))) return "found";
    return row.answers.some(({ weight }) => weight) ? "unsure" : "clear";
  };
  const { found = [], unsure = [], clear = [] } = Object.groupBy(rows, kindOf);

  function cell(row, answer) {
    if (!canShow(row, answer)) return h(answer.weight ? "span.unsure" : "span.absent", answer.text);
    const layers = row.analysis.layers.map(({ name }) => name);
    const name = `${row.label}, ${EYES[answer.shot.eye].toLowerCase()}: ${answer.text}`;
    const attributes = { type: "button", "aria-label": name, "data-key": name };
    return h(
      `button.pill.${answer.tone}`,
      { ...attributes, onclick: () => panes.showEvidence(answer.shot, layers) },
      answer.text,
    );
  }

  const keyed = ({ label, analysis }) =>
    h(
      "span.keyed",
      analysis.layers.map(({ colour }) => swatch(colour)),
      label,
    );
  const table = found.map((row) => [keyed(row), ...row.answers.map((answer) => cell(row, answer))]);
  return part(
    t("Findings"),
    null,
    table.length > 0 && figures(["", t("Right"), t("Left")], table),
    doubtLines(unsure),
    clear.length > 0 && clearLine(leadFor(NONE_FOUND.text, pictured), clear),
  );
}

/** A long list of what is absent is folded, or it would push the previous visit out of sight. */
function clearLine(lead, rows) {
  if (rows.length <= MOST_NAMED) return h("p.hint", `${lead}: ${namesOf(rows)}.`);
  return h("details.hint", h("summary", { "data-key": "clear" }, `${lead} (${rows.length})`), `${sentence(namesOf(rows))}.`);
}

/** An analysis is named once if all its questions are here. */
function namesOf(rows) {
  const names = ([analysis, own]) => (own.length === questionsOf(analysis).length ? [analysis] : own);
  return labelsIn([...Map.groupBy(rows, ({ analysis }) => analysis)].flatMap(names));
}

const labelsIn = (declared) => listed(declared.map(({ label }) => label));

const leadFor = (answer, eyes) =>
  eyes[1]
    ? t("{answer} in either eye", { answer })
    : t("{answer} in the {eye}", { answer, eye: EYES[eyes[0]].toLowerCase() });

function doubtLines(rows) {
  const doubts = rows.flatMap(({ label, analysis, answers }) =>
    Object.entries(
      Object.groupBy(
        answers.filter(({ weight }) => weight),
        ({ text }) => text,
      ),
    ).map(([text, alike]) => ({
      label,
      analysis,
      lead: leadFor(
        text,
        alike.map(({ shot }) => shot.eye),
      ),
    })),
  );
  const byLead = Object.entries(Object.groupBy(doubts, ({ lead }) => lead));
  return byLead.map(([lead, alike]) => h("p.hint.unsure", h("strong", lead), `: ${namesOf(alike)}.`));
}

function earlierPart({ exam }, earlier, panes) {
  function row([eye, { exam: before }]) {
    const [review, history] = [currentReview(before), exam.history[eye]];
    const signed = review
      ? t("Signed {outcome} ({grades})", { outcome: levelName(review.outcome), grades: gradesOf(review, eye) })
      : t("Not signed");
    const change = history?.previous_exam_id === before.id && changeOf(history);
    return h(
      ".earlier-eye",
      h(
        "div",
        h(
          "p",
          h("strong", EYES[eye]),
          ", ",
          h("a", { href: `#/exams/${before.id}`, "data-key": eye }, day(before.taken_at)),
        ),
        h("p.hint", signed),
        change &&
          h("p.hint", h("a", { href: `#/compare/${history.jobs.join("/")}`, "data-key": `change ${eye}` }, change)),
      ),
      button(t("Beside"), () => panes.showEye(eye), ".small", {
        "aria-label": t("Show the {eye} beside its previous visit", { eye: EYES[eye].toLowerCase() }),
        "data-key": `beside ${eye}`,
      }),
    );
  }
  const rows = Object.entries(earlier).map(row);
  const note = Object.values(earlier)
    .map(({ exam: before }) => currentReview(before)?.note)
    .find(Boolean);
  return (
    rows.length > 0 && part(t("Previous visit"), null, rows, note && h("p.hint", line(t("Its note"), quoted(note))))
  );
}

function changeOf({ result }) {
  if (!result) return null;
  if (!result.alignment) return result.same_eye === false ? t("Not the same eye") : t("Could not be aligned");
  const { measured = [], omitted = [] } = Object.groupBy(analysesIn("lesions"), ({ name }) =>
    result[name] ? "measured" : "omitted",
  );
  if (!measured.length) return t("Aligned; change not measured");
  const gains = measured.filter(({ name }) => result[name].gained_mm2 > 0);
  const gain = ({ name, label }) => `${label.toLowerCase()} ${area(result[name].gained_mm2)}`;
  return [
    gains.length
      ? t("Candidates gained: {gains}.", { gains: gains.map(gain).join(", ") })
      : t("Nothing gained in {names}.", { names: labelsIn(measured) }),
    omitted.length > 0 && [" ", t("Not compared: {names}.", { names: labelsIn(omitted) })],
  ];
}

/** The photographs that are under neither eye. */
function othersPart({ result, jobs }) {
  const eyeless = standingIn(result).filter(({ eye }) => !eye);
  const others = jobs.filter(
    (job) => !job.superseded_by && (failureOf(job) || eyeless.some((each) => each.job_id === job.id)),
  );
  const item = (job) =>
    h(
      "li",
      h("a", { href: `#/jobs/${job.id}`, "data-key": job.id }, job.result ? placeOf(job) : t("Could not be analysed")),
    );
  return others.length > 0 && part(t("Counted for neither eye"), null, h("ul.stack", others.map(item)));
}
