"""Murmur3 and xxHash64 as Spark applies them, a column at a time. Each value's hash is the seed of the next.

A column of numbers needs only NumPy. Texts and lists go through a loop.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.native import hash_loops
from pyrite.native.buffers import as_arrow, flags, slots, validity
from pyrite.native.loops import units

_SEED = 42
_P1, _P2, _P3, _P4, _P5 = hash_loops.PRIMES
_LONG_DIGITS = 18


class _Pieces(NamedTuple):
    """The bytes of the values inside an array, in the order in which they are hashed, each with its row."""

    data: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    rows: np.ndarray

    def taken(self, chosen: np.ndarray) -> _Pieces:
        return _Pieces(self.data, self.starts[chosen], self.ends[chosen], self.rows[chosen])


def _rotate(words: np.ndarray, bits: int) -> np.ndarray:
    return words << bits | words >> (8 * words.itemsize - bits)


class Murmur3:
    state, result = np.uint32, np.int32

    def __init__(self, is_standard: bool = False) -> None:
        """If it `is_standard`, it takes the last bytes of a text together, as SQL's `hash` does not."""
        self._is_standard = is_standard

    def of_ints(self, values: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return self._finish(self._mix(seeds, values) ^ 4)

    def of_longs(self, values: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return self._finish(self._mix(self._mix(seeds, values), values >> 32) ^ 8)

    def add(self, pieces: _Pieces, states: np.ndarray) -> None:
        hash_loops.murmur3(*pieces, self._is_standard, states)

    def _mix(self, state: np.ndarray, words: np.ndarray) -> np.ndarray:
        scrambled = _rotate(words.astype(np.uint32) * 0xCC9E2D51, 15) * 0x1B873593
        return _rotate(state ^ scrambled, 13) * 5 + 0xE6546B64

    def _finish(self, state: np.ndarray) -> np.ndarray:
        state = (state ^ state >> 16) * 0x85EBCA6B
        state = (state ^ state >> 13) * 0xC2B2AE35
        return state ^ state >> 16


class XxHash64:
    state, result = np.uint64, np.int64

    def of_ints(self, values: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        scrambled = values.astype(np.uint32).astype(np.uint64) * _P1
        return self._finish(_rotate(seeds + (_P5 + 4) ^ scrambled, 23) * _P2 + _P3)

    def of_longs(self, values: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        scrambled = _rotate(values.astype(np.uint64) * _P2, 31) * _P1
        return self._finish(_rotate(seeds + (_P5 + 8) ^ scrambled, 27) * _P1 + _P4)

    def add(self, pieces: _Pieces, states: np.ndarray) -> None:
        hash_loops.xxhash64(*pieces, states)

    def _finish(self, state: np.ndarray) -> np.ndarray:
        state = (state ^ state >> 33) * _P2
        state = (state ^ state >> 29) * _P3
        return state ^ state >> 32


Algorithm = Murmur3 | XxHash64


def hash_rows(name: str, *columns: pa.Array) -> pa.Array:
    """The kernel of the SQL function `name`."""
    algorithm = Murmur3() if name == "hash" else XxHash64()
    state = np.full(len(columns[0]), _SEED, algorithm.state)
    for column in columns:
        state = hash_column(algorithm, column, state)
    return as_arrow(state.view(algorithm.result))


def register_offers(index_bits: int, value_bits: int, column: pa.Array) -> pa.Array:
    """For HyperLogLog: each hash's first bits, followed by the position of the first 1 in the rest."""
    hashes = hash_column(XxHash64(), column, np.full(len(column), _SEED, np.uint64))
    rest = hashes << index_bits | 1 << index_bits - 1
    # Without the 1 that follows it, the highest bit can't be rounded up.
    _, lengths = np.frexp((rest & ~(rest >> 1)).astype(np.float64))
    return as_arrow((hashes >> 64 - index_bits << value_bits).astype(np.int64) + (65 - lengths))


def hash_column(algorithm: Algorithm, array: pa.Array, seeds: np.ndarray) -> np.ndarray:
    """NULL leaves the seed as it is."""
    if array.null_count == len(array):
        return seeds
    if (values := _as_integers(array)) is None:
        states, pieces = seeds.copy(), _pieces(array)
        pieces.data.flags.writeable = False
        algorithm.add(pieces, states)
        return states
    hashes = algorithm.of_longs(values, seeds) if values.itemsize == 8 else algorithm.of_ints(values, seeds)
    return np.where(validity(array), hashes, seeds) if array.null_count else hashes


def _as_integers(array: pa.Array) -> np.ndarray | None:
    """None for the types that are not hashed as one integer."""
    kind, check = array.type, pa.types
    if check.is_boolean(kind):
        return flags(array)
    if check.is_decimal(kind):
        return slots(array, "2i8")[:, 0] if kind.precision <= _LONG_DIGITS else None
    if check.is_floating(kind):
        # All NaNs are one value, and so are both zeros.
        numbers = slots(array, f"f{kind.byte_width}")
        return np.where(np.isnan(numbers), np.nan, np.where(numbers == 0, 0, numbers)).view(f"i{kind.byte_width}")
    if check.is_interval(kind) or not (check.is_integer(kind) or check.is_temporal(kind)):
        return None
    integers = slots(array, f"i{kind.byte_width}")
    return integers * 1000 if check.is_time(kind) else integers


def _pieces(array: pa.Array) -> _Pieces:
    if array.null_count == len(array):
        return _of_numbers(np.empty(0, np.int32))
    pieces = _pieces_of_slots(array)
    return pieces.taken(validity(array)[pieces.rows]) if array.null_count else pieces


def _pieces_of_slots(array: pa.Array) -> _Pieces:
    kind, check = array.type, pa.types
    if check.is_string(kind) or check.is_binary(kind):
        data, offsets = units(array)
        return _Pieces(data, offsets[:-1], offsets[1:], np.arange(len(array)))
    if check.is_struct(kind):
        return _interleaved([_pieces(array.field(position)) for position in range(kind.num_fields)])
    if check.is_list(kind) or check.is_map(kind):
        offsets = slots(array, np.int32, extra=1)
        inner = _pieces(array.values[offsets[0] : offsets[-1]])
        return inner._replace(rows=np.repeat(np.arange(len(array)), np.diff(offsets))[inner.rows])
    if check.is_interval(kind):
        spans = slots(array, [("months", "i4"), ("days", "i4"), ("nanos", "i8")])
        return _interleaved([_of_numbers(part) for part in (spans["nanos"] // 1000, spans["days"], spans["months"])])
    integers = _as_integers(array)
    return _of_wide_decimals(array) if integers is None else _of_numbers(integers)


def _of_numbers(integers: np.ndarray) -> _Pieces:
    size, rows = max(integers.itemsize, 4), np.arange(len(integers))
    return _Pieces(integers.astype(f"<i{size}").view(np.uint8), size * rows, size * rows + size, rows)


def _of_wide_decimals(array: pa.Array) -> _Pieces:
    """The fewest bytes that hold the digits and the sign, the highest first."""
    digits = np.ascontiguousarray(slots(array, "16i1")[:, ::-1])
    repeats_sign = digits[:, :-1] == digits[:, 1:] >> 7
    skipped, rows = np.logical_and.accumulate(repeats_sign, axis=1).sum(axis=1), np.arange(len(array))
    return _Pieces(digits.view(np.uint8).ravel(), 16 * rows + skipped, 16 * rows + 16, rows)


def _interleaved(fields: list[_Pieces]) -> _Pieces:
    moved, size = [_of_numbers(np.empty(0, np.int32))], 0
    for field in fields:
        moved.append(field._replace(starts=field.starts + size, ends=field.ends + size))
        size += len(field.data)
    joined = _Pieces(*map(np.concatenate, zip(*moved, strict=True)))
    return joined.taken(np.argsort(joined.rows, kind="stable"))
