// Single keys that act anywhere on a screen, except while the user types or answers a dialog.

import { tell } from "./dialogs.js";
import { h } from "./dom.js";
import { t } from "./language.js";

const TYPING = "dialog *, textarea, select, input:not([type=radio], [type=checkbox], [type=range])";
// What these do with Enter and the arrow keys comes first.
const OWN_KEYS = { Enter: "a, button, summary", Arrow: "input", Escape: ".menu *" };

/** Each shortcut is {keys, does, act}, and `act` is given the key. Returns a function that shows the list. */
export function followShortcuts(signal, shortcuts) {
  function explain() {
    const row = ({ keys, shown = keys, does }) =>
      h("div", h("dt", ...shown.map((key) => h("kbd", key.length === 1 ? key.toUpperCase() : key))), h("dd", does));
    tell(t("Keyboard"), h("dl.shortcuts", shortcuts.map(row)));
  }

  function onKey(event) {
    const { target, ctrlKey, metaKey, altKey } = event;
    if (event.defaultPrevented || ctrlKey || metaKey || altKey || target.matches(TYPING)) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (Object.entries(OWN_KEYS).some(([own, users]) => key.startsWith(own) && target.matches(users))) return;
    const shortcut = [...shortcuts, { keys: ["?"], act: explain }].find(({ keys }) => keys.includes(key));
    if (!shortcut) return;
    event.preventDefault();
    if (!event.repeat || shortcut.repeats) shortcut.act(key);
  }

  document.addEventListener("keydown", onKey, { signal });
  return explain;
}
