// @ts-check
// News of an erased patient, for every tab of this browser, so that none goes on showing who they were.

/** @typedef {{id: string, patient: string, patient_name?: string | null}} Erased */

const CHANNEL = "fundusight-erasures";

// A channel does not hear itself, so this tab listens on another.
const [telling, hearing] = [new BroadcastChannel(CHANNEL), new BroadcastChannel(CHANNEL)];

/** @param {Erased} erased */
export const tellOfErasure = ({ id, patient, patient_name }) => telling.postMessage({ id, patient, patient_name });

/**
 * @param {(erased: Erased) => void} forget
 * @param {AbortSignal} [signal]
 */
export const onErasure = (forget, signal) =>
  hearing.addEventListener("message", ({ data }) => forget(data), { signal });

/** @param {string} text */
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/**
 * Whether a search for this text would have found the patient.
 * @param {string | undefined} typed
 * @param {Erased} erased
 */
export const wouldFind = (typed, { patient, patient_name: name }) =>
  Boolean(typed) && [patient, name ?? ""].some((each) => folded(each).includes(folded(String(typed))));
