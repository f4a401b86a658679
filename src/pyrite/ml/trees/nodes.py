"""Trees while they grow, and the rules that they grow by.

The statistics of some rows are their number and then, for classes, the weight of each; or else the sums of the weight,
of weight times label, and of weight times the label's square.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyrite.ml.core.moments import ratios

IMPURITIES = "variance", "gini", "entropy"
VARIANCE, GINI, ENTROPY = range(3)
CONTINUOUS, ORDERED, UNORDERED = range(3)
"""A feature's bins are cut in their order, cut in the order of their labels, or divided in all ways."""

TIMES_BITS = 4
"""An entry is a row's number in its block and, in these low bits, how often a tree has drawn it."""
NOISE = 1e-11
"""A difference of sums that is below this share of them is rounding."""

FEATURE = np.dtype([("width", np.int32), ("kind", np.int32), ("zero", np.int32)])
NODE = np.dtype(
    [
        ("key", np.uint64),  # Of its random numbers. It depends only on the tree and the path.
        ("gain", np.float64),
        ("tree", np.int32),
        ("depth", np.int32),
        ("parent", np.int32),
        ("left", np.int32),  # 0 in a leaf. The right child is the next node.
        ("feature", np.int32),
        ("cut", np.int32),  # The highest code that goes left, or -1 if a set of codes does.
        ("is_open", np.bool_),  # Whether a split is still to be looked for.
    ],
    align=True,
)


class Rules(NamedTuple):
    features: np.ndarray
    """Of `FEATURE`."""
    size: int
    """Of the vectors, with the features that have only one bin."""
    subset: int
    """How many of those a node may choose from."""
    is_sparse: bool
    impurity: int
    num_stats: int
    max_depth: int
    min_rows: float
    min_weight: float
    min_gain: float


class Grove(NamedTuple):
    """The nodes of some trees: first the roots, then pairs of children, each after its parent."""

    nodes: np.ndarray
    stats: np.ndarray
    sets: np.ndarray
    """For a split of categories, a bit for each that goes left."""

    def enlarged(self, length: int) -> Grove:
        """A copy, with blank nodes at its end."""
        larger = Grove(*[np.zeros((length, *array.shape[1:]), array.dtype) for array in self])
        for old, new in zip(self, larger, strict=True):
            new[: len(old)] = old
        return larger

    def part(self, which: slice | np.ndarray) -> Grove:
        return Grove(*[array[which] for array in self])

    @staticmethod
    def joined(groves: Sequence[Grove]) -> Grove:
        """End to end. Each node still refers to its own parent and children."""
        if len(groves) == 1:
            return groves[0]
        # As bytes, since NumPy compares the fields of each structured array with those of the others.
        nodes = np.concatenate([grove.nodes.view(np.uint8) for grove in groves]).view(NODE)
        lengths = [len(grove.nodes) for grove in groves]
        shifts = np.repeat(np.cumsum(lengths) - lengths, lengths)
        nodes["parent"] += shifts
        nodes["left"] += shifts * (nodes["left"] > 0)
        return Grove(nodes, *[np.concatenate([grove[n] for grove in groves]) for n in (1, 2)])


def means(stats: np.ndarray) -> np.ndarray:
    """Of the labels that are numbers."""
    return ratios(stats[:, 2], stats[:, 1])


def predictions(stats: np.ndarray, has_classes: bool) -> np.ndarray:
    return stats[:, 1:].argmax(axis=1).astype(np.float64) if has_classes else means(stats)
