"""Random sequences of every change, with the record's seven rules checked after each.

Rules that concern one kind of change are checked with it. `FUNDUSIGHT_SEQUENCES=2000` makes it the long trial.
"""

import os
import shutil
import uuid
from contextlib import closing

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from clinical.reading import release_second_readings
from store import backup
from store.store import Store
from store.tables import metadata, records
from testkit.ageing import expire
from testkit.programme import address, instance
from testkit.scripted import Scripted, both_eyes, photograph
from tests.clinical.seven_rules import PERSONAL, RANKS, Watched, standing_reviews, triage_of, warned, worst

SEQUENCES = int(os.environ.get("FUNDUSIGHT_SEQUENCES", 8))
MOST_PHOTOGRAPHS = 4

choices = st.integers(0, 59)
levels = st.sampled_from(["routine", "routine", "refer", "urgent"])
outcomes = st.sampled_from(["routine", "ungradable", "refer", "urgent"])
patients = st.sampled_from(["Pat-A", "Pat-A", "Pat-B", "PAT-A", None])
times = st.sampled_from(["2026-01-01T12:00:00", "2026-01-01T12:01:00", "2025-01-01T12:00:00"])
photographs = st.builds(photograph, st.sampled_from(["left", "right"]), levels)
filings = st.fixed_dictionaries(
    {"patient": patients, "taken_at": times, "site": st.sampled_from([None, None, "north"])},
    optional={"reference": st.just("a reference"), "patient_name": st.sampled_from(["Doe, Jane", "Roe, Joan"])},
).map(lambda fields: {name: value for name, value in fields.items() if value})
clerical = {"taken_at": times, "reference": st.just("another"), "accession": st.just("A2")}
protocols, absences = (st.sampled_from([None, each]) for each in ("two-field", "right"))
grades = st.sampled_from(
    [
        ({}, "routine"),
        ({"retinopathy_grade": 4}, "urgent"),
        ({"maculopathy": True}, "refer"),
        ({"gradable": False}, "ungradable"),
    ]
)


def one_field(**fields):
    return st.one_of([st.fixed_dictionaries({name: values}) for name, values in fields.items()])


class Clinic(Watched):
    def __init__(self, api, folder):
        super().__init__(Scripted(api, f"clinic-{uuid.uuid4().hex}", name="Admin"))
        self.folder, self.aged = folder, set()

    def teardown(self):
        """Nothing of this sequence is left for the next one's workers, retention or backups."""
        with self.admin.store.transaction() as transaction:
            for record_id in transaction.connection.scalars(sa.select(records.c.id)).all():
                transaction.delete(record_id)

    def exam(self, choice):
        return list(self.exams.values())[choice % len(self.exams)]

    def job(self, choice):
        return list(self.jobs.values())[choice % len(self.jobs)]

    def attempt(self, method, path, *refusals, key=None, **request):
        reply = (key or self.admin).request(method, path, **request)
        assert reply.is_success or reply.json()["code"] in refusals, reply.text
        return reply

    def rows(self, store=None, but=()):
        with (store or self.admin.store).read() as connection:
            tables = (
                each
                for name, each in metadata.tables.items()
                if name not in ("audit", "unowned_folders", "clinics", *but)
            )
            own = (
                each.select().filter_by(clinic=self.admin.clinic) if "clinic" in each.c else each.select()
                for each in tables
            )
            return [sorted(str(tuple(row)) for row in connection.execute(each)) for each in own]

    @initialize(percent=st.sampled_from([None, 0, 100]), level=levels, outcome=st.none() | outcomes)
    def open_with_a_visit(self, percent, level, outcome):
        self.admin.configure(second_reading_percent=percent)
        self.admin.visit(level, patient="Pat-A", taken_at="2026-01-01T12:00:00", patient_name="Doe, Jane")
        self.observe()
        if outcome:
            self.sign_carefully(0, outcome)

    @rule(
        level=levels,
        filing=filings,
        whose=st.sampled_from(["own", "own", "a stranger's"]),
        priority=st.sampled_from(["capture", "batch"]),
    )
    def post_a_visit(self, level, filing, whose, priority):
        files = [("images", each) for each in both_eyes(level, whose=whose)]
        made = self.attempt("POST", "/v1/exams", files=files, data=filing | {"priority": priority}).json()
        assert made["id"] not in self.exams

    @rule(image=photographs, filing=filings)
    def post_a_photograph(self, image, filing):
        self.check_rule_5(self.admin.single(image, **filing))

    @rule(number=st.integers(1, 3), patient=st.sampled_from(["Pat-A", "Pat-B"]))
    def store_an_instance_or_correct_its_header(self, number, patient):
        uids = {f"{name}InstanceUID": f"1.2.{number}.{place}" for place, name in enumerate(("Study", "Series", "SOP"))}
        known = any(job.sop_instance_uid == uids["SOPInstanceUID"] for job in self.jobs.values())
        job = self.admin.stow(instance(**uids, PatientID=patient, PatientName="Doe^Jane", StudyTime="120000"))
        if not known and job["id"] not in self.jobs:
            self.check_rule_5(job)

    def check_rule_5(self, job):
        def filing(record):
            return record["patient_id"], record["site"], record["taken_at"][:10]

        that_day = [each for each in self.exams.values() if job["patient_id"] and filing(each) == filing(job)]
        if that_day and len({self.jobs[each].photograph_id for each in that_day[-1]["jobs"]}) < MOST_PHOTOGRAPHS:
            assert job["exam_id"] == that_day[-1]["id"]
        else:
            assert job["exam_id"] not in self.exams

    @precondition(lambda self: self.exams)
    @rule(choice=choices, image=photographs)
    def retake(self, choice, image):
        self.attempt("POST", f"{address(self.exam(choice))}/images", "too_many_files", files={"images": image})

    @precondition(lambda self: self.jobs)
    @rule(choice=choices, research=st.booleans())
    def rerun(self, choice, research):
        self.attempt("POST", f"{address(self.job(choice).id)}/reruns", "superseded", json={"research": research})

    @precondition(lambda self: self.exams)
    @rule(choice=choices, change=one_field(**clerical, patient=patients, protocol=protocols, absent_eye=absences))
    def correct_a_visit(self, choice, change):
        before = self.exam(choice)
        after = self.attempt("PATCH", address(before), json=change).json()
        if after["id"] != before["id"]:
            assert before["reviews"] == [] and {*before["jobs"], *self.exams[after["id"]]["jobs"]} == set(after["jobs"])
        elif before["patient_id"] not in (None, after["patient_id"]):
            assert [after["input"]["reference"], *(after[name] for name in PERSONAL)] == [None] * 5
            assert all(each["other_patient"] and each["outdated"] for each in after["reviews"])
        if (
            change.keys() <= clerical.keys()
            and before["standing"]["stage"] == "signed"
            and warned(before) == warned(after)
        ):
            assert after["standing"]["stage"] == "signed"

    @precondition(lambda self: self.jobs)
    @rule(choice=choices, change=one_field(**clerical, patient=patients, exam_id=st.none()))
    def correct_a_photograph(self, choice, change):
        self.attempt("PATCH", address(self.job(choice).id), "superseded", json=change)

    @precondition(lambda self: self.jobs and self.exams)
    @rule(choice=choices, destination=choices)
    def move(self, choice, destination):
        change = {"exam_id": self.exam(destination)["id"]}
        self.attempt("PATCH", address(self.job(choice).id), "superseded", "too_many_files", json=change)

    @precondition(lambda self: self.exams)
    @rule(choice=choices, outcome=outcomes)
    def sign_carefully(self, choice, outcome):
        """Until it is signed, by readers who agree."""
        self.admin.work()
        for reader in range(3):
            self.observe()
            if not self.exams or self.sign(choice, reader, outcome, ({}, "routine"), True, "A reason."):
                break

    @precondition(lambda self: self.exams)
    @rule(
        choice=choices,
        reader=st.integers(0, 2),
        outcome=outcomes,
        graded=grades,
        versioned=st.booleans(),
        note=st.sampled_from([None, "A reason."]),
    )
    def sign_anyhow(self, choice, reader, outcome, graded, versioned, note):
        self.sign(choice, reader, outcome, graded, versioned, note)

    def sign(self, choice, reader, outcome, graded, versioned, note):
        """Rule 3, both ways: a review is taken if and only if it keeps it. Returns whether it was final."""
        exam, (left, least), reader = self.exam(choice), graded, self.readers[reader]
        seen = reader.read(exam)
        shown = {each["id"] for each in seen["reviews"]}
        earlier = worst(each["outcome"] for each in standing_reviews(exam) if each["id"] in shown)
        photographs = (exam["result"] or {"photographs": ()})["photographs"]
        eyes = {exam["absent_eye"], *(each["eye"] for each in photographs)}
        softens = RANKS[outcome] > RANKS[worst([earlier, triage_of(exam)]) or "routine"]
        is_sound = (
            seen["may_sign"]
            and RANKS[outcome] <= RANKS[least]
            and (outcome != "routine" or eyes >= {"left", "right"})
            and (versioned or not softens)
            and (note or RANKS[outcome] <= RANKS[earlier or "routine"])
        )
        body = {
            "outcome": outcome,
            "eyes": {"left": left},
            "note": note,
            "version": seen["version"] if versioned else None,
        }
        reply = reader.request("POST", f"{address(exam)}/reviews", json=body)
        assert reply.status_code in ((201,) if is_sound else (403, 409, 422)), reply.text
        if is_sound:
            self.signed[reply.json()["id"]] = reply.json(), exam
        return is_sound and reply.json()["final"]

    @precondition(lambda self: self.exams)
    @rule(choice=choices)
    def pass_to_an_arbitrator(self, choice):
        refusals = ("not_ready", "already_signed", "already_passed")
        self.attempt(
            "POST", f"{address(self.exam(choice))}/arbitration", *refusals, key=self.readers[0], json={"note": "?"}
        )

    @rule(percent=st.sampled_from([None, 0, 100]))
    def set_second_reading(self, percent):
        self.admin.configure(second_reading_percent=percent)
        if percent is None:
            with self.admin.store.transaction() as transaction:
                release_second_readings(transaction, self.admin.clinic)
            assert self.officer.found(stage="second_reading") == []

    @rule(reader=st.integers(0, 2))
    def take_the_next(self, reader):
        reader = self.readers[reader]
        if exam_id := reader.next():
            taken, before = reader.read(exam_id), self.exams[exam_id]["hold"]
            assert (
                taken["may_sign"] and taken["hold"]["yours"] and (before or taken["hold"])["by"] == taken["hold"]["by"]
            )

    @precondition(lambda self: self.exams)
    @rule(choice=choices)
    def cancel(self, choice):
        self.attempt("POST", f"{address(self.exam(choice))}/cancel")

    @rule()
    def work(self):
        self.admin.work()
        assert self.officer.found(stage="analysing") == []

    @precondition(lambda self: self.jobs)
    @rule(choice=choices, what=st.sampled_from(["run", "run", "photograph", "visit", "patient"]))
    def erase(self, choice, what):
        job = self.job(choice)
        target = {"visit": job.parent_id, "patient": job.patient_id}.get(what) or job.id
        self.attempt("DELETE", address(target) + "/photograph" * (what == "photograph"))
        self.deleted_exams |= {
            key for key, each in self.exams.items() if {job.parent_id, target} & {key, each["patient_id"]} - {None}
        }
        with self.admin.store.read() as connection:
            left = set(connection.scalars(sa.select(records.c.id).filter_by(clinic=self.admin.clinic)))
        stored = str(self.rows(but=["records"]))
        assert [each for each in ({target, *self.jobs, *self.exams} - left) if each in stored] == []

    @precondition(lambda self: self.exams)
    @rule(chosen=st.sets(choices, min_size=1, max_size=3))
    def let_retention_run(self, chosen):
        self.admin.work()
        self.observe()
        old = {self.exam(each)["id"] for each in chosen} if self.exams else set()
        self.aged |= {each["id"] for key in old for each in self.exams[key]["reviews"]}
        signs = any(each["id"] not in self.aged for exam in self.exams.values() for each in exam["reviews"])
        expire(self.admin, *old)
        left = set(self.officer.found(limit=100))
        for exam_id, exam in self.exams.items():
            is_capture = any(self.jobs[each].input["priority"] == "capture" for each in exam["jobs"])
            is_awaited = (is_capture and exam["standing"]["stage"] != "signed") or (exam["follow_up"] or {}).get(
                "kind"
            ) == "referral"
            if signs and is_awaited:
                assert exam_id in left
            elif exam_id in old and not signs and exam["ended_at"]:
                assert exam_id not in left
        self.deleted_exams |= self.exams.keys() - left
        # An earlier visit that expires takes its warnings along, and outdates nothing.
        self.observe()
        for review_id, (review, exam) in self.signed.items():
            if present := self.exams.get(exam["id"]):
                kept = [each for each in exam["warnings"] if each in present["warnings"]]
                self.signed[review_id] = review, exam | {"warnings": kept}

    @precondition(lambda self: self.jobs)
    @rule(choice=choices, early=st.booleans())
    def back_up_during_a_deletion(self, choice, early):
        """Rule 7."""
        moments, snapshot, pending = [self.rows()], backup._snapshot, [True]

        def delete():
            if pending and pending.pop():
                self.erase(choice, "photograph")
                moments.append(self.rows())

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(backup, "_snapshot", lambda *stores: (early and delete(), snapshot(*stores), delete())[1])
            assert backup.back_up(self.admin.store, self.folder / "copy").incomplete == []
        copy = Store(
            self.admin.store.settings.model_copy(update={"data_dir": self.folder / "copy", "database_url": None})
        )
        with closing(copy.database), copy.read() as connection:
            assert self.rows(copy) in moments
            assert all(
                copy.storage.get(key)
                for files in connection.scalars(sa.select(records.c.files))
                for key in files.values()
            )
        shutil.rmtree(self.folder / "copy")


@pytest.mark.slow
def test_the_seven_rules_hold_after_any_sequence_of_changes(api, tmp_path):
    trial = settings(
        max_examples=SEQUENCES,
        stateful_step_count=20,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        # Shrinking would take hundreds more sequences.
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: Clinic(api, tmp_path), settings=trial)
