// A visit's files: those on their way, and those that have arrived.

import { session } from "../api/session.js";
import { sortedIn } from "../api/visits.js";
import { photographActions } from "../corrections/photograph.js";
import { h, redraw } from "../ui/dom.js";
import { rich, t } from "../ui/language.js";
import { thumbnail } from "../ui/thumbnails.js";
import { actionMenu, button, pill, quoted } from "../ui/widgets.js";
import { placeOf, setbackOf, VERDICTS } from "../ui/words.js";
import { uploads } from "./uploads.js";
import { adviceIn, NOT_NEEDED, verdictIn } from "./verdict.js";

const NOTES = {
  surpassed: t("A better shot of this field counts instead."),
  eye_unknown: t("Its eye was not recognised."),
  field_unknown: t("Its field was not recognised."),
};

function noteOn(use) {
  if (use === "surpassed" || !NOTES[use]) return NOTES[use];
  const remedy = session.may("correct")
    ? t("Correct its label, or retake it.")
    : t("Retake it, or ask a photographer or grader to correct its label.");
  return `${NOTES[use]} ${remedy}`;
}

/** Every visit's unsent files, so that none is forgotten when the next patient comes. */
export function drawUnsent(element, visit) {
  const shown = uploads.unsent.filter((each) => each.visit === visit || !each.refused);
  const rows = () => shown.map((each) => unsentRow(each, visit));
  const states = shown.map(({ key, error }) => [key, error]);
  redraw(element, states, () => shown.length > 0 && h("ul.card.files", { "aria-label": t("Uploads") }, rows()));
  // Progress is set in place: a button that is replaced under a finger misses its tap.
  for (const { key, percent } of shown)
    element.querySelector(`progress[data-key="${key}"]`)?.setAttribute("value", percent ?? 0);
}

function unsentRow(each, visit) {
  const { file, key, error, refused, canceled } = each;
  const action = (label, act, place) => button(label, () => act(each), ".small", { "data-key": `${place} ${key}` });
  const actions = error
    ? [
        !refused && action(t("Try again"), uploads.retry.bind(uploads), "first"),
        action(refused ? t("Dismiss") : t("Discard"), uploads.remove.bind(uploads), "second"),
      ]
    : action(t("Cancel"), uploads.cancel.bind(uploads), "first");
  const text = h(
    ".file-text",
    h("strong", quoted(file.name)),
    each.visit !== visit && h("p.hint", rich("For an earlier patient: {patient}", { patient: each.visit.name })),
    error
      ? h("p.failure", error)
      : h("progress", { max: 100, value: 0, "aria-label": t("Upload progress"), "data-key": key }),
    error && !refused && !canceled && h("p.hint", t("It is tried again by itself while this page is open.")),
  );
  return h("li.file", text, h(".actions", actions));
}

export function photographList({ stored, summary, fileNames }, onChange) {
  const jobs = stored?.jobs.filter((job) => sortedIn(summary, job.id)?.use !== "rerun") ?? [];
  const rows = jobs.map((job) => photographRow(job, summary, fileNames.get(job.id), onChange));
  return rows.length > 0 && h("ul.card.files", { "aria-label": t("Photographs") }, rows.reverse());
}

function photographRow(job, result, fileName, onChange) {
  const [sorted, verdict, advice] = [sortedIn(result, job.id), verdictIn(result, job), adviceIn(result, job)];
  const usable = job.result?.image.kind === "fundus" && verdict === VERDICTS.accept;
  const remark = usable
    ? advice && t("Usable. For a better shot: {advice}", { advice })
    : verdict !== NOT_NEEDED && advice;
  const note = (verdict !== VERDICTS.retake && noteOn(sorted?.use)) || remark;
  const link = h(
    "a.file",
    { href: `#/jobs/${job.id}`, "data-key": job.id },
    thumbnail(job.result && job.id),
    h(
      ".file-text",
      h("strong", placeOf(job, sorted)),
      fileName && h("p.hint", quoted(fileName)),
      note && h("p", note),
      h(".actions.marks", pill(verdict), job.result && pill(setbackOf(job))),
    ),
  );
  const corrections = actionMenu(t("Correct"), photographActions(job, onChange));
  corrections?.firstChild.setAttribute("data-key", `correct ${job.id}`);
  return h("li.arrived", link, corrections);
}
