// What a comparison concluded, in words and figures.

import { analysesIn, catalogue, named } from "../api/catalogue.js";
import { h } from "../ui/dom.js";
import { area, number, percent, worded } from "../ui/format.js";
import { t } from "../ui/language.js";
import { readingOf } from "../ui/readings.js";
import { caveat, facts, figures, notice } from "../ui/widgets.js";

const DOUBTS = {
  not_fundus: t("One of the pictures shows no retina. Pick two fundus photographs."),
  too_poor: t("One of the photographs is too poor to align. Pick a better shot of that visit."),
  no_shared_landmark: t("They share no landmark. Pick the same field from both visits."),
  different_magnification: t("Their magnifications differ too much. Pick photographs from similar cameras."),
  weak_agreement: t("Their vessels agree too weakly to be sure. Check the patient, or pick clearer shots."),
};
const DIFFERENT = t("Their vessels do not match. Check the patient and the eye, then pick again.");
const OMISSIONS = {
  not_analysed: t("One of the photographs was not analysed for them."),
  too_poor: t("One of the photographs is too poor."),
  uncertain: t("The finding is uncertain in one of the photographs."),
  different_methods: t("The two were analysed by different methods."),
};

export function samenessOf({ same_eye: same }) {
  if (same === null) return { tone: "unknown", icon: "unknown", text: t("Cannot tell if it is the same eye") };
  return same
    ? { tone: "good", icon: "check", text: t("Same eye") }
    : { tone: "bad", icon: "alert", text: t("Different eyes") };
}

/** A change that reads as zero has no sign. */
function changeReading(measurement, change) {
  const size = readingOf(measurement, Math.abs(change));
  return /[1-9]/.test(size) && change ? (change < 0 ? "−" : "+") + size : size;
}

function figureTable(changes) {
  const rows = catalogue.analyses.flatMap((analysis) =>
    analysis.measurements.flatMap((measurement) => {
      const figure = changes[`${analysis.name}.${measurement.name}`];
      if (!figure) return [];
      const { first, second, change, omitted } = figure;
      const moved = omitted ? worded(omitted) : changeReading(measurement, change);
      return [[measurement.label, readingOf(measurement, first), readingOf(measurement, second), moved]];
    }),
  );
  return rows.length > 0 && figures([t("Measurement"), t("Earlier"), t("Later"), t("Change")], rows);
}

export function changeSummary(result) {
  const { alignment } = result;
  if (!alignment) {
    const cause = result.same_eye === false ? DIFFERENT : (DOUBTS[result.doubt] ?? worded(result.doubt));
    return h("section.change", notice("warn", h("strong", t("Not aligned, so no change was measured.")), " ", cause));
  }
  const measured = analysesIn("lesions").filter(({ name }) => result[name]);
  const row = ({ name, label }) => [
    label,
    ...["first", "second", "gained", "lost"].map((column) => area(result[name][`${column}_mm2`], "")),
  ];
  const omission = ([cause, why]) => {
    const omitted = Object.keys(result.omitted).filter((name) => result.omitted[name] === cause);
    const labels = omitted.map((name) => named(catalogue.analyses, name).label).join(", ");
    return labels && h("p", h("strong", t("{labels}: change not measured.", { labels })), " ", why);
  };
  const estimated = measured.some(({ name }) => result[name].estimated);
  return h(
    "section.change",
    { "aria-label": t("Change") },
    h(
      ".stack",
      measured.length > 0 &&
        figures(
          [
            `${estimated ? t("Candidates, estimated area") : t("Candidates")} (mm²)`,
            t("Earlier"),
            t("Later"),
            t("Gained"),
            t("Lost"),
          ],
          measured.map(row),
        ),
      Object.entries(OMISSIONS).map(omission),
      figureTable(result.figures),
      caveat(),
    ),
    facts(
      [t("Retina shown by both"), percent(alignment.shared)],
      [t("Rotation"), `${number(alignment.rotation_deg, 1)}°`],
      [t("Alignment error"), number(alignment.error_px, 1, "px")],
      [t("Vessel agreement"), percent(result.evidence.vessel_agreement)],
    ),
  );
}
