// What the service can find, as it declares it. Overlays, findings, methods and protocols all follow from this.

import { t } from "../ui/language.js";
import { get } from "./requests.js";

/** @type {Record<string, any> & Pick<import("api").Analyses, "grading" | "findings">} */
export const catalogue = { analyses: [], layers: [], protocols: [], findings: [], changeColours: {} };

const translated = (declared) =>
  JSON.parse(JSON.stringify(declared), (name, value) => (["label", "meaning"].includes(name) ? t(value) : value));

export async function loadCatalogue(signal) {
  const { data, change_colours: changeColours, ...others } = translated(await get("/v1/analyses", { signal }));
  const layers = data.flatMap(({ name, group, layers }) => layers.map((each) => ({ ...each, analysis: name, group })));
  Object.assign(catalogue, { ...others, analyses: data, layers, changeColours });
}

export const named = (declared, name) => declared.find((each) => each.name === name);

/** Each one's label, by its name. */
export const labelsOf = (declared) => Object.fromEntries(declared.map(({ name, label }) => [name, label]));

export const analysesIn = (...groups) =>
  groups.flatMap((group) => catalogue.analyses.filter((each) => each.group === group));

/** A measurement's value in a result's section. */
export const valueOf = (section, { name }) => name.split(".").reduce((within, key) => within?.[key], section) ?? null;
