// Scoring one of the job's masks against the user's ground truth.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { number, percent } from "../format.js";
import { attempting, problemBox } from "../problems.js";
import { button, chooseFiles, figures, labelled, notice, quoted, select } from "../widgets.js";
import { LESIONS } from "../words.js";
import { part } from "./findings.js";

const SUBJECTS = { ...LESIONS, vessels: "Vessels" };

export function scoresPart(signal, job, stage) {
  const subjects = Object.fromEntries(Object.entries(SUBJECTS).filter(([name]) => job.result[name]));
  if (!Object.keys(subjects).length)
    return part("Ground truth", null, h("p", "There is no mask of lesions or vessels to score."));

  const problems = problemBox();
  const scores = h(".stack", { role: "status" });
  const subject = select({}, subjects);
  const score = (file) =>
    attempting(problems, async () => {
      const form = new FormData();
      form.set("subject", subject.value);
      form.set("mask", file, "mask");
      fill(scores, h("p.hint", "Scoring"));
      const evaluation = await post(`/v1/jobs/${job.id}/evaluations`, { form, signal }).finally(() => fill(scores));
      fill(scores, report(evaluation, file.name, stage));
    })();

  const { width, height } = job.result.image;
  return part(
    "Ground truth",
    null,
    h("p.hint", `A mask of ${width} × ${height} px, black where nothing is marked. It is not stored.`),
    h(
      ".pairs",
      labelled("Mask of", subject),
      button("Load a mask", () => chooseFiles(([file]) => file && score(file))),
    ),
    problems,
    scores,
  );
}

function report({ subject, pixels, lesions, truth_outside_px: outside }, fileName, stage) {
  const both = (label, name, format) => [label, format(pixels[name]), name in lesions ? format(lesions[name]) : ""];
  const share = (value) => percent(value, 1);
  const mistake = (label, place) => place && button(label, () => stage.lookAt(place), ".small");
  return [
    h("p", `${SUBJECTS[subject]} against `, h("strong", quoted(fileName))),
    figures(
      ["", "Pixels", "Lesions"],
      [
        both("Sensitivity", "sensitivity", share),
        both("Predictive value (PPV)", "ppv", share),
        both("Specificity", "specificity", (value) => percent(value, 2)),
        both("Accuracy", "accuracy", (value) => percent(value, 2)),
        both("Likelihood ratio (PLR)", "positive_likelihood_ratio", (value) => number(value, 1)),
        both("Dice", "dice", (value) => number(value, 3)),
        ["True positives", number(pixels.true_positives), number(lesions.true_lesions - lesions.false_negatives)],
        both("False positives", "false_positives", number),
        both("False negatives", "false_negatives", number),
        both("True negatives", "true_negatives", number),
      ],
    ),
    outside > 0 &&
      notice("warn", `${number(outside)} marked pixels lie outside the field of view and were not counted.`),
    h(
      ".actions",
      mistake("Largest false positive", lesions.largest_false_positive),
      mistake("Largest miss", lesions.largest_false_negative),
    ),
  ];
}
