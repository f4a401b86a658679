"""The loops that sort rows into nodes.

A block's rows are listed in `entries`, where those of a node are in the span that `ranges` gives it.
"""

from __future__ import annotations

import numpy as np

from pyrite.arrays.jit import jit, jit_part
from pyrite.ml.trees.binning import Codes
from pyrite.ml.trees.intrinsics import AHEAD, at, prefetch
from pyrite.ml.trees.nodes import TIMES_BITS, Grove, Rules


@jit
def key_of(key: np.uint64, number: np.uint64) -> np.uint64:
    """The number at that place in the SplitMix64 sequence that starts at `key`."""
    bits = key + (number + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit_part
def uniform(key: np.uint64, number: int) -> float:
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
                number = uniform(key, start + row) if steps[-1] else 0.0
                for step in range(len(steps)):
                    times += number >= steps[step]
            entries[at(end)] = row << TIMES_BITS | times
            end += lists_all | (times > 0)
        ranges[root, 1] = end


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
    sets, stride, is_sparse = grove.sets, at(len(rules.features)), rules.is_sparse
    for child in range(start, end, 2):
        parent = grove.nodes[child].parent
        feature, cut = grove.nodes[parent].feature, grove.nodes[parent].cut
        zero, middle, moved = rules.features[feature].zero, ranges[parent, 0], np.int64(0)
        last = ranges[parent, 1] - 1
        for place in range(ranges[parent, 0], last + 1):
            entry = entries[at(place)]
            row = at(entry >> TIMES_BITS)
            if is_sparse:
                low, high, code = starts[row], starts[row + at(1)], np.int64(zero)
                while high - low > 1:
                    half = (low + high) >> 1
                    low, high = (half, high) if features[at(half)] <= feature else (low, half)
                if low < high and features[at(low)] == feature:
                    code = np.int64(values[at(low)])
            else:
                prefetch(values, at(entries[at(min(place + 6 * AHEAD, last))] >> TIMES_BITS) * stride)
                code = np.int64(values[row * stride + at(feature)])
            goes_left = np.int64(code <= cut) if cut >= 0 else sets[parent, code >> 3] >> (code & 7) & 1
            entries[at(middle)] = spare[at(moved)] = entry
            middle += goes_left
            moved += 1 - goes_left
        for n in range(moved):
            entries[at(middle + n)] = spare[n]
        ranges[child, 0], ranges[child, 1] = ranges[parent, 0], middle
        ranges[child + 1, 0], ranges[child + 1, 1] = middle, ranges[parent, 1]


@jit
def add_leaves(
    nodes: np.ndarray, values: np.ndarray, entries: np.ndarray, ranges: np.ndarray, sums: np.ndarray
) -> None:
    """Add to each row the value of its leaf."""
    for number in range(len(nodes)):
        if not nodes[number].left:
            value = values[number]
            for place in range(ranges[number, 0], ranges[number, 1]):
                sums[at(entries[at(place)] >> TIMES_BITS)] += value
