// News that must be seen on whichever screen is open. It stands under the masthead until it is dismissed.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./language.js";

const ICONS = { good: "check" };
const standing = new Map();

/** It takes the place of an earlier one on the same `topic`. With `until`, a signal, it also goes by itself. */
export function announce(topic, tone, text, { actions, until, onDismiss } = {}) {
  function onclick() {
    withdraw(topic);
    onDismiss?.();
  }
  const dismiss = { type: "button", "aria-label": t("Dismiss"), onclick };
  const words = h("p", { role: tone === "good" ? "status" : "alert" });
  const element = h(
    `.announcement.${tone}`,
    icon(ICONS[tone] ?? "alert"),
    words,
    h(".actions", actions),
    h("button.bare", dismiss, icon("close")),
  );
  withdraw(topic);
  standing.set(topic, element);
  document.querySelector("#announcements").append(element);
  fill(words, text);
  until?.addEventListener("abort", () => standing.get(topic) === element && withdraw(topic));
}

export function withdraw(topic) {
  const element = standing.get(topic);
  if (element?.contains(document.activeElement)) document.querySelector("h1").focus({ preventScroll: true });
  element?.remove();
  standing.delete(topic);
}
