// @ts-check
// Who is still to be seen, the longest overdue first.

import { searchVisits } from "../api/patients.js";
import { filled } from "../api/requests.js";
import { choiceField, filtersOf, listing, patientField, siteField, table } from "../lists/listing.js";
import { h, redraw } from "../ui/dom.js";
import { calendarDay, day, line } from "../ui/format.js";
import { t } from "../ui/language.js";
import { spreadsheetButton } from "../ui/saving.js";
import { emptyState, heading, pill, quoted } from "../ui/widgets.js";
import { LEVELS, nameOf, personOf, siteOf } from "../ui/words.js";
import { FOLLOW_UP_KINDS, FOLLOW_UP_STATES, followUpMarks, recordButton } from "./record.js";

/** @import { Exam, FollowUp } from "api" */
/** @import { Filters } from "../lists/queue-filters.js" */

const NAME = "follow-up";

/** @param {Filters} filters */
const followUpSearch = ({ state, kind, ...others }) => ({
  ...filled(others),
  follow_up: [state || "pending", kind].filter(Boolean),
  order: "due",
});

/** @param {Filters} filters */
const fields = (filters) => [
  patientField(filters),
  choiceField(t("Show"), "state", { "": t("Still to be seen"), overdue: t("Overdue"), ...FOLLOW_UP_STATES }, filters),
  choiceField(t("Kind"), "kind", FOLLOW_UP_KINDS, filters),
  siteField(filters),
];

/** @param {AbortSignal} signal */
export function followUpScreen(signal) {
  /** @param {Exam} exam */
  function row(exam) {
    const held = /** @type {FollowUp} */ (exam.follow_up);
    const about = line(...personOf(exam), siteOf(exam), t("Seen {day}", { day: day(exam.taken_at) }));
    return [
      h(
        "a.file",
        { href: `#/exams/${exam.id}`, "data-key": exam.id },
        h(".file-text", h("strong", nameOf(exam)), h("p.hint", about)),
      ),
      [pill(LEVELS[held.outcome]), h("p.hint", FOLLOW_UP_KINDS[held.kind])],
      h(".actions.marks", calendarDay(held.due_on), followUpMarks(held)),
      h(
        ".actions.spread",
        h(".file-text", FOLLOW_UP_STATES[held.state], held.note && h("p.hint", quoted(held.note))),
        recordButton(exam, list.refresh),
      ),
    ];
  }

  /** @type {(rows: HTMLElement, exams: Exam[]) => void} */
  function draw(rows, exams) {
    const outlines = exams.map(({ id, version, follow_up: held }) => [id, version, held]);
    redraw(rows, outlines, () =>
      exams.length
        ? table([t("Patient"), t("Outcome"), t("Due"), t("What has happened")], exams.map(row))
        : emptyState(t("Nobody to show"), t("A recall or a referral appears here once its visit is signed.")),
    );
  }

  /** @type {(filters: Filters, paging: object) => Promise<unknown>} */
  const load = (filters, paging) => searchVisits({ ...followUpSearch(filters), ...paging }, signal);
  const list = listing(signal, NAME, { fields, load, draw });
  const sheet = spreadsheetButton(() => ({
    path: "/v1/exams/search",
    method: "POST",
    json: followUpSearch(filtersOf(NAME)),
  }));
  return h(".page.list.follow-up", h("header.page-head", heading(t("Follow-up")), sheet), list.form, list.body);
}
