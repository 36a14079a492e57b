// Questions that must be answered before going on.

import { h } from "./dom.js";
import { t } from "./language.js";
import { attempting, problemBox } from "./problems.js";
import { screenSignal } from "./screens.js";
import { button } from "./widgets.js";

/** Shows the dialog until it is closed or its screen is left. */
function opened(title, ...content) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", title), content);
  document.body.append(dialog);
  dialog.showModal();
  dialog.addEventListener("close", () => dialog.remove());
  screenSignal().addEventListener("abort", () => dialog.close());
  return dialog;
}

/** What `act` returns for the form's values, or null if the user cancels. A failure is shown, and can be retried. */
export function ask(title, content, action, act, { danger = false } = {}) {
  return new Promise((resolve) => {
    const problems = problemBox();
    // What is on its way cannot be called back, so the dialog stays until it has worked or failed.
    let isUnderWay = false;
    const cancel = button(t("Cancel"), () => isUnderWay || dialog.close(), "", { autofocus: danger });
    const onsubmit = attempting(problems, async () => {
      cancel.ariaDisabled = isUnderWay = true;
      try {
        resolve((await act(Object.fromEntries(new FormData(form)))) ?? true);
        dialog.close();
      } finally {
        cancel.ariaDisabled = isUnderWay = false;
      }
    });
    const answers = h(
      ".actions.answers",
      cancel,
      h(danger ? "button.button.danger" : "button.button.primary", action),
    );
    const form = h("form.stack", { onsubmit }, content, problems, answers);
    const dialog = opened(title, form);
    dialog.addEventListener("keydown", (event) => isUnderWay && event.key === "Escape" && event.preventDefault());
    dialog.addEventListener("close", () => resolve(null));
  });
}

/** Whether the user agreed to something that cannot be undone, and `act` has done it. */
export const confirmed = (question, consequence, action, act = () => {}) =>
  ask(question, h("p", consequence), action, async () => void (await act()), { danger: true });

export function tell(title, content) {
  const close = button(t("Close"), () => dialog.close());
  const dialog = opened(title, h(".stack", content, h(".actions.answers", close)));
}
