// How a screen's photographs are shown: which view, which overlays, how bright.

import { t } from "../ui/language.js";

const FIRST_BAND_NM = 550;
const ENHANCED_SIDE_PX = 2048;

const isColour = ({ result }) => result.image.light === "colour";
const asTaken = (job) => ({
  path: job.artifacts["photograph.jpg"],
  caption: isColour(job) ? t("Colour") : t("As taken"),
});

/** `of` gives the stage's view of a job, without a `path` if the job has none. */
export const VIEWS = {
  colour: { label: t("Colour"), of: asTaken },
  "red-free": {
    label: t("Red-free"),
    of: (job) => (isColour(job) ? { ...asTaken(job), caption: t("Red-free"), redFree: true } : {}),
  },
  enhanced: {
    label: t("Drusen-enhanced"),
    of: (job) => ({
      path: job.artifacts["drusen-enhanced.png"],
      caption: t("Drusen-enhanced"),
      mostSide: ENHANCED_SIDE_PX,
    }),
  },
  band: {
    label: t("Spectral band"),
    of: (job, nm) => ({
      path: job.artifacts[`band-${nm}.png`],
      caption: t("{nm} nm: estimated, not measured", { nm }),
    }),
  },
};

// A grader's choice of layers carries over to the next photograph. Hiding them all never does.
const chosen = new Map();

export class Display extends EventTarget {
  view = "colour";
  wavelength = FIRST_BAND_NM;
  brightness = 1;
  contrast = 1;
  /** The groups whose overlays are put away for the moment. */
  hidden = [];

  set(changes) {
    Object.assign(this, changes);
    this.dispatchEvent(new Event("change"));
  }

  viewOf(job) {
    const view = VIEWS[this.view].of(job, this.wavelength);
    return view.path ? view : asTaken(job);
  }

  isChosen({ name, atFirst }) {
    return chosen.get(name) ?? Boolean(atFirst);
  }

  shows(overlay) {
    return this.isChosen(overlay) && !this.hidden.includes(overlay.group);
  }

  choose(overlay, isOn) {
    chosen.set(overlay.name, isOn);
    this.showGroup(overlay.group, true);
  }

  showGroup(group, isOn) {
    this.set({ hidden: [...this.hidden.filter((each) => each !== group), ...(isOn ? [] : [group])] });
  }
}
