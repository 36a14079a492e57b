"""Trains the quality network: `python -m training.quality`."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
import typer
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from torch.nn import functional

from core.analyses.quality.network import BOUNDARY_FILE, JUDGE, SIDE_PX, mirrored_statistics
from core.values import Array
from training.common.augmentation import Random
from training.common.datasets import FOLDS
from training.common.export import export
from training.common.loop import Example, predict, train
from training.common.trial import OUTPUT
from training.quality.bank import export_statistics, fill_bank
from training.quality.examples import Examples
from training.quality.network import FEATURES, Judge
from training.quality.sources import Source, load_everyday_pictures, load_sources

_STEPS = 1200
_DROPOUT = 0.5
_KEPT_SHARE = 0.945
_PARTS = 3
# How sharply, per point of score, a grader passes from one grade to the next.
_SHARPNESS = 3.5


class _Paired(nn.Module):
    def __init__(self, judge: Judge) -> None:
        super().__init__()
        self.judge = judge

    def forward(self, pairs: Tensor) -> list[Tensor]:
        cells = torch.unflatten(pairs, 1, (2, -1)).flatten(0, 1).float().contiguous(memory_format=torch.channels_last)
        # Both of a pair lose the same features, so that their scores can be compared.
        dropout = functional.dropout(cells.new_ones(len(pairs), FEATURES, 1, 1), _DROPOUT).repeat_interleave(2, 0)
        return [output.unflatten(0, (-1, 2)) for output in self.judge(cells, dropout)]


def _outside(scores: Tensor, bounds: Tensor) -> Tensor:
    """The ordinal (cumulative logit) loss of scores that are known only to lie between two bounds."""
    below, above = _SHARPNESS * (bounds[..., 0] - scores), _SHARPNESS * (scores - bounds[..., 1])
    return (functional.softplus(below) + functional.softplus(above)).mean()


def _off_middle(scores: Tensor, bounds: Tensor) -> Tensor:
    """The squared distance from the middle of a narrow range. With few photographs, this steadies the ordinal loss."""
    low, high = bounds.clamp(0.9, 5.1).unbind(-1)
    return ((high - low < 1.7) * (scores - (low + high) / 2).square()).mean()


def _loss(
    outputs: list[Tensor], score: Tensor, quadrants: Tensor, faults: Tensor, kind: Tensor, fall: Tensor
) -> Tensor:
    scores, quadrant_scores, fault_logits, kind_logits = outputs
    scores = scores[..., 0]
    ordinal = _outside(scores, score) + 1.5 * _off_middle(scores, score) + 0.8 * _outside(quadrant_scores, quadrants)
    # Where only the whole is graded, this ties the quadrants to it.
    agreement = functional.smooth_l1_loss(quadrant_scores.mean((2, 3)), scores.detach().clamp(1, 5))
    known = ~faults.isnan()
    reasons = functional.binary_cross_entropy_with_logits(fault_logits, faults.nan_to_num(), known.float())
    kinds = -(kind * kind_logits.log_softmax(-1)).sum(-1).mean()
    fallen = scores[:, 0] - scores[:, 1]
    ranking = ((fall.nan_to_num() - fallen).relu() * (fall > 0) * (scores[:, 1] > 0.7)).mean()
    steadiness = (fallen.abs() * (fall == 0)).mean()
    return ordinal + 0.2 * agreement + 10 * reasons + 2 * kinds + 3 * ranking + 3 * steadiness


def fit(name: str, bank: list[Array], *, without_folds: Sequence[int] = ()) -> Judge:
    *columns, folds, fall = bank
    rows = np.flatnonzero(~np.isin(folds, without_folds).any(axis=1))

    def draw(rng: Random) -> Example:
        row = rows[rng.integers(len(rows))]
        return [column[row] for column in (*columns, fall)]

    torch.manual_seed(0)
    judge = Judge(torch.from_numpy(columns[0][rows[:2000], ..., : FEATURES + 1]).permute(0, 3, 1, 2).float())
    train(name, _Paired(judge), draw, _loss, steps=_STEPS, batch_size=64, learning_rate=2e-3)
    return judge.eval()


def _mean_score(judge: Judge, source: Source) -> float:
    frame = source.frame.resized(SIDE_PX)
    if source.curves:
        frame = replace(frame, rgb=cv2.LUT(frame.rgb, source.curves[0]))
    return float(np.mean([predict(judge, cells)[0] for cells in mirrored_statistics(frame).values()]))


def retake_boundary(bank: list[Array], sources: list[Source]) -> float:
    """The output that keeps `_KEPT_SHARE` of the readable photographs, by judges that never saw the patient."""
    judges = [fit(f"{JUDGE}-without-{part}", bank, without_folds=range(part, FOLDS, _PARTS)) for part in range(_PARTS)]
    graded = [source for source in sources if source.sample.dataset.startswith("eyeq")]
    scores = np.array([_mean_score(judges[source.sample.fold % _PARTS], source) for source in graded])
    grades = np.array([source.grades[0] for source in graded])
    natural = np.array([not source.curves for source in graded])
    # The equalised set is rich in borderline photographs, so each grade is weighted as in the natural one.
    weights = np.bincount(grades[natural])[grades] / np.bincount(grades)[grades]
    kept = grades > 2
    boundary = np.quantile(scores[kept], 1 - _KEPT_SHARE, weights=weights[kept], method="inverted_cdf")
    auc, caught = roc_auc_score(kept, scores, sample_weight=weights), np.mean(scores[~kept] < boundary)
    print(f"cross-validated AUC {auc:.3f}; a boundary of {boundary:.2f} catches {caught:.1%} of the rejects")
    return float(boundary)


def main(judge_only: bool = False) -> None:
    """`--judge-only` keeps the exported statistics, on which `training.unusual_pictures` rests too."""
    sources = load_sources()
    examples = Examples(sources, load_everyday_pictures(held_out=False))
    if not judge_only:
        export_statistics(examples)
    bank = fill_bank(examples)
    export(fit(JUDGE, bank), JUDGE, list(bank[0][:32, ..., : FEATURES + 1].astype(np.float32)))
    (OUTPUT / BOUNDARY_FILE).write_text(f"{retake_boundary(bank, sources):.2f}\n")


if __name__ == "__main__":
    typer.run(main)
