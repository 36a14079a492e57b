"""Triages an archive's visits as the service would. Each result is kept, so that a run can be resumed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from core.errors import AnalysisError
from core.imaging.decoding import decode
from core.imaging.encoding import jpeg
from core.imaging.resampling import resize
from core.pipeline import running
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.pipeline.triage import Calibration
from core.pipeline.triage_rule import calibrated
from core.screening.calibration.cases import Case
from core.screening.calibration.validation import LabelledCase, models_version
from core.screening.exams.protocols import Protocol
from core.screening.exams.sorting import ExamJob
from core.screening.exams.summary import summarise
from service.batch.analysing import inspected
from service.batch.labels import LabelledVisit
from service.batch.processes import CRASHED, in_processes, with_progress
from store.settings import Settings

_PICTURE_PX = 640


@dataclass(frozen=True)
class Analysed:
    digest: str
    """The same for copies of one file."""
    result: Result


@dataclass(frozen=True)
class Archive:
    folder: Path
    kept: Path
    """Holds a result for each photograph, under a digest of all that decides it."""
    settings: Settings
    options: Options

    def results_by_visit(
        self, visits: Sequence[LabelledVisit], processes: int
    ) -> Iterator[tuple[LabelledVisit, dict[str, Analysed | str]]]:
        """Each visit as its last photograph ends, so that a large archive's results are never all in memory."""
        visit_of = {image: visit for visit in visits for image in visit.images}
        begun = defaultdict[LabelledVisit, dict[str, Analysed | str]](dict)
        ended: Iterator[tuple[str, Analysed | str]]
        ended = in_processes(self._result_of, visit_of, processes, if_crashed=CRASHED)
        for image, result in with_progress(ended, len(visit_of)):
            begun[visit := visit_of[image]][image] = result
            if len(begun[visit]) == len(visit.images):
                yield visit, begun.pop(visit)

    def _result_of(self, image: str) -> Analysed | str:
        """The result, or why there is none. A failure is not kept, so the next run tries it again."""
        try:
            return self._kept_or_analysed(self.folder / image)
        except AnalysisError as error:
            return error.message
        except Exception as error:
            return f"{type(error).__name__}: {error}"

    def picture_of(self, image: str) -> bytes | None:
        with suppress(AnalysisError, OSError):
            pixels = decode(self.folder / image, min_side_px=_PICTURE_PX).as_uploaded
            shrink = min(1, _PICTURE_PX / max(pixels.shape))
            return b"".join(jpeg(resize(pixels, *(round(side * shrink) for side in pixels.shape[1::-1]))).chunks)
        return None

    def _kept_or_analysed(self, path: Path) -> Analysed:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(f"{models_version()} {self.options.model_dump_json()}".encode())
        kept = self.kept / f"{digest.hexdigest()}.json"
        # An interrupted run may have left half a file.
        with suppress(FileNotFoundError, ValidationError):
            return Analysed(kept.stem, Result.model_validate_json(kept.read_bytes()))
        if inspected(path, self.settings).frames_differ:
            raise AnalysisError("several_frames", "The file holds several pictures. Label each as a file of its own.")
        made = running.analyse(path, self.options)
        if made.error:
            raise made.error
        kept.write_text(made.result.model_dump_json(), encoding="utf-8")
        return Analysed(kept.stem, made.result)


def case_of(
    visit: LabelledVisit,
    results: Mapping[str, Analysed | str],
    options: Options,
    protocol: Protocol | None,
    calibration: Calibration | None,
) -> LabelledCase:
    """A photograph that has no result counts as a failed job does."""
    analysed = {image: each.result for image, each in results.items() if isinstance(each, Analysed)}
    jobs = [ExamJob(image, options, analysed.get(image)) for image in visit.images]
    if visit.patient is None and (result := jobs[0].result):
        triage = calibrated(result, calibration).triage
    else:
        triage = summarise(jobs, protocol, calibration=calibration).triage
    assert triage, "the options ask for triage"
    case = Case.of(triage, visit.outcome)
    return LabelledCase(**dict(case), patient=visit.patient, camera=visit.camera, images=visit.images)


def without_copies(
    visits: Sequence[LabelledVisit], digests: Mapping[str, str]
) -> tuple[list[LabelledVisit], list[str]]:
    """The visits that share no photograph with an earlier one, and why the rest are left out.

    Copies would make the sample look larger than it is. If their outcomes differ, the first is left out too.
    """
    first: dict[str, tuple[LabelledVisit, str]] = {}
    left_out, problems = set(), []
    for visit in visits:
        for image in (each for each in visit.images if each in digests):
            earlier, original = first.setdefault(digests[image], (visit, image))
            if earlier != visit:
                agree = earlier.outcome == visit.outcome
                left_out |= {visit} if agree else {visit, earlier}
                result = "Its visit is left out" if agree else "Their outcomes differ, so both visits are left out"
                problems.append(f"{image!r} is a copy of {original!r}. {result}.")
    return [visit for visit in visits if visit not in left_out], problems
