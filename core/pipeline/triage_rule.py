"""A photograph's triage: each sign is seen, ruled out, or not assessed, and one score decides what is left."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from core.analyses.conditions.catalogue import CONDITIONS, NamedCondition
from core.analyses.evidence.decisions import decisions
from core.analyses.evidence.lesion_maps import LESIONS
from core.analyses.obstacles import TO_SCREENING
from core.analyses.quality.result import Quality, Reason
from core.pipeline.options import Options
from core.pipeline.result import Result
from core.pipeline.triage import DISC, MACULA, Calibration, Level, Triage, TriageReason, doubt

WEAK_SIGNS = TriageReason(
    code="weak_signs", detail="The signs are too weak to refer, or to rule out disease.", level="borderline"
)
POSSIBLE_EMERGENCY = TriageReason(
    code="possible_emergency", detail="Severe disease or an emergency cannot be ruled out.", level="borderline"
)
_NO_LANDMARKS = TriageReason(
    code="no_landmarks", detail="The photograph is clear, yet the disc and fovea were not found.", level="borderline"
)
NOT_CLEARED = {
    MACULA: doubt("macula_not_cleared", "The macula is not wholly in view."),
    DISC: doubt("disc_not_cleared", "The disc is not wholly in view."),
}
_UNDECIDED = doubt("undecided", "The evidence is too weak to find disease or to rule it out.")


@dataclass(frozen=True, kw_only=True)
class _Sign:
    """`seen` reads the section of `analysis`, and gives None if it cannot tell. `part` is what is then not assessed.

    A sign that is not `named` is given only when no named one of its level, or of a worse one, was seen.
    """

    reason: TriageReason
    analysis: str
    seen: Callable[[Any], bool | None]
    part: str | None = None
    named: bool = True


def _retinopathy(grade: int, name: str, level: Level) -> _Sign:
    detail = f"There are signs of {name} diabetic retinopathy."
    return _Sign(
        reason=TriageReason(code=f"{name}_retinopathy", detail=detail, level=level, layers=LESIONS),
        analysis="retinopathy",
        seen=lambda retinopathy: retinopathy.referable and retinopathy.grade == grade,
    )


def _condition(each: NamedCondition) -> _Sign:
    detail = f"There are signs of {each.words}."
    return _Sign(
        reason=TriageReason(code=each.reason, detail=detail, level=each.level, layers=each.layers),
        analysis="conditions",
        seen=lambda conditions: (answer := getattr(conditions, each.name)) is not None and answer.present,
        part=each.place,
    )


def _unnamed(name: str, code: str, detail: str, level: Level) -> _Sign:
    return _Sign(
        reason=TriageReason(code=code, detail=detail, level=level, layers=("attention", *LESIONS, "drusen")),
        analysis="conditions",
        seen=lambda conditions: (answer := getattr(conditions, name)) is not None and answer.present,
        named=False,
    )


_SIGNS = (
    _retinopathy(4, "proliferative", "urgent"),
    _retinopathy(3, "severe", "urgent"),
    _retinopathy(2, "moderate", "refer"),
    _Sign(
        reason=TriageReason(
            code="macular_exudates",
            detail="Exudate candidates lie within one disc diameter of the fovea.",
            level="refer",
            layers=("exudates",),
        ),
        analysis="exudates",
        seen=lambda exudates: exudates.within_one_dd,
        part=MACULA,
    ),
    *map(_condition, CONDITIONS),
    _unnamed("emergency", "other_emergency", "There are signs of an emergency that could not be named.", "urgent"),
    _unnamed("abnormal", "other_abnormality", "There is another abnormality, which could not be named.", "refer"),
)
SCREENING_ANALYSES = tuple(dict.fromkeys(sign.analysis for sign in _SIGNS))
EVERYTHING = tuple(dict.fromkeys(sign.part or sign.analysis for sign in _SIGNS))
"""What is not assessed in an eye without a photograph."""
SIGN_REASONS = tuple(sign.reason for sign in _SIGNS)
"""Every sign of disease that a triage can give as a reason."""
UNNAMED_CODES = tuple(sign.reason.code for sign in _SIGNS if not sign.named)


def asks_for_triage(options: Options) -> bool:
    return any(name in options.analyses for name in SCREENING_ANALYSES)


def quality_for_triage(result: Result) -> Quality:
    """A photograph that cannot be screened has to be retaken, however sharp it is."""
    skipped = {each.code for each in result.skipped if each.analysis in SCREENING_ANALYSES}
    causes = (Reason(code=each.code, advice=each.advice) for each in TO_SCREENING if each.code in skipped)
    return result.quality.retaken_for(*causes)


def routine_below(calibration: Calibration | None) -> float:
    """The one limit on the score, for a visit and for a lone photograph."""
    return calibration.routine_below if calibration else decisions()["abnormal"].absent_below


def score_of(result: Result) -> float | None:
    conditions = result.conditions
    return conditions.abnormal.probability if conditions and conditions.emergency else None


def may_be_emergency(result: Result) -> bool:
    """Whether it can be read all over, and yet an emergency is neither found nor ruled out."""
    emergency = result.conditions and result.conditions.emergency
    return bool(emergency and emergency.present is None and result.quality.rules_out)


def triage_of(result: Result, calibration: Calibration | None = None) -> Triage:
    score, seen, unseen, not_assessed = score_of(result), [], [], []
    for sign in _SIGNS:
        section = getattr(result, sign.analysis)
        if answer := sign.seen(section) if section else None:
            seen.append(sign)
        elif answer is None and ((why := _why_not_assessed(sign, result)) != _UNDECIDED or score is None):
            unseen.append(why)
            not_assessed += [sign.part or sign.analysis, *([] if section else [sign.analysis])]
    reasons = list(_reasons(seen, result))
    if not reasons and score is not None and result.quality.rules_out:
        reasons += [WEAK_SIGNS] * (score >= routine_below(calibration))
        reasons += [POSSIBLE_EMERGENCY] * may_be_emergency(result)
    return Triage.of([*reasons, *unseen], not_assessed, score, calibration)


def calibrated(result: Result, calibration: Calibration | None) -> Result:
    """With its triage made again under a clinic's own limit."""
    if calibration and result.triage and result.triage.score is not None:
        return result.model_copy(update={"triage": triage_of(result, calibration)})
    return result


def _reasons(seen: Iterable[_Sign], result: Result) -> Iterator[TriageReason]:
    given: set[Level] = set()
    for sign in seen:
        if sign.named or given.isdisjoint({"urgent", sign.reason.level}):
            given.add(sign.reason.level)
            shown = tuple(layer for layer in sign.reason.layers if _marks_anything(result, layer))
            yield sign.reason.model_copy(update={"layers": shown})


def _marks_anything(result: Result, layer: str) -> bool:
    if layer == "disc":
        return bool(result.anatomy and result.anatomy.disc)
    if layer == "cup":
        return bool(result.cup and result.cup.vertical_ratio)
    if layer == "attention":
        return bool(result.conditions and result.conditions.has_attention)
    return bool((section := getattr(result, layer)) and section.count)


def _why_not_assessed(sign: _Sign, result: Result) -> TriageReason:
    if skipped := next((each for each in result.skipped if each.analysis == sign.analysis), None):
        return doubt(skipped.code, skipped.detail)
    if getattr(result, sign.analysis) is None or result.anatomy is None:
        return doubt("not_analysed", "An analysis that triage needs was not asked for, or did not finish.")
    if not result.quality.rules_out:
        return doubt("poor_photograph", "The photograph is too poor to rule out disease.")
    if sign.part and sign.part not in (result.anatomy.shows or ()):
        return NOT_CLEARED[sign.part] if result.anatomy.field else _NO_LANDMARKS
    return _UNDECIDED
