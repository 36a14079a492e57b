// The keys for looking through a visit.

import { overlays } from "../picture/overlays.js";
import { viewKeys } from "../stage/gestures.js";
import { t } from "../ui/language.js";
import { EYES } from "../ui/words.js";

const LAYOUTS = [null, ...Object.keys(EYES)];
const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];

export function lookingKeys(panes, display, evidence) {
  let reason = -1;

  function nextReason() {
    const reasons = evidence.querySelectorAll(".shows-evidence");
    reasons[++reason % reasons.length]?.click();
  }

  /** Goes on with the tour under way, or starts one in the first picture that has candidates. */
  function step(by) {
    const touring = panes.pictures.filter(({ tour }) => tour.isOn);
    for (const picture of touring.length ? touring : panes.pictures.slice(panes.eye ? -1 : 0)) {
      picture.step(by);
      if (picture.tour.isOn) return;
    }
  }

  // Of two visits that move together, moving one is enough.
  const move = (key) =>
    (panes.areTied ? panes.pictures.slice(-1) : panes.pictures).forEach(({ stage }) => viewKeys(stage)[key]());
  const toggleOverlays = () =>
    display.set({ hidden: display.hidden.length ? [] : overlays().map(({ group }) => group) });

  return [
    { keys: ["e"], does: t("The evidence for each reason in turn"), act: nextReason },
    { keys: [",", "."], does: t("Previous and next candidate"), act: (key) => step(key === "." ? 1 : -1) },
    { keys: ["f"], does: t("Next field"), act: () => panes.nextField() },
    {
      keys: ["v"],
      does: t("Both eyes, or one beside its previous visit"),
      act: () => panes.showEye(LAYOUTS[(LAYOUTS.indexOf(panes.eye) + 1) % LAYOUTS.length]),
    },
    { keys: ["o"], does: t("Overlays off and on"), act: toggleOverlays },
    {
      keys: ["c"],
      does: t("Colour or red-free"),
      act: () => display.set({ view: display.view === "colour" ? "red-free" : "colour" }),
    },
    { keys: ["+", "=", "-"], shown: ["+", "-"], does: t("Zoom"), act: move, repeats: true },
    { keys: ARROWS, shown: [..."←→↑↓"], does: t("Pan"), act: move, repeats: true },
    { keys: ["Escape"], does: t("The whole photographs"), act: () => panes.pictures.forEach(({ tour }) => tour.end()) },
  ];
}
