"""What `--unseen` leaves out, to show how diseases and cameras fare that were never taught."""

from training.common.datasets import Sample
from training.photograph.labels import mentions

NETWORK = "photograph-unseen"
"""That network's export, in `runs/`."""
CAMERA = "toxoplasmosis"
DISEASES = {
    "artery occlusion": ("RAO", "CRAO", "artery occlusion"),
    "central serous retinopathy": ("CSCR", "CSR"),
    "tumour": ("neoplasm", "nevus"),
}


def is_unseen(sample: Sample) -> bool:
    return sample.dataset == CAMERA or any(mentions(sample, labels) for labels in DISEASES.values())
