// The picture on a stage. A small one comes first; a larger one follows only when the zoom needs it.

import { takeEarlyPicture } from "../api/pictures.js";
import { getBlob, persistently } from "../api/requests.js";

const SIDES_PX = [1024, 2048];
// Sliding through the wavelengths must not fetch each at full size.
const SETTLE_MS = 200;

const sized = (path, side) => `${path}?max_side=${side}`;

/** The first picture that a stage asks for. */
export const previewPath = (path, { width, height }) => sized(path, Math.min(SIDES_PX[0], Math.max(width, height)));

export class Backdrop {
  /** The view whose picture has arrived, with its `bitmap` and `side`. */
  shown = null;
  /** Why the picture that is wanted has not come, if it has failed to. */
  trouble = null;
  #wanted = null;
  #neededSide = 0;
  #busy = false;
  #previews = new Map();

  constructor(fullSide, signal, onChange) {
    Object.assign(this, { fullSide, signal, onChange });
    signal.addEventListener("abort", () => this.shown?.bitmap.close());
  }

  /** A view has an artifact's `path` and a `caption`, and may have `redFree` and a `mostSide` worth fetching. */
  show(view) {
    this.#wanted = view;
    if (view.path === this.shown?.path) this.#present({ ...view, bitmap: this.shown.bitmap, side: this.shown.side });
    else this.onChange();
    this.#catchUp();
  }

  /** The view that is wanted, while another or none is shown. */
  get awaited() {
    return this.#wanted?.path === this.shown?.path ? null : this.#wanted;
  }

  /** The longer side's length on the screen, in device pixels. */
  need(side) {
    const grown = this.#sideFor(side) > this.#sideFor(this.#neededSide);
    this.#neededSide = side;
    if (grown) this.#catchUp();
  }

  #sideFor(needed) {
    return Math.min(
      SIDES_PX.find((side) => side >= needed) ?? Infinity,
      this.#wanted?.mostSide ?? Infinity,
      this.fullSide,
    );
  }

  #nextSide() {
    if (this.#wanted.path !== this.shown?.path) return this.#sideFor(0);
    const side = this.#sideFor(this.#neededSide);
    return side > this.shown.side ? side : null;
  }

  async #catchUp() {
    if (this.#busy || !this.#wanted) return;
    this.#busy = true;
    const onTrouble = (error) => {
      this.trouble = error;
      this.onChange();
    };
    await persistently(() => this.#fetchWhatIsWanted(), { signal: this.signal, onTrouble }).catch(onTrouble);
    this.#busy = false;
  }

  async #fetchWhatIsWanted() {
    for (let side; (side = this.#nextSide());) {
      const view = this.#wanted;
      if (view.path === this.shown?.path) await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
      if (view.path !== this.#wanted.path) continue;
      const early = await takeEarlyPicture(sized(view.path, side));
      const bitmap = early ?? (await createImageBitmap(await this.#fetch(view.path, side)));
      this.shown?.bitmap.close();
      this.#present({ ...(view.path === this.#wanted.path ? this.#wanted : view), bitmap, side });
    }
  }

  async #fetch(path, side) {
    const load = () => getBlob(sized(path, side), { signal: this.signal });
    if (side > SIDES_PX[0]) return load();
    if (!this.#previews.has(path)) this.#previews.set(path, await load());
    return this.#previews.get(path);
  }

  #present(shown) {
    Object.assign(this, { shown, trouble: null });
    this.onChange();
  }
}
