// Correcting a photograph's label, moving it to the right visit, and deleting it.

import { identifierOf, issuerOf, searchVisits } from "../api/patients.js";
import { keepFresh } from "../api/polling.js";
import { erase, filled, newIdempotencyKey, patch, post, unlessGone } from "../api/requests.js";
import { session } from "../api/session.js";
import { ask, confirmed } from "../ui/dialogs.js";
import { h, redraw } from "../ui/dom.js";
import { line, moment, worded } from "../ui/format.js";
import { rich, t } from "../ui/language.js";
import { Hindrance, problemBox } from "../ui/problems.js";
import { button, labelled, quoted, select } from "../ui/widgets.js";
import { EYES, fieldNames, issuedBy, nameOf, placeOf, sizeOf } from "../ui/words.js";

const VISITS_OFFERED = 5;

/** The buttons that the key allows. `onChange` is given the run that now stands for the photograph, or null. */
export function photographActions(job, onChange) {
  const action = (label, act) =>
    button(label, async () => {
      const outcome = await act(job);
      if (outcome) onChange(outcome.id ? outcome : null);
    });
  return [
    session.may("correct") && [action(t("Correct the label"), relabel), action(t("Move to another visit"), move)],
    session.may("erase") && action(t("Delete photograph"), remove),
  ].flat();
}

const described = (job) => [nameOf(job), `: ${placeOf(job).toLowerCase()}.`];

function relabel(job) {
  const fields = Object.fromEntries([...fieldNames(), "external"].map((name) => [name, worded(name)]));
  const choice = (label, name, choices) =>
    labelled(label, select({ name }, { "": t("Not stated"), ...choices }, job.input[name] ?? ""));
  const content = [
    h("p", described(job)),
    h(".pairs", choice(t("Eye"), "eye", EYES), choice(t("Field"), "field", fields)),
    h("p.hint", t("The photograph is analysed again. A label that the picture contradicts is flagged.")),
  ];
  const attempt = newIdempotencyKey();
  return ask(t("Correct the label"), content, t("Save"), ({ eye, field }) => {
    const json = { eye: eye || null, field: field || null, priority: "capture" };
    return post(`/v1/jobs/${job.id}/reruns`, { json, idempotencyKey: [attempt, eye, field].join() });
  });
}

async function move(job) {
  const closing = new AbortController();
  const [problems, offers] = [problemBox(), h(".offers", { role: "radiogroup", "aria-label": t("Visit") })];
  const search = h("input", { name: "patient", maxlength: 128, autocomplete: "off", placeholder: t("Identifier") });
  const offer = (value, ...label) =>
    h("label.choice", h("input", { type: "radio", name: "exam", value, required: true }), h("span", label));
  const issuer = (record) => issuedBy(issuerOf(record));
  const about = (...parts) => [" ", h("span.hint", line(...parts))];
  const visitOffer = (exam) =>
    offer(exam.id, h("strong", nameOf(exam)), about(issuer(exam), moment(exam.taken_at), sizeOf(exam)));

  search.oninput = keepFresh(closing.signal, problems, async () => {
    const patient = search.value.trim();
    const { data } = await searchVisits(filled({ patient, limit: VISITS_OFFERED + 1 }), closing.signal);
    const others = data.filter(({ id }) => id !== job.exam_id).slice(0, VISITS_OFFERED);
    // A choice never outlasts the list that it was made from.
    redraw(offers, [patient, others.map(({ id }) => id)], () => [
      others.map(visitOffer),
      patient &&
        patient !== identifierOf(job) &&
        offer("new", rich("A new visit of {patient}", { patient: h("strong", quoted(patient)) }), about(issuer(job))),
    ]);
    return Infinity;
  });

  const content = [h("p", described(job)), labelled(t("Patient it belongs to"), search), offers, problems];
  return ask(t("Move this photograph"), content, t("Move"), ({ patient, exam }) => {
    if (!exam) throw new Hindrance(t("Type the patient's identifier, and choose a visit."));
    const place = exam === "new" ? { patient: patient.trim(), issuer: issuerOf(job) } : { exam_id: exam };
    return patch(`/v1/jobs/${job.id}`, place);
  }).finally(() => closing.abort());
}

function remove(job) {
  const consequence = [described(job), " ", t("It is erased for good, with every run of it and their results.")];
  const erasing = () => erase(`/v1/jobs/${job.id}/photograph`).catch(unlessGone);
  return confirmed(t("Delete this photograph?"), consequence, t("Delete"), erasing);
}
