"""The loops of `grower`.

A block's rows are listed in `entries`, where those of a node are in the span that `ranges` gives it. A histogram has
a row of statistics for each cell: the first is for all of the node's rows, and then come the bins of each feature.

Sums and impurities are computed in the order in which Spark computes them. Between splits that are equally good it is
their rounding that decides, and so the same one wins.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pyrite.arrays.jit import jit
from pyrite.ml.trees.binning import Codes
from pyrite.ml.trees.nodes import CONTINUOUS, GINI, NOISE, ORDERED, TIMES_BITS, UNORDERED, VARIANCE, Grove, Rules

_TIMES = (1 << TIMES_BITS) - 1
_AHEAD = 16
"""How many rows ahead they are loaded. A node's rows are too far apart for the processor to foresee them."""
_PURE = 2.0**-52
_at = np.uintp
"""An index that can't be negative, which saves Numba a test."""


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


@intrinsic
def _add_four(typing: Any, array: Any, row: Any, four: Any) -> Any:
    """`array[row] += four` for an array of four columns, as one vector instruction. Numba would use four."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), 4)
        addend = ir.Constant(vector, ir.Undefined)
        for lane in range(4):
            addend = builder.insert_element(addend, builder.extract_value(args[2], lane), ir.IntType(32)(lane))
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.gep(builder.bitcast(data, vector.as_pointer()), [args[1]])
        builder.store(builder.fadd(builder.load(address, align=8), addend), address, align=8)

    return types.void(array, types.uintp, four), generate


@intrinsic
def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to load `array[index]` into the processor's cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(prefetch, [builder.bitcast(address, pointer), number(0), number(3), number(1)])

    return types.void(array, types.uintp), generate


@jit
def key_of(key: np.uint64, number: np.uint64) -> np.uint64:
    """The number at that place in the SplitMix64 sequence that starts at `key`."""
    bits = key + (number + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit
def _uniform(key: np.uint64, number: int) -> float:
    return np.int64(key_of(key, np.uint64(number)) >> np.uint64(11)) * 2.0**-53


@jit
def draw(
    roots: np.ndarray,
    start: int,
    is_held_out: np.ndarray,
    steps: np.ndarray,
    lists_all: bool,
    entries: np.ndarray,
    ranges: np.ndarray,
) -> None:
    """List the rows of each root. A row counts once for each of `steps` that its random number reaches."""
    end = 0
    for root in range(len(roots)):
        ranges[root, 0] = end
        key = ~roots[root].key
        for row in range(len(is_held_out)):
            times = 0
            if not is_held_out[row]:
                number = _uniform(key, start + row) if steps[-1] else 0.0
                for step in range(len(steps)):
                    times += number >= steps[step]
            entries[_at(end)] = row << TIMES_BITS | times
            end += lists_all | (times > 0)
        ranges[root, 1] = end


@jit
def _choose(layout: Layout, rules: Rules, key: np.uint64) -> None:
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
            if _uniform(key, draws) * (rules.size - n) >= usable - taken:
                continue  # It has drawn one with a single bin.
            feature = -1
            while feature < 0 or first_cell[feature]:
                draws += 1
                feature = int(_uniform(key, draws) * usable)
        chosen[taken], first_cell[feature] = feature, cell
        taken += 1
        cell += rules.features[feature].width
    count[0] = taken


@jit
def _choose_listed(layout: Layout, rules: Rules, codes: Codes, entries: np.ndarray) -> None:
    """Lay out only the features that these sparse rows list, so that a small node costs little."""
    count, chosen, first_cell = layout
    for n in range(count[0]):
        first_cell[chosen[n]] = 0
    taken, cell = 0, 1
    for entry in entries:
        row = entry >> TIMES_BITS
        for item in range(codes.starts[row], codes.starts[row + 1]):
            feature = _at(codes.features[_at(item)])
            if not first_cell[feature]:
                chosen[taken], first_cell[feature] = feature, cell
                taken += 1
                cell += rules.features[feature].width
    count[0] = taken


@jit
def _add(histogram: np.ndarray, cell: np.uintp, has_classes: bool, column: np.uintp, four: tuple[float, ...]) -> None:
    if has_classes:
        histogram[cell, 0] += four[0]
        histogram[cell, column] += four[1]
    else:
        _add_four(histogram, cell, four)


@jit
def _fill(
    histogram: np.ndarray, layout: Layout, rules: Rules, codes: Codes, y: np.ndarray, w: np.ndarray, entries: np.ndarray
) -> None:
    values, features, starts = codes
    count, chosen, first_cell = layout.length[0], layout.chosen, layout.first_cell
    has_classes, is_sparse, stride = rules.impurity != VARIANCE, rules.is_sparse, _at(len(chosen))
    takes_all = count == len(chosen) and not has_classes
    for place in range(len(entries)):
        entry, later = entries[place], _at(entries[_at(min(place + _AHEAD, len(entries) - 1))] >> TIMES_BITS)
        _prefetch(y, later)
        _prefetch(w, later)
        _prefetch(values, later * stride)
        row, times = _at(entry >> TIMES_BITS), float(entry & _TIMES)
        if not times:
            continue
        label, weight = y[row], times * w[row]
        four = times, weight, weight * label, weight * label * label
        column = _at(label + 1 if has_classes else 0)
        _add(histogram, _at(0), has_classes, column, four)
        if is_sparse:
            for item in range(starts[row], starts[row + _at(1)]):
                first = first_cell[_at(features[_at(item)])]
                if first:
                    _add(histogram, _at(first + values[_at(item)]), has_classes, column, four)
        elif takes_all:  # The loop that boosting spends its time in.
            first_code = row * stride
            for feature in range(stride):
                _add_four(histogram, _at(first_cell[feature] + values[first_code + feature]), four)
        else:
            for n in range(count):
                feature = chosen[n]
                _add(histogram, _at(first_cell[feature] + values[row * stride + feature]), has_classes, column, four)


@jit
def _weight(sums: np.ndarray, row: Any, count: int, impurity: int) -> float:
    weight = 0.0
    for n in range(1, 2 if impurity == VARIANCE else count):
        weight += sums[_at(row), n]
    return weight


@jit
def _impurity(sums: np.ndarray, row: Any, count: int, impurity: int, weight: float) -> float:
    if weight == 0:
        return 0.0
    if impurity == VARIANCE:
        return (sums[_at(row), 3] - sums[_at(row), 2] * sums[_at(row), 2] / weight) / weight
    result = 1.0 if impurity == GINI else 0.0
    for n in range(1, count):
        share = sums[_at(row), n] / weight
        if impurity == GINI:
            result -= share * share
        elif share > 0:
            result -= share * (math.log(share) / math.log(2.0))
    return result


@jit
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


@jit
def _split(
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
            codes[_at(bins)] = code
            bins += (histogram[_at(first + code), 0] != 0) | (code == implied)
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


@jit
def follow(
    grove: Grove,
    start: int,
    end: int,
    rules: Rules,
    codes: Codes,
    entries: np.ndarray,
    ranges: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Give the nodes from `start` to `end` their share of their parents' entries, which keep their order."""
    values, features, starts = codes
    sets, stride, is_sparse = grove.sets, _at(len(rules.features)), rules.is_sparse
    for child in range(start, end, 2):
        parent = grove.nodes[child].parent
        feature, cut = grove.nodes[parent].feature, grove.nodes[parent].cut
        zero, middle, moved = rules.features[feature].zero, ranges[parent, 0], np.int64(0)
        last = ranges[parent, 1] - 1
        for place in range(ranges[parent, 0], last + 1):
            entry = entries[_at(place)]
            row = _at(entry >> TIMES_BITS)
            if is_sparse:
                low, high, code = starts[row], starts[row + _at(1)], np.int64(zero)
                while high - low > 1:
                    half = (low + high) >> 1
                    low, high = (half, high) if features[_at(half)] <= feature else (low, half)
                if low < high and features[_at(low)] == feature:
                    code = np.int64(values[_at(low)])
            else:
                _prefetch(values, _at(entries[_at(min(place + 6 * _AHEAD, last))] >> TIMES_BITS) * stride)
                code = np.int64(values[row * stride + _at(feature)])
            goes_left = np.int64(code <= cut) if cut >= 0 else sets[parent, code >> 3] >> (code & 7) & 1
            entries[_at(middle)] = spare[_at(moved)] = entry
            middle += goes_left
            moved += 1 - goes_left
        for n in range(moved):
            entries[_at(middle + n)] = spare[n]
        ranges[child, 0], ranges[child, 1] = ranges[parent, 0], middle
        ranges[child + 1, 0], ranges[child + 1, 1] = middle, ranges[parent, 1]


@jit
def fill_all(
    histograms: np.ndarray,
    numbers: np.ndarray,
    grove: Grove,
    layout: Layout,
    rules: Rules,
    codes: Codes,
    y: np.ndarray,
    w: np.ndarray,
    entries: np.ndarray,
    ranges: np.ndarray,
) -> None:
    """Add a block to the histograms of these nodes."""
    for slot, number in enumerate(numbers):
        if ranges[number, 0] < ranges[number, 1]:
            _choose(layout, rules, grove.nodes[number].key)
            _fill(histograms[slot], layout, rules, codes, y, w, entries[ranges[number, 0] : ranges[number, 1]])


@jit
def split_all(
    histograms: np.ndarray, numbers: np.ndarray, grove: Grove, end: int, layout: Layout, rules: Rules, scratch: Scratch
) -> int:
    for slot, number in enumerate(numbers):
        _choose(layout, rules, grove.nodes[number].key)
        end = _split(histograms[slot], layout, rules, scratch, grove, number, end)
    return end


@jit
def grow_here(
    histogram: np.ndarray,
    grove: Grove,
    start: int,
    end: int,
    layout: Layout,
    rules: Rules,
    scratch: Scratch,
    codes: Codes,
    y: np.ndarray,
    w: np.ndarray,
    entries: np.ndarray,
    ranges: np.ndarray,
    spare: np.ndarray,
) -> tuple[int, int]:
    """Grow nodes whose rows are all in this block, until none is open or the grove is full.

    Returns the first node that it has not looked at, and the grove's new end.
    """
    while start < end <= len(grove.nodes) - 2:
        if grove.nodes[start].is_open:
            own = entries[ranges[start, 0] : ranges[start, 1]]
            if rules.is_sparse and rules.subset == rules.size:
                _choose_listed(layout, rules, codes, own)
            else:
                _choose(layout, rules, grove.nodes[start].key)
            _fill(histogram, layout, rules, codes, y, w, own)
            before, end = end, _split(histogram, layout, rules, scratch, grove, start, end)
            follow(grove, before, end, rules, codes, entries, ranges, spare)
        start += 1
    return start, end


@jit
def add_leaves(
    nodes: np.ndarray, values: np.ndarray, entries: np.ndarray, ranges: np.ndarray, sums: np.ndarray
) -> None:
    """Add to each row the value of its leaf."""
    for number in range(len(nodes)):
        if not nodes[number].left:
            value = values[number]
            for place in range(ranges[number, 0], ranges[number, 1]):
                sums[_at(entries[_at(place)] >> TIMES_BITS)] += value
