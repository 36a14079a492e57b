// @ts-check
// A visit's recall or referral: what it is, and recording what has happened.

import { patch } from "../api/requests.js";
import { session } from "../api/session.js";
import { ask } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { calendarDay, line } from "../ui/format.js";
import { t } from "../ui/language.js";
import { button, labelled, part, pill, select } from "../ui/widgets.js";
import { nameOf, personOf } from "../ui/words.js";

/** @import { Exam, FollowUp } from "api" */

export const FOLLOW_UP_KINDS = { referral: t("Referral"), recall: t("Recall") };
export const FOLLOW_UP_STATES = {
  open: t("Not yet booked"),
  booked: t("Booked"),
  attended: t("Attended"),
  missed: t("Missed"),
  declined: t("Declined"),
};
const OVERDUE = { tone: "bad", icon: "alert", text: t("Overdue") };
const EMERGENCY = { tone: "urgent", icon: "alert", text: t("Emergency") };

/** @param {FollowUp} followUp */
export const followUpMarks = ({ overdue, emergency }) => [overdue && pill(OVERDUE), emergency && pill(EMERGENCY)];

/** @param {FollowUp} followUp */
export const followUpLine = ({ kind, due_on: due, state }) =>
  line(FOLLOW_UP_KINDS[kind], t("Due {day}", { day: calendarDay(due) }), FOLLOW_UP_STATES[state]);

/**
 * Only what was changed is sent, so that a colleague's entry is not undone.
 * @param {Exam} exam
 * @param {FollowUp} held
 */
function record(exam, held) {
  /** @type {Record<string, string>} */
  const before = { state: held.state, due_on: held.due_on, note: held.note ?? "" };
  const content = [
    h("p", line(h("strong", nameOf(exam)), ...personOf(exam), FOLLOW_UP_KINDS[held.kind])),
    h(
      ".pairs",
      labelled(t("What has happened"), select({ name: "state" }, FOLLOW_UP_STATES, held.state)),
      labelled(t("Due"), h("input", { name: "due_on", type: "date", value: held.due_on, required: true })),
    ),
    labelled(t("Note"), h("textarea", { name: "note", maxlength: 2000 }, held.note)),
  ];
  return ask(t("Record the follow-up"), content, t("Save"), (/** @type {Record<string, string>} */ typed) => {
    const changed = Object.entries(typed).filter(([name, value]) => value !== before[name]);
    const json = Object.fromEntries(changed.map(([name, value]) => [name, value.trim() || null]));
    return changed.length ? patch(`/v1/exams/${exam.id}/follow-up`, json) : true;
  });
}

/**
 * @param {Exam} exam
 * @param {() => void} onChange
 */
export function recordButton(exam, onChange) {
  const held = exam.follow_up;
  return (
    held &&
    session.may("correct") &&
    button(t("Record"), async () => (await record(exam, held)) && onChange(), ".small", {
      "data-key": `follow-up ${exam.id}`,
    })
  );
}

/**
 * @param {Exam} exam
 * @param {() => void} onChange
 */
export function followUpPart(exam, onChange) {
  const held = exam.follow_up;
  return (
    held &&
    part(
      t("Follow-up"),
      h(".actions.marks", followUpMarks(held), recordButton(exam, onChange)),
      h("p", followUpLine(held)),
      held.note && h("p.note", h("bdi", held.note)),
    )
  );
}
