// @ts-check
// Signing in through the clinic's own OpenID provider, and keeping that session alive while the person is there.

import { h } from "../ui/dom.js";
import { t } from "../ui/language.js";
import { erase, post } from "./requests.js";
import { BY_PROVIDER, session } from "./session.js";

/** @import { SignIns } from "api" */

const ACTIVE_EVERY_MS = 60_000;

/** @type {Record<string, string>} */
const FAILURES = {
  refused: t("Your provider knows you, but you have not been added here. Ask whoever runs the service."),
  failed: t("Signing in was canceled, or took too long. Try again."),
  unavailable: t("Your clinic's provider cannot be reached. Try again later, or sign in with a key."),
};

/** Takes the provider's answer out of the address bar. Returns why signing in failed, if it did. */
export function takeProviderAnswer() {
  const answer = new URLSearchParams(location.search).get("sign_in");
  if (!answer) return null;
  history.replaceState(null, "", "/");
  // A link alone must not replace a key that is in use.
  if (answer === "ok" && !session.key) session.begin(BY_PROVIDER, { remember: true });
  return FAILURES[answer] ?? null;
}

/** A button for each clinic that has a provider. */
export async function providerButtons() {
  /** @type {SignIns} */
  const { data } = await (await fetch("/v1/sign-in")).json();
  return data.map(({ clinic, url }) => h("a.button.primary", { href: url }, t("Sign in through {clinic}", { clinic })));
}

export async function endProviderSession() {
  if (session.key === BY_PROVIDER) await erase("/v1/session");
}

/** The screens poll by themselves, so only a key or a pointer shows that someone is there. */
export function reportActivity() {
  let reportedAt = -Infinity;
  /** @param {Event} event */
  function report({ timeStamp }) {
    if (session.key !== BY_PROVIDER || timeStamp - reportedAt < ACTIVE_EVERY_MS) return;
    reportedAt = timeStamp;
    post("/v1/session").catch(() => (reportedAt = -Infinity));
  }
  for (const type of ["keydown", "pointerdown", "wheel", "drop"]) addEventListener(type, report, { passive: true });
}
