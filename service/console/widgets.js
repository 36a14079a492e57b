// The small parts that screens are made of.

import { h } from "./dom.js";
import { icon } from "./icons.js";

export const pill = (state) => h(`span.pill.${state.tone}`, icon(state.icon), state.text);

export const notice = (tone, ...content) => h(`.notice.${tone}`, icon("alert"), h("div", content));

export const button = (label, onclick, style = "", attributes = {}) =>
  h(`button.button${style}`, { type: "button", onclick, ...attributes }, label);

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
  h("p.caveat", "Findings are candidates for a grader, not diagnoses. Fundusight is not a certified medical device.");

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

/** Whether the user agrees to something that cannot be undone. */
export function confirmed(question, consequence, action) {
  const answers = h(
    "form.actions",
    { method: "dialog" },
    h("button.button", { autofocus: true }, "Cancel"),
    h("button.button.danger", { value: "yes" }, action),
  );
  const dialog = h("dialog", { "aria-label": question }, h("h2", question), h("p", consequence), answers);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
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
