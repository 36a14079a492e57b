// The grader's list of recent photographs or visits.

import { filled, get, hasEnded, post } from "../api.js";
import { h, redraw } from "../dom.js";
import { keepFresh } from "../polling.js";
import { problemBox } from "../problems.js";
import { button, caveat, emptyState, labelled, select } from "../widgets.js";
import { selection, selectionBar } from "./selection.js";
import { examTable, jobTable } from "./tables.js";

const PAGE_SIZE = 20;
const RUNNING_MS = 1000;
const ENDED_MS = 3000;
const VERDICTS = { "": "Any", accept: "Keep", retake: "Retake" };
const STATUSES = {
  "": "Any",
  queued: "Queued",
  running: "Running",
  succeeded: "Finished",
  failed: "Failed",
  canceled: "Canceled",
};

// Filters and pages are kept here rather than in the address, because a reference may name a patient.
const LISTS = {
  photographs: {
    href: "#/worklist",
    label: "Photographs",
    filters: { reference: "", verdict: "", status: "" },
    cursors: [],
    load: (query, signal) => post("/v1/jobs/search", { json: query, signal }),
    table: jobTable,
  },
  visits: {
    href: "#/worklist/visits",
    label: "Visits",
    filters: { status: "" },
    cursors: [],
    load: (query, signal) => get(`/v1/exams?${new URLSearchParams(query)}`, { signal }),
    table: examTable,
  },
};

export function worklistScreen(signal, name = "photographs") {
  const list = LISTS[name];
  const problems = problemBox();
  const [rows, paging, chosen] = [h("section.card.rows"), h("nav.paging", { "aria-label": "Pages" }), h(".picked")];
  const queryNow = () => filled({ ...list.filters, limit: PAGE_SIZE, starting_after: list.cursors.at(-1) });
  let page = null;

  function draw() {
    redraw(
      chosen,
      selection.jobs.map((job) => job.id),
      selectionBar,
    );
    if (!page) return;
    redraw(rows, [page.data, selection.jobs, queryNow()], () =>
      page.data.length ? list.table(page.data) : nothing(list),
    );
    const { has_more: hasMore, data } = page;
    redraw(paging, [list.cursors, hasMore, data.at(-1)?.id], () =>
      pager(list.cursors, hasMore && data.at(-1).id, turnTo),
    );
  }

  function turnTo(cursors) {
    list.cursors = cursors;
    scrollTo(0, 0);
    refresh();
  }

  const refresh = keepFresh(signal, problems, async () => {
    const query = queryNow();
    try {
      const loaded = await list.load(query, signal);
      if (JSON.stringify(query) !== JSON.stringify(queryNow())) return 0;
      page = loaded;
    } catch (error) {
      if (error.code !== "not_found" || !list.cursors.length) throw error;
      // The record that this page starts after was deleted.
      list.cursors = list.cursors.slice(0, -1);
      return 0;
    }
    draw();
    return page.data.every(hasEnded) ? ENDED_MS : RUNNING_MS;
  });

  selection.addEventListener("change", draw, { signal });
  draw();
  const links = Object.values(LISTS).map((each) =>
    h("a", { href: each.href, "aria-current": each === list && "page" }, each.label),
  );
  return h(
    ".page.worklist",
    h(
      "header.page-head",
      h(".actions", h("h1", { tabindex: -1 }, "Worklist"), h("nav.segments", { "aria-label": "List" }, links)),
      filterForm(list.filters, () => turnTo([])),
    ),
    problems,
    rows,
    paging,
    chosen,
    caveat(),
  );
}

function filterForm(filters, onChange) {
  function apply(event) {
    event.preventDefault();
    const changed = [...new FormData(form)].filter(([name, value]) => filters[name] !== value.trim());
    for (const [name, value] of changed) filters[name] = value.trim();
    // Leaving the search box repeats its last change, which must not turn back to the first page.
    if (changed.length) onChange();
  }

  const search = {
    name: "reference",
    type: "search",
    maxlength: 256,
    autocomplete: "off",
    placeholder: "Exact reference",
  };
  const form = h(
    "form.actions",
    { role: "search", onchange: apply, onsubmit: apply, oninput: (event) => event.target.value || apply(event) },
    "reference" in filters && labelled("Reference", h("input", { ...search, value: filters.reference })),
    "verdict" in filters && labelled("Verdict", select({ name: "verdict" }, VERDICTS, filters.verdict)),
    labelled("Status", select({ name: "status" }, STATUSES, filters.status)),
  );
  return form;
}

function pager(cursors, next, turnTo) {
  if (!cursors.length && !next) return null;
  // Not `disabled`, which would drop the keyboard's focus on reaching the last page.
  const turn = (label, to) =>
    button(label, () => to && turnTo(to), "", { "aria-disabled": String(!to), "data-key": label });
  return [
    turn("Newer", cursors.length > 0 && cursors.slice(0, -1)),
    h("span.hint", `Page ${cursors.length + 1}`),
    turn("Older", next && [...cursors, next]),
  ];
}

function nothing({ label, filters, cursors }) {
  const noun = label.toLowerCase();
  if (cursors.length) return emptyState(`No older ${noun}`, "Go back to the newer ones.");
  if (Object.values(filters).some(Boolean)) {
    return emptyState(
      `No ${noun} match`,
      "Set the filters back to Any. A reference must match exactly, capitals included.",
    );
  }
  return emptyState(
    `No ${noun} yet`,
    "Those sent from here, a camera or a PACS appear by themselves.",
    "#/capture",
    "Start a visit",
  );
}
