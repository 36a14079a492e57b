"""Training starts in a fresh checkout, and continues from what it kept."""

from types import SimpleNamespace

import numpy as np
import pytest

from core.analyses.quality.network import SIDE_PX

torch = pytest.importorskip("torch", reason="needs the training extra")


@pytest.fixture(autouse=True)
def fresh_checkout(tmp_path, monkeypatch):
    from training.common import fingerprints

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FUNDUSIGHT_TRUST_RUNS", raising=False)
    monkeypatch.setattr(fingerprints, "_of_data", lambda: "no data")


def trained(draw, start=0, steps=120):
    from training.common.loop import train

    torch.manual_seed(start)
    model = torch.nn.Conv2d(16, 16, 1)
    train("tiny", model, draw, torch.nn.functional.mse_loss, steps=steps, batch_size=1, learning_rate=1e-2)
    return model.weight


def test_a_broken_run_continues_to_the_weights_of_an_unbroken_one(tmp_path):
    draws = []

    def draw(rng):
        draws.append(rng)
        if len(draws) == 110:
            raise InterruptedError
        return rng.random((2, 2, 16), np.float32), rng.random((16, 2, 2), np.float32)

    with pytest.raises(InterruptedError):
        trained(draw)
    continued = trained(draw)
    assert len(draws) == 110 + 20
    (tmp_path / "runs/tiny.pt").unlink()
    assert torch.equal(continued, trained(draw))


@pytest.mark.parametrize("other", [{"start": 1, "steps": 3}, {"steps": 2}])
def test_the_checkpoint_of_another_run_is_not_gone_on_from(other, tmp_path, capsys):
    def draw(rng):
        return rng.random((2, 2, 16), np.float32), rng.random((16, 2, 2), np.float32)

    trained(draw, **other)
    after_another = trained(draw, steps=3)
    assert "came from other code or inputs" in capsys.readouterr().out
    (tmp_path / "runs/tiny.pt").unlink()
    assert torch.equal(after_another, trained(draw, steps=3))


def test_a_kept_result_is_used_only_with_its_own_stamp_or_on_request(monkeypatch, capsys):
    from training.common.keeping import Kept

    assert Kept("slow", "old").result_of(lambda: 1) == 1
    assert Kept("slow", "old").result_of(lambda: 2) == 1
    assert Kept("slow", "new").result_of(lambda: 3) == 3
    monkeypatch.setenv("FUNDUSIGHT_TRUST_RUNS", "1")
    assert Kept("slow", "newer").result_of(lambda: 4) == 3
    assert "is used because FUNDUSIGHT_TRUST_RUNS is set" in capsys.readouterr().out


def test_a_change_of_code_counts_and_a_change_of_prose_does_not():
    from training.common.fingerprints import without_prose

    source = 'def rate():\n    """Slow."""\n    return 1e-3  # found by trial\n'
    assert without_prose(source) == without_prose(source.replace("Slow", "Low").replace("trial", "search"))
    assert without_prose(source) != without_prose(source.replace("1e-3", "1e-4"))


def test_every_shipped_file_has_one_recipe_which_runs_after_those_that_it_needs():
    from core.networks import WEIGHTS
    from training.catalogue import RECIPES, files_of

    assert sorted(files_of(*RECIPES)) == sorted(path.name for path in WEIGHTS.iterdir())
    for place, recipe in enumerate(RECIPES.values()):
        assert set(recipe.needs) <= set(list(RECIPES)[:place])


def test_the_quality_bank_is_drawn_once(monkeypatch):
    from training.quality import bank as quality_bank

    def draw(rng):
        return rng.random((SIDE_PX, SIDE_PX, 8), np.float32), rng.random(2)

    monkeypatch.setattr(quality_bank, "_PAIRS_PER_PART", 1)
    drawn = quality_bank.fill_bank(SimpleNamespace(draw=draw))
    kept = quality_bank.fill_bank(examples=None)
    assert len(np.unique(drawn[1], axis=0)) == quality_bank._PARTS
    np.testing.assert_equal(kept, drawn)
