// Outlining a region, to see the features that the exudate classifiers would take from it.

import { post } from "../api/requests.js";
import { addCircle, strokeEdged } from "../picture/marks.js";
import { fill, h } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { t, tn } from "../ui/language.js";
import { attempting, problemBox } from "../ui/problems.js";
import { button, facts, part } from "../ui/widgets.js";

const COLOUR = "#ffe45c";
const FEATURES = {
  mean_green: t("Mean green"),
  mean_blue: t("Mean blue"),
  std_red: t("Deviation of red"),
  std_blue: t("Deviation of blue"),
  mean_green_around: t("Mean green around"),
  mean_blue_around: t("Mean blue around"),
  red_difference: t("Red difference"),
  green_difference: t("Green difference"),
  blue_difference: t("Blue difference"),
  blue_centroid_x: t("Blue centroid, x"),
  blue_centroid_y: t("Blue centroid, y"),
  compactness: t("Compactness"),
  homogeneity: t("Homogeneity"),
};

/** While an outline is being drawn it holds the stage's tool, and then puts `restingTool` back. */
export function regionPart(signal, job, stage, restingTool) {
  if (!job.result.anatomy) return null;
  let corners = [];
  const problems = problemBox();
  const measured = h(".stack");
  const status = h("p.hint", { role: "status" });

  const measure = attempting(problems, async () => {
    if (corners.length < 3) return fill(status, t("An outline needs at least three corners."));
    const polygon = corners;
    stop(polygon);
    const region = await post(`/v1/jobs/${job.id}/regions`, { json: { polygon }, signal });
    if (polygon !== corners) return;
    fill(measured, report(region));
    fill(status, tn("Measured, with {count} corner.", "Measured, with {count} corners.", corners.length));
  });

  function pick(point, isAt) {
    const repeats = corners.length > 0 && isAt(corners.at(-1));
    if (corners.length >= 3 && (repeats || isAt(corners[0]))) measure();
    else if (!repeats) outline([...corners, point]);
  }

  const tool = { pick, keys: { Backspace: () => outline(corners.slice(0, -1)), Escape: () => stop([]) } };

  function outline(drawn) {
    corners = drawn;
    const help = t("Click or press Enter for each corner, and twice for the last. Backspace undoes; Escape stops.");
    fill(status, stage.tool === tool && [tn("{count} corner.", "{count} corners.", corners.length), " ", help]);
    finish.hidden = stage.tool !== tool;
    clear.hidden = finish.hidden && !corners.length;
    fill(measured);
    fill(problems);
    stage.repaint();
  }

  function start() {
    stage.tool = tool;
    outline([]);
    stage.surface.focus();
  }

  function stop(kept) {
    stage.tool = restingTool;
    if ([finish, clear].includes(document.activeElement)) draw.focus();
    outline(kept);
  }

  const draw = button(t("Draw a region"), start);
  const finish = button(t("Measure"), measure, ".primary", { hidden: true });
  const clear = button(t("Clear"), () => stop([]), "", { hidden: true });
  stage.painters.set("region", (context, pixel) => {
    const path = new Path2D();
    for (const { x, y } of corners) path.lineTo(x, y);
    if (stage.tool !== tool) path.closePath();
    for (const corner of corners) addCircle(path, corner, 2.5 * pixel);
    strokeEdged(context, path, pixel, COLOUR);
  });
  return part(t("Region"), null, h(".actions", draw, finish, clear), status, problems, measured);
}

function report({ features, geometry, scale }) {
  const pixels = (value) => number(value, 0, "px");
  const size = number(geometry.area_um2, 0, "µm²");
  return [
    facts(
      [t("Area"), `${pixels(geometry.area_px)}, ${scale.estimated ? t("about {size}", { size }) : size}`],
      [t("Perimeter"), pixels(geometry.perimeter_px)],
      [
        t("Axes"),
        `${number(geometry.major_axis_px)} × ${pixels(geometry.minor_axis_px)}, ${number(geometry.orientation_deg)}°`,
      ],
      [t("Eccentricity"), number(geometry.eccentricity, 2)],
      [t("Solidity"), number(geometry.solidity, 2)],
      [t("From the fovea"), number(geometry.fovea_distance_dd, 2, "DD")],
    ),
    h("p.hint", t("The classifiers' 13 features. Colours are in per cent above the local background.")),
    facts(...Object.entries(FEATURES).map(([name, label]) => [label, number(features[name], 2)])),
  ];
}
