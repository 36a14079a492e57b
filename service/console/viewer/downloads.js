// A job's files. They need the key in a header, so a plain link cannot fetch them.

import { getBlob, request } from "../api.js";
import { fill, h } from "../dom.js";
import { fileSize } from "../format.js";
import { icon } from "../icons.js";
import { attempting, problemBox } from "../problems.js";
import { labelled, notice, select } from "../widgets.js";
import { part } from "./findings.js";

const GROUPS = {
  Photograph: { original: "As uploaded", "photograph.jpg": "Upright JPEG", "overlay.jpg": "With overlays" },
  Masks: {
    "vessels.png": "Vessels",
    "disc.png": "Disc",
    "exudates.png": "Exudates",
    "drusen.png": "Drusen",
    "fov.png": "Field of view",
  },
  "Other pictures": {
    "exudates-probability.png": "Exudate probability",
    "drusen-enhanced.png": "Drusen-enhanced",
    "drusen-pca.png": "Principal component",
    "cube-rgb.png": "Cube as colour",
  },
  DICOM: { "seg.dcm": "Segmentation", "report.dcm": "Structured report", "overlay.dcm": "Overlay" },
};
const CUBES = { "cube.npy": "NumPy", "cube.ome.tif": "OME-TIFF", "cube.img": "ENVI data", "cube.hdr": "ENVI header" };
const CUBE_SIDES_PX = [512, 1024, 2048];
const FIRST_CUBE_SIDE_PX = 1024;
const MOST_IN_MEMORY_BYTES = 300e6;

export function downloadsPanel(job) {
  const problems = problemBox();
  const link = (label, action) =>
    h("button.button.small", { type: "button", onclick: attempting(problems, action) }, icon("download"), label);

  function group(title, files) {
    const offered = Object.entries(files).filter(([name]) => job.artifacts[name]);
    const links = offered.map(([name, label]) => link(label, () => download(job, job.artifacts[name])));
    if (title === "Photograph")
      links.push(link("Result as JSON", async () => save(await getBlob(`/v1/jobs/${job.id}`), `${job.id}.json`)));
    return links.length > 0 && part(title, null, h(".actions", links));
  }

  const groups = Object.entries(GROUPS).map(([title, files]) => group(title, files));
  return [problems, groups, job.result?.spectral && cubePart(job, link)];
}

function cubePart(job, link) {
  const { image, spectral } = job.result;
  const fullSide = Math.max(image.width, image.height);
  const bytesAt = (side) => 4 * spectral.wavelengths_nm.length * image.width * image.height * (side / fullSide) ** 2;
  const sides = [...CUBE_SIDES_PX.filter((side) => side < fullSide), fullSide];
  const labels = sides.map((side) => [
    side,
    `${side === fullSide ? "Full size" : `${side} px`}, ${fileSize(bytesAt(side))}`,
  ]);
  const size = select({}, Object.fromEntries(labels), String(Math.min(FIRST_CUBE_SIDE_PX, fullSide)));
  const advice = h("div", { role: "status" });

  async function fetchCube(name) {
    const path = `${job.artifacts[name]}?max_side=${size.value}`;
    fill(advice);
    if (name === "cube.hdr" || bytesAt(size.value) <= MOST_IN_MEMORY_BYTES) return download(job, path);
    if (window.showSaveFilePicker) return streamToDisk(path, `${job.id}-${name}`);
    const command = `curl -H "Authorization: Bearer $KEY" -o ${name} "${location.origin}${path}"`;
    fill(
      advice,
      notice("warn", "This browser cannot save so large a file. Choose a smaller size, or run ", h("code", command)),
    );
  }

  const links = Object.entries(CUBES).map(([name, label]) => link(label, () => fetchCube(name)));
  return part("Estimated spectral cube", null, labelled("Longer side", size), h(".actions", links), advice);
}

/** Saves under the name that the service gives, led by the job's id. */
async function download(job, path) {
  const response = await request(path);
  const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
  save(await response.blob(), name.startsWith(job.id) ? name : `${job.id}-${name}`);
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function streamToDisk(path, suggestedName) {
  const file = await window.showSaveFilePicker({ suggestedName });
  await (await request(path)).body.pipeTo(await file.createWritable());
}
