// Scoring one of the photograph's masks against the user's ground truth.

import { catalogue, labelsOf, named } from "../api/catalogue.js";
import { post } from "../api/requests.js";
import { ringAround } from "../picture/marks.js";
import { outlined } from "../picture/masks.js";
import { fill, h } from "../ui/dom.js";
import { number, outOf, percent } from "../ui/format.js";
import { rich, t, tn } from "../ui/language.js";
import { attempting, problemBox } from "../ui/problems.js";
import { button, chooseFiles, figures, labelled, notice, part, quoted, select, swatch } from "../ui/widgets.js";

const TRUTH_COLOUR = [255, 0, 255];
const SCORING_MS = 300_000;

export function scoresPart(signal, { job, stage, display }) {
  const layers = catalogue.layers.filter(({ artifact }) => job.artifacts[artifact]);
  if (!layers.length) return part(t("Ground truth"), null, h("p", t("There is no mask to score.")));

  const problems = problemBox();
  const scores = h(".stack", { role: "status" });
  const subject = select({}, labelsOf(layers), layers.find(({ kind }) => kind === "lesion")?.name);

  function clear() {
    fill(scores);
    for (const painter of ["truth", "mistake"]) stage.painters.delete(painter);
    stage.repaint();
  }

  const score = (file, classes = []) =>
    attempting(problems, async () => {
      const form = new FormData();
      form.set("subject", subject.value);
      form.set("preview", "true");
      if (classes.length) form.set("classes", classes.join());
      form.set("mask", file, "mask");
      clear();
      fill(scores, h("p.hint", t("Scoring")));
      const path = `/v1/jobs/${job.id}/evaluations`;
      const evaluation = await post(path, { form, signal, limitMs: SCORING_MS })
        .finally(clear)
        .catch(unlessOfSeveralClasses);
      if (evaluation.choices)
        return fill(
          scores,
          classChoice(evaluation.choices, (chosen) => score(file, chosen)),
        );
      // The service redraws the mask, since a browser cannot read a TIFF.
      const png = new Blob([Uint8Array.from(atob(evaluation.preview_png), (each) => each.charCodeAt(0))]);
      stage.painters.set("truth", await outlined(png, TRUTH_COLOUR, job.result.image));
      display.choose(named(layers, evaluation.subject), true);
      fill(
        scores,
        report(evaluation, file.name, stage),
        h(".actions", button(t("Put the mask away"), clear, ".small")),
      );
    })();

  const { width, height } = job.result.image;
  return part(
    t("Ground truth"),
    null,
    h(
      "p.hint",
      t("A mask of {width} × {height} px, black where nothing is marked. It is not stored.", { width, height }),
    ),
    h(
      ".pairs",
      labelled(t("Mask of"), subject),
      button(t("Load a mask"), () => chooseFiles(([file]) => file && score(file))),
    ),
    problems,
    scores,
  );
}

function unlessOfSeveralClasses(error) {
  if (error.code !== "several_classes") throw error;
  return { choices: error.values.classes };
}

function classChoice(names, onChosen) {
  const boxes = names.map((value) => h("input", { type: "checkbox", value }));
  const chosen = () => boxes.filter(({ checked }) => checked).map(({ value }) => value);
  return [
    h("p", t("The mask has several classes. Which of them count?")),
    h(
      ".actions",
      boxes.map((box) => h("label.choice", box, box.value)),
    ),
    h(
      ".actions",
      button(t("Score these"), () => onChosen(chosen()), ".small"),
    ),
  ];
}

function report({ subject, pixels, lesions, truth_outside_px: outside }, fileName, stage) {
  const row = (label, name, format) => [label, format(pixels[name])];
  const share = (value) => percent(value, 1);
  const ratio = (some, all, value) => outOf(number(some), number(all)) + (all ? `, ${share(value)}` : "");
  function mistake(label, place) {
    const show = () => {
      stage.painters.set("mistake", ringAround(place, 2 * Math.sqrt(place.area_px / Math.PI)));
      stage.lookAt(place);
    };
    return place && button(label, show, ".small");
  }

  return [
    h(
      "p",
      rich("{layer} against {file}", {
        layer: named(catalogue.layers, subject).label,
        file: [swatch(TRUTH_COLOUR), " ", h("strong", quoted(fileName))],
      }),
    ),
    figures(
      [t("By lesion"), ""],
      [
        [
          t("Yours that were found (sensitivity)"),
          ratio(lesions.true_matched, lesions.true_lesions, lesions.sensitivity),
        ],
        [t("Found that are yours (PPV)"), ratio(lesions.found_matched, lesions.found_lesions, lesions.ppv)],
      ],
    ),
    h(
      ".actions",
      mistake(t("Largest false positive"), lesions.largest_false_positive),
      mistake(t("Largest miss"), lesions.largest_false_negative),
    ),
    figures(
      [t("By pixel"), ""],
      [
        row(t("Sensitivity"), "sensitivity", share),
        row(t("Predictive value (PPV)"), "ppv", share),
        row(t("Specificity"), "specificity", (value) => percent(value, 2)),
        row(t("Accuracy"), "accuracy", (value) => percent(value, 2)),
        row(t("Likelihood ratio (PLR)"), "positive_likelihood_ratio", (value) => number(value, 1)),
        row(t("Dice"), "dice", (value) => number(value, 3)),
        row(t("True positives"), "true_positives", number),
        row(t("False positives"), "false_positives", number),
        row(t("False negatives"), "false_negatives", number),
        row(t("True negatives"), "true_negatives", number),
      ],
    ),
    outside > 0 &&
      notice(
        "warn",
        tn(
          "{count} marked pixel lies outside the field of view and was not counted.",
          "{count} marked pixels lie outside the field of view and were not counted.",
          outside,
        ),
      ),
  ];
}
