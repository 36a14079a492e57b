// Patients' identifiers. Records hold only an opaque id, whose identifier never changes.

import { onErasure } from "./erasures.js";
import { get, post, unlessGone } from "./requests.js";
import { session } from "./session.js";

const known = new Map();

// A camera's key may not ask who a patient is, so what was typed for it is kept over a reload.
const typed = () => session.recall("patients") ?? {};
const patientOf = ({ patient_id: id }) => known.get(id) ?? typed()[id];

export const identifierOf = (record) => patientOf(record)?.patient;
export const issuerOf = (record) => patientOf(record)?.issuer;

export const notePatient = ({ id, patient, issuer }) => known.set(id, { patient, issuer });
export const noteTypedPatient = (id, patient) => session.note("patients", { ...typed(), [id]: { patient } });

onErasure(({ id }) => {
  known.delete(id);
  session.note("patients", { ...typed(), [id]: undefined });
});

/** Once this has returned, `identifierOf` knows the patients of these records, if the key may read them. */
export async function learnPatients(records, signal) {
  if (!session.may("read")) return;
  const unknown = new Set(records.map((each) => each.patient_id).filter((id) => id && !known.has(id)));
  const found = await Promise.all([...unknown].map((id) => get(`/v1/patients/${id}`, { signal }).catch(unlessGone)));
  found.filter(Boolean).forEach(notePatient);
}

/** A page of visits, whose patients are then known. */
export async function searchVisits(search, signal) {
  const page = await post("/v1/exams/search", { json: { ...search, with_patients: true }, signal });
  Object.values(page.patients).forEach(notePatient);
  return page;
}
