"""The interval of a total that is estimated from a sample. RDDs and approximate queries share it."""

from __future__ import annotations

from statistics import NormalDist
from typing import Any

# Half of the allowed doubt pays for the normal approximation, and for choosing a sample's size by looking at it.
_DOUBT_SPENT = 0.5


def normal_score(confidence: float, intervals: int = 1) -> float:
    """How many standard deviations wide so many intervals must be to hold all at once (Bonferroni)."""
    return -NormalDist().inv_cdf((1 - confidence) * _DOUBT_SPENT / (2 * max(intervals, 1)))


def half_width(variance: Any, largest: Any, score: float) -> Any:
    """Of numbers or arrays. `largest` is the most that one unit, sampled or not, can add to the estimate.

    A sample that has missed some large units understates its variance too, which is how plain error bars fail on
    heavy tails. If the truth is `h` away, the missed units add at most `largest * h` to the variance. So this solves
    h² = score² (variance + largest h), which for a count is Wilson's interval.
    """
    shift = score * score * largest / 2
    return shift + (shift * shift + score * score * variance) ** 0.5
