"""Trains the default spectral model on simulated eyes: `python -m training.spectral`."""

from dataclasses import replace

import numpy as np

from core.analyses.spectral.colorimetry import LUMINANCE, SRGB_RESPONSE
from core.analyses.spectral.learning import Pixels
from core.analyses.spectral.model import DEFAULT_MODEL, Model
from core.analyses.spectral.recipe import Recipe
from training.common.trial import OUTPUT, shortened
from training.spectral.simulation import NASAL, simulate_eye

_EYES = 1500
_VESSELS = ("artery", "vein")
# What is left of uneven illumination after its correction, as a standard deviation of the logarithm.
_LEFTOVER_SHADING = 0.2
# Cameras compress red near its limit, which would leave the disc darker than the background at long wavelengths.
_GREEN_IN_RED = 0.3


def simulated_picture(rng: np.random.Generator) -> Pixels:
    """An eye whose exposure has been corrected as a photograph's is."""
    background, tissues = simulate_eye(rng)
    spectra = np.vstack(list(tissues.values()))
    exposure = (NASAL.reflectance() @ SRGB_RESPONSE @ LUMINANCE) / (background @ SRGB_RESPONSE @ LUMINANCE)
    spectra *= exposure * rng.lognormal(0, _LEFTOVER_SHADING, (len(spectra), 1))
    on_vessel = np.concatenate([np.full(len(rows), name in _VESSELS) for name, rows in tissues.items()])
    return Pixels(spectra @ SRGB_RESPONSE, spectra, on_vessel)


def main() -> None:
    rng = np.random.default_rng(0)
    pictures = [simulated_picture(rng) for _ in range(shortened(_EYES, to=20))]
    model = Model.trained(pictures, SRGB_RESPONSE, Recipe(), "simulated")
    # An unknown camera's balance cannot be told from pigmentation, so every background is brought to one colour.
    backgrounds = NASAL.reflectance()[None] @ SRGB_RESPONSE
    model = replace(model, backgrounds=backgrounds, green_in_red=_GREEN_IN_RED)
    (OUTPUT / DEFAULT_MODEL.name).write_bytes(model.to_bytes())


if __name__ == "__main__":
    main()
