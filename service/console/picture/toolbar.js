// The switches of a display. Each group of overlays is one switch and one menu, however many layers it has.

import { fill, h, redraw } from "../ui/dom.js";
import { worded } from "../ui/format.js";
import { t } from "../ui/language.js";
import { button, labelled, menu, select, swatch } from "../ui/widgets.js";
import { VIEWS } from "./display.js";
import { overlays } from "./overlays.js";

/** Its `element`, and `offer`, which is told the jobs on show so that what none of them has is switched off. */
export function toolbar(signal, display) {
  let jobs = [];
  const view = select({ "aria-label": t("View"), onchange: () => display.set({ view: view.value }) }, viewLabels());
  const bands = h(".bands");
  const groups = Object.entries(Object.groupBy(overlays().reverse(), (each) => each.group));
  const switches = groups.map(([group, members]) => groupSwitch(display, group, members.reverse()));

  function draw() {
    const wavelengths = jobs.find((job) => job.result.spectral)?.result.spectral.wavelengths_nm;
    for (const option of view.options) {
      const isIn = (job) => VIEWS[option.value].of(job, display.wavelength).path;
      option.disabled = !jobs.some(isIn);
    }
    view.value = display.view;
    redraw(bands, display.view === "band" && wavelengths, (shown) => shown && wavelengthSlider(display, shown));
    for (const each of switches) each.draw(jobs);
  }

  display.addEventListener("change", draw, { signal });
  const tone = menu(t("Tone"), toneControls(display));
  return {
    element: h(".toolbar", view, bands, ...switches.map((each) => each.element), tone),
    offer(shown) {
      jobs = shown;
      draw();
    },
  };
}

const viewLabels = () => Object.fromEntries(Object.entries(VIEWS).map(([name, { label }]) => [name, label]));

function groupSwitch(display, group, members) {
  const checkbox = (act) => h("input", { type: "checkbox", onchange: ({ target }) => act(target.checked) });
  const whole = checkbox((isOn) => display.showGroup(group, isOn));
  const boxes = members.map((overlay) => checkbox((isOn) => display.choose(overlay, isOn)));
  const choices = members.map(({ label, colour }, index) => h("label.choice", boxes[index], label, swatch(colour)));
  const more = menu(null, choices, { "aria-label": t("Choose among {group}", { group: worded(group).toLowerCase() }) });

  function draw(jobs) {
    members.forEach((overlay, index) => {
      // A switch left on over nothing would read as a clear retina.
      boxes[index].disabled = !jobs.some(overlay.isIn);
      boxes[index].checked = !boxes[index].disabled && display.isChosen(overlay);
    });
    whole.disabled = boxes.every((box) => box.disabled);
    whole.checked = !whole.disabled && !display.hidden.includes(group);
    whole.indeterminate = whole.checked && group === "lesions" && !boxes.every((box) => box.checked);
  }

  return { element: h(".overlay-group", h("label.choice", whole, worded(group)), more), draw };
}

function wavelengthSlider(display, bands) {
  const shown = h("span.hint", `${display.wavelength} nm`);
  const range = { type: "range", min: bands[0], max: bands.at(-1), step: bands[1] - bands[0] };
  function oninput({ target }) {
    fill(shown, `${target.value} nm`);
    display.set({ wavelength: target.valueAsNumber });
  }
  return [h("input", { ...range, value: display.wavelength, "aria-label": t("Wavelength"), oninput }), shown];
}

/** It changes the picture on screen only, and no overlay. */
function toneControls(display) {
  const slider = (name) => {
    const oninput = ({ target }) => display.set({ [name]: target.valueAsNumber });
    return h("input", { type: "range", min: 0.5, max: 2.5, step: 0.05, value: 1, oninput });
  };
  const [brightness, contrast] = [slider("brightness"), slider("contrast")];
  function reset() {
    brightness.value = contrast.value = 1;
    display.set({ brightness: 1, contrast: 1 });
  }
  return [
    labelled(t("Brightness"), brightness),
    labelled(t("Contrast"), contrast),
    button(t("Reset"), reset, ".small"),
  ];
}
