"""The kernels of `histogram_numeric` and `count_min_sketch`, which follow Spark's algorithms draw for draw."""

from __future__ import annotations

import math
import struct
from itertools import pairwise

import numpy as np
import pyarrow as pa

from pyrite.engine.xorshift import XORShiftRandom
from pyrite.native.buffers import as_arrow, slots
from pyrite.native.hashes import Murmur3, hash_column
from pyrite.native.loops import Loop

Array = np.ndarray

_MULTIPLIER = 0x5DEECE66D
_STATE = 2**48 - 1
_HISTOGRAM_SEED = 31183
_LARGEST_INT = 2**31 - 1
_SKETCH_VERSION = 1
_SKETCH_HEADER = struct.Struct(">iqii")


class JavaRandom(XORShiftRandom):
    """`java.util.Random`: the same methods, over a linear congruential generator."""

    def __init__(self, seed: int) -> None:
        self.state = seed ^ _MULTIPLIER

    def next_bits(self, bits: int) -> int:
        self.state = (self.state * _MULTIPLIER + 11) % 2**48
        return self.state >> 48 - bits

    def doubles(self, count: int) -> np.ndarray:
        """What so many calls of `next_double` give. The products wrap around, which leaves their low bits right."""
        powers = np.cumprod(np.full(2 * count, _MULTIPLIER, np.uint64))
        states = (powers * np.uint64(self.state % 2**48) + 11 * (np.cumsum(powers) - powers + 1)) % 2**48
        self.state = int(states[-1])
        return ((states[::2] >> 22 << 27) + (states[1::2] >> 21)) / 2**53


def histogram(size: int, values: pa.Array) -> pa.Array:
    """For each list of values, its bins."""
    return _histograms(size, values, slots(values.values, np.float64), np.ones(len(values.values)))


def merged_histogram(size: int, bins: pa.Array) -> pa.Array:
    return _histograms(size, bins, *[slots(part, np.float64) for part in bins.values.flatten()])


def _histograms(size: int, lists: pa.Array, values: np.ndarray, weights: np.ndarray) -> pa.Array:
    offsets, ends = slots(lists, np.int32, extra=1), np.zeros(len(lists) + 1, np.int32)
    centres, heights = np.empty((2, min(len(values), size * len(lists) + 1)))
    _fill_bins(values.copy(), weights.copy(), offsets.copy(), size, centres, heights, ends)
    bins = pa.StructArray.from_arrays([as_arrow(centres), as_arrow(heights)], ["f0", "f1"])
    return pa.ListArray.from_arrays(as_arrow(ends), bins, mask=lists.is_null())


@Loop
def _fill_bins(
    values: Array, weights: Array, offsets: Array, size: int, centres: Array, heights: Array, ends: Array
) -> None:
    """Ben-Haim and Tom-Tov's: each new value is a bin, and the two closest bins are merged to make room."""
    end = 0
    for row in range(len(offsets) - 1):
        first, state = end, _HISTOGRAM_SEED ^ _MULTIPLIER
        for item in range(offsets[row], offsets[row + 1]):
            at, high = first, end
            while at < high:
                middle = (at + high) // 2
                at, high = (middle + 1, high) if centres[middle] < values[item] else (at, middle)
            if at < end and centres[at] == values[item]:
                heights[at] += weights[item]
                continue
            for moved in range(end, at, -1):
                centres[moved], heights[moved] = centres[moved - 1], heights[moved - 1]
            centres[at], heights[at] = values[item], weights[item]
            if end - first < size:
                end += 1
                continue
            at, ties = first, 1
            for other in range(first + 1, end):
                gap, smallest = centres[other + 1] - centres[other], centres[at + 1] - centres[at]
                if gap < smallest:
                    at, ties = other, 1
                elif gap == smallest:
                    # Pairs that tie have equal chances, by the next double of a `JavaRandom`.
                    high = (state * _MULTIPLIER & _STATE) + 11 & _STATE
                    state, ties = (high * _MULTIPLIER & _STATE) + 11 & _STATE, ties + 1
                    at = other if ((high >> 22 << 27) + (state >> 21)) / 2.0**53 <= 1 / ties else at
            height = heights[at] + heights[at + 1]
            centres[at] = centres[at] * (heights[at] / height) + centres[at + 1] / height * heights[at + 1]
            heights[at] = height
            for moved in range(at + 1, end):
                centres[moved], heights[moved] = centres[moved + 1], heights[moved + 1]
        ends[row + 1] = end


def count_min(error: float, confidence: float, seed: int, groups: pa.Array) -> pa.Array:
    width, depth = math.ceil(2 / error), math.ceil(-math.log1p(-confidence) / math.log(2))
    # Spark keeps only the low 32 bits of the seed.
    random = JavaRandom((seed + 2**31) % 2**32 - 2**31)
    factors = np.array([random.next_int(_LARGEST_INT) for _ in range(depth)], np.int64)

    items = groups.flatten()
    buckets = _buckets(items, factors, width) if len(items) else np.empty((depth, 0), np.int64)
    offsets = slots(groups, np.int32, extra=1)

    def sketch(start: int, end: int) -> bytes:
        counts = [np.bincount(row[start:end], minlength=width) for row in buckets]
        header = _SKETCH_HEADER.pack(_SKETCH_VERSION, end - start, depth, width)
        return header + np.concatenate([factors, *counts]).astype(">i8").tobytes()

    return pa.array([sketch(*ends) for ends in pairwise((offsets - offsets[0]).tolist())], pa.binary())


def merged_count_min(sketches: list[bytes]) -> bytes:
    _, _, depth, width = _SKETCH_HEADER.unpack_from(sketches[0])
    start = _SKETCH_HEADER.size + 8 * depth
    items = sum(_SKETCH_HEADER.unpack_from(sketch)[1] for sketch in sketches)
    counts = np.sum([np.frombuffer(sketch, ">i8", offset=start) for sketch in sketches], axis=0)
    factors = sketches[0][_SKETCH_HEADER.size : start]
    return _SKETCH_HEADER.pack(_SKETCH_VERSION, items, depth, width) + factors + counts.astype(">i8").tobytes()


def _buckets(items: pa.Array, factors: np.ndarray, width: int) -> np.ndarray:
    """For each row of the sketch, the column of each item."""
    if pa.types.is_integer(items.type):
        hashes = factors[:, None] * slots(items, f"i{items.type.byte_width}")
        return (hashes + (hashes >> 32) & _LARGEST_INT) % width
    first = hash_column(Murmur3(), items, np.zeros(len(items), np.uint32))
    second = hash_column(Murmur3(), items, first)
    hashes = first + np.arange(len(factors), dtype=np.uint32)[:, None] * second
    return np.abs(hashes.view(np.int32).astype(np.int64)) % width
