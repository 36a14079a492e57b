"""A small data folder with every set that the recipes read, all made from one retina. Its labels mean nothing."""

import csv
from functools import cache
from itertools import count, product

import cv2
import numpy as np
from PIL import Image
from skimage.data import retina

from testkit.bleeding import bleeding_retina
from testkit.exudative import DISC, DISC_DIAMETER_PX, FOVEA, exudative_retina
from testkit.made_retinas import SIDE, photographed
from training.common.datasets import Sample

_SIDE_PX = 512
_retina = cache(retina)
_LESIONS = ("exudates", "haemorrhages", "microaneurysms", "cotton_wool")
_ODIR = dict.fromkeys(("dr_grade", "glaucoma", "macular_degeneration", "cataract", "myopia", "normal"), "0") | {
    "has_drusen": ""
}
_NORMAL = _ODIR | {"normal": "1", "has_drusen": "0", "keywords": "normal fundus"}
_ODIR_ROWS = [
    _NORMAL,
    _ODIR | {"has_drusen": "1", "macular_degeneration": "1", "keywords": "drusen"},
    _ODIR | {"glaucoma": "1", "cataract": "1", "myopia": "1", "keywords": "glaucoma"},
    _ODIR | {"dr_grade": "2", "keywords": "laser spot", "lesions": "1"},
]
_IDRID = [{"dr_grade": "0", "has_exudates": "0"}, {"dr_grade": "4", "has_exudates": "1", "lesions": "1"}]
_QUALITIES = [{"quality": grade} for grade in ("good", "usable", "reject")]
_DIAGNOSES = [{"diagnosis": "Normal", "need": "routine"}, {"diagnosis": "CRVO", "need": "urgent", "lesions": "1"}]
_MEXICO = {"macular_oedema": "0", "retinopathy": "none", "quality": "good"}
# Each set's labels, and the masks that it has.
_SETS = {
    "aria": ([{}], ("vessels",)),
    "orvs": ([{}], ("vessels",)),
    "chase": ([{}], ("vessels",)),
    "drive": ([{}], ("vessels", "artery_vein")),
    "hrf": ([{}], ("vessels", "artery_vein")),
    "drishti": ([{}], ("disc", "cup")),
    "palm": ([{}], ("disc",)),
    "diaretdb1": ([{"exudate_boxes": "1", "lesions": "1"}], ()),
    "idrid_lesions": ([{"lesions": "1"}], ("disc", *_LESIONS)),
    "idrid_landmarks": (_IDRID, ()),
    "idrid_graded": (_IDRID, ()),
    "odir": (_ODIR_ROWS, ()),
    "odir_full": (_ODIR_ROWS, ()),
    "eyepacs": (_IDRID, ()),
    "eyeq": (_QUALITIES, ()),
    "eyeq_equalised": (_QUALITIES, ()),
    "mexico": ([_MEXICO], ()),
    "mexico_full": ([_MEXICO], ()),
    "deepdrid": ([{"dr_grade": "0", "good": "1", "clarity": "10", "artefact": "0"}], ()),
    "jsiec": (_DIAGNOSES, ()),
    "toxoplasmosis": (_DIAGNOSES, ()),
    "rfmid2": ([{"findings": "WNL"}], ()),
}
# Cross-validation and clustering need this many.
_REPEATS = {"eyeq": 5, "eyepacs": 3, "idrid_lesions": 4, "odir_full": 2}
# The recipes drop a graded photograph that looks like a copy of an outlined one.
_TURNS_DEG = {"idrid_lesions": 35}
_ABSORBERS = {"haemoglobin_prahl": 3e4, "lens_cie2006_components": 0.2, "macular_pigment_stockman": 0.3}


def write_datasets(folder):
    """Each row of labels is given to a patient who is taught and to one who is held out."""
    rng, numbers = np.random.default_rng(0), map(str, count())
    for name, (kinds, masks) in _SETS.items():
        rows = []
        for labels, held_out in product(kinds * _REPEATS.get(name, 1), (False, True)):
            patient = next(each for each in numbers if Sample(name, {"patient": each}).held_out == held_out)
            for eye in ("left", "right") if name == "odir_full" else ("left",):
                turn_deg = _TURNS_DEG.get(name, 0) + rng.uniform(-12, 12)
                row = _photograph(folder / name, f"{patient}_{eye}", labels, masks, turn_deg)
                rows.append(row | {"patient": patient, "eye": eye})
        # Turned so far that it is no copy of another.
        rows.append(_photograph(folder / name, "test", kinds[0], masks, 90) | {"split": "test"})
        with (folder / name / "labels.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, sorted({column for row in rows for column in row}))
            writer.writeheader()
            writer.writerows(rows)
    (folder / "spectral/absorbers").mkdir(parents=True)
    for name, most in _ABSORBERS.items():
        table = f"nm,first,second\n350,{most},{most}\n560,{most / 2},{most / 3}\n800,0,0\n"
        (folder / f"spectral/absorbers/{name}.csv").write_text(table)


def _photograph(folder, stem, labels, masks, turn_deg):
    rgb, matrix = photographed(
        bleeding_retina()[0] if "lesions" in labels else _retina(), turn_deg=turn_deg, side=_SIDE_PX
    )
    if labels.get("quality") == "reject":
        rgb = cv2.GaussianBlur(rgb, (0, 0), 5)
    for label in ("images", *masks):
        (folder / label).mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(folder / f"images/{stem}.png", compress_level=1)
    for label in masks:
        mask = cv2.warpAffine(_masks()[label], matrix, rgb.shape[:2], flags=cv2.INTER_NEAREST)
        cv2.imwrite(str(folder / label / f"{stem}.png"), mask)
    places = {
        f"{name}_{axis}": f"{value:.1f}"
        for name, point in (("disc", DISC), ("fovea", FOVEA))
        for axis, value in zip("xy", matrix @ (*point, 1), strict=True)
    }
    return {"image": f"{stem}.png", "split": "train", "patient": stem, "eye": "left"} | places | labels


@cache
def _masks():
    def circle(share):
        return cv2.circle(np.zeros((SIDE, SIDE), np.uint8), DISC, round(share * DISC_DIAMETER_PX / 2), 1, -1)

    vessels = cv2.morphologyEx(retina()[..., 1], cv2.MORPH_BLACKHAT, np.ones((25, 25))) > 12
    marked = {"vessels": vessels, "disc": circle(1), "cup": circle(0.5), "exudates": exudative_retina()[1]}
    # Arteries are 1 and veins are 2.
    kinds = vessels * np.uint8(1 + (np.arange(SIDE) > SIDE // 2))[:, None]
    return {name: mask * np.uint8(255) for name, mask in (marked | bleeding_retina()[1]).items()} | {
        "artery_vein": kinds
    }
