// What the analyses found. A section that is null or undecided says so, and never reads as clear.

import { h } from "../dom.js";
import { area, chance, number, percent, sentence } from "../format.js";
import { button, caveat, facts, figures, notice, pill } from "../widgets.js";
import { absenceOf, findingOf, LESIONS, METHODS, reasonName, verdictOf } from "../words.js";

const GRADES = ["ungradable", "ungradable", "usable", "good", "good"];
const SCALES = {
  disc_to_fovea: "the distance from disc to fovea",
  disc: "the disc's size",
  field_of_view: "the field of view",
};
const QUARTERS = ["nasal", "superior", "temporal", "inferior"];
const STATED_BY = { request: "It was labelled", dicom: "The DICOM header says" };

export const part = (title, aside, ...content) =>
  h("section.part", { "aria-label": title }, h("header", h("h2", title), aside), content);

export function findingsPanel(job, stage) {
  const { exudates, drusen } = job.result;
  return [
    qualityPart(job),
    lesionPart(job, "exudates", stage, exudateFacts),
    lesionPart(job, "drusen", stage, drusenFacts),
    anatomyPart(job),
    (exudates ?? drusen) && scaleNote((exudates ?? drusen).scale),
    caveat(),
  ];
}

function qualityPart(job) {
  const { quality, image } = job.result;
  const reason = ({ code, advice }) => h("p", h("strong", `${reasonName(code)}. `), advice);
  return part(
    "Quality",
    pill(verdictOf(job)),
    image.kind === "fundus" && facts(["Score", `${number(quality.score, 1)} of 5, ${GRADES[quality.grade - 1]}`]),
    quality.reasons.map(reason),
  );
}

function lesionPart(job, lesion, stage, details) {
  const section = job.result[lesion];
  const finding = findingOf(job, lesion);
  // A count of zero or a low probability would read as clear, which an undecided result is not.
  const telling = section && (section.present !== null || section.count > 0);
  return part(
    LESIONS[lesion],
    pill(finding),
    finding.detail && h("p", finding.detail),
    telling && details(section),
    section?.lesions.length > 0 && stepper(section.lesions, stage),
  );
}

const extent = (section) =>
  section.count > 0 && ["Candidates", `${number(section.count)}, covering ${area(section.area_mm2)}`];

function exudateFacts(exudates) {
  const { fovea_distance_dd: nearest, within_one_dd: near, method } = exudates;
  return [
    facts(
      ["Probability", chance(exudates.probability)],
      extent(exudates),
      nearest !== null && ["Nearest to the fovea", number(nearest, 2, "DD")],
      ["Within 1 DD of the fovea", near === null ? "Cannot tell" : near ? h("strong", "Yes") : "No"],
      method !== "network" && ["Method", METHODS.exudate_method[method] ?? method],
    ),
    exudates.count > 0 && exudates.subfields && subfieldTable(exudates.subfields),
  ];
}

function subfieldTable(subfields) {
  const cell = (name) => {
    const { seen, area_mm2: found } = subfields.find((each) => each.name === name);
    if (found === null) return seen ? "Cannot tell" : "Unseen";
    return found ? area(found) : "None";
  };
  const rows = QUARTERS.map((quarter) => [sentence(quarter), cell(`inner_${quarter}`), cell(`outer_${quarter}`)]);
  return h(
    "details",
    h("summary", "Area by ETDRS subfield"),
    facts(["Centre", cell("centre")]),
    figures(["", "Inner", "Outer"], rows),
  );
}

function drusenFacts(drusen) {
  const { macula } = drusen;
  const sizes = macula?.count && `${macula.small} small, ${macula.intermediate} intermediate, ${macula.large} large`;
  return [
    facts(["Probability", chance(drusen.probability)], extent(drusen), [
      "Macula",
      sizes || (macula ? "None" : "Cannot tell"),
    ]),
    macula && !macula.seen && h("p.hint", "Part of the macula is outside the photograph."),
    drusen.count > 0 && h("p.hint", "Counts and sizes have not been validated against experts' outlines."),
  ];
}

function stepper(lesions, stage) {
  let at = -1;
  const shown = h("span.hint", { role: "status" }, "Largest first");
  function next() {
    at = (at + 1) % lesions.length;
    stage.lookAt(lesions[at]);
    shown.textContent = `${at + 1} of ${lesions.length}: about ${number(lesions[at].diameter_um, 0, "µm")}`;
  }
  return h(".actions", button("Next candidate", next, ".small"), shown);
}

function anatomyPart(job) {
  const { anatomy, vessels, image } = job.result;
  if (!anatomy) return null;
  const named = (value) => (value ? sentence(value) : "Not recognised");
  const conflict = ({ subject, source, stated, found }) =>
    notice("warn", `${STATED_BY[source]} ${stated} ${subject}, but it shows the ${found} ${subject}.`);
  return part(
    "Anatomy",
    null,
    anatomy.conflicts.map(conflict),
    facts(
      ["Eye", named(anatomy.eye)],
      ["Field", named(anatomy.field)],
      ["Optic disc", anatomy.disc ? `${number(anatomy.disc.diameter_px, 0, "px")} across` : "Not seen"],
      !anatomy.fovea && ["Fovea", "Not seen"],
      ["Vessel density", vessels ? percent(vessels.density, 1) : absenceOf(job, "vessels").text],
      ["Size", `${image.width} × ${image.height} px`],
    ),
  );
}

function scaleNote(scale) {
  const basis = scale.estimated
    ? `are estimates, from ${SCALES[scale.source]} in an average eye`
    : "come from the DICOM pixel spacing";
  return h("p.caveat", `DD is disc diameters. Millimetres and micrometres ${basis}.`);
}
