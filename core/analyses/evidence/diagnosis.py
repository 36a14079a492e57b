"""From a photograph's evidence to what it probably shows.

Two questions come first: whether it shows any disease, and whether it shows an emergency. A disease is named only in a
photograph that shows some, so that the false alarms of twenty names do not add up.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from core.analyses.conditions.catalogue import CONDITIONS
from core.analyses.evidence.decisions import Decision, Evidence, Judgement, Legibility

# The diseases that have enough labels for a fitted probability of their own, and all the others. Cataract is among the
# others, since any hazy photograph resembles it.
_DISEASES = ("retinopathy", "glaucoma", "macular_degeneration", "myopia", "other")
# These are false under a fitted limit. The rarer ones are false whenever they are not the likeliest name.
_WITH_FITTED_LIMITS = (*_DISEASES, "cataract")


@dataclass(frozen=True)
class Diagnosis:
    """`grade` is that of diabetic retinopathy, where it is `referable`."""

    abnormal: Judgement
    emergency: Judgement
    referable: Judgement
    grade: int | None
    conditions: Mapping[str, Judgement]

    @property
    def bleeds(self) -> bool:
        """Whether a named condition that bleeds is present."""
        return any(self.conditions[each.name].present for each in CONDITIONS if each.bleeds)


def with_any_disease(evidence: Evidence, decisions: Mapping[str, Decision]) -> Evidence:
    """A weighted sum cannot say "one or another", so the odds of the diseases are added up here."""
    return {**evidence, "any_disease": float(logsumexp([decisions[name].log_odds(evidence) for name in _DISEASES]))}


def diagnose(evidence: Evidence, legibility: Legibility, decisions: Mapping[str, Decision]) -> Diagnosis:
    evidence = with_any_disease(evidence, decisions)

    def judge(name: str) -> Judgement:
        return decisions[name].judge(evidence, legibility)

    abnormal, acute, severe = judge("abnormal"), judge("acute"), judge("severe")
    if acute.present or severe.present:
        abnormal = replace(abnormal, present=True, suspected=True)
    conditions = {each.name: _in_step(judge(each.name), abnormal) for each in CONDITIONS}
    referable = _in_step(judge("moderate"), abnormal)
    if severe.present:
        referable = replace(referable, present=True)
    if referable.present and decisions["diabetic"].probability(evidence) < decisions["diabetic"].absent_below:
        # Other disease bleeds and leaks too. Whether diabetes adds to that cannot be told.
        referable = replace(referable, present=None)
        if any(each.present for each in conditions.values()):
            severe = replace(severe, present=severe.present and None)
    grade = (4 if judge("proliferative").present else 3) if severe.present else 2
    named_emergency = any(conditions[each.name].present for each in CONDITIONS if each.level == "urgent")
    emergency = _either(replace(acute, present=named_emergency or acute.present), severe)
    found = Diagnosis(abnormal, emergency, referable, grade if referable.present else None, conditions)
    return _with_names_left_open(found)


def _with_names_left_open(found: Diagnosis) -> Diagnosis:
    """Disease that could not be named may be any of the rare conditions, so those of its level are not ruled out."""
    named = {each.level for each in CONDITIONS if found.conditions[each.name].present}
    if found.grade:
        named.add("urgent" if found.grade > 2 else "refer")
    unnamed = set()
    if found.emergency.present and "urgent" not in named:
        unnamed.add("urgent")
    if found.abnormal.present and not named:
        unnamed |= {"refer"} if found.emergency.present is False else {"refer", "urgent"}
    rare = (each.name for each in CONDITIONS if each.level in unnamed and each.name not in _WITH_FITTED_LIMITS)
    left_open = {name: replace(found.conditions[name], present=None) for name in rare}
    return replace(found, conditions={**found.conditions, **left_open})


def _in_step(disease: Judgement, abnormal: Judgement) -> Judgement:
    """It is true only in a photograph that shows disease, and false in one that looks healthy."""
    if abnormal.present is False:
        return replace(disease, present=False)
    return disease if abnormal.present or not disease.present else replace(disease, present=None)


def _either(one: Judgement, other: Judgement) -> Judgement:
    answers = (one.present, other.present)
    present = True if True in answers else None if None in answers else False
    probability = round(float(1 - np.prod([1 - one.probability, 1 - other.probability])), 4)
    return Judgement(probability, present, one.suspected or other.suspected)
