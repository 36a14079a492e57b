"""One photograph from file to result, in two stages: the verdict, then the slower analyses."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from core.analyses.anatomy.scale import scale_of
from core.analyses.anatomy.survey import survey
from core.analyses.declaration import Analysis, Task
from core.analyses.obstacles import TO_EVERY_ANALYSIS, FirstLook
from core.analyses.quality import analysis as verdict
from core.analyses.quality.grading import grade
from core.analyses.quality.reasons import reason
from core.analyses.quality.recognition import recognise
from core.analyses.scene import SMALLEST_FIELD_PX, Scene
from core.analyses.spectral import reconstruction
from core.errors import AnalysisError
from core.imaging import stored
from core.imaging.decoding import decode
from core.imaging.field_of_view import find_field_of_view
from core.imaging.frame import VERDICT_SIDE_PX, WORKING_SIDE_PX, decoded_side_px, prepare_frame
from core.networks import load_networks
from core.pipeline.catalogue import SECOND_STAGE
from core.pipeline.options import Options
from core.pipeline.result import Image, Result, Skipped
from core.pipeline.triage_rule import asks_for_triage, quality_for_triage, triage_of
from core.pipeline.versions import stamped
from core.values import Section

log = logging.getLogger(__name__)

_Run = Future[tuple[Section, stored.Files]]

# The networks release the interpreter's lock, so a spare core can take one of them.
_AT_ONCE = 2


@dataclass(frozen=True)
class ResultWithFiles:
    """A result, and the files to keep with it. `error` is that of the first analysis to fail."""

    result: Result
    files: stored.Files
    error: AnalysisError | None = None

    def failing(self, analysis: str, error: AnalysisError) -> "ResultWithFiles":
        skipped = (*self.result.skipped, Skipped(analysis=analysis, code=error.code, detail=error.message))
        return replace(self.with_parts(skipped=skipped), error=self.error or error)

    def with_parts(self, **parts: Any) -> "ResultWithFiles":
        return replace(self, result=self.result.model_copy(update=parts))

    def with_files(self, files: stored.Files) -> "ResultWithFiles":
        return replace(self, files={**self.files, **files})


def warm_up() -> None:
    """Load the default models, so that a process's first photograph is as quick as the rest."""
    load_networks()
    reconstruction.warm_up()


def assess(upload: Path, options: Options) -> ResultWithFiles:
    """The first stage: what the picture is, its anatomy, and whether to keep it."""
    photograph = decode(upload, min_side_px=VERDICT_SIDE_PX, frame_index=options.frame_index)
    fov = find_field_of_view(photograph)
    if min(photograph.pixels.shape[:2]) < min(needed := decoded_side_px(fov, VERDICT_SIDE_PX), fov.width, fov.height):
        # Wide margins made the first decode too coarse.
        photograph = decode(upload, min_side_px=needed, frame_index=options.frame_index)
    frame = prepare_frame(photograph, VERDICT_SIDE_PX, fov)
    method = getattr(options, verdict.METHOD.name)
    with ThreadPoolExecutor(_AT_ONCE - 1) as thread:
        surveying = thread.submit(survey, frame, options, photograph.stated, method=method)
        picture = recognise(photograph, frame, options)
    surveyed = surveying.result()
    if picture.unsuitable == "several_eyes":
        surveyed = surveyed.withheld()
    anatomy = stamped(surveyed.anatomy)
    quality = grade(picture, frame, anatomy, options, method=method)

    image = Image(
        width=photograph.width,
        height=photograph.height,
        kind=picture.kind,
        light=picture.light,
        dicom=photograph.has_uids,
        dicom_eye=photograph.stated.eye,
        dicom_field=photograph.stated.field,
    )
    if (
        asks_for_triage(options)
        and quality.verdict == "accept"
        and picture.kind == "fundus"
        and 2 * fov.radius_px < SMALLEST_FIELD_PX
    ):
        quality = quality.retaken_for(reason("too_small"))
    result = Result(image=image, quality=stamped(quality, anatomy))
    files = {stored.FIELD_OF_VIEW: fov.model_dump_json().encode()}
    if picture.kind == "fundus":
        scale = scale_of(anatomy, fov, photograph.stated.pixel_spacing_um)
        result = result.model_copy(update={"anatomy": anatomy, "scale": scale})
        files |= stored.store_layer("disc", surveyed.disc)
    assessed = ResultWithFiles(result, files).with_parts(skipped=tuple(_obstructed(result, options)))
    assessed = assessed.with_parts(quality=quality_for_triage(assessed.result))
    return assessed if needs_examining(assessed.result, options) else _triaged(assessed, options)


def needs_examining(result: Result, options: Options) -> bool:
    """Whether the second stage has anything to do."""
    return bool(_wanted(result, options))


def examine(
    upload: Path, options: Options, assessed: ResultWithFiles, *, spectral_model: bytes | None = None
) -> ResultWithFiles:
    """The second stage: the whole result, and only the files that it adds. An analysis that fails, fails alone."""
    return examine_scene(scene_of(upload, options, assessed), options, assessed, spectral_model=spectral_model)


def examine_scene(
    scene: Scene, options: Options, assessed: ResultWithFiles, *, spectral_model: bytes | None = None
) -> ResultWithFiles:
    """`examine`, for a photograph that is already decoded. The scene can be examined again."""
    wanted = _wanted(assessed.result, options)
    # What the analyses share is large, so it stays on a copy.
    scene = replace(scene)
    runs: dict[str, _Run] = {}
    scene.free_slots.release(_AT_ONCE)
    with ThreadPoolExecutor(len(SECOND_STAGE)) as threads:
        for analysis in _with_needs(wanted):
            task = Task(options.chosen_for(analysis), {}, spectral_model)
            needed = [runs[each.name] for each in analysis.needs]
            runs[analysis.name] = threads.submit(_run, analysis, scene, task, needed)

    examined = replace(assessed, files={}).with_parts(scale=scene.scale)
    for name in (analysis.name for analysis in wanted):
        try:
            section, files = runs[name].result()
            examined = examined.with_files(files).with_parts(**{name: section})
        except AnalysisError as error:
            examined = examined.failing(name, error)
    return _triaged(examined, options)


def analyse(upload: Path, options: Options, *, spectral_model: bytes | None = None) -> ResultWithFiles:
    """Both stages at once, with the files of both."""
    assessed = assess(upload, options)
    if not needs_examining(assessed.result, options):
        return assessed
    return examine(upload, options, assessed, spectral_model=spectral_model).with_files(assessed.files)


def scene_of(upload: Path, options: Options, assessed: ResultWithFiles) -> Scene:
    """What the second stage works on, for a picture that the first found to be a fundus."""
    assert assessed.result.anatomy
    fov = stored.load_field_of_view(assessed.files)
    photograph = decode(upload, min_side_px=decoded_side_px(fov, WORKING_SIDE_PX), frame_index=options.frame_index)
    return Scene(
        frame=prepare_frame(photograph, WORKING_SIDE_PX, fov),
        anatomy=assessed.result.anatomy,
        quality=assessed.result.quality,
        disc=stored.load_mask(assessed.files, "disc", WORKING_SIDE_PX),
        pixel_spacing_um=photograph.stated.pixel_spacing_um,
        camera_inverts=options.camera_inverts,
    )


def _run(analysis: Analysis[Any], scene: Scene, task: Task, needed: list[_Run]) -> tuple[Section, stored.Files]:
    earlier = [run.result() for run in needed]
    task = replace(task, needed={name: file for _, files in earlier for name, file in files.items()})
    try:
        with scene.free_slots:
            section, files = analysis.run(scene, task)
    except AnalysisError:
        raise
    except Exception:
        log.exception("An analysis failed", extra={"code": analysis.name})
        raise AnalysisError(
            "internal_error", f"`{analysis.name}` failed unexpectedly. The log has the cause."
        ) from None
    if not analysis.keeps_version:
        section = stamped(section, scene.anatomy, *(each for each, _ in earlier))
    return section, files


def _triaged(ended: ResultWithFiles, options: Options) -> ResultWithFiles:
    return ended.with_parts(triage=triage_of(ended.result)) if asks_for_triage(options) else ended


def _wanted(result: Result, options: Options) -> list[Analysis[Any]]:
    skipped = {each.analysis for each in result.skipped}
    return [each for each in SECOND_STAGE if each.name in options.analyses and each.name not in skipped]


def _with_needs(wanted: Iterable[Analysis[Any]]) -> list[Analysis[Any]]:
    """In the catalogue's order, in which each comes after those that it needs."""
    names = {each.name for each in wanted}
    for analysis in reversed(SECOND_STAGE):
        if analysis.name in names:
            names.update(each.name for each in analysis.needs)
    return [each for each in SECOND_STAGE if each.name in names]


def _obstructed(result: Result, options: Options) -> Iterator[Skipped]:
    look = FirstLook(result.image.light, result.quality, result.anatomy)
    for analysis in _wanted(result, options):
        if obstacle := next((each for each in (*TO_EVERY_ANALYSIS, *analysis.obstacles) if each.applies(look)), None):
            yield Skipped(analysis=analysis.name, code=obstacle.code, detail=obstacle.detail.format(light=look.light))
