// The estimated spectra of the last few points picked.

import { get } from "../api/requests.js";
import { addCircle, strokeEdged, write } from "../picture/marks.js";
import { fill, h } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { t, term } from "../ui/language.js";
import { problemBox, showProblem } from "../ui/problems.js";
import { button, facts, figures, part, pill } from "../ui/widgets.js";
import { absenceOf } from "../ui/words.js";
import { plot } from "./plot.js";

const LETTERS = "ABC";
// The service cannot know that a clinic's cubes were measured.
const TRAINING_DATA = { simulated: t("Simulated spectra"), measured: t("The clinic's own cubes") };
const ESTIMATE = { tone: "unknown", icon: "alert", text: t("Estimate, not measured") };

/** The panel's `content`, and the stage's `tool` if there is a cube. `reveal` brings the panel forward. */
export function spectrumPanel(signal, job, stage, reveal) {
  const { spectral } = job.result;
  if (!spectral) {
    const absence = absenceOf(job, "spectral");
    return { content: part(t("Spectrum"), pill(absence), h("p", absence.detail)), tool: null };
  }

  const problems = problemBox();
  const chart = h(".stack");
  let points = [];
  let picks = 0;
  let last = null;

  async function pick(point, isAt) {
    reveal();
    if (last && isAt(last)) return;
    last = point;
    fill(problems);
    try {
      const { reflectance } = await get(`/v1/jobs/${job.id}/spectrum?${new URLSearchParams(point)}`, { signal });
      const series = picks++ % LETTERS.length;
      show([
        ...points.filter((each) => each.series !== series),
        { ...point, reflectance, series, letter: LETTERS[series] },
      ]);
    } catch (error) {
      last = null;
      showProblem(problems, error);
    }
  }

  function show(shown) {
    points = shown.sort((a, b) => a.series - b.series);
    if (!points.length) [picks, last] = [0, null];
    stage.repaint();
    fill(chart, plot(spectral.wavelengths_nm, points), points.length > 0 && [legend(points), values(spectral, points)]);
  }

  stage.painters.set("spectra", (context, pixel) => {
    for (const point of points) {
      strokeEdged(context, addCircle(new Path2D(), point, 6 * pixel), pixel);
      write(context, point.letter, point.x + 14 * pixel, point.y - 10 * pixel, pixel);
    }
  });
  show([]);
  const content = [
    part(t("Spectrum"), pill(ESTIMATE), problems, chart),
    part(
      t("Points"),
      button(t("Clear"), () => show([]), ".small"),
      h("p", t("Click the photograph, or press Enter on it, to plot that pixel. The last three stay.")),
      facts(
        [t("Model trained on"), TRAINING_DATA[spectral.training_data]],
        [t("Colours it covers"), percent(spectral.coverage)],
      ),
      h("p.hint", term(`spectra.${spectral.training_data}`, spectral.note)),
    ),
  ];
  return { content, tool: { pick } };
}

function legend(points) {
  return h(
    "ul.legend",
    points.map(({ series, letter, x, y }) => h(`li.series-${series}`, `${letter} (${x}, ${y})`)),
  );
}

function values(spectral, points) {
  const rows = spectral.wavelengths_nm.map((nm, band) => [
    `${nm} nm`,
    ...points.map((each) => percent(each.reflectance[band], 2)),
  ]);
  return h("details", h("summary", t("Values")), figures(["", ...points.map((each) => each.letter)], rows));
}
