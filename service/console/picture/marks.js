// Marks drawn from a result's numbers. `pixel` is the length of one CSS pixel in the upload.

const ETDRS_RADII_UM = [500, 1500, 3000];

/** A dark edge keeps a light line visible on the disc and on exudates. */
export function strokeEdged(context, path, pixel, colour = "#fff") {
  for (const [strokeStyle, width] of [
    ["rgb(0 0 0 / 30%)", 3],
    [colour, 1.25],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth: width * pixel, lineJoin: "round" });
    context.stroke(path);
  }
}

export function write(context, text, x, y, pixel, colour = "#fff") {
  context.save();
  context.translate(x, y);
  context.scale(pixel, pixel);
  Object.assign(context, {
    font: "600 13px sans-serif",
    textAlign: "center",
    textBaseline: "middle",
    lineJoin: "round",
  });
  Object.assign(context, { strokeStyle: "rgb(0 0 0 / 60%)", lineWidth: 3, fillStyle: colour });
  context.strokeText(text, 0, 0);
  context.fillText(text, 0, 0);
  context.restore();
}

export function addCircle(path, { x, y }, radius) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

function addSpokes(path, { x, y }, from, to, firstAngle) {
  for (let quarter = 0; quarter < 4; quarter++) {
    const angle = firstAngle + (quarter * Math.PI) / 2;
    path.moveTo(x + from * Math.cos(angle), y + from * Math.sin(angle));
    path.lineTo(x + to * Math.cos(angle), y + to * Math.sin(angle));
  }
  return path;
}

/** A ring that stands clear of a spot `diameter` across, at every zoom. */
export function ringAround(spot, diameter) {
  return (context, pixel) => {
    const ring = addCircle(new Path2D(), spot, 0.75 * diameter + 14 * pixel);
    strokeEdged(context, ring, 2 * pixel);
  };
}

/** The arms stop short of the centre, which a grader needs to see. */
export function foveaCross({ anatomy, image }) {
  const gap = 0.007 * Math.min(image.width, image.height);
  const cross = addSpokes(new Path2D(), anatomy.fovea, gap, 3 * gap, 0);
  return (context, pixel) => strokeEdged(context, cross, pixel);
}

/** Where the central retinal equivalents are measured. It is dashed, unlike the outline of something found. */
export function measuringRing({ vasculature: { ring } }) {
  const circles = addCircle(addCircle(new Path2D(), ring, ring.inner_radius_px), ring, ring.outer_radius_px);
  return (context, pixel) => {
    context.setLineDash([6 * pixel, 6 * pixel]);
    strokeEdged(context, circles, pixel, "rgb(255 255 255 / 75%)");
    context.setLineDash([]);
  };
}

/** Nasal is towards the disc. */
export function etdrsGrid({ anatomy: { fovea, disc }, scale }) {
  const radii = ETDRS_RADII_UM.map((radius) => radius / scale.um_per_px);
  const grid = addSpokes(new Path2D(), fovea, radii[0], radii[2], Math.PI / 4);
  for (const radius of radii) addCircle(grid, fovea, radius);
  const nasal = disc && Math.sign(disc.x - fovea.x);
  return (context, pixel) => {
    strokeEdged(context, grid, pixel, "rgb(255 255 255 / 75%)");
    if (!nasal) return;
    const reach = nasal * (radii[2] - 12 * pixel);
    write(context, "N", fovea.x + reach, fovea.y, pixel);
    write(context, "T", fovea.x - reach, fovea.y, pixel);
  };
}
