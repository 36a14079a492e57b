// A photograph's files.

import { catalogue } from "../api/catalogue.js";
import { request } from "../api/requests.js";
import { fill, h } from "../ui/dom.js";
import { fileSize } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { rich, t } from "../ui/language.js";
import { download, fileStem, transfer } from "../ui/saving.js";
import { button, labelled, notice, part, select } from "../ui/widgets.js";

const PHOTOGRAPHS = {
  original: t("As uploaded"),
  "photograph.jpg": t("Upright JPEG"),
  "overlay.jpg": t("With overlays"),
};
const DICOM = { "seg.dcm": t("Segmentation"), "report.dcm": t("Structured report"), "overlay.dcm": t("Overlay") };
const CUBES = {
  "cube.npy": "NumPy",
  "cube.ome.tif": "OME-TIFF",
  "cube.img": t("ENVI data"),
  "cube.hdr": t("ENVI header"),
};
const CUBE_SIDES_PX = [512, 1024, 2048];
const FIRST_CUBE_SIDE_PX = 1024;
const MOST_IN_MEMORY_BYTES = 300e6;
const CUBE_MS = 1_800_000;

const link = (label, fetching) => button([icon("download"), label], () => transfer(label, fetching), ".small");

export function downloadsPanel(job) {
  const masks = Object.fromEntries(catalogue.layers.map(({ artifact, label }) => [artifact, label]));
  masks["fov.png"] = t("Field of view");
  const placed = { ...PHOTOGRAPHS, ...masks, ...DICOM, ...CUBES };
  const others = Object.keys(job.artifacts).filter((name) => !placed[name] && !name.startsWith("band-"));

  function group(title, files, ...more) {
    const offered = Object.entries(files).filter(([name]) => job.artifacts[name]);
    const links = offered.map(([name, label]) => link(label, () => download(job, job.artifacts[name])));
    return links.length > 0 && part(title, null, h(".actions", links, more));
  }

  return [
    group(
      t("Photograph"),
      PHOTOGRAPHS,
      link(t("Result as JSON"), () => download(job, `/v1/jobs/${job.id}`)),
    ),
    group(t("Masks"), masks),
    group(t("Other files"), Object.fromEntries(others.map((name) => [name, name]))),
    group("DICOM", DICOM),
    job.result?.spectral && cubePart(job),
  ];
}

function cubePart(job) {
  const { image, spectral } = job.result;
  const fullSide = Math.max(image.width, image.height);
  const bytesAt = (side) => 4 * spectral.wavelengths_nm.length * image.width * image.height * (side / fullSide) ** 2;
  const sides = [...CUBE_SIDES_PX.filter((side) => side < fullSide), fullSide];
  const labels = sides.map((side) => [
    side,
    `${side === fullSide ? t("Full size") : `${side} px`}, ${fileSize(bytesAt(side))}`,
  ]);
  const size = select({}, Object.fromEntries(labels), String(Math.min(FIRST_CUBE_SIDE_PX, fullSide)));
  const advice = h("div", { role: "status" });

  async function fetchCube(name) {
    const path = `${job.artifacts[name]}?max_side=${size.value}`;
    fill(advice);
    if (name === "cube.hdr" || bytesAt(size.value) <= MOST_IN_MEMORY_BYTES) {
      return download(job, path, { limitMs: CUBE_MS });
    }
    if (window.showSaveFilePicker) return streamToDisk(path, `${fileStem(job)} ${name}`);
    const command = `curl -H "Authorization: Bearer $KEY" -o ${name} "${location.origin}${path}"`;
    fill(
      advice,
      notice(
        "warn",
        rich("This browser cannot save so large a file. Choose a smaller size, or run {command}", {
          command: h("code", command),
        }),
      ),
    );
  }

  const links = Object.entries(CUBES).map(([name, label]) => link(label, () => fetchCube(name)));
  return part(t("Estimated spectral cube"), null, labelled(t("Longer side"), size), h(".actions", links), advice);
}

async function streamToDisk(path, suggestedName) {
  const file = await window.showSaveFilePicker({ suggestedName });
  await (await request(path, {})).body.pipeTo(await file.createWritable());
}
