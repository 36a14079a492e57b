// Errors as notices that say what to do next.

import { ApiError } from "../api/requests.js";
import { fill, h } from "./dom.js";
import { language, t } from "./language.js";
import { notice } from "./widgets.js";

const SEND_AGAIN = t("Export it again from the camera, and send that.");
const LATER = t("Try again in a few minutes.");

// By the problem's code. The service words its problems for programmers, in English.
const PROBLEMS = {
  unreachable: t("The service cannot be reached. Check the network, and that the service is running."),
  proxy: t("A server on the way did not pass the request on. Try again. If it goes on, tell whoever runs the service."),
  unauthorized: t("You are no longer signed in. Sign in again."),
  forbidden: t("Your role does not allow this. Ask whoever runs the service."),
  not_found: t("It was not found. It may have been deleted."),
  not_ready: t("It is not ready yet. Try again in a moment."),
  invalid_request: t("Something that was entered is not valid."),
  conflict: t("That cannot be done as things now stand."),
  internal_error: t("The service met an error."),
  time_limit: t("The work took too long, and was stopped."),
  worker_crashed: t("The work broke off each time that it was tried. Tell whoever runs the service."),
  unavailable: [t("The service's database or storage cannot be reached."), LATER],
  disk_full: t("The service's disk is full, so nothing was stored. Tell whoever runs the service."),
  request_timeout: t("The request took too long to arrive. Check the network."),
  queue_full: [t("Too many photographs are waiting."), LATER],
  rate_limited: t("There have been too many requests. Try again in a moment."),
  too_many_transfers: t("Too many large files are on their way. Try again when those have finished."),
  empty_file: [t("The file is empty."), SEND_AGAIN],
  truncated_image: [t("The file ends before its picture does."), SEND_AGAIN],
  damaged_image: [t("The file is damaged."), SEND_AGAIN],
  unsupported_format: t("The file is not a picture that can be read."),
  upload_too_large: t("The file is too large. Export a smaller one, such as a JPEG."),
  image_too_large: t("The picture has too many pixels. Export it at a lower resolution."),
  image_too_small: t("The picture is too small. Send the photograph itself rather than a preview."),
  too_many_frames: t("The file holds too many pictures. Export each on its own."),
  too_many_files: t("This visit has as many photographs as it can hold. Start another."),
  patient_mismatch: t("The photograph belongs to another patient than this visit. Check both."),
  superseded: t("The photograph has been analysed again since. Open the run that counts."),
  job_unsuccessful: t("A photograph's analysis did not finish. Open that photograph and run it again first."),
  exam_changed: t("The visit changed, or someone else signed it, while you had it open. Look at it again."),
  already_read: t("You have already read this visit. Its next reading is another person's."),
  already_signed: t("This visit has already been signed."),
  already_passed: t("This visit is already with an arbitrator."),
  arbitrator_needed: t("Only an arbitrator can settle this visit."),
  two_people: t("The photographs name different people. Correct the visit before signing it as routine."),
  milder_than_grades: t("The outcome is milder than your grades allow. Change one or the other."),
  eye_missing: t("Routine needs each eye to be photographed and gradable, or recorded as absent."),
  eye_absent: t("An eye that is recorded as absent cannot be graded. Clear its grades, or correct the visit."),
  note_required: t("This outcome is milder than an earlier one. Write a note that says why."),
  triage_hidden: t("That is hidden until you have graded the visit."),
  future_time: t("That date is in the future."),
  not_signed: t("The visit has not been signed yet."),
  no_follow_up: t("This visit no longer has a follow-up."),
  held: t("Another grader is reading this visit."),
  unknown_site: t("That site does not exist, or is not yours. Reload the page."),
  too_many_rows: t("That is too much for one spreadsheet. Narrow the filters."),
  cube_too_large: t("That cube is too large. Choose a smaller size."),
  mask_size_mismatch: t("The mask has another size. Export the mask at the photograph's size."),
  mask_inverted: t("The mask seems to be inverted. It must be black where nothing is marked."),
  mask_withheld: t("The service gave no such mask for this photograph, so there is nothing to score."),
  mask_empty: t("The mask marks nothing."),
  not_a_mask: t("That file is not a mask of this kind."),
  not_analysed: t("The photograph has no such result."),
  invalid_polygon: t("That outline encloses no region. Clear it and draw it again."),
  outside_image: t("That point is outside the photograph."),
  outside_field_of_view: t("That point is outside the field of view."),
};

// Each of these has several causes, or a limit, that only the service's own English names.
const WITH_DETAIL = `proxy invalid_request conflict unsupported_format damaged_image upload_too_large image_too_large
  not_a_mask mask_withheld not_analysed invalid_polygon`.split(/\s+/);

// The labels of what a user types, by the API's name for it.
const TYPED = {
  patient: t("Patient"),
  issuer: t("Issued by"),
  patient_name: t("Name"),
  birth_date: t("Birth date"),
  reference: t("Reference"),
  accession: t("Accession number"),
  referrer: t("Referrer"),
  taken_at: t("Taken"),
  due_on: t("Due"),
  note: t("Note"),
};

/** A problem, or a record's `error`, in the words of a clinic. */
export function problemText({ code, detail, errors = [] }) {
  const isEnglish = language.tag === "en";
  if (!PROBLEMS[code]) return isEnglish ? detail : t("The service refused that, with the code {code}.", { code });
  const fields = errors.flatMap(({ pointer }) => TYPED[pointer.split("/")[2]] ?? []);
  const cause = isEnglish && WITH_DETAIL.includes(code) ? detail : [...new Set(fields)].join(", ");
  return [PROBLEMS[code], cause ? `(${cause})` : []].flat().join(" ");
}

/** Something that the user can put right, and no fault of the console's. */
export class Hindrance extends Error {}

export function explain(error) {
  if (error instanceof Hindrance) return error.message;
  if (!(error instanceof ApiError)) {
    reportError(error);
    return t("The console met an error: {error} Reload the page.", { error: error.message });
  }
  const { code, message: detail, errors, status, requestId } = error;
  const request = status >= 500 && requestId && t("If it goes on, report request {requestId}.", { requestId });
  return [problemText({ code, detail, errors }), request].filter(Boolean).join(" ");
}

/** Where a screen or panel shows its latest error. */
export const problemBox = () => h(".problems", { role: "alert" });

export function showProblem(box, error) {
  if (error.name === "AbortError") return;
  const text = explain(error);
  if (box.textContent !== text) fill(box, notice("bad", text));
}

/** A handler that runs `action` one at a time, and shows its failure in `box`. */
export function attempting(box, action) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    const control = event?.submitter ?? event?.currentTarget;
    busy = true;
    control?.setAttribute("aria-busy", "true");
    fill(box);
    try {
      await action(event);
    } catch (error) {
      showProblem(box, error);
    }
    busy = false;
    control?.removeAttribute("aria-busy");
  };
}
