"""From what the networks see to a probability and an answer. `training.decisions` fits every number."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from pydantic import TypeAdapter
from scipy.special import expit

from core.analyses.scene import Scene
from core.networks import WEIGHTS
from core.values import Frozen

DECISIONS_FILE = "decisions.json"
Evidence = Mapping[str, float]


@dataclass(frozen=True)
class Judgement:
    """`suspected` says that there is enough to show a grader, even if `present` is None."""

    probability: float
    present: bool | None
    suspected: bool


@dataclass(frozen=True)
class Legibility:
    """Whether a photograph can be graded, and whether finding nothing in it means that nothing is there."""

    gradable: bool
    rules_out: bool

    @classmethod
    def of(cls, scene: Scene) -> "Legibility":
        return cls(scene.quality.gradable, scene.rules_out)


class Decision(Frozen):
    """A logistic regression, and three limits on its probability.

    A poor photograph shows a disease only over `plain_above`, since its faults can look like one.
    """

    weights: dict[str, float]
    intercept: float
    absent_below: float
    present_above: float
    plain_above: float

    def log_odds(self, evidence: Evidence) -> float:
        return self.intercept + sum(weight * evidence[name] for name, weight in self.weights.items())

    def probability(self, evidence: Evidence) -> float:
        return float(expit(self.log_odds(evidence)))

    def judge(self, evidence: Evidence, legibility: Legibility) -> Judgement:
        probability, gradable = round(self.probability(evidence), 4), legibility.gradable
        if probability > (self.present_above if gradable else self.plain_above):
            return Judgement(probability, present=True, suspected=True)
        if probability < self.absent_below:
            return Judgement(probability, present=False if legibility.rules_out else None, suspected=False)
        return Judgement(probability, present=None, suspected=gradable)


DECISIONS = TypeAdapter(dict[str, Decision])


@cache
def decisions() -> dict[str, Decision]:
    return DECISIONS.validate_json((WEIGHTS / DECISIONS_FILE).read_bytes())
