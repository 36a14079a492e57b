// A photograph to zoom and pan, with marks painted over it in the upload's pixels.

import { fill, h, redraw } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { t } from "../ui/language.js";
import { explain } from "../ui/problems.js";
import { notice } from "../ui/widgets.js";
import { Backdrop } from "./backdrop.js";
import { followKeys, followPointers, ZOOM_STEP } from "./gestures.js";
import { clamp } from "./viewpoint.js";

const MOST_SCALE = 8;
// The green channel as grey, by blend modes, which every browser has: drop red and blue, take the luminosity
// (0.59 of green), and divide by 0.59.
const KEEPING_GREEN = { multiply: "#00ff00", saturation: "#808080", "color-dodge": "rgb(41% 41% 41%)" };
const CLOSE_UP_ZOOM = 3;
const KEYS = "Arrow keys pan, finely with Shift. Plus and minus zoom.";
const DIGIT_KEYS = t("0 fits, 1 shows actual pixels.");

export class Stage {
  /** By name. Each is called with a 2D context and the length of one CSS pixel in it. */
  painters = new Map();
  /** For what the owner shows over the picture: beside the caption, and in the lower corner. */
  legend = h("ul.stage-legend", { "aria-label": t("Overlays shown") });
  corner = h(".stage-corner");
  picture = h("canvas.picture");
  #marks = h("canvas.marks");
  #caption = h("p.stage-caption", { role: "status" }, t("Loading"));
  #trouble = h(".problems", { role: "alert" });
  #scaleShown = h("span.stage-scale");
  #tool = null;
  #frame = null;

  /** Without `digits`, the screen has its own use for 0 and 1. */
  constructor(signal, viewpoint, label, { digits = true } = {}) {
    this.viewpoint = viewpoint;
    const keys = digits ? `${KEYS} ${DIGIT_KEYS}` : KEYS;
    const described = { tabindex: 0, role: "application", "aria-label": label, "aria-description": keys };
    this.surface = h(".stage-surface", described, this.picture, this.#marks);
    this.element = h(
      ".stage",
      this.surface,
      h(".stage-head", this.#caption, this.legend, this.#trouble, h("p.stage-keys", keys)),
      this.corner,
      this.#controls(),
    );
    this.backdrop = new Backdrop(Math.max(viewpoint.width, viewpoint.height), signal, () => this.#describe());

    followPointers(this.surface, this);
    followKeys(this.surface, this, digits);
    viewpoint.addEventListener("change", () => this.repaint(), { signal });
    const resizing = new ResizeObserver(() => this.repaint());
    resizing.observe(this.surface);
    signal.addEventListener("abort", () => resizing.disconnect());
  }

  /** What a click or Enter does: `pick(point, isAt)`, where `isAt` tells what it was aimed at; and more `keys`. */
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
    this.viewpoint.move({ x, y, zoom: Math.max(this.viewpoint.zoom, CLOSE_UP_ZOOM) });
    this.element.scrollIntoView({ block: "nearest" });
  }

  pick(offset, aimPx) {
    const { x, y } = this.#pointAt(offset);
    const point = { x: Math.round(x), y: Math.round(y) };
    const { width, height } = this.viewpoint;
    const isAt = (other) => Math.hypot(other.x - point.x, other.y - point.y) * this.scale <= aimPx;
    if (point.x >= 0 && point.y >= 0 && point.x < width && point.y < height) this.#tool?.pick(point, isAt);
  }

  repaint() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      if (this.surface.clientWidth) this.#paint();
    });
  }

  #describe() {
    const { shown, awaited, trouble } = this.backdrop;
    this.element.classList.toggle("awaiting", Boolean(awaited));
    fill(this.#caption, awaited ? [icon("waiting"), t("Loading")] : shown?.caption);
    const text = trouble && trouble.name !== "AbortError" && explain(trouble);
    const lead = awaited ? t("The picture has not come.") : t("The sharper picture has not come.");
    redraw(this.#trouble, text, () => text && notice("bad", lead, " ", text));
    this.repaint();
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
    cover(picture, "source-over", "#000");
    picture.drawImage(shown.bitmap, -0.5, -0.5, width, height);
    if (shown.redFree) for (const [mode, colour] of Object.entries(KEEPING_GREEN)) cover(picture, mode, colour);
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
    const control = (label, content, onclick, style = "") =>
      h(`button${style}`, { type: "button", "aria-label": label, title: label, onclick }, content);
    return h(
      ".stage-bar.stage-controls",
      control(t("Zoom out"), icon("minus"), () => this.zoomBy(1 / ZOOM_STEP)),
      this.#scaleShown,
      control(t("Zoom in"), icon("plus"), () => this.zoomBy(ZOOM_STEP)),
      control(t("Fit"), t("Fit"), () => this.viewpoint.fit(), ".fit"),
      control(t("Actual pixels, 1:1"), "1:1", () => this.showActualPixels()),
    );
  }
}

/** Over the whole canvas: a blend that ended at the picture's edge would tint the pixels that it half covers. */
function cover(context, mode, colour) {
  context.save();
  context.resetTransform();
  Object.assign(context, { globalCompositeOperation: mode, fillStyle: colour });
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  context.restore();
}
