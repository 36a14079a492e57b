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

const drawnFrom = new WeakMap();

/** Fills the element if `data` has changed. Focus returns to the control with the same `data-key`, or stays near. */
export function redraw(element, data, draw) {
  const state = JSON.stringify(data);
  if (drawnFrom.has(element) && drawnFrom.get(element) === state) return;
  drawnFrom.set(element, state);
  const focused = element.contains(document.activeElement) && document.activeElement;
  const wasInOpenMenu = focused && focused.matches(".menu[open] > summary");
  fill(element, draw(data));
  if (!focused) return;
  const twin = focused.isConnected ? focused : element.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
  if (twin && wasInOpenMenu) twin.parentElement.open = true;
  if (!twin) element.tabIndex = -1;
  (twin ?? element).focus({ preventScroll: true });
}
