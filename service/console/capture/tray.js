// @ts-check
// Files that came while no patient was open. They wait, unsent, until the photographer says whose they are.

import { newIdempotencyKey } from "../api/requests.js";
import { h, redraw } from "../ui/dom.js";
import { instant } from "../ui/format.js";
import { rich, t } from "../ui/language.js";
import { button, quoted } from "../ui/widgets.js";
import { uploads } from "./uploads.js";

/** @import { Visit } from "./visit.js" */
/** @typedef {{key: string, file: File, stated?: object, onTaken?: () => void}} Item */

const DICOM_MARK = { from: 128, to: 132, text: "DICM" };

class Tray extends EventTarget {
  /** @type {Item[]} */
  items = [];

  /** @param {Omit<Item, "key">} item */
  hold(item) {
    this.items.push({ ...item, key: newIdempotencyKey() });
    this.dispatchEvent(new Event("change"));
  }

  /**
   * @param {Item[]} items
   * @param {Visit} visit
   */
  send(items, visit) {
    this.discard(items);
    for (const { file, stated } of items) uploads.add(visit, [file], stated);
  }

  /** @param {Item[]} items */
  discard(items) {
    this.items = this.items.filter((each) => !items.includes(each));
    for (const each of items) each.onTaken?.();
    this.dispatchEvent(new Event("change"));
  }
}

export const tray = new Tray();

/** Whether closing the page would abandon a photograph. */
export const isAnyUnsent = () => uploads.atRisk || tray.items.length > 0;

/**
 * Sends what the photographer has handed over, if it has a patient: the visit's, or the one that a DICOM file names.
 * @param {Visit} visit
 * @param {File[]} files
 * @param {object} [stated]
 */
export async function handIn(visit, files, stated) {
  if (visit.hasPatient) return uploads.add(visit, files, stated);
  for (const file of files) {
    const mark = await file
      .slice(DICOM_MARK.from, DICOM_MARK.to)
      .text()
      .catch(() => "");
    if (mark === DICOM_MARK.text) uploads.add(visit, [file], stated);
    else tray.hold({ file, stated });
  }
}

/**
 * @param {HTMLElement} element
 * @param {Visit} visit
 */
export function drawTray(element, visit) {
  const { items } = tray;
  const { hasPatient } = visit;

  /** @param {Item} item */
  const row = (item) =>
    h(
      "li.file",
      h(".file-text", h("strong", quoted(item.file.name)), h("p.hint", instant(item.file.lastModified))),
      hasPatient && items[1] && button(t("Add"), () => tray.send([item], visit), ".small", { "data-key": item.key }),
      button(t("Discard"), () => tray.discard([item]), ".small", { "data-key": `discard ${item.key}` }),
    );

  const offer = () =>
    hasPatient
      ? button(
          h("span", rich("Add all to {patient}", { patient: visit.name })),
          () => tray.send([...items], visit),
          ".primary",
          { "data-key": "all" },
        )
      : h("p", t("Type the patient's identifier to add them."));

  const shown = [items.map(({ key }) => key), hasPatient, visit.name.textContent];
  redraw(element, shown, () => {
    const head = h("header", h("h2", t("Not sent: whose are these?")), offer());
    return (
      items.length > 0 &&
      h("section.card.tray.warn", { "aria-label": t("Waiting files") }, head, h("ul.files", items.map(row)))
    );
  });
}
