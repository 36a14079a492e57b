// Shows the screen that the address names. Addresses and titles hold ids only, since browsers keep them.

import { loadCatalogue } from "./api/catalogue.js";
import { keepFresh } from "./api/polling.js";
import { reportActivity, takeProviderAnswer } from "./api/provider.js";
import { get } from "./api/requests.js";
import { session, takeLinkKey } from "./api/session.js";
import { auditScreen } from "./audit/screen.js";
import { desk } from "./capture/desk.js";
import { folder } from "./capture/folder.js";
import { captureScreen } from "./capture/screen.js";
import { isAnyUnsent } from "./capture/tray.js";
import { comparisonScreen } from "./comparison/screen.js";
import { followUpScreen } from "./follow-up/screen.js";
import { photographsScreen } from "./lists/photographs.js";
import { queueScreen } from "./lists/queue.js";
import { drawMasthead } from "./masthead.js";
import { patientScreen } from "./patient/screen.js";
import { leavePage, signInScreen } from "./sign-in.js";
import { statisticsScreen } from "./statistics/screen.js";
import { announce } from "./ui/announcements.js";
import { h } from "./ui/dom.js";
import { ignoreStrayClicks } from "./ui/double-clicks.js";
import { t } from "./ui/language.js";
import { problemBox } from "./ui/problems.js";
import { deadEnd, present, screenSignal } from "./ui/screens.js";
import { heading } from "./ui/widgets.js";
import { ROLES } from "./ui/words.js";
import { viewerScreen } from "./viewer/screen.js";
import { visitScreen } from "./visit/screen.js";

// `needs` is a permission. A tab is shown to those with one of `tabFor`, if it is only of use to some.
const ROUTES = [
  { path: /^#\/capture$/, tab: "#/capture", title: t("Capture"), screen: captureScreen, needs: "send" },
  { path: /^#\/visits$/, tab: "#/visits", title: t("Visits"), screen: queueScreen, needs: "read" },
  {
    path: /^#\/follow-up$/,
    tab: "#/follow-up",
    title: t("Follow-up"),
    screen: followUpScreen,
    needs: "read",
    tabFor: ["correct"],
  },
  {
    path: /^#\/photographs(?:\/(\w+))?$/,
    tab: "#/photographs",
    title: t("Photographs"),
    screen: photographsScreen,
    needs: "read_own",
  },
  {
    path: /^#\/statistics$/,
    tab: "#/statistics",
    title: t("Statistics"),
    screen: statisticsScreen,
    needs: "read",
    tabFor: ["arbitrate", "audit"],
  },
  { path: /^#\/audit(?:\/(\w+))?$/, tab: "#/audit", title: t("Audit trail"), screen: auditScreen, needs: "audit" },
  { path: /^#\/exams\/(\w+)$/, title: t("Visit"), screen: visitScreen, needs: "read" },
  { path: /^#\/patients\/(\w+)$/, title: t("Patient"), screen: patientScreen, needs: "read" },
  { path: /^#\/jobs\/(\w+)(?:\/(workbench))?$/, title: t("Photograph"), screen: viewerScreen, needs: "read_own" },
  { path: /^#\/compare\/(\w+)\/(\w+)$/, title: t("Comparison"), screen: comparisonScreen, needs: "correct" },
];
const HELPERS = {
  send: t("A photographer can do this for you."),
  read: t("A photographer or a grader can do this for you."),
  correct: t("A photographer or a grader can do this for you."),
  audit: t("An officer or an admin can do this for you."),
};
const STARTS = { grader: "#/visits", arbitrator: "#/visits", officer: "#/audit" };
const UNKNOWN = { title: t("No such page"), screen: deadEnd(t("No such page"), t("Check the address.")) };

const frame = document.querySelector("#frame");
const providerFailure = takeProviderAnswer();
let admittedKey = null;

function barred({ needs }) {
  const title = t("Not open to your role");
  const yours = t("Your role is {role}.", { role: ROLES[session.holder.role].toLowerCase() });
  return { title, screen: deadEnd(title, `${yours} ${HELPERS[needs]}`) };
}

function routeNow() {
  const linkKey = takeLinkKey();
  if (!session.key || (linkKey && linkKey !== session.key)) {
    return { title: t("Sign in"), screen: () => signInScreen(linkKey, providerFailure), bare: true };
  }
  if (admittedKey !== session.key) return { title: t("Connecting"), screen: connectingScreen, bare: true };
  if (["", "#/"].includes(location.hash)) {
    history.replaceState(null, "", STARTS[session.holder.role] ?? "#/capture");
  }
  const route = ROUTES.find(({ path }) => path.test(location.hash));
  if (!route) return UNKNOWN;
  return session.may(route.needs) ? route : barred(route);
}

function show() {
  const route = routeNow();
  document.title = `${route.title} · Fundusight`;
  frame.hidden = Boolean(route.bare);
  if (!route.bare) drawMasthead(session.holder, tabsAt(route), () => leavePage());
  present((signal) => route.screen(signal, ...(route.path?.exec(location.hash).slice(1) ?? [])));
}

function connectingScreen(signal) {
  const problems = problemBox();
  keepFresh(signal, problems, async () => {
    const [holder] = await Promise.all([get("/v1/key", { signal }), loadCatalogue(signal)]);
    session.admit(holder);
    admittedKey = session.key;
    if (session.may("send")) {
      desk.resume();
      folder.resume();
    }
    show();
    return Infinity;
  });
  return h(".sign-in", heading(t("Connecting…")), problems);
}

function tabsAt(current) {
  const isOffered = ({ tab, needs, tabFor = [needs] }) => tab && tabFor.some((each) => session.may(each));
  return ROUTES.filter(isOffered).map((route) => ({ ...route, isCurrent: route === current }));
}

/** A file dropped where nothing takes it would otherwise replace the page. */
function refuseDrop(event) {
  if (event.defaultPrevented) return;
  event.preventDefault();
  if (!event.dataTransfer.files.length || frame.hidden) return;
  const advice = t("That file was not sent. Photographs are added in Capture, where you see whose visit they join.");
  const actions = h("a.button.small", { href: "#/capture" }, t("Open Capture"));
  announce("drop", "warn", advice, { actions, until: screenSignal() });
}

// Lists find their own place again, once their rows have arrived.
history.scrollRestoration = "manual";
addEventListener("hashchange", show);
session.addEventListener("change", show);
addEventListener("beforeunload", (event) => isAnyUnsent() && event.preventDefault());
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", refuseDrop);
ignoreStrayClicks();
reportActivity();
show();
