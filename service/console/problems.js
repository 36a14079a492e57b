// Errors as notices that say what to do next.

import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";
import { notice } from "./widgets.js";

// Most refusals end with their own advice. These do not.
const NEXT_STEPS = {
  unreachable: "Check the network, and that the service is running.",
  proxy: "Try again. If it goes on, tell whoever runs the service.",
  unauthorized: "Sign in, then try again.",
  not_found: "It may have been deleted, or belong to another clinic. Look for it in the worklist.",
  upload_too_large: "Export a smaller file, such as a JPEG.",
  image_too_large: "Export it at a lower resolution.",
  image_too_small: "Send the photograph itself rather than a preview.",
  queue_full: "Try again in a few minutes.",
  rate_limited: "Try again in a moment.",
  too_many_transfers: "Try again when those have finished.",
  mask_size_mismatch: "Export the mask at the photograph's size.",
  invalid_polygon: "Clear the outline and draw it again.",
  job_unsuccessful: "Open that photograph and run it again first.",
};

export function explain(error) {
  if (!(error instanceof ApiError)) {
    reportError(error);
    return `The console met an error: ${error.message} Reload the page.`;
  }
  const request = error.status >= 500 && error.requestId && `If it goes on, report request ${error.requestId}.`;
  return [error.message.replaceAll("`", ""), NEXT_STEPS[error.code], request].filter(Boolean).join(" ");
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
