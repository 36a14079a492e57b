// Small pictures of jobs. The service draws them, since a browser cannot show DICOM or TIFF.

import { getBlob } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

const SIDE_PX = 320;
const MOST_KEPT = 200;

const addresses = new Map();
// Two at a time leaves the browser's other connections to uploads and verdicts.
const lanes = [Promise.resolve(), Promise.resolve()];

/** A blank tile if `jobId` is null, as for a job without a verdict. */
export function thumbnail(jobId) {
  const tile = h("span.thumbnail", icon("eye"));
  const show = () => addresses.has(jobId) && fill(tile, h("img", { src: addresses.get(jobId), alt: "" }));
  if (jobId && !show()) {
    const loading = lanes.shift().then(() => tile.isConnected && load(jobId));
    // The tile stays blank: the screen's own requests report an outage.
    lanes.push(loading.then(show, () => {}));
  }
  return tile;
}

async function load(jobId) {
  if (addresses.has(jobId)) return;
  const picture = await getBlob(`/v1/jobs/${jobId}/artifacts/photograph.jpg?max_side=${SIDE_PX}`);
  if (!addresses.has(jobId)) addresses.set(jobId, URL.createObjectURL(picture));
  if (addresses.size > MOST_KEPT) {
    const [[oldest, address]] = addresses;
    URL.revokeObjectURL(address);
    addresses.delete(oldest);
  }
}
