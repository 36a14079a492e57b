// One photograph on a stage, shown as its display says, with its overlays and a tour of its candidates.

import { fetchPicturesAhead } from "../api/pictures.js";
import { persistently } from "../api/requests.js";
import { previewPath } from "../stage/backdrop.js";
import { Stage } from "../stage/stage.js";
import { Viewpoint } from "../stage/viewpoint.js";
import { h, redraw } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { t } from "../ui/language.js";
import { swatch } from "../ui/widgets.js";
import { Display } from "./display.js";
import { overlays } from "./overlays.js";
import { Tour } from "./tour.js";

const STATES = {
  loading: ["waiting", t("loading")],
  retrying: ["alert", t("not drawn yet")],
  failed: ["alert", t("not drawn")],
};

const wantedOf = (all, job, display) =>
  all.filter((each) => display.shows(each) && each.isIn(job) && !each.isEmptyIn(job));

/** By the mask's path. Tracing a visit's masks takes longer than fetching them, and holds up its photographs. */
let earlyPainters = new Map();

/** Makes ready what a new picture of each job shows first, in place of what was made ready before. */
export function prepareAhead(jobs) {
  const display = new Display();
  fetchPicturesAhead(jobs.map((job) => previewPath(display.viewOf(job).path, job.result.image)));
  const paintersOf = (job) =>
    wantedOf(overlays(), job, display)
      .filter((overlay) => overlay.pathIn)
      .map((overlay) => {
        const path = overlay.pathIn(job);
        return [path, earlyPainters.get(path) ?? overlay.painter(job).catch(() => null)];
      });
  earlyPainters = new Map(jobs.flatMap(paintersOf));
}

export class Picture {
  #overlays = overlays();
  /** By the overlay's name: its `painter`, or else its `state`. */
  #loads = new Map();

  constructor(signal, job, display, label, options) {
    Object.assign(this, { signal, job, display });
    this.stage = new Stage(signal, new Viewpoint(job.result.image), label, options);
    this.stage.painters.set("overlays", (context, pixel) => {
      for (const { name } of this.#wanted) this.#loads.get(name)?.painter?.(context, pixel);
    });
    this.tour = new Tour(this.stage);
    display.addEventListener("change", () => this.update(this.job), { signal });
    this.update(job);
  }

  update(job) {
    this.job = job;
    const { brightness, contrast } = this.display;
    this.stage.picture.style.filter = `brightness(${brightness}) contrast(${contrast})`;
    this.stage.backdrop.show(this.display.viewOf(job));
    for (const overlay of this.#wanted) if (!this.#loads.has(overlay.name)) this.#load(overlay);
    this.#drawLegend();
  }

  /** Switches these layers on and starts a tour of their candidates. Without any, it shows the whole photograph. */
  showEvidence(layerNames) {
    const layers = this.#overlays.filter((each) => layerNames.includes(each.name) && each.isIn(this.job));
    for (const layer of layers) this.display.choose(layer, true);
    this.tour.start(this.job.result, layers);
  }

  /** Steps through the tour under way, or else through the candidates of all the lesions on show. */
  step(by) {
    if (this.tour.isOn) return this.tour.step(by);
    const lesions = this.#wanted.filter(({ kind }) => kind === "lesion");
    this.tour.start(this.job.result, lesions);
  }

  get #wanted() {
    return wantedOf(this.#overlays, this.job, this.display);
  }

  async #load(overlay) {
    const note = (load) => {
      this.#loads.set(overlay.name, load);
      this.#drawLegend();
    };
    const retrying = { signal: this.signal, onTrouble: () => note({ state: "retrying" }) };
    note({ state: "loading" });
    try {
      const early = await earlyPainters.get(overlay.pathIn?.(this.job));
      note({ painter: early ?? (await persistently(() => overlay.painter(this.job, this.signal), retrying)) });
    } catch {
      note({ state: "failed" });
    }
  }

  /** It names the lesions drawn, and any overlay that is not, which would otherwise read as a clear retina. */
  #drawLegend() {
    const entries = this.#wanted
      .map(({ name, label, colour, kind }) => ({ label, colour, kind, state: this.#loads.get(name)?.state }))
      .filter(({ kind, state }) => kind === "lesion" || state);
    const entry = ({ label, colour, state }) =>
      state
        ? h(`li.${state}`, icon(STATES[state][0]), `${label}: ${STATES[state][1]}`)
        : h("li", swatch(colour), label);
    redraw(this.stage.legend, entries, () => entries.map(entry));
    this.stage.repaint();
  }
}
