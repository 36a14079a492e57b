"""For each decision: what it weighs, which labels teach it, and what its limits must achieve."""

from collections.abc import Callable

from core.analyses.conditions.catalogue import CONDITIONS
from core.analyses.evidence.lesion_maps import LESIONS
from core.analyses.evidence.spots import MEASURES
from core.analyses.lesions.exudates.regions import HIDDEN_LAYERS
from training.common.datasets import Sample
from training.decisions.fitting import Recipe
from training.photograph.labels import grade_range, healthy, known, need

Truth = Callable[[Sample], bool | None]


def _spots(*layers: str) -> tuple[str, ...]:
    return tuple(f"{layer}.{measure}" for layer in layers for measure in MEASURES)


def _whole(*outputs: str) -> tuple[str, ...]:
    return tuple(f"photograph.{name}" for name in outputs)


def _from_grade(grade: int) -> Truth:
    """Only sets that were graded for retinopathy count. Whether it is the cause is another decision."""
    return lambda sample: int(sample.labels["dr_grade"]) >= grade if sample.labels.get("dr_grade") else None


def _labelled(name: str) -> Truth:
    """Healthy eyes of every camera are taken not to have it."""
    return lambda sample: known(sample).get(name, False if healthy(sample) else None)


def _abnormal(sample: Sample) -> bool | None:
    return False if healthy(sample) else need(sample) in ("urgent", "refer") or None


def _other(sample: Sample) -> bool | None:
    return False if healthy(sample) else _has_another_disease(sample) or None


def _has_another_disease(sample: Sample) -> bool:
    """One that needs a doctor and is none of the commonest, in an eye without retinopathy."""
    return bool(not grade_range(sample)[1] and need(sample) in ("urgent", "refer") and known(sample).get("other"))


def _acute(sample: Sample) -> bool | None:
    return False if need(sample) == "routine" else known(sample).get("emergency")


def _diabetic(sample: Sample) -> bool | None:
    """Of eyes with either referable retinopathy or another disease of the retina."""
    return True if grade_range(sample)[0] >= 2 else False if _has_another_disease(sample) else None


def _exudates(sample: Sample) -> bool | None:
    """Oedema is diagnosed in a photograph by its exudates."""
    boxed, oedema = "exudate_boxes" in sample.labels, sample.labels.get("macular_oedema") == "1"
    return True if boxed or oedema else known(sample).get("exudates")


def _implied_from(grade: int) -> Truth:
    """Eyes from that grade on, against healthy ones. Other disease bleeds too, and is left out."""
    return lambda sample: False if healthy(sample) else _from_grade(grade)(sample) or None


def _cotton_wool(sample: Sample) -> bool | None:
    if sample.dataset == "idrid_lesions":
        return sample.mask_path("cotton_wool").exists()
    return False if healthy(sample) else None


def _drusen(sample: Sample) -> bool | None:
    return False if sample.labels.get("has_exudates") == "1" else known(sample).get("drusen")


def _condition(name: str, **shares: float) -> Recipe:
    return Recipe(_whole(name), _labelled(name), prevalence=0.04, **shares)


_GRADING = (*_whole("mild", "moderate", "severe", "proliferative", "exudates"), *_spots(*LESIONS))
_LEAKING = (*_whole("exudates"), *_spots("exudates"), "haemorrhages.count")
_DRUSEN = (*_whole("drusen", "macular_degeneration"), "drusen_signs")
_DISC = (*_whole("glaucoma"), "cup.glaucoma", "cup.vertical_ratio")
RECIPES = {
    "moderate": Recipe(_GRADING, _from_grade(2), prevalence=0.2, specificity=0.92),
    # Mild eyes look much like the moderate ones that get missed, so the score is fitted without them.
    "retinopathy": Recipe(_GRADING, _implied_from(2), prevalence=0.2, specificity=0.95),
    "other": Recipe(_whole("other", "diseased"), _other, prevalence=0.04, specificity=0.95),
    "severe": Recipe(_GRADING, _from_grade(3), prevalence=0.05, sensitivity=0.99, found=0.93),
    "proliferative": Recipe(_GRADING, _from_grade(4), prevalence=0.015, specificity=0.99),
    "diabetic": Recipe(_whole("moderate", "mild", "no_other"), _diabetic, prevalence=0.5, sensitivity=0.96),
    "acute": Recipe(_whole("emergency"), _acute, prevalence=0.01, sensitivity=0.99, found=0.9),
    "glaucoma": Recipe(_DISC, _labelled("glaucoma"), prevalence=0.04, specificity=0.97),
    "macular_degeneration": _condition("macular_degeneration", sensitivity=0.7),
    # Few eyes with a cataract give a gradable photograph, too few to measure a sensitivity on.
    "cataract": _condition("cataract", specificity=0.995),
    "myopia": _condition("myopia", specificity=0.99),
    # For exudates and drusen, the one dirtiest lens would otherwise set the limit for all poor photographs.
    "exudates": Recipe(_LEAKING, _exudates, prevalence=0.5, specificity=0.96, poor_specificity=0.99),
    **{method: Recipe(_spots(method), _exudates, 0.5, sensitivity=0.8) for method in HIDDEN_LAYERS},
    "haemorrhages": Recipe((*_whole("moderate"), *_spots("haemorrhages")), _implied_from(2), 0.5, 0.85, 0.95),
    "microaneurysms": Recipe((*_whole("mild"), *_spots("microaneurysms")), _implied_from(1), 0.5, specificity=0.95),
    "cotton_wool": Recipe((*_whole("moderate"), *_spots("cotton_wool")), _cotton_wool, 0.5, 0.95, 0.98),
    "drusen": Recipe(_DRUSEN, _drusen, prevalence=0.5, specificity=0.85, poor_specificity=0.99),
}
RARE = {
    each.name: Recipe(_whole(each.name), _labelled(each.name), 0.01, specificity=0.99)
    for each in CONDITIONS
    if each.name not in RECIPES
}
"""Conditions whose probability is the network's own."""
ABNORMAL = Recipe(("any_disease",), _abnormal, 0.25, sensitivity=0.93, specificity=0.96, poor_specificity=0.98)
"""It weighs other decisions, so it is fitted after them.

The network's own `diseased` would not do: it runs high in every eye from a camera whose set has much disease.
"""
