// Analysing the stored photograph again, with other methods.

import { catalogue } from "../api/catalogue.js";
import { post } from "../api/requests.js";
import { session } from "../api/session.js";
import { h } from "../ui/dom.js";
import { t } from "../ui/language.js";
import { attempting, problemBox } from "../ui/problems.js";
import { labelled, part, select } from "../ui/widgets.js";

export function rerunPart(job) {
  if (!session.may("correct")) return null;
  const problems = problemBox();
  // Trying a method must not change what a grader signs, unless the user says so.
  const counts = h("input", { type: "checkbox", checked: job.status !== "succeeded" && !job.input.research });

  async function rerun({ target }) {
    const analyses = catalogue.analyses.map(({ name }) => name).join();
    const json = {
      ...Object.fromEntries(new FormData(target)),
      analyses,
      priority: "capture",
      research: !counts.checked,
    };
    const made = await post(`/v1/jobs/${job.id}/reruns`, { json });
    location.hash = `#/jobs/${made.id}/workbench`;
  }

  const choice = ({ name, label, choices }) =>
    labelled(
      label,
      select(
        { name, "data-key": name },
        Object.fromEntries(Object.entries(choices).map(([value, text]) => [value, t(text)])),
        job.input[name],
      ),
    );
  const form = h(
    "form.stack",
    { onsubmit: attempting(problems, rerun) },
    h(".pairs", catalogue.analyses.flatMap(({ options }) => options).map(choice)),
    h(
      "label.choice",
      counts,
      job.exam_id ? t("Count the new result for the visit") : t("Count the new result instead"),
    ),
    h(".actions", h("button.button.primary", t("Run again"))),
  );
  return part(t("Methods"), null, form, problems);
}
