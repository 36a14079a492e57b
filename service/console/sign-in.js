// Signing in, with a typed key or a link's.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { attempting, problemBox } from "./problems.js";
import { session } from "./session.js";
import { button, labelled, notice } from "./widgets.js";

const NOT_VALID = "That key is not valid. Check that all of it was copied, or ask for a new one.";
const HEADER_SAFE = /^[!-~]+$/;

export function signInScreen(linkKey) {
  const problems = problemBox();

  async function signIn(key, options) {
    if (await isValid(key)) session.begin(key, options);
    else fill(problems, notice("bad", NOT_VALID));
  }

  const followLink = attempting(problems, () => signIn(linkKey));
  // A link alone must never move a signed-in user's next photographs to another clinic.
  const content = session.key ? switching(followLink) : keyForm(problems, signIn);
  if (linkKey && !session.key) followLink();
  else if (session.revoked) fill(problems, notice("warn", "Your key is no longer valid. Sign in with a new one."));
  const brand = h("span.brand", h("img", { src: "/console/logo.svg", alt: "" }), "Fundusight");
  return h(".sign-in", brand, h(".card", h("h1", { tabindex: -1 }, "Sign in"), problems, content));
}

async function isValid(key) {
  if (!HEADER_SAFE.test(key)) return false;
  try {
    return Boolean(await get("/v1/jobs?limit=1", { key }));
  } catch (error) {
    if (error.code === "unauthorized") return false;
    throw error;
  }
}

function keyForm(problems, signIn) {
  const key = h("input", { id: "key", type: "password", autocomplete: "current-password", required: true });
  const remember = h("input", { type: "checkbox" });
  return h(
    "form.stack",
    { onsubmit: attempting(problems, () => signIn(key.value.trim(), { remember: remember.checked })) },
    labelled("API key", key),
    h("label.choice", remember, "Stay signed in on this device"),
    h("button.button.primary", "Sign in"),
    h("p.hint", "No key? Whoever runs the service makes one with ", h("code", "fundusight keys create CLINIC"), "."),
  );
}

function switching(followLink) {
  return h(
    ".stack",
    h("p", "You are already signed in, and this link has another key. It may belong to another clinic."),
    button("Keep my key", () => session.dispatchEvent(new Event("change")), ".primary"),
    button("Use the link's key", followLink),
  );
}
