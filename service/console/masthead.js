// @ts-check
// The bar over every screen: where one can go, who is signed in, and what has not been sent.

import { tray } from "./capture/tray.js";
import { uploads } from "./capture/uploads.js";
import { fill, h, redraw } from "./ui/dom.js";
import { line } from "./ui/format.js";
import { chooseLanguage, language, ownName, t, tn } from "./ui/language.js";
import { quoted, select } from "./ui/widgets.js";
import { ROLES } from "./ui/words.js";

/** @import { Key } from "api" */
/** @typedef {{tab: string, title: string, isCurrent: boolean}} Tab */

const unsent = h("span.actions", { id: "unsent", role: "status" });

export function languageChoice() {
  const names = Object.fromEntries(language.offered.map((tag) => [tag, ownName(tag)]));
  const choice = select({ "aria-label": t("Language"), class: "language" }, names, language.tag);
  choice.addEventListener("change", () => chooseLanguage(choice.value));
  return choice;
}

/**
 * @param {Key} holder
 * @param {Tab[]} tabs
 * @param {() => void} signOut
 */
export function drawMasthead({ name, role, clinic, site }, tabs, signOut) {
  const links = tabs.map(({ tab, title, isCurrent }) =>
    h("a", { href: tab, "aria-current": isCurrent && "page" }, title),
  );
  fill(
    document.querySelector(".masthead"),
    h("span.brand", h("img", { src: "/console/logo.svg", alt: "" }), h("span", "Fundusight")),
    h("nav", { "aria-label": t("Main") }, links),
    unsent,
    h("span.hint", { id: "holder" }, line(name && quoted(name), ROLES[role], quoted(clinic), site && quoted(site))),
    h("a.quiet", { href: "/docs", target: "_blank" }, t("API docs")),
    languageChoice(),
    h("button.quiet", { type: "button", onclick: signOut }, t("Sign out")),
  );
  document.querySelector("#announcements")?.setAttribute("aria-label", t("Announcements"));
}

function showUnsent() {
  const late = uploads.unsent.filter((each) => each.delayed && !each.refused).length;
  const waiting = tray.items.length;
  redraw(unsent, [late, waiting], () => [
    late > 0 && h("a.pill.bad", { href: "#/capture" }, tn("{count} file not sent", "{count} files not sent", late)),
    waiting > 0 && h("a.pill.warn", { href: "#/capture" }, tn("{count} file waits", "{count} files wait", waiting)),
  ]);
}

uploads.addEventListener("change", showUnsent);
tray.addEventListener("change", showUnsent);
