// What the analyses found in one photograph. A section that is null or undecided says so, and never reads as clear.

import { analysesIn, valueOf } from "../api/catalogue.js";
import { h } from "../ui/dom.js";
import { area, chance, listed, number, outOf, worded } from "../ui/format.js";
import { t } from "../ui/language.js";
import { answerOf, heaviest, isFound, questionsOf, readingOf } from "../ui/readings.js";
import { reasonList } from "../ui/reasons.js";
import { button, caveat, facts, figures, notice, part, pill } from "../ui/widgets.js";
import {
  absenceOf,
  adviceOn,
  EYES,
  FIELDS,
  isTriageHidden,
  reasonName,
  reasonText,
  triageOf,
  verdictOf,
} from "../ui/words.js";

const QUALITIES = [t("Ungradable"), t("Ungradable"), t("Usable"), t("Good"), t("Good")];
const SCALES = {
  disc_to_fovea: t(
    "Millimetres and micrometres are estimates, from the distance from disc to fovea in an average eye.",
  ),
  disc: t("Millimetres and micrometres are estimates, from the disc's size in an average eye."),
  field_of_view: t("Millimetres and micrometres are estimates, from the field of view in an average eye."),
  dicom: t("Millimetres and micrometres come from the DICOM pixel spacing."),
};
const QUARTERS = { nasal: t("Nasal"), superior: t("Superior"), temporal: t("Temporal"), inferior: t("Inferior") };
const MOST_OPEN_ROWS = 3;

export function findingsPanel(job, picture) {
  const { triage, scale } = job.result;
  const evidenceOf = ({ layers }) => layers.length > 0 && (() => picture.showEvidence(layers));
  const group = (name) => {
    const rows = analysesIn(name).map((analysis) => findingRow(job, analysis, picture));
    return rows.length > 0 && part(worded(name), null, h("div", rows));
  };
  return [
    part(t("Triage"), pill(triageOf(job)), triage && reasonList(triage, evidenceOf)),
    qualityPart(job),
    !isTriageHidden(job) && ["disease", "lesions"].map(group),
    anatomyPart(job),
    otherParts(job),
    scale && scaleNote(scale),
    caveat(),
  ];
}

function qualityPart(job) {
  const { quality, image } = job.result;
  const reason = (each) => h("p", h("strong", `${reasonName(each.code)}. `), adviceOn(each));
  return part(
    t("Quality"),
    pill(verdictOf(job)),
    image.kind === "fundus" &&
      facts([t("Score"), `${outOf(number(quality.score, 1), 5)}, ${QUALITIES[quality.grade - 1].toLowerCase()}`]),
    quality.reasons.map(reason),
  );
}

const readings = (section, measurements) =>
  measurements.map((each) => [each.label, readingOf(each, valueOf(section, each))]);

/** One line, which opens to the analysis's measurements. */
function findingRow(job, analysis, picture) {
  const section = job.result[analysis.name];
  const answers = questionsOf(analysis).map((question) => ({ ...answerOf(job, question), question }));
  const answer = heaviest(answers) ?? {};
  // A count of zero or a low probability would read as clear, which an undecided result is not.
  const telling = section && (section.present !== null || section.count > 0);
  const layers = analysis.layers.map(({ name }) => name);
  const hasMap = analysis.layers.some(({ artifact }) => job.artifacts[artifact]);
  return h(
    "details.finding",
    { "aria-label": analysis.label },
    h("summary", { "data-key": analysis.name }, h("span", analysis.label), answer.text && pill(answer)),
    h(
      ".stack",
      answer.detail && h("p", answer.detail),
      telling && (answers[1] ? conditionRows(section, answers) : facts(...readings(section, analysis.measurements))),
      answers[1] &&
        hasMap &&
        h(
          ".actions",
          button(t("Show where"), () => picture.showEvidence(layers), ".small"),
        ),
      telling && "macula" in section && sizeClasses(section),
      section?.count > 0 && section.subfields && subfieldTable(section.subfields),
      section?.count > 0 &&
        h(
          ".actions",
          button(t("Show the candidates"), () => picture.showEvidence(layers), ".small"),
        ),
    ),
  );
}

/** What is suspected leads. Each other answer takes one line. */
function conditionRows(section, answers) {
  const { found = [], ...others } = Object.groupBy(answers, (answer) => (isFound(answer) ? "found" : answer.text));
  const row = (answer) => {
    const { label, measurement } = answer.question;
    const probability = valueOf(section, { name: measurement.name.replace(/present$/, "probability") });
    return [label, [probability !== null && h("span.hint", chance(probability), " "), pill(answer)]];
  };
  return [
    facts(...found.map(row)),
    Object.entries(others).map(([text, alike]) =>
      h("p.hint", h("strong", text), `: ${listed(alike.map(({ question }) => question.label))}.`),
    ),
  ];
}

function subfieldTable(subfields) {
  const cell = (name) => {
    const { seen, area_mm2: found } = subfields.find((each) => each.name === name);
    if (found === null) return seen ? t("Cannot tell") : t("Unseen");
    return found ? area(found) : t("None");
  };
  const rows = Object.entries(QUARTERS).map(([quarter, name]) => [
    name,
    cell(`inner_${quarter}`),
    cell(`outer_${quarter}`),
  ]);
  return h(
    "details",
    h("summary", t("Area by ETDRS subfield")),
    facts([t("Centre"), cell("centre")]),
    figures(["", t("Inner"), t("Outer")], rows),
  );
}

function sizeClasses({ macula, count }) {
  const sizes = macula?.count && t("{small} small, {intermediate} intermediate, {large} large", macula);
  return [
    facts([t("Macula"), sizes || (macula ? t("None") : t("Cannot tell"))]),
    macula && !macula.seen && h("p.hint", t("Part of the macula is outside the photograph.")),
    count > 0 && h("p.hint", t("Counts and sizes have not been validated against experts' outlines.")),
  ];
}

const measuredRows = (job, { name, label, measurements }) =>
  job.result[name] ? readings(job.result[name], measurements) : [[label, absenceOf(job, name).text]];

function anatomyPart(job) {
  const { anatomy, image } = job.result;
  if (!anatomy) return null;
  function conflict({ subject, source, stated, found }) {
    const name = (value) => ((subject === "eye" ? EYES : FIELDS)[value] ?? worded(value)).toLowerCase();
    const names = { stated: name(stated), found: name(found) };
    return notice(
      "warn",
      source === "dicom"
        ? t("The DICOM header says {stated}, but it shows the {found}.", names)
        : t("It was labelled {stated}, but it shows the {found}.", names),
    );
  }
  const isLong = ({ name, measurements }) => job.result[name] && measurements.length > MOST_OPEN_ROWS;
  const analyses = analysesIn("anatomy");
  const rows = analyses.filter((each) => !isLong(each)).flatMap((analysis) => measuredRows(job, analysis));
  return part(
    t("Anatomy"),
    null,
    anatomy.conflicts.map(conflict),
    facts(
      ...rows,
      [
        t("Optic disc"),
        anatomy.disc ? t("{size} across", { size: number(anatomy.disc.diameter_px, 0, "px") }) : t("Not seen"),
      ],
      !anatomy.fovea && [t("Fovea"), t("Not seen")],
      [t("Size"), `${image.width} × ${image.height} px`],
    ),
    h(
      "div",
      analyses.filter(isLong).map((analysis) => figuresRow(job.result[analysis.name], analysis)),
    ),
  );
}

/** One line with the analysis's first figure, which opens to all of them and to why any is blank. */
function figuresRow(section, { name, label, measurements }) {
  const rows = readings(section, measurements);
  const first = valueOf(section, measurements[0]) === null ? t("Not measured") : rows[0].join(" ");
  return h(
    "details.finding",
    { "aria-label": label },
    h("summary", { "data-key": name }, h("span", label), h("span.hint", first)),
    h(".stack", section.reason && h("p", reasonText(section.reason)), facts(...rows)),
  );
}

/** Any analysis of the other groups, besides the two that have a part or a tab of their own. */
function otherParts(job) {
  const others = analysesIn("photograph", "spectra").filter(({ name }) => !["quality", "spectral"].includes(name));
  return others.map((analysis) => part(analysis.label, null, facts(...measuredRows(job, analysis))));
}

function scaleNote(scale) {
  const setAside =
    scale.set_aside_um_per_px && t("The DICOM pixel spacing was set aside: the anatomy does not bear it out.");
  return h("p.caveat", [t("DD is disc diameters."), SCALES[scale.source], setAside].filter(Boolean).join(" "));
}
