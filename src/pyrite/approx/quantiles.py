"""A quantile of weighted values, with Woodruff's interval: that of its rank, read off the values themselves."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pyrite.model import types as t
from pyrite.model.estimates import half_width
from pyrite.model.expressions import Expr
from pyrite.planner.calls import Apply

FUNCTIONS = ("median", "percentile", "percentile_approx", "percentile_cont", "percentile_disc")


class Quantile(NamedTuple):
    value: Expr
    share: float
    slack: float
    """How far off the exact query's own rank may be, as a share."""

    @classmethod
    def of(cls, call: Apply) -> Quantile | None:
        """None unless it is one quantile of numbers that each count once."""
        name = call.function.name
        if name not in FUNCTIONS or call.distinct or not isinstance(call.type, t.NumericType):
            return None
        if call.within_group:
            (order,) = call.within_group
            return cls(order.child, call.value(0) if order.ascending else 1 - call.value(0), 0)
        if name == "percentile" and len(call.args) > 2 and getattr(call.literal(2), "value", None) != 1:
            return None
        slack = 1 / call.value(2) if name == "percentile_approx" else 0
        return cls(call.args[0], 0.5 if name == "median" else call.value(1), slack)


def estimate_quantile(
    values: np.ndarray,
    weights: np.ndarray,
    share: float,
    slack: float,
    score: float,
    heaviest: float,
    fan_out: float = 1,
) -> tuple[float, float, float]:
    """The estimate and the ends of its interval, from sorted values. `heaviest` is the most that a draw weighs."""
    ranks = np.cumsum(weights)
    size = ranks[-1]

    def at(rank: float) -> float:
        return float(values[min(int(np.searchsorted(ranks, rank)), len(values) - 1)])

    value = at(share * size)
    spreads = weights * (weights - 1)
    belows = [spreads[: np.searchsorted(values, value, side)].sum() for side in ("left", "right")]
    # Values that tie with the estimate count as above it or below it, whichever is less certain.
    variance = max(below * (1 - share) ** 2 + (spreads.sum() - below) * share**2 for below in belows)
    reach = half_width(fan_out * variance, heaviest * max(share, 1 - share), score) + slack * size + 1
    low, high = share * size - reach, share * size + reach
    return value, at(low) if low > 0 else -math.inf, at(high) if high < size else math.inf
