// The grid of both eyes' fields: what is done, missing or to retake.

import { h } from "../dom.js";
import { number } from "../format.js";
import { icon } from "../icons.js";
import { thumbnail } from "../thumbnails.js";
import { chooseFiles, pill } from "../widgets.js";
import { CHECKING, EYES, fieldName, FIELDS, VERDICTS } from "../words.js";

export const PROTOCOLS = {
  "one-field": { label: "One field per eye", fields: ["macula"] },
  "two-field": { label: "Two fields per eye", fields: ["disc", "macula"] },
  "three-field": { label: "Three fields per eye", fields: ["disc", "macula", "temporal"] },
};

const DONE = { ...VERDICTS.accept, text: "Done" };
const MISSING = { tone: "warn", icon: "alert", text: "Missing" };
const NOT_TAKEN = { tone: "neutral", icon: "minus", text: "Not taken" };
const POOR = { tone: "warn", icon: "alert", text: "Poor" };
const NOT_NEEDED = { tone: "neutral", icon: "minus", text: "Not needed" };

export function eyeStateOf(summary) {
  if (summary.verdict === "accept") return DONE;
  if (summary.score === null) return { ...MISSING, text: "Not photographed" };
  return summary.missing_fields.length && !summary.retake_fields.length
    ? { ...MISSING, text: "Field missing" }
    : VERDICTS.retake;
}

/** The right eye comes first, as the patient faces the camera. While `checking`, `result` is the last one known. */
export function eyesGrid({ result, protocol, checking }, add) {
  const wanted = (PROTOCOLS[protocol] ?? PROTOCOLS["two-field"]).fields;
  const taken = Object.values(result?.eyes ?? {}).flatMap((summary) => Object.keys(summary.best_shots));
  const fields = Object.keys(FIELDS).filter((field) => wanted.includes(field) || taken.includes(field));
  return Object.keys(EYES).map((eye) => {
    const summary = result?.eyes[eye];
    const score = summary?.score && h("span.hint", `Quality ${number(summary.score, 1)} of 5`);
    const state = checking ? CHECKING : summary && eyeStateOf(summary);
    return h(
      "section.card.eye",
      { "aria-label": EYES[eye] },
      h("header", h("h2", EYES[eye]), score, state && pill(state)),
      h(
        "ul.fields",
        fields.map((field) => cell(eye, field, result, checking, add)),
      ),
    );
  });
}

function cell(eye, field, result, checking, add) {
  const jobId = result?.eyes[eye].best_shots[field];
  const state = result ? fieldStateOf(result, eye, field) : checking ? CHECKING : NOT_TAKEN;
  const name = fieldName(eye, field);
  const picture = jobId
    ? h("a", { href: `#/jobs/${jobId}`, "aria-label": `Open: ${name}`, "data-key": jobId }, thumbnail(jobId))
    : h(
        "button.thumbnail.vacant",
        {
          type: "button",
          "aria-label": `Add: ${name}`,
          "data-key": name,
          onclick: () => chooseFiles((files) => add(files, { eye, field })),
        },
        icon("plus"),
      );
  return h(`li.field.${state.tone}`, { "aria-label": name }, picture, h("div", h("span", FIELDS[field]), pill(state)));
}

function fieldStateOf(result, eye, field) {
  const summary = result.eyes[eye];
  if (summary.retake_fields.includes(field)) return VERDICTS.retake;
  if (summary.missing_fields.includes(field)) return MISSING;
  const best = result.photographs.find((each) => each.job_id === summary.best_shots[field]);
  if (!best) return NOT_TAKEN;
  if (best.verdict === "accept") return DONE;
  // A neighbour covers for it, or the protocol does not ask for it.
  return summary.verdict === "accept" ? NOT_NEEDED : POOR;
}
