// The one screen that is shown. All that it starts, and each dialog that it opens, ends with it.

import { fill, h } from "./dom.js";
import { t } from "./language.js";
import { emptyState, heading } from "./widgets.js";

let leaving = new AbortController();

export const screenSignal = () => leaving.signal;

/** `screen` is given a signal that says when it is left, and returns its element. */
export function present(screen) {
  leaving.abort();
  leaving = new AbortController();
  const main = fill(document.querySelector("main"), screen(leaving.signal));
  scrollTo(0, 0);
  (main.querySelector("[data-first]") ?? main.querySelector("h1")).focus();
}

export const deadEnd = (title, advice) => () =>
  h(".page", heading(title), emptyState(t("Nothing to show"), advice, "#/", t("Go to the start")));

/** For `keepFresh`: what was deleted leaves the screen. */
export const whenGone = (title) => () =>
  present(deadEnd(title, t("It has been deleted, or it belongs to another clinic.")));
