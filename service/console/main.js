// Shows the screen that the address names. Addresses and titles hold ids only, since browsers keep them.

import { captureScreen } from "./capture/screen.js";
import { uploads } from "./capture/uploads.js";
import { comparisonScreen } from "./comparison/screen.js";
import { fill, h, redraw } from "./dom.js";
import { counted } from "./format.js";
import { session, takeLinkKey } from "./session.js";
import { signInScreen } from "./sign-in.js";
import { viewerScreen } from "./viewer/screen.js";
import { confirmed, emptyState } from "./widgets.js";
import { worklistScreen } from "./worklist/screen.js";

const ROUTES = [
  { path: /^(?:#\/capture)?$/, title: "Capture", section: "#/capture", screen: captureScreen },
  { path: /^#\/exams\/(\w+)$/, title: "Capture", section: "#/capture", screen: captureScreen },
  { path: /^#\/worklist(?:\/(visits))?$/, title: "Worklist", section: "#/worklist", screen: worklistScreen },
  { path: /^#\/jobs\/(\w+)(?:\/(workbench))?$/, title: "Photograph", screen: viewerScreen },
  { path: /^#\/compare\/(\w+)\/(\w+)$/, title: "Comparison", screen: comparisonScreen },
  { path: /^/, title: "No such page", screen: unknownScreen },
];

const main = document.querySelector("main");
const masthead = document.querySelector(".masthead");
let leaving = new AbortController();

function show() {
  leaving.abort();
  leaving = new AbortController();
  const linkKey = takeLinkKey();
  const signedIn = session.key && (!linkKey || linkKey === session.key);
  const route = signedIn ? ROUTES.find(({ path }) => path.test(location.hash)) : { title: "Sign in" };

  document.title = `${route.title} · Fundusight`;
  masthead.hidden = !signedIn;
  for (const link of masthead.querySelectorAll("nav a")) link.ariaCurrent = link.hash === route.section ? "page" : null;
  fill(
    main,
    signedIn ? route.screen(leaving.signal, ...route.path.exec(location.hash).slice(1)) : signInScreen(linkKey),
  );
  (main.querySelector("#key") ?? main.querySelector("h1")).focus();
}

function unknownScreen() {
  return h(
    ".page",
    h("h1", { tabindex: -1 }, "No such page"),
    emptyState("This address leads nowhere", "Find the photograph or visit in the worklist.", "#/worklist", "Worklist"),
  );
}

function showUnsent() {
  const count = uploads.unsent.filter((upload) => upload.error).length;
  redraw(document.querySelector("#unsent"), count, () =>
    count ? h("a.pill.bad", { href: "#/capture" }, `${counted(count, "file")} not sent`) : null,
  );
}

async function signOut() {
  const warning = "Some photographs have not reached the service. Signing out abandons them.";
  if (uploads.atRisk && !(await confirmed("Sign out?", warning, "Sign out"))) return;
  for (const upload of uploads.unsent) uploads.remove(upload);
  session.forget();
  // A new page, so that no patient's data stays in this one's memory.
  location.replace("/");
}

addEventListener("hashchange", show);
session.addEventListener("change", show);
uploads.addEventListener("change", showUnsent);
document.querySelector("#sign-out").addEventListener("click", signOut);
addEventListener("beforeunload", (event) => uploads.atRisk && event.preventDefault());
// A file dropped where nothing takes it would replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
show();
