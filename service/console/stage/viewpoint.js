// What part of a photograph is in view. Two stages that share one move together.

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class Viewpoint extends EventTarget {
  /** `x` and `y` are the centre of the view, in the upload's pixels. At `zoom` 1 the photograph just fits. */
  constructor({ width, height }) {
    super();
    Object.assign(this, { width, height });
    this.fit();
  }

  fit() {
    this.move({ x: (this.width - 1) / 2, y: (this.height - 1) / 2, zoom: 1 });
  }

  /** The centre can reach every pixel, because the keyboard picks points with it. */
  move({ x = this.x, y = this.y, zoom = this.zoom }) {
    Object.assign(this, { x: clamp(x, 0, this.width - 1), y: clamp(y, 0, this.height - 1), zoom });
    this.dispatchEvent(new Event("change"));
  }
}
