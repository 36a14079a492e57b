// @ts-check
// A double click acts on one control. Its first click may bring another under the pointer, which nobody has read yet.

/** @param {Element} target */
const controlAt = (target) => target.closest("label") ?? target.closest("a, button, input, summary");

export function ignoreStrayClicks() {
  /** @type {Element | null} */
  let meant = null;

  /** @param {MouseEvent} event */
  function onClick(event) {
    const control = controlAt(/** @type {Element} */ (event.target));
    if (event.detail === 1) meant = control;
    if (event.detail < 2 || !control || control === meant) return;
    event.preventDefault();
    event.stopPropagation();
  }

  addEventListener("click", onClick, { capture: true });
}
