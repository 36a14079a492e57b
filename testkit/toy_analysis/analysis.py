"""Declares `highlights`: the brightest part of the retina."""

import numpy as np

from core.analyses.codes import ZERO_TO_ONE, own
from core.analyses.declaration import Analysis, Layer, Measurement, Option
from core.imaging.stored import store_layer
from core.values import Section

_CODE = own("HIGHLIGHTS", "Highlights")


class Highlights(Section):
    share: float


def _run(scene, task):
    if task.choices["highlight_method"] == "broken":
        raise ZeroDivisionError
    green, inside = scene.frame.rgb[..., 1], scene.frame.mask
    bright = green > np.quantile(green[inside], 0.97)
    section = Highlights(method="quantile", model_version="1", share=round(bright[inside].mean(), 4))
    return section, store_layer("highlights", bright)


ANALYSIS = Analysis(
    name="highlights",
    label="Highlights",
    group="anatomy",
    code=_CODE,
    section=Highlights,
    options=(
        Option(name="highlight_method", label="Highlight method", choices={"quantile": "Top", "broken": "Broken"}),
    ),
    run=_run,
    layers=(
        Layer(name="highlights", label="Highlights", colour=(0, 0, 255), code=_CODE, kind="structure", style="fill"),
    ),
    measurements=(Measurement(name="share", label="Bright share", code=own("BRIGHT", "Bright"), unit=ZERO_TO_ONE),),
)
