"""The kernels of `histogram_numeric` and `count_min_sketch`, which follow Spark's algorithms draw for draw."""

from __future__ import annotations

import math
import struct
from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise, repeat

import numpy as np
import pyarrow as pa

from pyrite.engine.xorshift import XORShiftRandom
from pyrite.native.buffers import slots
from pyrite.native.hashes import Murmur3, hash_column

_MULTIPLIER = 0x5DEECE66D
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


def histogram(size: int, values: list[float]) -> list[tuple[float, float]]:
    return merged_histogram(size, zip(values, repeat(1.0)))


def merged_histogram(size: int, bins: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """Ben-Haim and Tom-Tov's: each new value is a bin, and the two closest bins are merged to make room."""
    centres: list[float] = []
    heights: list[float] = []
    random = JavaRandom(_HISTOGRAM_SEED)
    for value, weight in bins:
        at = bisect_left(centres, value)
        if at < len(centres) and centres[at] == value:
            heights[at] += weight
            continue
        centres.insert(at, value)
        heights.insert(at, weight)
        if len(centres) > size:
            at = _closest(centres, random)
            left, right = heights[at], heights.pop(at + 1)
            heights[at] = height = left + right
            centres[at] = centres[at] * (left / height) + centres.pop(at + 1) / height * right
    return list(zip(centres, heights, strict=True))


def _closest(centres: list[float], random: JavaRandom) -> int:
    """The first of the two closest neighbours. Pairs that tie have equal chances."""
    chosen, smallest, ties = 0, centres[1] - centres[0], 1
    for at in range(1, len(centres) - 1):
        gap = centres[at + 1] - centres[at]
        if gap < smallest:
            chosen, smallest, ties = at, gap, 1
        elif gap == smallest:
            ties += 1
            chosen = at if random.next_double() <= 1 / ties else chosen
    return chosen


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
