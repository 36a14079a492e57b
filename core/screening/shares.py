"""A share of counted things, with its uncertainty."""

import math
from statistics import NormalDist
from typing import Self

from pydantic import Field

from core.values import Frozen

_Z = NormalDist().inv_cdf(0.975)


class Share(Frozen):
    """`low` and `high` are Wilson's 95% interval. With nothing counted, they and `value` are null."""

    count: int
    of: int
    value: float | None = Field(default=None, description="From 0 to 1.")
    low: float | None = None
    high: float | None = None

    @classmethod
    def counted(cls, count: int, of: int) -> Self:
        """Rounded to six decimals.

        >>> Share.counted(81, 263)
        Share(count=81, of=263, value=0.307985, low=0.255289, high=0.36621)
        """
        if not of:
            return cls(count=count, of=of)
        centre = (count + _Z**2 / 2) / (of + _Z**2)
        reach = _Z * math.sqrt(count * (of - count) / of + _Z**2 / 4) / (of + _Z**2)
        low, high = max(0.0, centre - reach), min(1.0, centre + reach)
        return cls(count=count, of=of, value=round(count / of, 6), low=round(low, 6), high=round(high, 6))
