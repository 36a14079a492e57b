// @ts-check
// Today's visits that still lack a photograph, so that a patient who comes back continues theirs.

import { learnPatients } from "../api/patients.js";
import { keepFresh } from "../api/polling.js";
import { filled, get } from "../api/requests.js";
import { h, redraw } from "../ui/dom.js";
import { line, localDate, moment } from "../ui/format.js";
import { t } from "../ui/language.js";
import { problemBox } from "../ui/problems.js";
import { button } from "../ui/widgets.js";
import { nameOf, siteOf, sizeOf } from "../ui/words.js";
import { desk } from "./desk.js";

/** @import { Exam } from "api" */

const REST_MS = 10_000;
const PAGE_SIZE = 50;

/** @param {Exam} exam */
const isUnfinished = ({ result, standing }) => result?.verdict === "retake" && standing.stage !== "signed";

/**
 * From the plain list, newest first, since a camera's key may not search.
 * @param {AbortSignal} signal
 */
async function todaysVisits(signal) {
  /** @type {Exam[]} */
  const exams = [];
  for (;;) {
    const paging = new URLSearchParams(filled({ limit: PAGE_SIZE, starting_after: exams.at(-1)?.id }));
    /** @type {{data: Exam[], has_more: boolean}} */
    const page = await get(`/v1/exams?${paging}`, { signal });
    const todays = page.data.filter(({ created_at: opened }) => localDate(opened) === localDate(Date.now()));
    exams.push(...todays);
    if (!page.has_more || todays.length < page.data.length) return exams;
  }
}

/** @param {Exam} exam */
const row = (exam) =>
  h(
    "li.file",
    h(".file-text", h("strong", nameOf(exam)), h("p.hint", line(moment(exam.taken_at), siteOf(exam), sizeOf(exam)))),
    button(t("Continue"), () => desk.reopen(exam.id), ".small", { "data-key": exam.id }),
  );

/**
 * @param {AbortSignal} signal
 * @param {() => boolean} isWanted
 */
export function unfinishedVisits(signal, isWanted) {
  const element = h("section");
  const title = t("Unfinished today");
  // The screen already says when the service is away.
  keepFresh(signal, problemBox(), async () => {
    if (!isWanted()) return REST_MS;
    const exams = (await todaysVisits(signal)).filter(isUnfinished);
    await learnPatients(exams, signal);
    redraw(
      element,
      exams.map(({ version }) => version),
      () =>
        exams.length > 0 &&
        h(".card.tray", h("header", h("h2", title)), h("ul.files", { "aria-label": title }, exams.map(row))),
    );
    return REST_MS;
  });
  return element;
}
