// Grading and signing a visit, and the decision once it is signed.

import { catalogue, named } from "../api/catalogue.js";
import { newIdempotencyKey, persistently, post } from "../api/requests.js";
import { session } from "../api/session.js";
import { currentReview } from "../api/visits.js";
import { confirmed } from "../ui/dialogs.js";
import { fill, h, redraw } from "../ui/dom.js";
import { calendarDay, listed } from "../ui/format.js";
import { t } from "../ui/language.js";
import { attempting, Hindrance, problemBox, problemText } from "../ui/problems.js";
import { button, keyHint, notice, segments } from "../ui/widgets.js";
import { EYES, isMilder, levelName, LEVELS } from "../ui/words.js";
import { askForDueDate, askForFindings, passToArbitrator } from "./additions.js";
import { eyeRow } from "./grade-bar.js";
import { Grades, NOT_GRADABLE } from "./grades.js";
import { decisionsPart, signedPart, stageNote } from "./readings.js";

const OUTCOME_KEYS = { u: "urgent", r: "refer", g: "ungradable", t: "routine" };
const TRIES = 3;
const OVERTAKEN = {
  signed: t("Someone else signed this visit while you had it open. What you entered is kept, but is not signed."),
  changed: t("This visit changed while you had it open. Look at it again, and check what you entered."),
};

const otherThan = (eye) => (eye === "right" ? "left" : "right");

/**
 * Its `bar` of grades, its `panel` and its `history`; `update`, to be told the exam; `draw`, for when the panes change;
 * and its keyboard `shortcuts`. `onDone` is given the review, or nothing if the visit was passed on. `onMissed` is
 * given the error of a signature that fails once the screen has been left.
 */
export function decision(signal, examId, panes, { onDone, onStale, onMissed }) {
  const grades = new Grades(examId);
  let exam = null;
  let signing = false;

  const [problems, overtaken, remark] = [problemBox(), problemBox(), h("p.hint", { role: "status" })];
  const [record, history, additions] = [h(".stack"), h("div"), h(".stack")];
  const rows = Object.fromEntries(
    Object.entries(EYES).map(([eye, name]) => [eye, eyeRow(name, (entry) => enter(() => grades.set(eye, entry)))]),
  );
  const outcomeChoices = Object.entries(OUTCOME_KEYS).map(([key, value]) => outcomeChoice(key, value));
  const outcome = segments(t("Outcome"), outcomeChoices, (level) => enter(() => (grades.picked = level)));
  const note = h("textarea", {
    rows: 1,
    maxlength: 4000,
    placeholder: t("Note for the report"),
    "aria-label": t("Note"),
  });
  const sign = h("button.button.primary", t("Sign and go on"), keyHint("↵"));
  const cancel = button(t("Cancel"), () => enter(() => grades.reset()));
  const form = h(
    "form.stack",
    { hidden: true, onsubmit: attempting(problems, submit) },
    outcome.element,
    remark,
    additions,
    note,
    problems,
    h(".actions.signing", cancel, sign),
  );
  const bar = h(
    "section.grade-bar",
    { "aria-label": t("Grades"), hidden: true },
    Object.values(rows).map((each) => each.element),
  );

  note.oninput = () => enter(() => (grades.note = note.value));
  note.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit(sign);
    if (event.key === "Escape") sign.focus();
  };

  // Once begun it stays, even while it cannot be signed: the rest of a note must not be taken for shortcuts.
  const isOpen = () => Boolean(exam) && (grades.isBegun || (exam.may_sign && !currentReview(exam)));
  const implied = () => grades.implied({ pictured: panes.pictured, absent: exam.absent_eye });
  // No triage is no reason to think the eyes healthy. A hidden one must not steer the grader.
  const level = () => exam.standing.level ?? (exam.triage_hidden ? "routine" : "ungradable");
  const dueDay = () => grades.dueFor(grades.outcomeGiven(implied(), level()));
  /** The eyes that keys can grade: the one that is shown alone, or else those that have a photograph. */
  const keyedEyes = () =>
    (panes.eye ? [panes.eye] : panes.pictured.length ? panes.pictured : Object.keys(EYES)).filter(
      (eye) => eye !== exam.absent_eye,
    );
  const keyedEye = () => (keyedEyes().includes(grades.eye) ? grades.eye : keyedEyes()[0]);

  function draw() {
    if (!exam) return;
    bar.hidden = form.hidden = !isOpen();
    cancel.hidden = exam.may_sign && !currentReview(exam);
    for (const [eye, row] of Object.entries(rows))
      row.show(grades.eyes[eye], { takesKeys: eye === keyedEye(), isAbsent: eye === exam.absent_eye });
    const given = grades.outcomeGiven(implied(), level());
    outcome.show(given);
    if (note.value !== grades.note) note.value = grades.note;
    fill(remark, remarkOn(given, implied(), exam.standing.level));
    redraw(overtaken, grades.overtaken, (why) => why && notice("warn", OVERTAKEN[why]));
    redraw(additions, [Object.values(grades.eyes).map(({ findings }) => findings), dueDay()], additionsShown);
    const state = [exam.reviews, exam.standing, exam.may_sign, exam.hold?.by, exam.artifacts, isOpen()];
    redraw(record, state, () => [stageNote(exam), !isOpen() && signedPart(exam, revise)]);
    redraw(history, state, () => decisionsPart(exam, isOpen() ? null : currentReview(exam)));
  }

  function additionsShown([found, dueOn]) {
    const labels = (names) => listed(names.map((name) => named(catalogue.grading.findings, name).label));
    return [
      Object.values(EYES).map(
        (name, at) => found[at]?.length > 0 && h("p", h("strong", name), ": ", labels(found[at])),
      ),
      h(
        ".actions",
        button([t("Other disease"), keyHint("M")], addFindings, ".small", { "data-key": "findings" }),
        button(dueOn ? t("Due {day}", { day: calendarDay(dueOn) }) : t("Due date"), setDueDate, ".small", {
          "data-key": "due",
        }),
      ),
    ];
  }

  function enter(change) {
    change();
    grades.isSent = false;
    grades.save();
    fill(problems);
    draw();
  }

  async function addFindings() {
    const ticked = await askForFindings(grades.eyes, exam.absent_eye);
    if (ticked) enter(() => Object.keys(EYES).forEach((eye) => (grades.eyes[eye].findings = ticked[eye])));
    sign.focus({ preventScroll: true });
  }

  async function setDueDate() {
    const typed = await askForDueDate(dueDay());
    if (typed) enter(() => Object.assign(grades, { dueOn: typed.due_on || null, dueWith: null }));
  }

  function revise() {
    enter(() => grades.revise(exam.review));
    sign.focus();
  }

  /** Whether the grader stands by an outcome that could be a slip. */
  async function isMeant(given) {
    if (grades.overtaken && !(await confirmed(t("Sign all the same?"), OVERTAKEN[grades.overtaken], t("Sign"))))
      return false;
    if (isMilder(level(), "refer") || !isMilder(given, level())) return true;
    const doubt = t("This visit stands at “{level}”, and your outcome is “{outcome}”.", {
      level: levelName(level()),
      outcome: levelName(given),
    });
    return confirmed(t("Sign a milder outcome?"), doubt, t("Sign"));
  }

  async function submit() {
    const given = grades.outcomeGiven(implied(), level());
    if (!given) throw new Hindrance(t("Pick an outcome."));
    if (grades.least && isMilder(given, grades.least)) throw new Hindrance(problemText({ code: "milder_than_grades" }));
    const json = {
      outcome: given,
      eyes: grades.signed,
      note: grades.note.trim() || null,
      due_on: dueDay(),
      version: exam.version,
    };
    if (!(await isMeant(given))) return;
    // It goes on when the screen is left: a request that is cut off may or may not have signed the visit.
    const asked = { json, idempotencyKey: newIdempotencyKey() };
    signing = grades.isSent = true;
    grades.save();
    try {
      await finish(await persistently(() => post(`/v1/exams/${examId}/reviews`, asked), { tries: TRIES }));
    } catch (error) {
      grades.isSent = Boolean(error.passing);
      grades.save();
      if (!signal.aborted) throw error;
      onMissed(error);
    } finally {
      signing = false;
      onStale();
    }
  }

  function finish(review) {
    grades.reset();
    grades.save();
    return onDone(review);
  }

  function update(latest) {
    if (signing) return;
    const before = grades.overtaken;
    exam = latest;
    grades.follow(exam);
    grades.save();
    // The notice says all that the refusal did, and stays.
    if (grades.overtaken !== before) fill(problems);
    draw();
  }

  /** Typing leaves the focus on the button that signs, where no arrow key can change a grade. */
  const typed = (change) => (key) => {
    if (!isOpen() || signing) return;
    enter(() => change(key));
    sign.focus({ preventScroll: true });
  };
  /** A digit can be typed again. The keys go on to the left eye only once the right has its last answer. */
  const answer = (entryOf) =>
    typed((key) => {
      const entry = entryOf(key);
      if (keyedEye()) grades.set(keyedEye(), entry);
      if (typeof entry.grade !== "number") grades.eye = keyedEyes().at(-1);
    });
  const shortcuts = [
    {
      keys: [..."01234x"],
      does: t("Grade the marked eye. X: it cannot be graded"),
      act: answer((key) => ({ grade: key === "x" ? NOT_GRADABLE : Number(key) })),
    },
    {
      keys: ["y", "n"],
      does: t("Maculopathy, or none; then on to the left eye"),
      act: answer((key) => ({ maculopathy: key === "y" })),
    },
    { keys: ["a"], does: t("Mark the other eye"), act: typed(() => (grades.eye = otherThan(keyedEye()))) },
    { keys: ["m"], does: t("Other disease"), act: () => isOpen() && addFindings() },
    {
      keys: Object.keys(OUTCOME_KEYS),
      does: t("Outcome: urgent, refer, ungradable, routine"),
      act: typed((key) => (grades.picked = OUTCOME_KEYS[key])),
    },
    { keys: ["Backspace"], does: t("Clear the grades"), act: typed(() => grades.clear()) },
    { keys: ["w"], does: t("Write a note. Escape leaves it"), act: () => note.focus() },
    { keys: ["Enter"], does: t("Sign, and go to the next visit"), act: () => isOpen() && form.requestSubmit(sign) },
  ];

  const panel = h("section.decision.stack", { "aria-label": t("Decision") }, overtaken, record, form);
  const pass = async () => (await passToArbitrator(examId, grades.note)) && finish();
  return { bar, panel, history, grades, update, draw, pass, shortcuts: session.may("sign") ? shortcuts : [] };
}

/** Its key is underlined, in a language whose word has that letter. */
function outcomeChoice(key, value) {
  const { text, tone } = LEVELS[value];
  const at = text.toLowerCase().indexOf(key);
  return { value, tone, title: text, label: at < 0 ? text : [text.slice(0, at), h("u", text[at]), text.slice(at + 1)] };
}

function remarkOn(given, implied, level) {
  if (given)
    return (
      level &&
      isMilder(given, level) &&
      t("Milder than “{level}”, at which the visit stands.", { level: levelName(level) })
    );
  return (
    implied &&
    t("Your grades point to “{outcome}”, which is milder than the visit stands. Pick the outcome.", {
      outcome: levelName(implied),
    })
  );
}
