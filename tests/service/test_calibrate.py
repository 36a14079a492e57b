"""`clinics calibrate` and `agreement`, on copies of one exam with made-up triages."""

import numpy as np
import pytest

from core.pipeline.triage import Triage
from core.pipeline.triage_rule import SIGN_REASONS, WEAK_SIGNS
from core.screening.calibration.cases import Case
from core.screening.calibration.validation import LabelledCase, validation_of
from store.errors import RefusedError
from store.sites import add_site, settings_in_force
from store.tables import records, worklist

DISEASED = [(score, "refer") for score in np.linspace(0.6, 0.99, 100)]
HEALTHY = [(score, "routine") for score in np.linspace(0.01, 0.55, 100)]


def triage(score):
    reasons = [] if score < 0.3 else [WEAK_SIGNS] if score < 0.8 else [SIGN_REASONS[2]]
    return Triage.of(reasons, (), round(float(score), 4))


def store_visits(programme, visits, site=None):
    exam_id = programme.exam()["id"]
    with programme.store.database.write() as connection:
        exam = connection.execute(records.select().filter_by(id=exam_id)).one()._asdict()
        listed = connection.execute(worklist.select().filter_by(exam_id=exam_id)).one()._asdict()
        for number, (score, outcome) in enumerate(visits):
            copy, result = f"{exam_id}{number}", exam["result"] | {"triage": triage(score).model_dump(mode="json")}
            connection.execute(records.insert(), exam | {"id": copy, "site": site, "result": result})
            connection.execute(worklist.insert(), listed | {"exam_id": copy, "site": site, "outcome": outcome})


def write_validation(folder, visits, **changes):
    cases = [
        LabelledCase(**dict(Case.of(triage(score), outcome)), patient=None, camera=None, images=())
        for score, outcome in visits
    ]
    (folder / "validation.json").write_text(validation_of(cases, 0.3, ()).model_copy(update=changes).model_dump_json())
    return str(folder)


def calibrate(programme, *options):
    return programme.run("clinics", "calibrate", programme.clinic, *options)


def in_force(programme, site=None):
    with programme.store.read() as connection:
        return settings_in_force(connection, programme.clinic, site).calibration


def test_a_validation_is_tried_applied_audited_and_undone(programme, tmp_path):
    folder = write_validation(tmp_path, DISEASED + HEALTHY)
    printed = calibrate(programme, "--from", folder, "--misses", "5")
    assert all(part in printed for part in ("to 0.6.", "at most 5.0%", "Nothing has changed"))
    assert printed.partition("With the new limit")[2].count("100 of 100") == 2
    assert in_force(programme) is None

    # By default the limit is the third lowest of a hundred scores, which is expected to miss 3%.
    assert "at most 9.0%" in calibrate(programme, "--from", folder, "--apply")
    applied = in_force(programme)
    assert applied.routine_below == 0.6079
    assert programme.exam(analyses="conditions")["result"]["triage"]["calibration"] == applied.name
    assert "shipped limit" in calibrate(programme, "--reset")
    assert in_force(programme) is None
    trail = [(each["action"], each["actor"]) for each in programme.audit() if each["record_id"] == applied.name]
    assert trail == [("calibrate", "operator"), ("reset_calibration", "operator")]


@pytest.mark.parametrize(
    ("visits", "changes", "refusal"),
    [(DISEASED[:20] + HEALTHY, {}, "too few diseased visits: 20"), (DISEASED, {"models_version": "0"}, "other models")],
)
def test_a_validation_that_proves_nothing_changes_nothing(programme, tmp_path, visits, changes, refusal):
    with pytest.raises(RefusedError, match=refusal):
        calibrate(programme, "--from", write_validation(tmp_path, visits, **changes), "--apply")
    assert in_force(programme) is None


def test_a_site_is_fitted_to_its_own_reviews_and_goes_back_to_its_clinics_limit(programme):
    with programme.store.database.write() as connection:
        add_site(connection, programme.clinic, "north")
    store_visits(programme, DISEASED + HEALTHY, site="north")
    store_visits(programme, [(0.35, "refer")] * 10)
    calibrate(programme, "--apply")
    calibrate(programme, "--site", "north", "--apply")
    assert (in_force(programme).routine_below, in_force(programme, "north").routine_below) == (0.35, 0.6079)
    assert in_force(programme).name in calibrate(programme, "--site", "north", "--reset")
    assert in_force(programme, "north") == in_force(programme)


def test_reviews_prove_little_while_routine_visits_go_unsigned(programme):
    store_visits(programme, DISEASED + [(0.1, None)] * 18)
    with pytest.raises(RefusedError, match="Too few `routine` visits are signed"):
        calibrate(programme)
    assert "leave out 18 triaged routine" in programme.run("agreement", programme.clinic)

    store_visits(programme, [(0.1, "routine"), (0.1, "refer")])
    with pytest.raises(RefusedError, match="101, which count as 11"):
        calibrate(programme)
    plain, weighted = programme.run("agreement", programme.clinic).split("weighted to allow for the 18")
    assert "102 exams have a current review" in plain and "1 of 101: 1.0%" in plain
    assert "100 of 101: 90.9%" in weighted
