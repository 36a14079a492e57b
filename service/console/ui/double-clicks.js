// @ts-check
// A double click acts on one control. Its first click may bring another under the pointer, which nobody has read yet.

/**
 * A box that is drawn again when it is ticked is still the same one, so it is known by its key.
 * @param {Element | null} target
 */
function controlAt(target) {
  const label = target?.closest("label");
  return label?.querySelector("input")?.dataset.key ?? label ?? target?.closest("a, button, input, summary") ?? null;
}

export function ignoreStrayClicks() {
  /** @type {{control: ReturnType<typeof controlAt>, x: number, y: number} | null} */
  let last = null;

  /** Quick taps on two neighbours also count as a double click. Both are meant, if the first moved nothing. */
  const hasMoved = () => last && controlAt(document.elementFromPoint(last.x, last.y)) !== last.control;

  /** @param {MouseEvent} event */
  function onClick(event) {
    const control = controlAt(/** @type {Element} */ (event.target));
    if (event.detail > 1 && control !== last?.control && hasMoved()) {
      if (!control) return;
      event.preventDefault();
      event.stopPropagation();
    } else if (event.detail > 0) last = { control, x: event.clientX, y: event.clientY };
  }

  addEventListener("click", onClick, { capture: true });
}
