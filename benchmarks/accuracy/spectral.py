"""The method on measured skin and Munsell spectra, and the default model on real photographs."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab

from benchmarks.accuracy.checks import samples
from benchmarks.accuracy.figures import mean, share, table
from benchmarks.accuracy.running import analyse
from core.analyses.spectral import metrics
from core.analyses.spectral.colorimetry import SRGB_RESPONSE, WAVELENGTHS_NM
from core.analyses.spectral.cube import Cube
from core.analyses.spectral.learning import Pixels
from core.analyses.spectral.recipe import Recipe
from core.analyses.spectral.validation import CONTENDERS, estimate
from core.exports.catalogue import artifacts_of
from core.imaging.frame import upload_mask
from core.pipeline.options import Options
from core.values import Array
from training.common.datasets import DATA, in_parallel
from training.spectral.simulation import simulate_eye

_SPECTRA = DATA / "spectral"
_NM = np.array(WAVELENGTHS_NM)
_CAMERAS = ("chase", "idrid_lesions", "drishti", "palm", "hei_med", "diaretdb1", "mexico", "odir", "eyeq")
_PER_CAMERA = 5
# As numbered by DRIVE's authors: the test photographs with signs of retinopathy.
_DISEASED_DRIVE = ("03", "08", "14", "17")
_PIXELS = 20_000


class _Photograph(NamedTuple):
    coverage: float
    ciede2000: float
    nasal_sam: float
    sound: bool
    shows_haemoglobin: bool


def report() -> str:
    return "\n\n".join(["## Spectra", _measured_spectra(), _photographs(), _simulation()])


def _measured_spectra() -> str:
    with (_SPECTRA / "skin_issa/records.csv").open(newline="") as file:
        subjects = np.array([int(row["subject"]) for row in csv.DictReader(file)])
    skin, munsell = _columns("skin_issa/skin_reflectance.csv.gz"), _columns("munsell/munsell_matte_1269.csv")
    rows = []
    for name, spectra, group in (("skin", skin, subjects), ("Munsell", munsell, np.arange(len(munsell)))):
        known, test = spectra[group % 5 != 0], spectra[group % 5 == 0]
        training = Pixels(known @ SRGB_RESPONSE, known, np.zeros(len(known), bool))
        for contender in CONTENDERS:
            estimated = estimate(contender, training, test @ SRGB_RESPONSE, SRGB_RESPONSE, Recipe())
            others = (f"{metric(test, estimated).mean():.4f}" for metric in (metrics.scm, metrics.sid, metrics.rmse))
            sam = mean(metrics.sam(test, estimated), digits=4)
            rows.append([name, len(test), f"`{contender}`", sam, *others])
    return (
        "**Accuracy on real retinas is unmeasured**: no measured retinal cube was available. The method is measured on"
        " other spectra, from their noise-free D65 colour, by a model fitted to each set with the default settings."
        " Every fifth subject or chip is the test; intervals are over spectra.\n\n"
    ) + table(["set", "spectra", "algorithm", "SAM, rad", "SCM", "SID", "RMSE"], rows)


def _photographs() -> str:
    paths = [
        [each.path for each in samples("hrf", "test") if each.path.stem.endswith("_h")],
        [each.path for each in samples("drive", "test") if not each.path.stem.startswith(_DISEASED_DRIVE)],
    ]
    for name in _CAMERAS:
        test = samples(name, "test")
        paths.append([test[n * len(test) // _PER_CAMERA].path for n in range(_PER_CAMERA)])
    photographs = [path for group in paths for path in group]
    everything = [found for found in in_parallel(_measure, photographs) if found]
    coverage, ciede2000, nasal_sam, sound, shows_haemoglobin = zip(*everything, strict=True)
    rows = [
        ("`coverage`", mean(coverage)),
        ("The cube rendered back, against the photograph, CIEDE2000", mean(ciede2000, 2)),
        ("SAM of the median background to Delori and Pflibsen's nasal mean, 445-700 nm", mean(nasal_sam)),
        ("Cubes that are finite and within 0-1", share(sound)),
        ("Vessels darker at 540-580 nm than at both 480-510 and 620-700 nm", share(shows_haemoglobin)),
    ]
    return (
        f"The default model gave a cube for {len(everything)} of {len(photographs)} photographs from {len(paths)} sets."
        " These rows check consistency, not accuracy: the background is balanced to the colour of a fit to the nasal"
        " mean, and each spectrum is made to keep its pixel's colour.\n\n"
    ) + table(["what", "measured"], rows)


def _measure(path: Path) -> _Photograph | None:
    source = analyse(path, Options(analyses=("vessels", "spectral")))
    if source.result.spectral is None:
        return None
    inside = np.flatnonzero(upload_mask(source.fov))
    chosen = np.sort(np.random.default_rng(0).choice(inside, _PIXELS, replace=False))
    content = b"".join(artifacts_of(source.result)["cube-rgb.png"](source, None).chunks)
    rendered, seen = (
        rgb2lab(pixels.reshape(-1, 3)[chosen])
        for pixels in (np.asarray(Image.open(io.BytesIO(content))), source.photograph().pixels)
    )
    cube = np.concatenate(list(Cube(source, 700).strips()))
    vessels = source.mask("vessels", 700)
    background = np.median(cube[upload_mask(source.fov, source.size(700)) & ~vessels][::9], axis=0)
    ratio = np.median(cube[vessels], axis=0) / background if vessels.any() else np.ones(len(_NM))
    blue, green, red = (
        ratio[(low <= _NM) & (high >= _NM)].mean() for low, high in ((480, 510), (540, 580), (620, 700))
    )
    wavelengths, nasal = _delori()[:2]
    return _Photograph(
        source.result.spectral.coverage,
        deltaE_ciede2000(rendered, seen).mean(),  # type: ignore[no-untyped-call]
        float(metrics.sam(nasal, np.interp(wavelengths, _NM, background))),
        0 <= cube.min() <= cube.max() <= 1.0001,
        green < min(blue, red),
    )


def _simulation() -> str:
    rng = np.random.default_rng(1)
    wavelengths, nasal, _, _, nasal_cv, *_ = _delori()
    eyes = np.array([np.interp(wavelengths, _NM, simulate_eye(rng)[0]) for _ in range(500)])
    shown = np.isin(wavelengths, (445, 505, 560, 610, 675))
    rows = zip(
        wavelengths, nasal, 100 * eyes.mean(axis=0), nasal_cv, 100 * eyes.std(axis=0) / eyes.mean(axis=0), strict=True
    )
    return (
        f"The mean of {len(eyes)} simulated eyes aged 20-80 is {metrics.sam(nasal, eyes.mean(axis=0)):.3f}"
        " rad from the measured nasal mean of ten eyes aged 22-38, to which the simulation's centre was fitted.\n\n"
    ) + table(
        ["nm", "measured, %", "simulated, %", "measured CV, %", "simulated CV, %"],
        [[f"{value:.3g}" for value in row] for row, show in zip(rows, shown, strict=True) if show],
    )


def _columns(name: str) -> Array:
    """The (n, bands) spectra in a table whose first column is the wavelength."""
    rows = np.loadtxt(_SPECTRA / name, delimiter=",", skiprows=1)
    return np.asarray(rows[np.isin(rows[:, 0], _NM), 1:].T)


def _delori() -> Array:
    rows = np.loadtxt(_SPECTRA / "fundus_delori1989/fundus_reflectance.csv", delimiter=",", skiprows=1)
    return np.asarray(rows[rows[:, 0] <= _NM[-1]].T)
