// Signing in, with a typed key or a link's, and signing out.

import { endProviderSession, providerButtons } from "./api/provider.js";
import { get } from "./api/requests.js";
import { session } from "./api/session.js";
import { isAnyUnsent, tray } from "./capture/tray.js";
import { uploads } from "./capture/uploads.js";
import { languageChoice } from "./masthead.js";
import { announce } from "./ui/announcements.js";
import { confirmed } from "./ui/dialogs.js";
import { fill, h } from "./ui/dom.js";
import { rich, t } from "./ui/language.js";
import { attempting, explain, problemBox } from "./ui/problems.js";
import { button, heading, labelled, notice } from "./ui/widgets.js";

const NOT_VALID = t("That key is not valid. Check that all of it was copied, or ask for a new one.");
const REVOKED = t("Your key is no longer valid. Sign in with a new one.");
const WAITING = t("Some photographs have not been sent. They will be, if the new key is the same clinic's.");
const ENDED = t("Your session has ended. Sign in again.");
const HEADER_SAFE = /^[!-~]+$/;

/** Loads a new page, so that no patient's data stays in this one's memory. */
export async function leavePage(nextKey, options) {
  const warning = t("Some photographs have not reached the service. Going on abandons them.");
  if (isAnyUnsent() && !(await confirmed(t("Abandon unsent photographs?"), warning, t("Abandon")))) return;
  try {
    await endProviderSession();
  } catch (error) {
    if (session.key) return announce("sign-out", "bad", [t("You are still signed in."), " ", explain(error)]);
  }
  for (const each of uploads.unsent) uploads.remove(each);
  tray.discard(tray.items);
  session.end(nextKey, options);
}

export function signInScreen(linkKey, providerFailure) {
  const [problems, providers] = [problemBox(), h(".stack.providers")];

  async function signIn(key, options) {
    const holder = await holderOf(key);
    if (!holder) return fill(problems, notice("bad", NOT_VALID));
    // A page that has served a key goes on only to finish sending the same clinic's photographs.
    const goesOn = !session.holder || (isAnyUnsent() && holder.clinic === session.holder.clinic);
    return goesOn ? session.begin(key, options) : leavePage(key, options);
  }

  const followLink = attempting(problems, () => signIn(linkKey));
  // A link alone must never move a signed-in user's next photographs to another clinic.
  const content = session.key ? switching(followLink) : keyForm(problems, signIn);
  if (linkKey && !session.key) followLink();
  else if (session.revoked)
    fill(problems, notice("warn", session.holder?.signed_in ? ENDED : REVOKED, isAnyUnsent() && [" ", WAITING]));
  else if (providerFailure) fill(problems, notice("bad", providerFailure));
  if (!session.key)
    providerButtons().then(
      (buttons) => fill(providers, buttons),
      () => {},
    );
  const brand = h("span.brand", h("img", { src: "/console/logo.svg", alt: "" }), "Fundusight");
  return h(".sign-in", brand, h(".card", heading(t("Sign in")), problems, providers, content), languageChoice());
}

async function holderOf(key) {
  if (!HEADER_SAFE.test(key)) return null;
  try {
    return await get("/v1/key", { key });
  } catch (error) {
    if (error.code === "unauthorized") return null;
    throw error;
  }
}

function keyForm(problems, signIn) {
  const key = h("input", { type: "password", autocomplete: "current-password", required: true, "data-first": true });
  const remember = h("input", { type: "checkbox" });
  return h(
    "form.stack",
    { onsubmit: attempting(problems, () => signIn(key.value.trim(), { remember: remember.checked })) },
    labelled(t("API key"), key),
    h("label.choice", remember, t("Stay signed in on this device")),
    h("button.button.primary", t("Sign in")),
    h(
      "p.hint",
      rich("No key? Whoever runs the service makes one with {command}.", {
        command: h("code", "fundusight keys create CLINIC"),
      }),
    ),
  );
}

function switching(followLink) {
  return h(
    ".stack",
    h("p", t("You are already signed in, and this link has another key. It may belong to another clinic.")),
    button(t("Keep my key"), () => session.dispatchEvent(new Event("change")), ".primary"),
    button(t("Use the link's key"), followLink),
  );
}
