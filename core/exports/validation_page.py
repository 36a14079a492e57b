"""A validation as one HTML page, which needs no other file and runs no script."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from itertools import cycle

import numpy as np

from core.screening.calibration.figures import cleared, in_words
from core.screening.calibration.validation import LabelledCase, Validation, by_camera
from core.values import Array

# Okabe and Ito's, which the colour-blind can tell apart.
_COLOURS = ("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_PLOT_PX = 300
_LIMITS = np.linspace(0, 1, 1001)
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Validation of the triage</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #1a1a1a }
table { border-collapse: collapse } th, td { text-align: left; padding: .3rem .8rem; border-bottom: 1px solid #ccc }
figure { display: inline-block; vertical-align: top; margin: .5rem 1rem .5rem 0; max-width: 26rem; break-inside: avoid }
img, svg { max-width: 100% } svg { font-size: 13px } figcaption { overflow-wrap: anywhere }
</style>
<h1>Validation of the triage</h1>"""

_Line = tuple[Array, Array, tuple[float, float]]
"""Its x and y from 0 to 1, and the point that the present limit gives."""


def validation_page(validation: Validation, picture_of: Callable[[str], bytes | None]) -> str:
    """`picture_of` gives a small JPEG of one of the archive's files, if that can be read."""
    groups = {"All cameras": validation, **validation.cameras}
    rows = [
        (name, each.visits, *map(in_words, (each.sensitivity, each.specificity, each.ungradable)))
        for name, each in groups.items()
    ]
    lone = sum(case.patient is None for case in validation.cases)
    parts = [
        _HEAD,
        f"<p>There are {validation.visits} visits, of which {lone} are lone photographs. A diseased visit is found if "
        "it gets any level but routine. The brackets hold 95% intervals. The limit on the score was "
        f"{validation.routine_below:g}, and the models' version {escape(validation.models_version)}.</p>",
        _table(("Camera", "Visits", "Sensitivity", "Specificity", "Ungradable"), rows),
        *_curves(validation),
        f"<h2>Misses: {len(validation.misses)}</h2><p>These diseased visits were triaged routine.</p>",
        *(_miss(case, picture_of) for case in validation.misses),
    ]
    if validation.problems:
        parts += ["<h2>Problems</h2><ul>", *(f"<li>{escape(each)}</li>" for each in validation.problems), "</ul>"]
    return "\n".join([*parts, "</html>"])


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [("th", header), *(("td", row) for row in rows)]
    cells = ("".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in row) for tag, row in lines)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def _curves(validation: Validation) -> list[str]:
    limits, traced = np.append(_LIMITS, validation.routine_below), {}
    for name, cases in [("All cameras", validation.cases), *by_camera(validation.cases).items()]:
        diseased, healthy = [each for each in cases if each.is_diseased], [c for c in cases if c.outcome == "routine"]
        if diseased and healthy:
            traced[name] = 1 - cleared(diseased, limits), cleared(healthy, limits)
    if not traced:
        return ["<p>The curves need both diseased and healthy visits.</p>"]

    def line(x: Array, y: Array) -> _Line:
        return x[:-1], y[:-1], (x[-1], y[-1])

    found, spared = traced["All cameras"]
    by_limit = {"Sensitivity": line(limits, found), "Specificity": line(limits, spared)}
    traded = {name: line(spared, found) for name, (found, spared) in traced.items()}
    return [
        "<h2>What another limit would give</h2><p>The dots mark the present one. No limit clears a visit that has a "
        "sign of disease or is ungradable, so the curves may stop short of the corners.</p>",
        _plot(by_limit, "Limit on the score", "Share of visits"),
        _plot(traded, "Specificity", "Sensitivity"),
    ]


def _plot(lines: Mapping[str, _Line], across: str, up: str) -> str:
    side, marks, legend = _PLOT_PX, [], []
    for tick in np.linspace(0, 1, 6):
        x, y = side * tick, side * (1 - tick)
        marks += [
            f'<path d="M{x:g} 0V{side}M0 {y:g}H{side}" stroke="#ddd"/>',
            f'<text x="{x:g}" y="{side + 18}" text-anchor="middle">{tick:.1f}</text>',
            f'<text x="-8" y="{y + 4:g}" text-anchor="end">{tick:.1f}</text>',
        ]
    for (name, (xs, ys, (dot_x, dot_y))), colour in zip(lines.items(), cycle(_COLOURS)):
        points = dict.fromkeys(f"{side * x:.1f},{side * (1 - y):.1f}" for x, y in zip(xs, ys, strict=True))
        marks += [
            f'<polyline points="{" ".join(points)}" fill="none" stroke="{colour}" stroke-width="2"/>',
            f'<circle cx="{side * dot_x:.1f}" cy="{side * (1 - dot_y):.1f}" r="4" fill="{colour}"/>',
        ]
        legend.append(f'<span style="color: {colour}">&#9632;</span>&nbsp;{escape(name)}')
    return (
        f'<figure><svg role="img" aria-label="{up} against {across.lower()}" width="{side + 75}" '
        f'viewBox="-60 -15 {side + 75} {side + 60}">{"".join(marks)}'
        f'<text x="{side / 2}" y="{side + 40}" text-anchor="middle">{across}</text>'
        f'<text transform="translate(-42 {side / 2}) rotate(-90)" text-anchor="middle">{up}</text>'
        f"</svg><figcaption>{' &ensp; '.join(legend)}</figcaption></figure>"
    )


def _miss(case: LabelledCase, picture_of: Callable[[str], bytes | None]) -> str:
    facts = (case.patient and f"Patient {case.patient}", case.camera, f"labelled {case.outcome}", f"score {case.score}")
    figures = []
    for name in case.images:
        picture = picture_of(name)
        source = f'src="data:image/jpeg;base64,{b64encode(picture).decode()}"' if picture else ""
        figures.append(f'<figure><img {source} alt="{escape(name)}"><figcaption>{escape(name)}</figcaption></figure>')
    return f"<h3>{escape(', '.join(filter(None, facts)))}</h3>{''.join(figures)}"
