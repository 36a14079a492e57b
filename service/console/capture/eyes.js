// The grid of both eyes' fields: what is done, missing or to retake.

import { catalogue, named } from "../api/catalogue.js";
import { photographsOfEye, sortedIn } from "../api/visits.js";
import { h } from "../ui/dom.js";
import { worded } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { t } from "../ui/language.js";
import { thumbnail } from "../ui/thumbnails.js";
import { chooseFiles, pill } from "../ui/widgets.js";
import { CHECKING, EYES, fieldName, fieldNames, LEVELS, qualityOf, signsOf, VERDICTS } from "../ui/words.js";
import { NOT_NEEDED } from "./verdict.js";

const DONE = { ...VERDICTS.accept, text: t("Done") };
const MISSING = { tone: "warn", icon: "alert", text: t("Missing") };
const NOT_TAKEN = { tone: "neutral", icon: "minus", text: t("Not taken") };
const POOR = { tone: "warn", icon: "alert", text: t("Poor") };

function eyeStateOf(summary) {
  if (summary.absent) return { ...NOT_TAKEN, text: t("No eye") };
  if (summary.verdict === "accept") return DONE;
  if (summary.score === null) return { ...MISSING, text: t("Not photographed") };
  return summary.missing_fields.length && !summary.retake_fields.length
    ? { ...MISSING, text: t("Field missing") }
    : VERDICTS.retake;
}

/** While `checking`, `result` is the last one known. */
export function eyesGrid({ result, protocol, checking }, add) {
  const wanted = named(catalogue.protocols, protocol)?.fields ?? [];
  return Object.keys(EYES).map((eye) => {
    const summary = result?.eyes[eye];
    const fields = fieldNames().filter((field) => wanted.includes(field) || summary?.best_shots[field]);
    const score = summary?.score && h("span.hint", qualityOf(summary.score));
    const state = checking ? CHECKING : summary && eyeStateOf(summary);
    const triage = signsOf(summary?.triage).length > 0 && LEVELS[summary.triage.level];
    // Without a protocol, one photograph of any field is enough.
    const cells = (fields.length ? fields : [null]).map((field) => cell(eye, field, result, add));
    return h(
      "section.card.eye",
      { "aria-label": EYES[eye] },
      h("header", h("h2", EYES[eye]), score, pill(triage), pill(state)),
      h("ul.fields", cells),
    );
  });
}

function cell(eye, field, result, add) {
  const jobId = field
    ? result?.eyes[eye].best_shots[field]
    : photographsOfEye(result, eye).findLast((each) => each.use === "field_unknown")?.job_id;
  const state = result ? fieldStateOf(result.eyes[eye], field, sortedIn(result, jobId)) : NOT_TAKEN;
  const name = fieldName(eye, field);
  const onclick = () => chooseFiles((files) => add(files, { eye, field }));
  const picture = jobId
    ? h("a", { href: `#/jobs/${jobId}`, "aria-label": t("Open: {name}", { name }), "data-key": name }, thumbnail(jobId))
    : h(
        "button.thumbnail.vacant",
        { type: "button", "aria-label": t("Add: {name}", { name }), "data-key": name, onclick },
        icon("plus"),
      );
  const caption = h("div", h("span", field ? worded(field) : t("Any field")), pill(state));
  return h(`li.field.${state.tone}`, { "aria-label": name }, picture, caption);
}

function fieldStateOf(summary, field, best) {
  if (summary.absent) return NOT_NEEDED;
  if (!field) return best ? eyeStateOf(summary) : MISSING;
  if (summary.retake_fields.includes(field)) return VERDICTS.retake;
  if (summary.missing_fields.includes(field)) return MISSING;
  if (!best) return NOT_TAKEN;
  if (best.verdict === "accept") return DONE;
  // A neighbour covers for it, or the protocol does not ask for it.
  return summary.verdict === "accept" ? NOT_NEEDED : POOR;
}
