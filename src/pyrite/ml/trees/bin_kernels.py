"""The loops of `binning`. The thresholds of feature `f` are `thresholds[starts[f] : starts[f + 1]]`."""

from __future__ import annotations

import numpy as np

from pyrite.arrays.jit import jit

_TILE = 256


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
    """Count the thresholds below each value. `features` has the feature of each, and is repeated if it is shorter.

    The binary searches of a tile of values take each step together, so that none waits for its last step.
    """
    widest = 0
    for feature in range(len(starts) - 1):
        widest = max(widest, starts[feature + 1] - starts[feature])
    start, low, end = np.empty(_TILE, np.uintp), np.empty(_TILE, np.uintp), np.empty(_TILE, np.uintp)
    place = 0
    for first in range(0, len(values), _TILE):
        tile = values[first : first + _TILE]
        for n in range(len(tile)):
            own = np.uintp(features[np.uintp(place)])
            start[n], low[n], end[n] = starts[own], starts[own], starts[own + np.uintp(1)]
            place = place + 1 if place + 1 < len(features) else 0
        step = 1
        while 2 * step <= widest:
            step *= 2
        while step:
            for n in range(len(tile)):
                probe = min(low[n] + np.uintp(step), end[n])
                low[n] += (probe - low[n]) * np.uintp(thresholds[probe - np.uintp(1)] < tile[n])
            step >>= 1
        for n in range(len(tile)):
            codes[np.uintp(first + n)] = low[n] - start[n]
