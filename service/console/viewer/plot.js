// A line chart of reflectance against wavelength.

import { svg } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { t } from "../ui/language.js";

const [WIDTH, HEIGHT] = [340, 240];
const [LEFT, RIGHT, TOP, BOTTOM] = [42, WIDTH - 18, 26, HEIGHT - 38];
const STEPS = [0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5];
const MOST_STEPS = 5;
const TICK_NM = 50;

export function plot(wavelengths, points) {
  const highest = Math.max(0.02, ...points.flatMap((point) => point.reflectance));
  const step = STEPS.find((each) => each * MOST_STEPS >= highest) ?? highest / MOST_STEPS;
  const levels = Array.from({ length: Math.ceil(highest / step) + 1 }, (_, index) => index * step);
  const across = (nm) => LEFT + ((RIGHT - LEFT) * (nm - wavelengths[0])) / (wavelengths.at(-1) - wavelengths[0]);
  const up = (reflectance) => BOTTOM - ((BOTTOM - TOP) * reflectance) / levels.at(-1);
  const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);

  const level = (value) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: up(value), y2: up(value) }),
    points.length > 0 && text(LEFT - 6, up(value) + 4, "end", percent(value, step < 0.01 ? 1 : 0)),
  ];
  const curve = ({ series, letter, reflectance }) =>
    svg(
      `g.series-${series}`,
      svg("polyline", { points: wavelengths.map((nm, band) => `${across(nm)},${up(reflectance[band])}`).join(" ") }),
      text(RIGHT + 4, up(reflectance.at(-1)) + 4, "start", letter),
    );

  return svg(
    "svg.plot",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": t("Estimated reflectance by wavelength") },
    text(0, 12, "start", t("Estimated relative reflectance")),
    levels.map(level),
    wavelengths.filter((nm) => nm % TICK_NM === 0).map((nm) => text(across(nm), BOTTOM + 16, "middle", nm)),
    text((LEFT + RIGHT) / 2, HEIGHT - 4, "middle", t("Wavelength (nm)")),
    points.map(curve),
  );
}
