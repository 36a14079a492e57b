// A triage's reasons, each with a button that shows its evidence.

import { catalogue, named } from "../api/catalogue.js";
import { h } from "./dom.js";
import { listed, worded } from "./format.js";
import { icon } from "./icons.js";
import { t } from "./language.js";
import { button } from "./widgets.js";
import { EYES, LEVELS, reasonName, reasonText } from "./words.js";

export const SIDES = { right: t("Right"), left: t("Left") };

/**
 * What holds of both eyes is said once. `evidenceOf` is given a reason with its `eye`, and gives the function that
 * shows its evidence, or nothing if it has none.
 */
export function reasonList(triage, evidenceOf) {
  function mark(reason) {
    const [show, side] = [evidenceOf(reason), SIDES[reason.eye]];
    const name = [t("Show"), EYES[reason.eye], reasonText(reason)].filter(Boolean).join(": ");
    if (!show) return side && h("span.hint", side);
    return button(side ?? t("Show"), show, ".small.shows-evidence", { "aria-label": name, "data-key": name });
  }

  function row(alike) {
    const [{ level, code }, said] = [alike[0], reasonText(alike[0])];
    const words = level === "ungradable" ? h("span.doubt", said) : h("span", { title: said }, reasonName(code));
    return h(
      `li.reason.${LEVELS[level].tone}`,
      icon(LEVELS[level].icon),
      words,
      alike.toSorted((a, b) => (b.eye === "right") - (a.eye === "right")).map(mark),
    );
  }

  const rows = Object.values(Object.groupBy(triage.reasons, reasonText)).map(row);
  const unassessed = triage.not_assessed.map((name) => named(catalogue.analyses, name)?.label ?? worded(name));
  return [
    rows.length > 0 && h("ul.reasons", rows),
    triage.level === "routine" && h("p", t("Everything was assessed, and nothing calls for referral.")),
    unassessed.length > 0 && h("p.hint", t("Not ruled out: {names}.", { names: listed(unassessed) })),
  ];
}
