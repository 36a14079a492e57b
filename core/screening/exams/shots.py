"""Each photograph of a visit with its own triage, and which of an eye's photographs its answers rest on."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.pipeline.result import Result
from core.pipeline.triage import Triage, TriageReason, doubt
from core.pipeline.triage_rule import NOT_CLEARED, SCREENING_ANALYSES, may_be_emergency, triage_of
from core.screening.exams.result import SortedPhotograph
from core.screening.exams.sorting import ExamJob, runs_by_photograph

_NOT_ANALYSED = Triage.of([doubt("not_analysed", "A photograph could not be analysed.")], ())


@dataclass(frozen=True)
class Shot:
    """A photograph, under the latest run that has a result. `screened` is the latest run that has screened it."""

    entry: SortedPhotograph
    triage: Triage
    result: Result | None = None
    screened: Result | None = None

    @property
    def is_accepted(self) -> bool:
        return self.entry.verdict == "accept" and self.entry.use != "external"

    @property
    def may_be_emergency(self) -> bool:
        return bool(self.screened and may_be_emergency(self.screened))

    @property
    def open_doubts(self) -> list[TriageReason]:
        """Its doubts that no other shot can settle, such as an analysis that did not run."""
        if self.entry.verdict == "retake" or self.entry.use in ("external", "not_fundus"):
            return []
        # Results without a score used these codes for weak signs too, so a doubt about the centred place stays open.
        weak_at = self.entry.field if self.triage.score is None else None
        unseen = (reason.code for place, reason in NOT_CLEARED.items() if place != weak_at)
        faults_of_the_shot = {"poor_photograph", *unseen}
        return [each for each in self.triage.doubts if each.code not in faults_of_the_shot]

    @property
    def place_in_doubt(self) -> str | None:
        """The macula or the disc, if this good shot is centred on it and still cannot clear it."""
        place = self.entry.field
        return place if self.open_doubts and place in self.triage.not_assessed else None


def shots_of(jobs: Sequence[ExamJob], entries: Sequence[SortedPhotograph]) -> list[Shot]:
    by_id, shots = {entry.job_id: entry for entry in entries}, []
    for runs in runs_by_photograph(jobs):
        results = {run.job_id: run.result for run in runs if run.result}
        entry = by_id[next(iter(results), runs[0].job_id)]
        shots.append(_of_runs(entry, list(results.values())))
    return shots


def _of_runs(entry: SortedPhotograph, results: Sequence[Result]) -> Shot:
    """The latest run comes first. Only a run that has screened can take an earlier one's signs away."""
    if not results:
        return Shot(entry, _NOT_ANALYSED)
    latest, *earlier = results
    # A job that was cut short has no triage of its own, but what it found still counts.
    triage = latest.triage or triage_of(latest)
    if earlier and any(name in triage.not_assessed and getattr(latest, name) is None for name in SCREENING_ANALYSES):
        before = _of_runs(entry, earlier)
        score = before.triage.score if triage.score is None else triage.score
        joined = Triage.of([*before.triage.signs, *triage.reasons], triage.not_assessed, score)
        return Shot(entry, joined, latest, before.screened)
    return Shot(entry, triage, latest, latest)


def to_rely_on(own: Sequence[Shot]) -> Sequence[Shot]:
    """Of an eye's shots, the best that were accepted, and any other that leaves a doubt."""
    accepted = [shot for shot in own if shot.is_accepted]
    if not any(shot.entry.use == "best" for shot in accepted):
        return accepted or own
    return [shot for shot in accepted if shot.entry.use == "best" or shot.open_doubts]
