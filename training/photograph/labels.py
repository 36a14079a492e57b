"""What each set's labels say of the things that the whole-photograph network gives."""

import re
from collections.abc import Iterable
from typing import Literal

import numpy as np

from core.analyses.conditions.catalogue import CONDITIONS
from core.analyses.evidence.photograph import GRADES, OUTPUTS
from core.values import Array
from training.common.datasets import Sample

Need = Literal["urgent", "refer", "routine"]

_COMMONEST = ("glaucoma", "macular_degeneration", "cataract", "myopia")
# The `odir_full` keywords of other disease that a photograph shows and a doctor should see.
_OTHER = (
    "membran", "occlusion", "hypertensive", "maculopathy", "laser", "retinitis", "atroph", "edema", "nevus", "hole",
    "hemorrhage", "detachment", "coloboma",
)  # fmt: skip
# Findings of `rfmid2` that are healthy, that doctors would argue over, and that the commonest diseases account for.
_HEALTHY = {"WNL", "TSLN"}
_ARGUABLE = {"TD", "ODC", "TV", "haze", "DN", "AH", "RPEC", "CF", "MCA"}
_MEXICO_GRADES = {"none": (0, 0), "npdr": (1, 3), "pdr": (4, 4)}
_JSIEC_GRADES = {"DR1": (1, 1), "DR2": (2, 2), "DR3": (3, 4), "Blur fundus with suspected PDR": (3, 4)}
# Signs that diabetes may have caused, and diagnoses that would explain them otherwise.
_PERHAPS_DIABETIC = (
    "Blur", "Laser Spots", "Massive hard exudates", "Cotton-wool spots", "Fibrosis", "Preretinal hemorrhage", "Silicon",
    "HR", "EDN", "CWS", "MCA", "LS", "PRH", "RT", "CME", "ME", "haze",
)  # fmt: skip
_NOT_DIABETIC = ("BRVO", "CRVO", "HTN", "CRS", "RS", "VS", "ARMD", "IIH")
# For each output, the diagnoses that do not say whether it is true.
_LEFT_OPEN = {
    "glaucoma": ("Large optic cup", "ODC", "Optic atrophy", "ODP"),
    "macular_degeneration": ("Maculopathy", "Yellow-white", "Massive hard exudates", "DN", "MS", "HPED"),
    "cataract": ("Blur", "haze"),
    "detachment": ("VKH", "RT", "Silicon", "SOFE", "break", "Fibrosis", "RTR", "suspected PDR"),
    "swollen_disc": ("VKH", "Severe hypertensive", "HTN", "CRVO"),
    "preretinal_haemorrhage": ("DR3", "suspected PDR", "proliferative diabetic"),
    "macular_lesion": ("Maculopathy", "maculopathy", "epiretinal membrane", "VKH", "ME", "OPDM", "MS"),
    "optic_atrophy": ("Possible glaucoma", "Retinitis pigmentosa"),
    "inflammation": ("VKH", "MS", "coloboma", "Maculopathy"),
    "laser_scars": ("DR3", "suspected PDR", "Silicon", "SOFE", "break", "proliferative diabetic"),
    "emergency": ("RT", "HTN", "RTR", "break", "Blur", "DR3", "proliferative diabetic"),
}


def diagnosis(sample: Sample) -> str:
    """Empty in the sets that grade only retinopathy."""
    labels = sample.labels
    # `MH` is a macular hole in `jsiec`, and media haze in `rfmid2`.
    return labels.get("diagnosis") or labels.get("keywords") or re.sub(r"\bMH\b", "haze", labels.get("findings", ""))


def mentions(sample: Sample, words: Iterable[str]) -> bool:
    return any(re.search(rf"\b{word}\b", diagnosis(sample)) for word in words)


def grade_range(sample: Sample) -> tuple[int, int]:
    """The least and the greatest grade of retinopathy that the labels allow."""
    labels = sample.labels
    if labels.get("dr_grade"):
        return int(labels["dr_grade"]), int(labels["dr_grade"])
    if "diagnosis" in labels or "findings" in labels:
        if mentions(sample, ["DR"]):
            return 2 if mentions(sample, ("HR", "EDN", "CWS")) else 1, 4
        is_open = mentions(sample, _PERHAPS_DIABETIC) and not mentions(sample, _NOT_DIABETIC)
        return _JSIEC_GRADES.get(diagnosis(sample), (0, 4 if is_open else 0))
    least, greatest = _MEXICO_GRADES.get(labels.get("retinopathy", ""), (0, 4))
    # Diabetic oedema takes more than microaneurysms.
    return (max(least, 2) if labels.get("macular_oedema") == "1" and greatest else least), greatest


def conditions(sample: Sample) -> dict[str, bool]:
    """Each named condition that the labels confirm or deny."""
    answers: dict[str, bool] = {}
    for each in CONDITIONS if diagnosis(sample) else ():
        if each.name in sample.labels:
            answers |= {each.name: sample.labels[each.name] == "1"} if sample.labels[each.name] else {}
        elif (present := mentions(sample, each.labels)) or not mentions(sample, _LEFT_OPEN.get(each.name, ())):
            answers[each.name] = present
    return answers


def need(sample: Sample) -> Need | None:
    """How soon the eye should see a doctor, or None where the labels leave that open. These are model-labelled."""
    labels, (least, greatest), named = sample.labels, grade_range(sample), conditions(sample)
    levels = {each.level for each in CONDITIONS if named.get(each.name)} | {labels.get("need")}
    if least >= 3 or "urgent" in levels:
        return "urgent"
    findings = set(diagnosis(sample).split()) if "findings" in labels else set()
    if least == 2 or "refer" in levels or _has_other_keyword(sample) or findings - _HEALTHY - _ARGUABLE:
        return "refer"
    only_mild = greatest == 1 and diagnosis(sample) in ("", "DR1", "mild nonproliferative retinopathy")
    return "routine" if healthy(sample) or only_mild else None


def healthy(sample: Sample) -> bool:
    labels = sample.labels
    if "findings" in labels:
        return set(labels["findings"].split()) <= _HEALTHY
    return (
        grade_range(sample) == (0, 0) and labels.get("normal", "1") == "1" and labels.get("need") in (None, "routine")
    )


def _has_other_keyword(sample: Sample) -> bool:
    return any(word in sample.labels.get("keywords", "") for word in _OTHER)


def _kinds(sample: Sample) -> dict[str, bool]:
    needed, named, (least, greatest) = need(sample), conditions(sample), grade_range(sample)
    answers = {"diseased": needed != "routine"} if needed else {}
    if not diagnosis(sample):
        return answers
    is_emergency = any(named.get(each.name) for each in CONDITIONS if each.level == "urgent")
    if is_emergency or not mentions(sample, _LEFT_OPEN["emergency"]):
        answers["emergency"] = is_emergency or (needed == "urgent" and least < 3)
    if "keywords" in sample.labels:
        answers["other"] = _has_other_keyword(sample)
    elif any(present for name, present in named.items() if name not in _COMMONEST):
        answers["other"] = True
    elif needed and (least or not greatest) and not mentions(sample, ["Maculopathy"]):
        answers["other"] = needed != "routine" and not least and not any(named.values())
    return answers


def known(sample: Sample) -> dict[str, bool]:
    """Each output whose right answer the labels give."""
    labels, (least, greatest) = sample.labels, grade_range(sample)
    answers = {name: least >= grade for grade, name in enumerate(GRADES, 1) if not least < grade <= greatest}
    answers |= conditions(sample) | _kinds(sample)
    for name, column in (("exudates", "has_exudates"), ("drusen", "has_drusen"), ("macular_oedema",) * 2):
        if labels.get(column):
            answers[name] = labels[column] == "1"
    if "dme_grade" in labels:
        answers["macular_oedema"] = labels["dme_grade"] == "2"
    if mentions(sample, ("EDN", "Massive hard exudates")):
        answers["exudates"] = True
    if greatest == 0 and not answers.get("other") and not mentions(sample, ("wet", "Maculopathy", "ARMD", "CNV")):
        answers = {"exudates": False, "macular_oedema": False} | answers
    return answers


def targets(sample: Sample) -> tuple[Array, Array]:
    """Each output's target and weight."""
    answers, (least, greatest) = known(sample), grade_range(sample)
    assumed = {"drusen": 0.3 if least >= 2 else 0.1 if healthy(sample) else 0}
    if not diagnosis(sample):
        # Other conditions are rare in the diabetic sets. Saying so, quietly, keeps their cameras from raising alarms.
        assumed |= {each.name: 0.4 for each in CONDITIONS} | {"glaucoma": 0.1, "cataract": 0.1, "myopia": 0.2}
        assumed |= {"emergency": 0.4, "other": 0.3}
        if greatest >= 3:
            assumed |= dict.fromkeys(("laser_scars", "preretinal_haemorrhage", "macular_lesion", "other"), 0)
        if greatest == 4:
            assumed |= dict.fromkeys(("detachment", "emergency"), 0)
    target = [answers.get(name, False) for name in OUTPUTS]
    weight = [1 if name in answers else assumed.get(name, 0) for name in OUTPUTS]
    return np.array(target, np.float32), np.array(weight, np.float32)
