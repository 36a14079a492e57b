// Building elements. Strings only ever become text nodes and attribute values, never markup.

/** `h("a.button", { href }, "Open")`. The tag defaults to div, and the attributes may be left out. */
export function h(selector, ...content) {
  return build((tag) => document.createElement(tag || "div"), selector, content);
}

export function svg(selector, ...content) {
  return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, content);
}

function build(create, selector, content) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, content);
}

const isShown = (value) => value !== undefined && value !== null && value !== false && value !== "";

/** Replaces the children. Lists are flattened, and null, false and empty strings left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

// A click is lost if its control is replaced between press and release, and a menu's choices if it is open.
const IN_HAND = ":active, :has(.menu[open])";
const LET_GO_MS = 50;

const drawnFrom = new WeakMap();
const postponed = new WeakMap();

/** Fills the element if `data` has changed, as soon as nothing in it is pressed and none of its menus is open. */
export function redraw(element, data, draw) {
  const state = JSON.stringify(data);
  clearTimeout(postponed.get(element));
  if (drawnFrom.has(element) && drawnFrom.get(element) === state) return;
  if (element.isConnected && element.matches(IN_HAND)) {
    postponed.set(element, setTimeout(redraw, LET_GO_MS, element, data, draw));
    return;
  }
  drawnFrom.set(element, state);
  refill(element, () => draw(data));
}

/** What was unfolded or had the focus passes to the one control with its `data-key`. Otherwise focus stays near. */
function refill(element, contentOf) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const unfolded = [...element.querySelectorAll("details[open] > summary")];
  fill(element, contentOf());

  function twinOf(control) {
    if (control.isConnected) return control;
    const alike = element.querySelectorAll(`[data-key="${CSS.escape(control.dataset.key)}"]`);
    return alike.length === 1 ? alike[0] : null;
  }

  for (const summary of unfolded) twinOf(summary)?.parentElement.setAttribute("open", "");
  if (!focused) return;
  const twin = twinOf(focused);
  if (!twin) element.tabIndex = -1;
  (twin ?? element).focus({ preventScroll: true });
}
