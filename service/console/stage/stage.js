// A photograph to zoom and pan, with marks painted over it in the upload's pixels.

import { fill, h } from "../dom.js";
import { percent } from "../format.js";
import { icon } from "../icons.js";
import { problemBox, showProblem } from "../problems.js";
import { Backdrop } from "./backdrop.js";
import { followKeys, followPointers, ZOOM_STEP } from "./gestures.js";
import { clamp } from "./viewpoint.js";

const MOST_SCALE = 8;
const KEYS = "Arrow keys pan, finely with Shift. Plus and minus zoom, 0 fits, 1 shows actual pixels.";

export class Stage {
  /** By name. Each is called with a 2D context and the length of one CSS pixel in it. */
  painters = new Map();
  problems = problemBox();
  picture = h("canvas.picture");
  #marks = h("canvas.marks");
  #caption = h("p.stage-caption", { role: "status" }, "Loading");
  #scaleShown = h("span.stage-scale");
  #tool = null;
  #frame = null;

  constructor(signal, viewpoint, label) {
    this.viewpoint = viewpoint;
    const described = { tabindex: 0, role: "application", "aria-label": label, "aria-description": KEYS };
    this.surface = h(".stage-surface", described, this.picture, this.#marks);
    this.element = h(".stage", this.surface, this.#caption, h("p.stage-keys", KEYS), this.#controls(), this.problems);

    const arrived = () => {
      fill(this.problems);
      fill(this.#caption, this.backdrop.shown.caption);
      this.repaint();
    };
    const longSide = Math.max(viewpoint.width, viewpoint.height);
    this.backdrop = new Backdrop(longSide, signal, arrived, (error) => showProblem(this.problems, error));

    followPointers(this.surface, this);
    followKeys(this.surface, this);
    viewpoint.addEventListener("change", () => this.repaint(), { signal });
    const resizing = new ResizeObserver(() => this.repaint());
    resizing.observe(this.surface);
    signal.addEventListener("abort", () => resizing.disconnect());
  }

  /** What a click or Enter does: `pick(point)`, with more `keys` if it has any. */
  get tool() {
    return this.#tool;
  }

  set tool(tool) {
    this.#tool = tool;
    this.surface.classList.toggle("picking", Boolean(tool));
  }

  /** CSS pixels for each of the upload's. */
  get scale() {
    return this.#fittingScale * this.viewpoint.zoom;
  }

  get #fittingScale() {
    return Math.min(this.surface.clientWidth / this.viewpoint.width, this.surface.clientHeight / this.viewpoint.height);
  }

  panBy(right, down) {
    this.viewpoint.move({ x: this.viewpoint.x - right / this.scale, y: this.viewpoint.y - down / this.scale });
  }

  /** The point at `anchor`, an offset from the centre, stays where it is. */
  zoomBy(factor, anchor = { x: 0, y: 0 }) {
    const fitting = this.#fittingScale;
    const scale = clamp(this.scale * factor, Math.min(fitting, 1), Math.max(fitting, MOST_SCALE));
    const held = this.#pointAt(anchor);
    this.viewpoint.move({ x: held.x - anchor.x / scale, y: held.y - anchor.y / scale, zoom: scale / fitting });
  }

  showActualPixels() {
    this.zoomBy(1 / this.scale);
  }

  lookAt({ x, y }) {
    this.viewpoint.move({ x, y, zoom: Math.max(this.viewpoint.zoom, 5) });
    this.element.scrollIntoView({ block: "nearest" });
  }

  pick(offset) {
    const { x, y } = this.#pointAt(offset);
    const point = { x: Math.round(x), y: Math.round(y) };
    const { width, height } = this.viewpoint;
    if (point.x >= 0 && point.y >= 0 && point.x < width && point.y < height) this.#tool?.pick(point);
  }

  repaint() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      if (this.surface.clientWidth) this.#paint();
    });
  }

  #pointAt({ x, y }) {
    return { x: this.viewpoint.x + x / this.scale, y: this.viewpoint.y + y / this.scale };
  }

  #paint() {
    const { width, height } = this.viewpoint;
    const { shown } = this.backdrop;
    const [picture, marks] = [this.picture, this.#marks].map((canvas) => this.#cleared(canvas));
    fill(this.#scaleShown, percent(this.scale));
    this.backdrop.need(Math.max(width, height) * this.scale * devicePixelRatio);
    if (!shown) return;
    picture.drawImage(shown.bitmap, -0.5, -0.5, width, height);
    if (shown.redFree) keepGreen(picture, width, height);
    for (const painter of this.painters.values()) {
      marks.save();
      painter(marks, 1 / this.scale);
      marks.restore();
    }
  }

  /** Setting a canvas's size also clears it and resets its context. */
  #cleared(canvas) {
    canvas.width = Math.round(this.surface.clientWidth * devicePixelRatio);
    canvas.height = Math.round(this.surface.clientHeight * devicePixelRatio);
    const context = canvas.getContext("2d");
    const scale = this.scale * devicePixelRatio;
    const { x, y } = this.viewpoint;
    context.setTransform(scale, 0, 0, scale, canvas.width / 2 - x * scale, canvas.height / 2 - y * scale);
    context.imageSmoothingQuality = "medium";
    return context;
  }

  #controls() {
    const control = (label, content, onclick) =>
      h("button", { type: "button", "aria-label": label, title: label, onclick }, content);
    return h(
      ".stage-controls",
      control("Zoom out", icon("minus"), () => this.zoomBy(1 / ZOOM_STEP)),
      this.#scaleShown,
      control("Zoom in", icon("plus"), () => this.zoomBy(ZOOM_STEP)),
      control("Fit", "Fit", () => this.viewpoint.fit()),
      control("Actual pixels, 1:1", "1:1", () => this.showActualPixels()),
    );
  }
}

/**
 * The green channel as grey, by blend modes, which every browser has: drop red and blue, take the luminosity
 * (0.59 of green), and divide by 0.59.
 */
function keepGreen(context, width, height) {
  const steps = { multiply: "#00ff00", saturation: "#808080", "color-dodge": "rgb(41% 41% 41%)" };
  for (const [mode, colour] of Object.entries(steps)) {
    Object.assign(context, { globalCompositeOperation: mode, fillStyle: colour });
    context.fillRect(-0.5, -0.5, width, height);
  }
}
