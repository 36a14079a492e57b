"""Trains the drusen network: `python -m training.drusen`.

Large networks learn from the labels, and each marks the patients that it never saw. The small network that ships learns
only from those marks. So it cannot memorise a wrong label, and every labelled photograph can calibrate it.
"""

from functools import partial

import numpy as np
import torch
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from torch import nn

from core.lesions.drusen.network import Signs, network_input
from core.values import Array
from training import drusen_data
from training.backbones import ConvNeXt, EfficientNet
from training.datasets import FOLDS, in_parallel
from training.drusen_data import Photograph, Pool
from training.drusen_network import Averaged, DrusenNetwork, loss
from training.drusen_views import draw
from training.export import export
from training.loop import checkpoint_path, predict, train

_TEACHER_STEPS, _STUDENT_STEPS = 550, 4000


def _signs(model: nn.Module, photograph: Photograph) -> Signs:
    return Signs.from_logits(predict(model, network_input(photograph.frame)), photograph.frame.mask)


def _members(pools: list[Pool]) -> list[Photograph]:
    return [photograph for _, pool in pools for photograph in pool]


def _teachers_marks(fold: int, pools: list[Pool], unseen: list[Photograph]) -> Array:
    """The cells' logits for the photographs of one fold, by a teacher that learnt from the other folds."""
    kept = checkpoint_path(f"drusen-marks-{fold}.npy")
    if not kept.exists():
        taught = [(share, [each for each in pool if each.sample.fold != fold]) for share, pool in pools]
        torch.manual_seed(fold)
        teacher, name = DrusenNetwork(ConvNeXt.pretrained()), f"drusen-teacher-{fold}"
        examples = partial(draw, taught)
        train(name, teacher, examples, loss, steps=_TEACHER_STEPS, batch_size=16, learning_rate=1.5e-4, seed=fold)
        np.save(kept, np.array([_signs(Averaged(teacher), each).cells for each in unseen], np.float16))
    return np.asarray(np.load(kept), np.float32)


def _relabel(pools: list[Pool], photographs: list[Photograph]) -> None:
    folds = [[each for each in photographs if each.sample.fold == fold] for fold in range(FOLDS)]
    marks = [_teachers_marks(fold, pools, unseen) for fold, unseen in enumerate(folds)]
    for unseen, logits in zip(folds, marks, strict=True):
        for photograph, cells in zip(unseen, logits, strict=True):
            photograph.cells, photograph.probability = expit(cells), Signs(np.empty(0), cells).probability


def main() -> None:
    labelled, lookalikes, unlabelled = drusen_data.labelled(), drusen_data.lookalikes(), drusen_data.unlabelled()
    checked = _members(labelled)
    truth = np.array([photograph.probability for photograph in checked])
    _relabel(labelled + lookalikes, checked + _members(unlabelled))
    print(f"teachers: cross-validated AUC {roc_auc_score(truth, [each.probability for each in checked]):.3f}")

    torch.manual_seed(0)
    model = DrusenNetwork(EfficientNet.pretrained())
    examples = partial(draw, labelled + lookalikes + unlabelled)
    train("drusen", model, examples, loss, steps=_STUDENT_STEPS, batch_size=32, learning_rate=1e-3, seed=FOLDS)
    logits = np.array(in_parallel(lambda photograph: _signs(model, photograph).logit, checked))
    print(f"student: AUC {roc_auc_score(truth, logits):.3f}")
    platt = LogisticRegression().fit(logits[:, None], truth)
    model.rescale_cells(float(platt.coef_[0, 0]), float(platt.intercept_[0]))
    export(model, "drusen", [network_input(photograph.frame) for photograph in checked[::200]])


if __name__ == "__main__":
    main()
