"""The loop that takes rows down trees."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pyrite.arrays.jit import jit
from pyrite.ml.trees.intrinsics import at

if TYPE_CHECKING:
    from pyrite.ml.trees.trees import Routes

_TILE = 64


@jit
def walk(
    routes: Routes,
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    size: int,
    outputs: np.ndarray,
    sums: np.ndarray,
    reached: np.ndarray,
) -> None:
    """Add to `sums` the `outputs` of each row's leaves, and note those in `reached` unless that is empty.

    The matrix is dense if `starts` is empty. The rows of a tile step down together and a leaf leads to itself, so the
    processor has no branch to guess and many loads under way.
    """
    steps, roots, depths, arities, sets, others_go_left = routes
    is_sparse, has_categories = len(starts) > 0, sets.shape[1] > 0
    nodes = np.empty(_TILE, np.uint32)
    for tree in range(len(roots)):
        for first in range(0, len(sums), _TILE):
            count = min(_TILE, len(sums) - first)
            for n in range(count):
                nodes[n] = roots[tree]
            for _ in range(depths[tree]):
                moved = np.uint32(0)
                for n in range(count):
                    node, row = nodes[n], at(first + n)
                    step = steps[node]
                    if is_sparse:
                        low, high = starts[row], starts[row + at(1)]
                        while high - low > 1 and step.left != node:
                            half = (low + high) >> 1
                            low, high = (half, high) if columns[at(half)] <= step.feature else (low, half)
                        value = values[low] if low < high and columns[low] == step.feature else 0.0
                    else:
                        value = values[row * at(size) + step.feature]
                    goes_right = value > step.threshold
                    if has_categories and arities[node]:
                        goes_right = not others_go_left[node]
                        if 0 <= value < arities[node] and value == int(value):
                            goes_right = not sets[node, int(value) >> 3] >> (int(value) & 7) & 1
                    nodes[n] = step.left + goes_right
                    moved |= nodes[n] ^ node
                if not moved:
                    break
            for output in range(outputs.shape[1]):
                for n in range(count):
                    sums[at(first + n), output] += outputs[nodes[n], output]
            for n in range(count if len(reached) else 0):
                reached[first + n, tree] = nodes[n]
