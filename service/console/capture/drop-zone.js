// Where photographs come in: dropped anywhere on the page, or chosen.

import { getBlob, post } from "../api/requests.js";
import { session } from "../api/session.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { t } from "../ui/language.js";
import { attempting } from "../ui/problems.js";
import { button, chooseFiles } from "../ui/widgets.js";

/** The sample is no patient's, so it joins no visit. */
async function showSample(signal) {
  const form = new FormData();
  form.set("reference", "Sample");
  form.set("image", await getBlob("/console/sample.jpg", { signal }), "photograph");
  const job = await post("/v1/jobs", { form, idempotencyKey: `console:sample:${session.holder.id}`, signal });
  location.hash = `#/jobs/${job.id}`;
}

export function dropZone(signal, problems, onFiles) {
  const sample = attempting(problems, () => showSample(signal));
  const zone = h(
    ".drop-zone",
    icon("upload"),
    h("div", h("strong", t("Drop this patient's photographs here")), h("p.hint", t("Pictures or DICOM, in any order"))),
    h(
      ".actions",
      button(t("Choose files"), () => chooseFiles(onFiles, { multiple: true })),
      button(t("Try a sample photograph"), sample, ".sample"),
    ),
  );

  function follow(event) {
    zone.classList.toggle("hovered", event.type === "dragover");
    if (event.type !== "drop") return;
    event.preventDefault();
    onFiles([...event.dataTransfer.files]);
  }

  for (const type of ["dragover", "dragleave", "drop"]) document.addEventListener(type, follow, { signal });
  return zone;
}
