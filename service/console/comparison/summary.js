// What a comparison concluded, in words and figures.

import { h } from "../dom.js";
import { area, number, percent } from "../format.js";
import { caveat, facts, figures, notice } from "../widgets.js";
import { LESIONS } from "../words.js";

const DOUBTS = {
  not_fundus: "One of the pictures shows no retina. Pick two fundus photographs.",
  too_poor: "One of the photographs is too poor to align. Pick a better shot of that visit.",
  no_shared_landmark: "They share no landmark. Pick the same field from both visits.",
  different_magnification: "Their magnifications differ too much. Pick photographs from similar cameras.",
  weak_agreement: "Their vessels agree too weakly to be sure. Check the patient, or pick clearer shots.",
};
const DIFFERENT = "Their vessels do not match. Check the patient and the eye, then pick again in the worklist.";
const OMISSIONS = {
  not_analysed: "one of the photographs was not analysed for them",
  too_poor: "one of the photographs is too poor",
  uncertain: "the finding is uncertain in one of the photographs",
  different_methods: "the two were analysed by different methods",
};

export function samenessOf({ same_eye: same }) {
  if (same === null) return { tone: "unknown", icon: "unknown", text: "Cannot tell if it is the same eye" };
  return same
    ? { tone: "good", icon: "check", text: "Same eye" }
    : { tone: "bad", icon: "alert", text: "Different eyes" };
}

export function changeSummary(result) {
  const { alignment } = result;
  if (!alignment) {
    const cause = result.same_eye === false ? DIFFERENT : DOUBTS[result.doubt];
    return h("section.change", notice("warn", h("strong", "Not aligned, so no change was measured. "), cause));
  }
  const measured = Object.keys(LESIONS).filter((lesion) => result[lesion]);
  const row = (lesion) => [
    LESIONS[lesion],
    ...["first", "second", "gained", "lost"].map((name) => area(result[lesion][`${name}_mm2`])),
  ];
  const omission = ([lesion, cause]) =>
    h("p", h("strong", `${LESIONS[lesion]}: change not measured`), `, since ${OMISSIONS[cause]}.`);
  const estimated = measured.some((lesion) => result[lesion].estimated);
  return h(
    "section.change",
    { "aria-label": "Change" },
    h(
      ".stack",
      measured.length > 0 &&
        figures(
          [`Candidates${estimated ? ", estimated area" : ""}`, "Earlier", "Later", "Gained", "Lost"],
          measured.map(row),
        ),
      Object.entries(result.omitted).map(omission),
      caveat(),
    ),
    facts(
      ["Retina shown by both", percent(alignment.shared)],
      ["Rotation", `${number(alignment.rotation_deg, 1)}°`],
      ["Alignment error", number(alignment.error_px, 1, "px")],
      ["Vessel agreement", percent(result.evidence.vessel_agreement)],
    ),
  );
}
