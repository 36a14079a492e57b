// Where photographs come in: dropped anywhere on the page, chosen, or the sample.

import { getBlob } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { attempting } from "../problems.js";
import { button, chooseFiles } from "../widgets.js";

export function dropZone(signal, problems, onFiles, onSample) {
  async function sendSample() {
    onSample(new File([await getBlob("/console/sample.jpg")], "Sample photograph"));
  }

  const zone = h(
    ".drop-zone",
    icon("upload"),
    h(
      "div",
      h("strong", "Drop this patient's photographs here"),
      h("p.hint", "JPEG, PNG, TIFF or DICOM, in any order"),
    ),
    h(
      ".actions",
      button("Choose files", () => chooseFiles(onFiles, { multiple: true })),
      button("Try a sample photograph", attempting(problems, sendSample), ".sample"),
    ),
  );

  function follow(event) {
    zone.classList.toggle("hovered", event.type === "dragover");
    if (event.type === "drop") onFiles([...event.dataTransfer.files]);
  }

  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, follow, { signal });
  return zone;
}
