"""The loops of `binning`. The thresholds of feature `f` are `thresholds[starts[f] : starts[f + 1]]`."""

from __future__ import annotations

import numpy as np

from pyrite.arrays.jit import jit


@jit
def mark_gaps(starts: np.ndarray, weights: np.ndarray, total: float, bins: int, is_cut: np.ndarray) -> None:
    """Mark the values that get a threshold just below them, so that a feature's bins weigh about the same.

    `weights` are those of each feature's distinct values, in rising order.
    """
    stride = total / bins
    for feature in range(len(starts) - 1):
        start, end = starts[feature], starts[feature + 1]
        reached, target = 0.0, stride
        for value in range(start + 1, end):
            reached += weights[value - 1]
            if end - start <= bins or abs(reached - target) < abs(reached + weights[value] - target):
                is_cut[value] = True
                target += stride


@jit
def encode(
    values: np.ndarray, features: np.ndarray, starts: np.ndarray, thresholds: np.ndarray, codes: np.ndarray
) -> None:
    """Count the thresholds below each value. `features` has the feature of each, and is repeated if it is shorter."""
    for first in range(0, len(values), max(len(features), 1)):
        for n in range(len(features)):
            value, feature = values[np.uintp(first + n)], np.uintp(features[n])
            start = low = starts[feature]
            span = starts[feature + np.uintp(1)] - start
            while span > 1:  # Without a branch on the data, so that the searches of several values overlap.
                half = span >> 1
                low += half & -np.int64(thresholds[np.uintp(low + half)] < value)
                span -= half
            codes[np.uintp(first + n)] = low - start + (thresholds[np.uintp(low)] < value)
