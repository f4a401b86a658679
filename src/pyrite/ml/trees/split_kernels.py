"""The search for a node's best split, in its histogram.

Sums and impurities are computed in the order in which Spark computes them. Between splits that are equally good it is
their rounding that decides, and so the same one wins.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from pyrite.arrays.jit import jit_part
from pyrite.ml.trees.histogram_kernels import Layout
from pyrite.ml.trees.intrinsics import at
from pyrite.ml.trees.nodes import CONTINUOUS, GINI, NOISE, ORDERED, UNORDERED, VARIANCE, Grove, Rules
from pyrite.ml.trees.row_kernels import key_of

_PURE = 2.0**-52


class Scratch(NamedTuple):
    """For the search of a split. It reads only the statistics that the node has, and only the bins that have rows."""

    present: np.ndarray
    sums: np.ndarray
    """The rows are named below."""
    cells: np.ndarray
    codes: np.ndarray
    order: np.ndarray
    centroids: np.ndarray

    @classmethod
    def of(cls, rules: Rules) -> Scratch:
        stats, bins = rules.num_stats, int(rules.features["width"].max(initial=0))
        sums, cells = np.empty((6, stats)), np.empty((bins, stats))
        codes, order = np.empty((2, bins), np.uint32)
        return cls(np.empty(stats, np.uint32), sums, cells, codes, order, np.empty(bins))


_NODE, _WHOLE, _LEFT, _RIGHT, _BEST_LEFT, _BEST_RIGHT = np.arange(6)  # NumPy's, so as not to be a type each.


@jit_part
def _weight(sums: np.ndarray, row: Any, count: int, impurity: int) -> float:
    weight = 0.0
    for n in range(1, 2 if impurity == VARIANCE else count):
        weight += sums[at(row), n]
    return weight


@jit_part
def _impurity(sums: np.ndarray, row: Any, count: int, impurity: int, weight: float) -> float:
    if weight == 0:
        return 0.0
    if impurity == VARIANCE:
        return (sums[at(row), 3] - sums[at(row), 2] * sums[at(row), 2] / weight) / weight
    result = 1.0 if impurity == GINI else 0.0
    for n in range(1, count):
        share = sums[at(row), n] / weight
        if impurity == GINI:
            result -= share * share
        elif share > 0:
            result -= share * (math.log(share) / math.log(2.0))
    return result


@jit_part
def _order_categories(scratch: Scratch, rules: Rules, bins: int, count: int) -> None:
    """By their mean label, by their weight of class 1, or among more classes by their impurity."""
    cells, order, centroids = scratch.cells, scratch.order, scratch.centroids
    for n in range(bins):
        weight = _weight(cells, n, count, rules.impurity)
        if weight == 0:
            centroids[n] = np.inf
        elif rules.impurity == VARIANCE:
            centroids[n] = cells[n, 2] / weight
        elif rules.num_stats == 3:
            centroids[n] = cells[n, count - 1]
        else:
            centroids[n] = _impurity(cells, n, count, rules.impurity, weight)
    gap = bins
    while gap > 1:  # Shell's sort: NumPy's takes seconds to compile.
        gap = (gap + 1) // 3
        for n in range(gap, bins):
            moved, place = order[n], n
            while place >= gap and (centroids[order[place - gap]], order[place - gap]) > (centroids[moved], moved):
                order[place] = order[place - gap]
                place -= gap
            order[place] = moved


@jit_part
def split(
    histogram: np.ndarray, layout: Layout, rules: Rules, scratch: Scratch, grove: Grove, number: int, end: int
) -> int:
    """Give a node its best split, with children at `end`, and clear the histogram. Returns the grove's new end."""
    present, sums, cells, codes, order, _ = scratch
    nodes, stats, sets = grove
    node, measure = nodes[number], rules.impurity
    count = 0
    for n in range(rules.num_stats):
        if node.depth == 0:
            stats[number, n] = histogram[0, n]
        if n == 0 or measure == VARIANCE or histogram[0, n] != 0:
            present[count], sums[_NODE, count], sums[_WHOLE, count] = n, histogram[0, n], stats[number, n]
            count += 1
        histogram[0, n] = 0
    impurity = _impurity(sums, _WHOLE, count, measure, _weight(sums, _WHOLE, count, measure))
    node.is_open = False

    for choice in range(layout.length[0]):
        feature = layout.chosen[choice]
        first, described = layout.first_cell[feature], rules.features[feature]
        kind, implied = described.kind, described.zero if rules.is_sparse else -1

        bins = 0
        for code in range(described.width):
            codes[at(bins)] = code
            bins += (histogram[at(first + code), 0] != 0) | (code == implied)
        zero = -1
        for n in range(bins):
            order[n] = n
            zero = n if codes[n] == implied else zero
            for stat in range(count):
                cells[n, stat] = histogram[first + codes[n], present[stat]]
                histogram[first + codes[n], present[stat]] = 0
        if bins < 2 or node.depth == rules.max_depth:
            continue
        for stat in range(count if zero >= 0 else 0):
            rest = sums[_NODE, stat]
            for n in range(bins):
                rest -= cells[n, stat]
            is_empty = abs(rest) <= NOISE * abs(sums[_NODE, stat]) or (stat > 0 and cells[zero, 0] == 0)
            cells[zero, stat] = 0.0 if is_empty else rest
        if kind == ORDERED:
            _order_categories(scratch, rules, bins, count)
        for stat in range(count):
            whole = 0.0
            for n in range(bins):
                whole += cells[order[n], stat]
            sums[_WHOLE, stat], sums[_LEFT, stat] = sums[_NODE, stat] if kind == UNORDERED else whole, 0.0

        best = -1
        for candidate in range((1 << (described.width - 1)) - 1 if kind == UNORDERED else bins - 1):
            for stat in range(count):
                if kind == UNORDERED:
                    sums[_LEFT, stat] = 0.0
                    for n in range(bins):
                        sums[_LEFT, stat] += cells[n, stat] * ((candidate + 1) >> codes[n] & 1)
                else:
                    sums[_LEFT, stat] += cells[order[candidate], stat]
                sums[_RIGHT, stat] = sums[_WHOLE, stat] - sums[_LEFT, stat]
            left_weight, right_weight = _weight(sums, _LEFT, count, measure), _weight(sums, _RIGHT, count, measure)
            if (
                min(sums[_LEFT, 0], sums[_RIGHT, 0]) < rules.min_rows
                or min(left_weight, right_weight) < rules.min_weight
            ):
                continue
            weight = left_weight + right_weight
            gain = impurity - left_weight / weight * _impurity(sums, _LEFT, count, measure, left_weight)
            gain -= right_weight / weight * _impurity(sums, _RIGHT, count, measure, right_weight)
            if gain >= rules.min_gain and (gain > node.gain or (gain == node.gain and feature < node.feature)):
                node.gain, node.feature, best = gain, feature, candidate
                for stat in range(count):
                    sums[_BEST_LEFT, stat], sums[_BEST_RIGHT, stat] = sums[_LEFT, stat], sums[_RIGHT, stat]

        if best >= 0:
            node.cut = codes[best] if kind == CONTINUOUS else -1
            for n in range(sets.shape[1]):
                sets[number, n] = (best + 1) >> min(8 * n, 63) & 255 if kind == UNORDERED else 0
            for n in range(best + 1 if kind == ORDERED else 0):
                sets[number, codes[order[n]] >> 3] |= 1 << (codes[order[n]] & 7)

    if node.gain == 0:
        return end
    node.left = end
    for side in range(2):
        child, row = nodes[end + side], _BEST_LEFT + side
        for stat in range(count):
            stats[end + side, present[stat]] = sums[row, stat]
        child.key, child.tree = key_of(node.key, np.uint64(side)), node.tree
        child.depth, child.parent = node.depth + 1, number
        is_mixed = abs(_impurity(sums, row, count, measure, _weight(sums, row, count, measure))) >= _PURE
        child.is_open = is_mixed and child.depth < rules.max_depth and sums[row, 0] >= 2 * rules.min_rows
    return end + 2
