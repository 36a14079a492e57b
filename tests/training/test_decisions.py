"""A decision is calibrated, and its limits give what its recipe states, on eyes that it was not fitted to."""

import numpy as np
import pytest

from core.analyses.evidence.decisions import Legibility

pytest.importorskip("sklearn", reason="needs the training extra")


def test_limits_give_the_stated_shares_on_new_eyes():
    from training.common.datasets import Sample
    from training.decisions.fitting import Recipe, fit
    from training.decisions.observing import Case, Observed

    rng = np.random.default_rng(0)

    def evidence(sick):
        return {"sign": rng.normal(1.5 * sick), "contrary": rng.normal(-sick)}

    sick = (rng.random(3000) < 0.2).tolist()
    labels = [
        {"image": f"{number}.jpg", "patient": str(number), "sick": each, "dr_grade": "2" if each else "0"}
        for number, each in enumerate(sick)
    ]
    observed = [
        Observed(Case(Sample("made", each)), None, None, None, Legibility(rng.random() < 0.8, True), {}, {})
        for each in labels
    ]
    recipe = Recipe(("sign", "contrary"), lambda sample: sample.labels["sick"], 0.2, sensitivity=0.9, specificity=0.95)
    decision = fit(recipe, list(zip(observed, map(evidence, sick), strict=True))).decision

    diseased, healthy = (np.array([decision.probability(evidence(each)) for _ in range(4000)]) for each in (1, 0))
    assert decision.weights == {"sign": pytest.approx(1.5, abs=0.2)}
    assert 0.2 * diseased.mean() + 0.8 * healthy.mean() == pytest.approx(0.2, abs=0.02)
    assert (diseased >= decision.absent_below).mean() == pytest.approx(0.9, abs=0.03)
    assert (healthy <= decision.present_above).mean() == pytest.approx(0.95, abs=0.02)
    assert (healthy <= decision.plain_above).mean() > 0.99
