// @ts-check
// A double click acts on one control. Its first click may bring another under the pointer, which nobody has read yet.

/** @typedef {ReturnType<typeof controlAt>} Control */

const CONTROLS = "a, button, input, summary";

/**
 * A box that is drawn again when it is ticked is still the same one, so it is known by its key.
 * @param {Element | null} target
 */
function controlAt(target) {
  const label = target?.closest("label");
  return label?.querySelector("input")?.dataset.key ?? label ?? target?.closest(CONTROLS) ?? null;
}

const shownControls = () =>
  [...document.querySelectorAll(`label, ${CONTROLS}`)].filter((each) => each.checkVisibility()).map(controlAt);

export function ignoreStrayClicks() {
  /** @type {{control: Control, shown: Control[], x: number, y: number} | null} */
  let last = null;

  /**
   * Quick taps on two neighbours also count as a double click. Both are meant, if the first moved nothing and the
   * second's control was there before it.
   * @param {Control} control
   */
  const isUnread = (control) =>
    last && (!last.shown.includes(control) || controlAt(document.elementFromPoint(last.x, last.y)) !== last.control);

  /** @param {MouseEvent} event */
  function onClick(event) {
    const control = controlAt(/** @type {Element} */ (event.target));
    if (event.detail > 1 && control !== last?.control && isUnread(control)) {
      if (!control) return;
      event.preventDefault();
      event.stopPropagation();
    } else if (event.detail > 0) last = { control, shown: shownControls(), x: event.clientX, y: event.clientY };
  }

  addEventListener("click", onClick, { capture: true });
}
