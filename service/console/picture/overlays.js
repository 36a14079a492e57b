// What can be drawn over a photograph: the declared layers, and the marks that follow from the anatomy.

import { catalogue } from "../api/catalogue.js";
import { getBlob } from "../api/requests.js";
import { t } from "../ui/language.js";
import { etdrsGrid, foveaCross, measuringRing } from "./marks.js";
import { outlined, tinted } from "./masks.js";

// Masks are computed at up to 1536 px across the field of view, so a larger one holds little more.
const MASK_SIDE_PX = 2048;
const STYLES = { outline: outlined, fill: tinted };
const MARK = { group: "anatomy", colour: [255, 255, 255], kind: "structure", isEmptyIn: () => false };

const MARKS = [
  {
    ...MARK,
    name: "fovea",
    label: t("Fovea"),
    atFirst: true,
    isIn: ({ result }) => Boolean(result.anatomy?.fovea),
    painter: ({ result }) => foveaCross(result),
  },
  {
    ...MARK,
    name: "grid",
    label: t("ETDRS grid"),
    isIn: ({ result }) => Boolean(result.anatomy?.fovea && result.scale),
    painter: ({ result }) => etdrsGrid(result),
  },
  {
    ...MARK,
    name: "ring",
    label: t("Vessel measuring ring"),
    isIn: ({ result }) => Boolean(result.vasculature?.ring),
    painter: ({ result }) => measuringRing(result),
  },
];

const overlayOf = (layer) => ({
  ...layer,
  // A fill hides what it lies on.
  atFirst: layer.kind === "lesion" || layer.style === "outline",
  isIn: (job) => layer.artifact in job.artifacts,
  isEmptyIn: ({ result }) => result[layer.analysis]?.count === 0,
  pathIn: ({ artifacts }) => `${artifacts[layer.artifact]}?max_side=${MASK_SIDE_PX}`,
  async painter(job, signal) {
    return STYLES[layer.style](await getBlob(this.pathIn(job), { signal }), layer.colour, job.result.image);
  },
});

/** In the order of painting, which leaves the lesions on top. */
export function overlays() {
  const isLesion = ({ kind }) => kind === "lesion";
  return [...catalogue.layers.map(overlayOf), ...MARKS].sort((a, b) => isLesion(a) - isLesion(b));
}
