"""The loops that add up the rows of a node.

A histogram has a row of statistics for each cell: the first is for all of the node's rows, and then come the bins of
each feature.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pyrite.arrays.jit import jit_part
from pyrite.ml.trees.binning import Codes
from pyrite.ml.trees.intrinsics import AHEAD, add_four, at, prefetch
from pyrite.ml.trees.nodes import TIMES_BITS, VARIANCE, Rules
from pyrite.ml.trees.row_kernels import uniform

_TIMES = (1 << TIMES_BITS) - 1


class Layout(NamedTuple):
    """The features in the histogram of the node at hand."""

    length: np.ndarray
    """Its one item is how many there are."""
    chosen: np.ndarray
    first_cell: np.ndarray
    """By feature. It is 0 for one that is not chosen."""

    @classmethod
    def of(cls, rules: Rules) -> Layout:
        return cls(np.zeros(1, np.int64), *np.zeros((2, len(rules.features)), np.uint32))


@jit_part
def choose(layout: Layout, rules: Rules, key: np.uint64) -> None:
    """Lay out the histogram of the node with this key."""
    count, chosen, first_cell = layout
    usable = len(chosen)
    if rules.subset == rules.size and count[0] == usable:
        return
    for n in range(count[0]):
        first_cell[chosen[n]] = 0
    taken, cell, draws = 0, 1, 2  # The first two numbers are the children's keys.
    for n in range(usable if rules.subset == rules.size else rules.subset):
        feature = n
        if rules.subset < rules.size:
            draws += 1
            if uniform(key, draws) * (rules.size - n) >= usable - taken:
                continue  # It has drawn one with a single bin.
            feature = -1
            while feature < 0 or first_cell[feature]:
                draws += 1
                feature = int(uniform(key, draws) * usable)
        chosen[taken], first_cell[feature] = feature, cell
        taken += 1
        cell += rules.features[feature].width
    count[0] = taken


@jit_part
def choose_listed(layout: Layout, rules: Rules, codes: Codes, entries: np.ndarray) -> None:
    """Lay out only the features that these sparse rows list, so that a small node costs little."""
    count, chosen, first_cell = layout
    for n in range(count[0]):
        first_cell[chosen[n]] = 0
    taken, cell = 0, 1
    for entry in entries:
        row = entry >> TIMES_BITS
        for item in range(codes.starts[row], codes.starts[row + 1]):
            feature = at(codes.features[at(item)])
            if not first_cell[feature]:
                chosen[taken], first_cell[feature] = feature, cell
                taken += 1
                cell += rules.features[feature].width
    count[0] = taken


@jit_part
def _add(histogram: np.ndarray, cell: np.uintp, has_classes: bool, column: np.uintp, four: tuple[float, ...]) -> None:
    if has_classes:
        histogram[cell, 0] += four[0]
        histogram[cell, column] += four[1]
    else:
        add_four(histogram, cell, four)


@jit_part
def fill(
    histogram: np.ndarray, layout: Layout, rules: Rules, codes: Codes, y: np.ndarray, w: np.ndarray, entries: np.ndarray
) -> None:
    values, features, starts = codes
    count, chosen, first_cell = layout.length[0], layout.chosen, layout.first_cell
    has_classes, is_sparse, stride = rules.impurity != VARIANCE, rules.is_sparse, at(len(chosen))
    takes_all = count == len(chosen) and not has_classes
    for place in range(len(entries)):
        entry, later = entries[place], at(entries[at(min(place + AHEAD, len(entries) - 1))] >> TIMES_BITS)
        prefetch(y, later)
        prefetch(w, later)
        prefetch(values, later * stride)
        row, times = at(entry >> TIMES_BITS), float(entry & _TIMES)
        if not times:
            continue
        label, weight = y[row], times * w[row]
        four = times, weight, weight * label, weight * label * label
        column = at(label + 1 if has_classes else 0)
        _add(histogram, at(0), has_classes, column, four)
        if is_sparse:
            for item in range(starts[row], starts[row + at(1)]):
                first = first_cell[at(features[at(item)])]
                if first:
                    _add(histogram, at(first + values[at(item)]), has_classes, column, four)
        elif takes_all:  # The loop that boosting spends its time in.
            first_code = row * stride
            for feature in range(stride):
                add_four(histogram, at(first_cell[feature] + values[first_code + feature]), four)
        else:
            for n in range(count):
                feature = chosen[n]
                _add(histogram, at(first_cell[feature] + values[row * stride + feature]), has_classes, column, four)
