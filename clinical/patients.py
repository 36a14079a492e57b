"""Which patients a key may know of. A clinic's patients are shared by its sites."""

import sqlalchemy as sa

from store.errors import RefusedError
from store.keys import Key
from store.patients import Patient, get_patient, sites_of
from store.records import no_such


def require_patient(connection: sa.Connection, key: Key, patient_id: str) -> Patient:
    """One of whom the key's clinic, or its site, has nothing looks just like one who does not exist."""
    patient = get_patient(connection, patient_id)
    if not patient or patient.clinic != key.clinic or (key.site and key.site not in sites_of(connection, patient.id)):
        raise no_such("patient")
    return patient


def require_whole_patient(connection: sa.Connection, key: Key, patient_id: str) -> Patient:
    """For exporting or erasing, which reach every site's records.

    A site's key is always refused. Otherwise a refusal would tell it that another site has seen the patient.
    """
    patient = require_patient(connection, key, patient_id)
    if key.site:
        raise RefusedError("forbidden", "Exporting or erasing a patient needs a key of the whole clinic.")
    return patient
