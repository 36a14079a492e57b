// The choice of picture: colour, red-free, drusen-enhanced or a spectral band.

import { fill, h } from "../dom.js";

const FIRST_BAND_NM = 550;
const ENHANCED_SIDE_PX = 2048;

/** Returns a function that gives the controls for the job as it now stands. */
export function viewChoice(stage) {
  let chosen = "colour";
  let wavelength = FIRST_BAND_NM;

  return ({ artifacts, result }) => {
    const photograph = artifacts["photograph.jpg"];
    const colour = result.image.light === "colour";
    const views = {
      colour: () => ({ path: photograph, caption: colour ? "Colour" : "As taken" }),
      "red-free": () => ({ path: photograph, caption: "Red-free: the green channel", redFree: true }),
      drusen: () => ({
        path: artifacts["drusen-enhanced.png"],
        caption: "Drusen-enhanced",
        mostSide: ENHANCED_SIDE_PX,
      }),
      band: () => ({ path: artifacts[`band-${wavelength}.png`], caption: `${wavelength} nm: estimated, not measured` }),
    };

    function choose(name) {
      chosen = name;
      radios[name].checked = true;
      stage.backdrop.show(views[name]());
    }

    const radios = {};
    function option(name, label, available) {
      radios[name] = h("input", {
        type: "radio",
        name: "view",
        disabled: !available,
        "data-key": name,
        onchange: () => choose(name),
      });
      return h("label.choice", radios[name], label);
    }

    function slide(band) {
      wavelength = band;
      choose("band");
    }

    const controls = h(
      "fieldset",
      h("legend", "View"),
      option("colour", colour ? "Colour" : "As taken", true),
      option("red-free", "Red-free", colour),
      option("drusen", "Drusen-enhanced", result.drusen),
      option("band", "Spectral band", result.spectral),
      result.spectral && wavelengthSlider(result.spectral.wavelengths_nm, wavelength, slide),
    );
    choose(chosen);
    return controls;
  };
}

function wavelengthSlider(bands, wavelength, onSlide) {
  const shown = h("span.hint", `${wavelength} nm`);
  const range = { type: "range", min: bands[0], max: bands.at(-1), step: bands[1] - bands[0], value: wavelength };
  function oninput({ target }) {
    fill(shown, `${target.value} nm`);
    onSlide(target.valueAsNumber);
  }
  return h("label.slider", "Wavelength", shown, h("input", { ...range, "data-key": "wavelength", oninput }));
}

/** They change the picture on screen only, and no overlay. */
export function toneControls(stage) {
  const slider = () => h("input", { type: "range", min: 0.5, max: 2.5, step: 0.05, value: 1, oninput: apply });
  const [brightness, contrast] = [slider(), slider()];
  function apply() {
    stage.picture.style.filter = `brightness(${brightness.value}) contrast(${contrast.value})`;
  }
  return h(
    "fieldset",
    h("legend", "Display"),
    h("label.slider", "Brightness", brightness),
    h("label.slider", "Contrast", contrast),
  );
}
