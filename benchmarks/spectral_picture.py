"""Draws the picture in docs/spectral.md from the CC0 photograph: `python -m benchmarks.spectral_picture`."""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from skimage.data import retina

from benchmarks.accuracy.running import analyse
from core.options import Options
from core.spectral.cube import Cube

_SIDE_PX = 700
_BANDS_NM = (470, 550, 590, 660)
# Positions are (x, y) at that size.
_PLACES = {
    "optic disc": ((108, 318), "#b8860b"),
    "background": ((400, 500), "#0072b2"),
    "fovea": ((350, 352), "#009e73"),
    "vein": ((160, 470), "#cc3377"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "retina.bmp"
        Image.fromarray(retina()).save(path)
        reader = Cube(analyse(path, Options(analyses=("spectral",))), _SIDE_PX)
    cube = np.concatenate(list(reader.strips()))

    figure = Figure(figsize=(12, 7.2), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=(4, 3.2))
    photograph, spectra = top.subplots(1, 2, width_ratios=(1, 2))
    photograph.imshow(Image.fromarray(retina()).resize((_SIDE_PX, _SIDE_PX)))
    photograph.set_title("Photograph")
    photograph.set_axis_off()
    for name, ((x, y), colour) in _PLACES.items():
        photograph.plot(x, y, "o", color=colour, markeredgecolor="white")
        spectra.semilogy(reader.wavelengths_nm, cube[y, x], color=colour, label=name)
    spectra.axvspan(540, 580, color="0.92", label="haemoglobin's bands")
    spectra.set(title="Estimated spectra", xlabel="wavelength, nm", ylabel="relative reflectance", ylim=(1e-3, 0.5))
    spectra.legend(loc="lower right")
    for axes, wavelength in zip(bottom.subplots(1, len(_BANDS_NM)), _BANDS_NM, strict=True):
        band = cube[..., reader.wavelengths_nm.index(wavelength)]
        axes.imshow(band, cmap="gray", vmax=2.2 * np.median(band[band > 0]))
        axes.set_title(f"{wavelength} nm")
        axes.set_axis_off()
    figure.savefig("docs/spectral.jpg", dpi=100, pil_kwargs={"quality": 88})


if __name__ == "__main__":
    main()
