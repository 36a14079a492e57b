// Stepping through a photograph's candidates, each ringed in turn.

import { fill, h } from "../ui/dom.js";
import { number, outOf } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { t } from "../ui/language.js";
import { ringAround } from "./marks.js";

/** A layer's listed lesions, or the landmark of its name. Those nearest the fovea matter most, and come first. */
function stopsOf(result, layers) {
  const stops = layers.flatMap(({ name, analysis, label }) => {
    const section = result[analysis];
    return (section.lesions ?? [section[name]])
      .filter((spot) => spot?.x !== undefined)
      .map((spot) => ({ ...spot, label }));
  });
  return stops.sort((a, b) => (a.fovea_distance_dd ?? 0) - (b.fovea_distance_dd ?? 0));
}

export class Tour {
  #stops = [];
  #at = 0;
  #said = h("p", { role: "status" });

  constructor(stage) {
    this.stage = stage;
    const control = (label, name, onclick) =>
      h("button", { type: "button", "aria-label": label, title: label, onclick }, icon(name));
    this.controls = h(
      ".stage-bar.tour",
      { hidden: true },
      control(t("Previous candidate"), "previous", () => this.step(-1)),
      this.#said,
      control(t("Next candidate"), "next", () => this.step(1)),
    );
    stage.corner.append(this.controls);
  }

  get isOn() {
    return this.#stops.length > 0;
  }

  start(result, layers) {
    this.#stops = stopsOf(result, layers);
    this.#at = 0;
    if (this.isOn) return this.step(0);
    this.end();
    this.stage.element.scrollIntoView({ block: "nearest" });
  }

  end() {
    this.#stops = [];
    this.controls.hidden = true;
    this.stage.painters.delete("tour");
    this.stage.viewpoint.fit();
  }

  step(by) {
    const count = this.#stops.length;
    this.#at = (this.#at + by + count) % count;
    const stop = this.#stops[this.#at];
    const diameter = stop.diameter_px ?? 2 * Math.sqrt(stop.area_px / Math.PI);
    const size = stop.diameter_um && [", ", t("about {size}", { size: number(stop.diameter_um, 0, "µm") })];
    this.controls.hidden = false;
    fill(this.#said, h("strong", stop.label), h("span", outOf(this.#at + 1, count), size));
    this.stage.painters.set("tour", ringAround(stop, diameter));
    this.stage.lookAt(stop);
  }
}
