// Saving and opening the service's files. They need the key in a header, so a plain link cannot fetch them.

import { identifierOf } from "../api/patients.js";
import { getFile, persistently } from "../api/requests.js";
import { announce, withdraw } from "./announcements.js";
import { h } from "./dom.js";
import { localDate } from "./format.js";
import { icon } from "./icons.js";
import { t } from "./language.js";
import { explain, Hindrance } from "./problems.js";
import { button } from "./widgets.js";
import { EYES } from "./words.js";

const TRIES = 3;
const SLOW_MS = 700;
const KEPT_MS = 600_000;
const ID_LETTERS = 6;

/** Runs `fetching`, and says at the top of the screen when it is slow or has failed. */
export async function transfer(what, fetching) {
  const slow = setTimeout(() => announce(what, "neutral", t("Fetching {what}…", { what })), SLOW_MS);
  withdraw(what);
  try {
    await fetching().finally(() => clearTimeout(slow));
    withdraw(what);
  } catch (error) {
    if (error.name === "AbortError") return withdraw(what);
    const again = button(t("Try again"), () => transfer(what, fetching), ".small");
    announce(what, "bad", [t("Could not fetch {what}.", { what }), " ", explain(error)], { actions: again });
  }
}

async function addressOf(path, options) {
  const { name, blob } = await persistently(() => getFile(path, options), { tries: TRIES });
  const href = URL.createObjectURL(blob);
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
  return { name, href };
}

/** Whose it is and of which day, then the end of its id, which tells that day's records apart. */
export function fileStem(record) {
  const whose = identifierOf(record) ?? record.input.reference;
  const eye = record.result?.anatomy?.eye;
  return [whose, localDate(record.taken_at), eye && EYES[eye], record.id.slice(-ID_LETTERS)].filter(Boolean).join(" ");
}

/** Saves under the service's name for the file, with `stem` in place of any `id`. The browser makes the name safe. */
export async function saveAs(stem, path, { id = "", ...options }) {
  const { name = "result.json", href } = await addressOf(path, options);
  const rest = name.replace(id, "").replace(/^-/, "");
  h("a", { href, download: rest.startsWith(".") ? stem + rest : `${stem} ${rest}` }).click();
}

/** `requestOf` gives the `path` and the request's options, by the filters of the moment. */
export function spreadsheetButton(requestOf) {
  function save() {
    const { path, ...options } = requestOf();
    return saveAs(localDate(Date.now()), path, { ...options, accept: "text/csv" });
  }
  return button([icon("download"), t("Spreadsheet")], () => transfer(t("the spreadsheet"), save));
}

export const download = (record, path, options) => saveAs(fileStem(record), path, { ...options, id: record.id });

/** Shows a document in a tab of its own. A browser allows a new tab only at once after a click or a key. */
export async function openInTab(path) {
  const tab = open();
  if (!tab) throw new Hindrance(t("The browser blocked the new tab. Allow pop-ups for this address."));
  try {
    tab.location = (await addressOf(path)).href;
  } catch (error) {
    tab.close();
    throw error;
  }
}
