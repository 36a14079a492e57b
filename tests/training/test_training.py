"""Training starts in a fresh checkout, and continues from what it kept."""

from types import SimpleNamespace

import numpy as np
import pytest

from core.analyses.quality.network import SIDE_PX

torch = pytest.importorskip("torch", reason="needs the training extra")


@pytest.fixture(autouse=True)
def fresh_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trained(draw):
    from training.common.loop import train

    torch.manual_seed(0)
    model = torch.nn.Conv2d(16, 16, 1)
    train("tiny", model, draw, torch.nn.functional.mse_loss, steps=120, batch_size=1, learning_rate=1e-2)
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


def test_the_quality_bank_is_drawn_once(monkeypatch):
    from training.quality import bank as quality_bank

    def draw(rng):
        return rng.random((SIDE_PX, SIDE_PX, 8), np.float32), rng.random(2)

    monkeypatch.setattr(quality_bank, "_PAIRS_PER_PART", 1)
    drawn = quality_bank.fill_bank(SimpleNamespace(draw=draw))
    kept = quality_bank.fill_bank(examples=None)
    assert len(np.unique(drawn[1], axis=0)) == quality_bank._PARTS
    np.testing.assert_equal(kept, drawn)
