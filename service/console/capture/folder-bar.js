// @ts-check
// Choosing the camera's folder, and seeing whether it is watched.

import { h, redraw } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { rich, t } from "../ui/language.js";
import { attempting } from "../ui/problems.js";
import { button, quoted } from "../ui/widgets.js";
import { folder } from "./folder.js";

/**
 * @param {AbortSignal} signal
 * @param {HTMLElement} problems
 */
export function folderBar(signal, problems) {
  const element = h(".folder", { role: "status" });
  const choose = attempting(problems, () => folder.choose());
  const resume = attempting(problems, () => folder.resume({ clicked: true }));
  const stop = attempting(problems, () => folder.stop());

  function content() {
    if (folder.state === "off")
      return button([icon("folder"), t("Watch the camera's folder")], choose, ".small", { "data-key": "folder" });
    const name = { name: h("strong", quoted(folder.handle?.name)) };
    const news = {
      watching: rich("Watching {name}. New files go to the open patient.", name),
      paused: rich("{name} is not being watched.", name),
      elsewhere: rich("Waiting to watch {name}. Only one tab can.", name),
      unreadable: rich("{name} cannot be read. Check that it is still there.", name),
    };
    return [
      icon(folder.state === "watching" ? "folder" : "alert"),
      h(folder.state === "watching" ? "p" : "p.failure", news[folder.state]),
      folder.state === "paused" && button(t("Resume"), resume, ".small.primary"),
      button(t("Stop"), stop, ".small", { "data-key": "folder" }),
    ];
  }

  const draw = () => redraw(element, folder.state, content);
  folder.addEventListener("change", draw, { signal });
  draw();
  return folder.isOffered && element;
}
