// The small parts that screens are made of.

import { h } from "./dom.js";
import { cssColour } from "./format.js";
import { icon } from "./icons.js";
import { t } from "./language.js";

export const pill = (state) => state && h(`span.pill.${state.tone}`, icon(state.icon), state.text);

export const heading = (...content) => h("h1", { tabindex: -1 }, content);

export const part = (title, aside, ...content) =>
  h("section.part", { "aria-label": title }, h("header", h("h2", title), aside), content);

export function swatch(colour) {
  const dot = h("span.swatch");
  dot.style.background = cssColour(colour);
  return dot;
}

/** The key that does the same. Screen readers are told by the list of shortcuts. */
export const keyHint = (key) => h("kbd", { "aria-hidden": "true" }, key);

export const notice = (tone, ...content) => h(`.notice.${tone}`, icon("alert"), h("div", content));

export const button = (label, onclick, style = "", attributes = {}) =>
  h(`button.button${style}`, { type: "button", onclick, "data-key": String(label), ...attributes }, label);

export const labelled = (label, control) => h("label.labelled", h("span", label), control);

/** A user's own text, whose writing direction must not reorder what stands around it. */
export const quoted = (text) => h("bdi", { title: text }, text);

/** `choices` maps each value to its label. */
export function select(attributes, choices, chosen) {
  const option = ([value, label]) => Object.assign(h("option", { selected: value === chosen }, label), { value });
  return h("select", attributes, Object.entries(choices).map(option));
}

/** A list of [name, value]. Rows that are not arrays are left out. */
export function facts(...rows) {
  return h(
    "dl.facts",
    rows.filter(Array.isArray).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

/** Each row starts with its heading. */
export function figures(headings, rows) {
  const row = ([heading, ...cells]) =>
    h(
      "tr",
      h("th", { scope: "row" }, heading),
      cells.map((cell) => h("td", cell)),
    );
  const head = h(
    "tr",
    headings.map((heading) => (heading ? h("th", { scope: "col" }, heading) : h("td"))),
  );
  return h("table.figures", h("thead", head), h("tbody", rows.map(row)));
}

export function emptyState(title, advice, href, action) {
  return h(".empty", icon("eye"), h("h2", title), h("p", advice), href && h("a.button.primary", { href }, action));
}

export const caveat = () =>
  h(
    "p.caveat",
    t("Findings are candidates for a grader, not diagnoses. Fundusight is not a certified medical device."),
  );

/** Opens the browser's file chooser. */
export function chooseFiles(onChosen, { multiple = false } = {}) {
  // No `accept`: DICOM files often have no extension.
  const input = h("input", { type: "file", multiple, hidden: true });
  input.onchange = () => onChosen([...input.files]);
  // Safari forgets an input that is not in the page.
  document.querySelector("body > input")?.remove();
  document.body.append(input);
  input.click();
}

/** A button that opens `content` beneath itself. Escape, or a click or focus elsewhere, closes it. */
export function menu(label, content, attributes = {}) {
  const summary = h("summary", attributes, label, icon("open"));
  const element = h("details.menu", summary, h(".menu-sheet", content));
  element.onkeydown = (event) => {
    if (event.key !== "Escape" || !element.open) return;
    element.open = false;
    summary.focus();
  };
  return element;
}

for (const type of ["pointerdown", "focusin"]) {
  addEventListener(type, ({ target }) => {
    for (const open of document.querySelectorAll(".menu[open]")) open.open = target.closest?.(".menu") === open;
  });
}

/** A menu of buttons and links, which closes when one is used. Nothing, if there are none. */
export function actionMenu(label, ...actions) {
  const offered = actions.flat().filter(Boolean);
  if (!offered.length) return null;
  const element = menu(label, h(".menu-actions", { onclick: close }, offered), { "data-key": label });
  function close() {
    element.open = false;
    element.firstChild.focus();
  }
  return element;
}

let radioGroups = 0;

/** Radio buttons in a row. `choices` is a list of {value, label}, each perhaps with a `title` and a `tone`. */
export function segments(label, choices, onChange) {
  const name = `segments-${radioGroups++}`;
  // After a click the arrow keys belong to the screen again. Only someone who came by Tab means them for the row.
  const onclick = ({ target, detail: clicks }) => clicks > 0 && target.blur();
  const radios = choices.map(({ value, title }) =>
    h("input", { type: "radio", name, "aria-label": title, onclick, onchange: () => onChange(value) }),
  );
  const segment = ({ label: shown, title, tone }, index) =>
    h(tone ? `label.${tone}` : "label", { title }, radios[index], h("span", shown));
  return {
    element: h("fieldset.segments", { role: "radiogroup", "aria-label": label }, choices.map(segment)),
    show: (chosen) => radios.forEach((radio, index) => (radio.checked = choices[index].value === chosen)),
  };
}

/** `panels` maps each name to its element. The arrow keys move between tabs. */
export function tabs(label, panels, first) {
  const names = Object.keys(panels);
  const sheets = names.map((name) =>
    h(".tab-panel", { role: "tabpanel", "aria-label": name, tabindex: 0 }, panels[name]),
  );
  const buttons = names.map((name) => h("button", { type: "button", role: "tab", onclick: () => open(name) }, name));

  function open(name) {
    names.forEach((each, index) => {
      buttons[index].ariaSelected = String(each === name);
      buttons[index].tabIndex = each === name ? 0 : -1;
      sheets[index].hidden = each !== name;
    });
  }

  function onkeydown(event) {
    const at = buttons.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % names.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    open(names.at(to));
    buttons.at(to).focus();
  }

  open(first);
  return { elements: [h(".tabs", { role: "tablist", "aria-label": label, onkeydown }, buttons), sheets], open };
}
