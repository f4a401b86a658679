"""Any stretch of the numbers that Spark draws for a seed, without drawing those before it.

A step of the generator is linear in its state's bits, so any number of steps is a table look-up for each byte.
"""

from __future__ import annotations

import math
import string
import threading
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa

from pyrite.engine.xorshift import XORShiftRandom
from pyrite.native.buffers import as_arrow, slots
from pyrite.native.loops import from_bytes

ALPHABET = string.digits + string.ascii_lowercase + string.ascii_uppercase
# Doubles are drawn in blocks. Each takes two steps.
_BLOCK_BITS = 15
_BLOCK = 1 << _BLOCK_BITS
_lock = threading.Lock()


def _step(states: np.ndarray) -> np.ndarray:
    states = states ^ states << 21
    states ^= states >> 35
    return states ^ states << 4


@cache
def _jump_table(power: int) -> np.ndarray:
    """What each value of each byte of a state turns into when `2 ** power` doubles are drawn."""
    if power:
        return _jump(_jump_table(power - 1).ravel(), power - 1).reshape(8, 256)
    shifts = np.arange(0, 64, 8, dtype=np.uint64)
    return _step(_step(np.arange(256, dtype=np.uint64) << shifts[:, None]))


def _jump(states: np.ndarray, power: int) -> np.ndarray:
    result = np.zeros_like(states)
    for table, byte in zip(_jump_table(power), states.view(np.uint8).reshape(-1, 8).T, strict=True):
        result ^= table.take(byte)
    return result


def _states(seed: int, block: int) -> tuple[np.ndarray, np.ndarray]:
    """The generator after the first step of each double of a block, and after the second."""
    states = np.array([XORShiftRandom(seed).state], np.uint64)
    for bit in range(block.bit_length()):
        if block >> bit & 1:
            states = _jump(states, _BLOCK_BITS + bit)
    for power in range(_BLOCK_BITS):
        states = np.concatenate([states, _jump(states, power)])
    first = _step(states)
    return first, _step(first)


@lru_cache(maxsize=32)
def _uniform_block(seed: int, block: int) -> np.ndarray:
    first, second = _states(seed, block)
    return (((first & (1 << 26) - 1) << 27) + (second & (1 << 27) - 1)) / 2.0**53


@lru_cache(maxsize=32)
def _letter_block(seed: int, block: int) -> np.ndarray:
    """Each step draws a letter."""
    numbers = np.column_stack(_states(seed, block)).ravel().astype(np.int32)
    return np.frombuffer(ALPHABET.encode(), np.uint8)[np.abs(numbers).view(np.uint32) % len(ALPHABET)]


def _uniform(seed: int, positions: np.ndarray) -> np.ndarray:
    return _by_key(positions >> _BLOCK_BITS, positions, lambda n, chosen: _uniform_block(seed, n)[chosen - n * _BLOCK])


@lru_cache(maxsize=32)
def _normal_block(seed: int, block: int) -> np.ndarray:
    """The polar method: each pair of draws that falls inside the unit circle gives two numbers."""
    points = 2 * _uniform_block(seed, block).reshape(-1, 2) - 1
    squares = points[:, 0] * points[:, 0] + points[:, 1] * points[:, 1]
    inside = (squares > 0) & (squares < 1)
    squares = squares[inside]
    return (points[inside] * np.sqrt(-2 * np.log(squares) / squares)[:, None]).ravel()


@lru_cache(maxsize=1024)
def _known_starts(seed: int) -> list[int]:
    """The position of the first normal number of each block, as far as they have been counted."""
    return [0]


def _normal(seed: int, positions: np.ndarray) -> np.ndarray:
    with _lock:
        starts, last = _known_starts(seed), positions.max()
        while starts[-1] <= last:
            starts.append(starts[-1] + len(_normal_block(seed, len(starts) - 1)))
        blocks = np.searchsorted(starts, positions, side="right") - 1
    return _by_key(blocks, positions, lambda n, chosen: _normal_block(seed, n)[chosen - starts[n]])


def _by_key(keys: np.ndarray, positions: np.ndarray, draw: Callable[[int, np.ndarray], np.ndarray]) -> np.ndarray:
    """`draw(key, its positions)` for each key, in the order of `positions`."""
    if keys.min() == keys.max():
        return draw(int(keys[0]), positions)
    order = np.argsort(keys, kind="stable")
    runs = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    drawn = np.concatenate([draw(int(keys[rows[0]]), positions[rows]) for rows in runs])
    result = np.empty_like(drawn)
    result[order] = drawn
    return result


def draw(is_normal: bool, seeds: pa.Array, partitions: pa.Array, positions: pa.Array) -> pa.Array:
    """Each row's number in its partition's stream. The seed is the same for all rows."""
    stream, seed = _normal if is_normal else _uniform, seeds[0].as_py() or 0
    numbers = _by_key(slots(partitions, np.int32), slots(positions, np.int64), lambda n, rows: stream(seed + n, rows))
    return as_arrow(numbers)


def draw_texts(length: int, seed: int, partitions: pa.Array, positions: pa.Array) -> pa.Array:
    """Each row's random string in its partition's stream."""

    def letters(partition: int, rows: np.ndarray) -> np.ndarray:
        places = (rows[:, None] * length + np.arange(length)).ravel()
        found = _by_key(
            places >> _BLOCK_BITS + 1,
            places,
            lambda n, chosen: _letter_block(seed + partition, n)[chosen - 2 * n * _BLOCK],
        )
        return found.view(f"V{length}")

    data = _by_key(slots(partitions, np.int32), slots(positions, np.int64), letters) if length else np.empty(0)
    count = len(positions)
    return from_bytes(pa.string(), data.view(np.uint8), length * np.arange(count + 1), np.ones(count, bool))


@lru_cache(maxsize=8)
def _poisson_table(mean: float) -> tuple[int, np.ndarray]:
    """The least count that has a real chance, and the cumulative chances from there."""
    if mean <= 0:
        return 0, np.ones(1)
    reach = 10 * math.sqrt(mean) + 20
    counts = range(max(int(mean - reach), 0), int(mean + reach))
    chances = np.cumsum([math.exp(n * math.log(mean) - mean - math.lgamma(n + 1)) for n in counts])
    return counts.start, chances / chances[-1]


def poisson(means: pa.Array, draws: pa.Array) -> pa.Array:
    """The Poisson counts at these quantiles. The mean is the same for all rows."""
    least, chances = _poisson_table(means[0].as_py())
    return as_arrow((least + np.searchsorted(chances, slots(draws, np.float64), side="right")).astype(np.int32))
