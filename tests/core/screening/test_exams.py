from dataclasses import replace
from itertools import count
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analyses.anatomy.result import Anatomy, Conflict
from core.analyses.quality.reasons import reason
from core.analyses.quality.result import Quadrants, Quality
from core.pipeline.options import Options
from core.pipeline.result import Image, Result
from core.screening.exams.sorting import ExamJob
from core.screening.exams.summary import summarise

_ids = count()
LEFT_HALF_POOR = (1, 3.8, 3.8, 1)
RIGHT_HALF_POOR = (3.8, 1, 1, 3.8)


def shot(eye, field, quadrants=(4, 4, 4, 4), *, score=None, kind="fundus", codes=(), conflicts=(), **options):
    """Quadrants run clockwise from the top left."""
    score = round(fmean(quadrants), 1) if score is None else score
    quality = Quality(
        method="network",
        model_version="0",
        score=score,
        grade=round(score),
        verdict="accept" if score >= 2.5 and not conflicts else "retake",
        reasons=[reason(code) for code in codes],
        quadrants=Quadrants(**dict(zip(Quadrants.model_fields, quadrants, strict=True))),
    )
    anatomy = Anatomy(method="network", model_version="0", eye=eye, field=field, conflicts=conflicts)
    image = Image(width=1, height=1, kind=kind, light="colour")
    result = Result(image=image, quality=quality, anatomy=anatomy if kind == "fundus" else None)
    return ExamJob(f"job_{next(_ids)}", Options(**options), result)


def stating(made, **stated):
    return replace(made, options=Options(**stated))


def right(shots, protocol=None):
    return summarise(shots, protocol).eyes.right


def uses(shots):
    return [photograph.use for photograph in summarise(shots, None).photographs]


def test_a_whole_visit_is_accepted():
    shots = [shot(eye, field) for eye in ("left", "right") for field in ("temporal", "disc", "macula")]
    result = summarise(shots, "three-field")
    assert result.verdict == "accept"
    assert (result.eyes.left.score, result.eyes.left.missing_fields) == (4, ())
    assert result.eyes.right.best_shots == {
        "temporal": shots[3].job_id,
        "disc": shots[4].job_id,
        "macula": shots[5].job_id,
    }


@pytest.mark.parametrize(
    ("protocol", "missing"),
    [(None, ()), ("one-field", ("macula",)), ("two-field", ("macula",)), ("three-field", ("macula", "temporal"))],
)
def test_the_protocol_says_what_is_missing(protocol, missing):
    eye = right([shot("right", "disc")], protocol)
    assert (eye.score, eye.missing_fields, eye.verdict) == (4, missing, "retake" if missing else "accept")


def test_an_eye_that_was_not_photographed_is_not_accepted():
    result = summarise([shot("right", "macula")], None)
    assert (result.eyes.left.score, result.eyes.left.verdict, result.eyes.left.missing_fields) == (None, "retake", ())
    assert (result.eyes.right.verdict, result.verdict) == ("accept", "retake")


@pytest.mark.parametrize(
    ("eye", "inverts", "nasal", "temporal"),
    [
        ("right", False, RIGHT_HALF_POOR, LEFT_HALF_POOR),
        ("left", False, LEFT_HALF_POOR, RIGHT_HALF_POOR),
        ("right", True, LEFT_HALF_POOR, RIGHT_HALF_POOR),
    ],
)
def test_the_disc_field_covers_only_the_nasal_half_of_the_macular_one(eye, inverts, nasal, temporal):
    def summary(damage):
        shots = [shot(eye, "disc", camera_inverts=inverts), shot(eye, "macula", damage, camera_inverts=inverts)]
        return getattr(summarise(shots, "two-field").eyes, eye)

    covered, bare = summary(nasal), summary(temporal)
    assert (covered.score, covered.verdict, covered.retake_fields) == (3.9, "accept", ())
    assert (bare.score, bare.verdict, bare.retake_fields) == (3.0, "retake", ("macula",))


def test_neighbours_do_not_replace_a_wholly_poor_field_or_an_unreadable_macula():
    neighbours = [shot("right", "disc"), shot("right", "temporal")]
    for poor in (
        shot("right", "macula", (1, 1, 1, 1)),
        shot("right", "macula", LEFT_HALF_POOR, codes=["macula_unreadable"]),
    ):
        assert right([*neighbours, poor], "three-field").retake_fields == ("macula",)


@pytest.mark.parametrize(("nasal", "to_retake"), [(2.3, ()), (1.5, ("disc",))])
def test_a_weak_disc_field_will_do_if_what_only_it_shows_can_be_read(nasal, to_retake):
    shots = [shot("right", "disc", (1.7, nasal, nasal, 1.7)), shot("right", "macula")]
    assert right(shots, "two-field").retake_fields == to_retake


def test_a_weak_macular_field_needs_all_its_weak_quadrants_covered():
    shots = [shot("right", "disc"), shot("right", "macula", (2.3, 1.7, 1.7, 2.3))]
    assert right(shots, "two-field").retake_fields == ("macula",)


def test_two_shots_that_pass_on_the_same_retina_are_not_enough():
    eye = right([shot("right", "disc", (4, 1, 1, 4)), shot("right", "macula", (1, 4, 4, 1))])
    assert (eye.score, eye.verdict, eye.retake_fields) == (2, "retake", ("disc", "macula"))


def test_a_field_beyond_the_protocol_never_counts_against_the_eye():
    eye = right([shot("right", "macula"), shot("right", "temporal", (1, 1, 1, 1))], "one-field")
    assert (eye.score, eye.verdict) == (4, "accept")


def test_the_best_shot_of_a_field_counts():
    shots = [shot("right", "macula", (score,) * 4) for score in (2, 4.5, 3)]
    assert uses(shots) == ["surpassed", "best", "surpassed"]
    assert (right(shots).score, right(shots).verdict) == (4.5, "accept")


def test_what_cannot_be_placed_is_listed_and_leaves_the_score_alone():
    poor = (1, 1, 1, 1)
    shots = [
        shot("right", "macula"),
        stating(shot(None, None, poor, kind="external"), eye="right"),
        shot(None, None, poor, kind="other"),
        shot(None, "macula"),
        shot("right", None, poor),
        ExamJob("job_failed", Options(), None),
    ]
    assert uses(shots) == ["best", "external", "not_fundus", "eye_unknown", "field_unknown", "not_analysed"]
    assert summarise(shots, "one-field").eyes == summarise(shots[:1], "one-field").eyes


def test_labels_place_a_photograph_unless_it_contradicts_them():
    unreadable = stating(shot(None, None, (1, 1, 1, 1)), eye="right", field="disc")
    assert right([unreadable]).retake_fields == ("disc",)

    conflict = Conflict(subject="eye", source="request", stated="left", found="right")
    mislabelled = stating(shot("right", "macula", conflicts=[conflict], codes=["wrong_eye"]), eye="left")
    eyes = summarise([mislabelled], "one-field").eyes
    assert (eyes.left.missing_fields, eyes.right.retake_fields) == (("macula",), ("macula",))


def test_a_dicom_header_places_an_unreadable_photograph():
    unreadable = shot(None, None, (1, 1, 1, 1))
    image = unreadable.result.image.model_copy(update={"dicom_eye": "right", "dicom_field": "macula"})
    labelled = replace(unreadable, result=unreadable.result.model_copy(update={"image": image}))
    assert right([labelled]).retake_fields == ("macula",)


def test_a_rerun_replaces_its_job_once_it_has_a_verdict():
    first = shot("right", "macula")
    assert uses([first, replace(shot("right", "macula", (3, 3, 3, 3)), rerun_of=first.job_id)]) == ["rerun", "best"]
    assert uses([first, ExamJob("job_failed", Options(), None, first.job_id)]) == ["best", "not_analysed"]


def test_a_rerun_of_a_failed_rerun_replaces_the_first_job():
    first = shot("right", "macula")
    failed = ExamJob("job_failed", Options(), None, first.job_id)
    last = replace(shot("right", "macula", (3, 3, 3, 3)), rerun_of=failed.job_id)
    assert uses([first, failed, last]) == ["rerun", "not_analysed", "best"]


scores = st.integers(10, 50).map(lambda tenths: tenths / 10)
fields = st.sampled_from(["disc", "macula", "temporal", "other", None])
quadrants = st.tuples(scores, scores, scores, scores)
shots = st.builds(shot, st.sampled_from(["left", "right", None]), fields, quadrants, score=scores)
protocols = st.sampled_from([None, "one-field", "two-field", "three-field"])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.builds(shot, st.just("right"), fields, quadrants, score=scores))
def test_a_single_photograph_gives_its_eye_its_own_score_and_verdict(only):
    assert (right([only]).score, right([only]).verdict) == (only.result.quality.score, only.result.quality.verdict)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(shots, max_size=8), protocols)
def test_order_does_not_matter_and_nothing_is_dropped(visit, protocol):
    result, backwards = summarise(visit, protocol), summarise(visit[::-1], protocol)
    assert result.eyes == backwards.eyes
    assert [photograph.job_id for photograph in result.photographs] == [each.job_id for each in visit]
    for eye in result.eyes.left, result.eyes.right:
        assert eye.verdict == "retake" or (eye.score >= 2.5 and not eye.missing_fields and not eye.retake_fields)
