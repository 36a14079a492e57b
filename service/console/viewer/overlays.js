// The switches for what is drawn over the photograph.

import { h } from "../dom.js";
import { showProblem } from "../problems.js";
import { etdrsGrid, foveaCross } from "./marks.js";
import { outlined, tinted } from "./masks.js";

/** `painter` gives a function that makes the painter, or nothing if the job lacks what it needs. */
const masked = (name, label, style, colour) => ({
  name,
  label,
  colour,
  painter: ({ artifacts, result }, signal) => {
    const path = artifacts[`${name}.png`];
    return path && (name !== "disc" || result.anatomy.disc) && (() => style(path, colour, result.image, signal));
  },
});

const WHITE = [255, 255, 255];
// The colours are those of overlay.jpg.
const OVERLAYS = [
  masked("vessels", "Vessels", tinted, [40, 140, 255]),
  masked("disc", "Disc", outlined, WHITE),
  {
    name: "fovea",
    label: "Fovea",
    colour: WHITE,
    painter: ({ result }) => result.anatomy?.fovea && (() => foveaCross(result)),
  },
  {
    name: "grid",
    label: "ETDRS grid",
    colour: WHITE,
    painter: ({ result }) => {
      const scale = (result.exudates ?? result.drusen)?.scale;
      return scale && result.anatomy.fovea && (() => etdrsGrid(result.anatomy, scale));
    },
  },
  masked("exudates", "Exudates", outlined, [60, 255, 90]),
  masked("drusen", "Drusen", outlined, [0, 240, 255]),
];

// A grader's choice carries over to the next photograph.
const switchedOn = new Set(["disc", "fovea", "exudates", "drusen"]);

/** Returns a function that gives the switches for the job as it now stands. */
export function overlaySwitches(signal, stage) {
  const painters = new Map();
  const asked = new Set();
  stage.painters.set("overlays", (context, pixel) => {
    for (const { name } of OVERLAYS) if (switchedOn.has(name)) painters.get(name)?.(context, pixel);
  });

  async function load(name, makePainter, box) {
    if (asked.has(name)) return;
    asked.add(name);
    try {
      painters.set(name, await makePainter());
      stage.repaint();
    } catch (error) {
      // A switch left on over nothing would read as a clear retina.
      asked.delete(name);
      box.checked = false;
      showProblem(stage.problems, error);
    }
  }

  function overlaySwitch(job, { name, label, colour, painter }) {
    const makePainter = painter(job, signal);
    const checked = Boolean(makePainter) && switchedOn.has(name);
    const box = h("input", { type: "checkbox", checked, disabled: !makePainter, "data-key": name });
    box.onchange = () => {
      switchedOn[box.checked ? "add" : "delete"](name);
      if (box.checked) load(name, makePainter, box);
      stage.repaint();
    };
    if (checked) load(name, makePainter, box);
    const swatch = h("span.swatch");
    swatch.style.background = `rgb(${colour.join(" ")})`;
    return h("label.choice", box, label, swatch);
  }

  return (job) =>
    h(
      "fieldset",
      h("legend", "Overlays"),
      OVERLAYS.map((overlay) => overlaySwitch(job, overlay)),
    );
}
