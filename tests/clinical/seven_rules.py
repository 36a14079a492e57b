"""The rules that can be checked at any moment, restated from what the API has answered."""

import itertools

from hypothesis.stateful import RuleBasedStateMachine, invariant

from store.tables import records
from testkit.programme import address

RANKS = {"urgent": 0, "refer": 1, "borderline": 2, "ungradable": 3, None: 3, "routine": 4}
PERSONAL = ("patient_name", "birth_date", "sex", "accession")


def worst(some):
    return min(filter(None, some), key=RANKS.get, default=None)


def triage_of(exam):
    return ((exam["result"] or {}).get("triage") or {}).get("level")


def standing_reviews(exam):
    """The last final one, and those of the readings begun since."""
    reviews = exam["reviews"][::-1]
    last = max((place for place, each in enumerate(reviews) if each["final"]), default=None)
    if last is None:
        return reviews
    return [reviews[last], *itertools.dropwhile(lambda each: each["stage"] == "second_reading", reviews[last + 1 :])]


def covered(exam):
    return exam["jobs"], exam["patient_id"], exam["input"]["protocol"], exam["absent_eye"]


def warned(exam):
    return {(each["code"], each["eye"]) for each in exam["warnings"]}


def printed(exam):
    return exam["taken_at"], exam["input"]["reference"], *(exam[name] for name in PERSONAL)


class Watched(RuleBasedStateMachine):
    """A clinic whose record is checked after every step. Subclasses take the steps."""

    def __init__(self, admin):
        super().__init__()
        self.admin, self.officer, self.north = (
            admin,
            admin.colleague("officer"),
            admin.site_key("north", "photographer"),
        )
        self.readers = [
            admin.colleague("grader", "A"),
            admin.colleague("grader", "B"),
            admin.colleague("arbitrator", "C"),
        ]
        self.exams, self.jobs = {}, {}
        self.signed = {}
        """Each review as it was answered, with the exam as it then was."""
        self.were_in_visits, self.deleted_exams = set(), set()

    def observe(self):
        self.exams = {each["id"]: each for each in self.officer.get("/v1/exams", limit=100)["data"][::-1]}
        with self.admin.store.read() as connection:
            jobs = records.select().filter_by(clinic=self.admin.clinic, kind="job").order_by("created_at")
            self.jobs = {job.id: job for job in connection.execute(jobs)}

    @invariant()
    def the_rules_hold(self):
        self.observe()
        self.check_reviews_are_kept()
        for exam in self.exams.values():
            self.check_standing(exam)
            self.check_corrections_reached(exam)
        self.check_nothing_is_stranded()
        self.check_what_others_see()

    def check_reviews_are_kept(self):
        """Rule 1."""
        for review, exam in self.signed.values():
            if exam["id"] not in self.exams:
                assert exam["id"] in self.deleted_exams
                continue
            (kept,) = (each for each in self.exams[exam["id"]]["reviews"] if each["id"] == review["id"])
            assert [kept[name] for name in ("outcome", "eyes", "note")] == [
                review[name] for name in ("outcome", "eyes", "note")
            ]

    def check_standing(self, exam):
        """Rules 1 and 2."""
        (stage, level, report), standing = exam["standing"].values(), standing_reviews(exam)
        assert {each["id"] for each in standing} == {each["id"] for each in exam["reviews"] if not each["replaced"]}
        for review in (each for each in exam["reviews"] if not each["outdated"]):
            seen = self.signed[review["id"]][1]
            assert (covered(seen), warned(seen)) == (covered(exam), warned(exam))
        if stage == "signed":
            assert (
                standing == [exam["review"]] and not exam["review"]["outdated"] and level == exam["review"]["outcome"]
            )
            assert report in ("final", "amended") and exam["follow_up"]["outcome"] == level
            # A first reading that was released may have been signed before a correction that its report already had.
            if self.signed[exam["review"]["id"]][0]["final"] and printed(
                self.signed[exam["review"]["id"]][1]
            ) != printed(exam):
                assert report == "amended"
            return
        expected = worst([triage_of(exam), *(each["outcome"] for each in standing)])
        assert report == "preliminary"
        assert RANKS[level] <= RANKS[expected] if stage == "analysing" else level == expected

    def check_corrections_reached(self, exam):
        """Rule 6."""
        assert {(self.jobs[each].patient_id, self.jobs[each].site) for each in exam["jobs"]} <= {
            (exam["patient_id"], exam["site"])
        }
        seen = [self.officer.get(f"{address(exam)}/reviews/{each['id']}")["seen"] for each in exam["reviews"][-2:]]
        for each in seen:
            assert each["jobs"].keys() <= set(exam["jobs"]) and each["patient_id"] in (None, exam["patient_id"])
            assert {shot["job_id"] for shot in (each["result"] or {"photographs": ()})["photographs"]} <= set(
                exam["jobs"]
            )
        for eye in filter(None, (eye for each in (exam, *seen) for eye in each["history"].values())):
            previous = self.exams[eye["previous_exam_id"]]
            assert previous["patient_id"] == exam["patient_id"] and previous["taken_at"] <= exam["taken_at"]
            assert eye["jobs"][0] in previous["jobs"] and eye["jobs"][1] in exam["jobs"]
        different = {
            eye for eye, each in exam["history"].items() if each and each["result"] and not each["result"]["same_eye"]
        }
        assert different == {eye for code, eye in warned(exam) if code == "different_eye"}

    def check_nothing_is_stranded(self):
        """Rule 4."""
        for job in self.jobs.values():
            if not (job.input["research"] or job.state.get("withdrawn")):
                assert job.parent_id in self.exams or not (job.patient_id or job.photograph_id in self.were_in_visits)
                self.were_in_visits |= {job.photograph_id} if job.parent_id else set()
        queue = [self.exams[each] for each in self.officer.found(reviewed=False, order="worst", limit=100)]
        assert {each["id"] for each in queue} == {
            key for key, each in self.exams.items() if each["standing"]["stage"] != "signed"
        }
        ranks = [RANKS[each["standing"]["level"]] for each in queue]
        assert ranks == sorted(ranks)

    def check_what_others_see(self):
        assert set(self.north.found(limit=100)) == {key for key, each in self.exams.items() if each["site"] == "north"}
        if any(each["standing"]["stage"] == "second_reading" for each in self.exams.values()):
            for shown in self.readers[1].post("/v1/exams/search", stage="second_reading", limit=100)["data"]:
                first = self.exams[shown["id"]]["review"]
                assert (first["id"] in str(shown)) == (first["reviewer"] == "B") == (not shown["may_sign"])
