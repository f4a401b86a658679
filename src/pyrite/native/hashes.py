"""Murmur3 and xxHash64 as Spark applies them, a column at a time. Each value's hash is the seed of the next."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pyrite.native.buffers import as_arrow, flags, slots

_SEED = 42
_P1, _P2, _P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
_P4, _P5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
_LONG_DIGITS = 18


class Texts:
    """Byte strings that are read from front to back, all at once."""

    def __init__(self, data: pa.Buffer | np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
        self._data = np.frombuffer(data, np.uint8)
        self._next = starts.astype(np.int64)
        self._ends = ends
        self.lengths = ends - starts

    def pieces(self, dtype: str, count: int = 1) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
        """While any has `count` more numbers of that type: which do, and those numbers."""
        width = np.dtype(dtype).itemsize
        size = width * count
        rows = np.flatnonzero(self._next + size <= self._ends)
        at_each_byte = np.ndarray((max(len(self._data) - width + 1, 0),), dtype, self._data, strides=(1,))
        while len(rows):
            starts = self._next[rows]
            yield rows, [at_each_byte[starts + n * width] for n in range(count)]
            self._next[rows] = starts = starts + size
            rows = rows[starts + size <= self._ends[rows]]


def _rotate(words: np.ndarray, bits: int) -> np.ndarray:
    return words << bits | words >> (8 * words.itemsize - bits)


class Murmur3:
    state, result = np.uint32, np.int32

    def of_ints(self, values: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return self._finish(self._mix(seeds, values) ^ 4)

    def of_longs(self, values: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return self._finish(self._mix(self._mix(seeds, values), values >> 32) ^ 8)

    def of_texts(self, texts: Texts, seeds: np.ndarray) -> np.ndarray:
        state = seeds.copy()
        # Unlike the standard, Spark mixes in each of the last bytes as a word of its own, with its sign.
        for dtype in ("<u4", "i1"):
            for rows, (words,) in texts.pieces(dtype):
                state[rows] = self._mix(state[rows], words)
        return self._finish(state ^ texts.lengths.astype(np.uint32))

    def _mix(self, state: np.ndarray, words: np.ndarray) -> np.ndarray:
        return _rotate(state ^ self._scrambled(words), 13) * 5 + 0xE6546B64

    def _scrambled(self, words: np.ndarray) -> np.ndarray:
        return _rotate(words.astype(np.uint32) * 0xCC9E2D51, 15) * 0x1B873593

    def _finish(self, state: np.ndarray) -> np.ndarray:
        state = (state ^ state >> 16) * 0x85EBCA6B
        state = (state ^ state >> 13) * 0xC2B2AE35
        return state ^ state >> 16


class XxHash64:
    state, result = np.uint64, np.int64

    def of_ints(self, values: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return self._finish(self._mix_int(seeds + (_P5 + 4), values))

    def of_longs(self, values: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return self._finish(self._mix_long(seeds + (_P5 + 8), values))

    def of_texts(self, texts: Texts, seeds: np.ndarray) -> np.ndarray:
        state = seeds + _P5
        if (is_long := texts.lengths >= 32).any():
            state = np.where(is_long, self._stripes(texts, seeds), state)
        state += texts.lengths.astype(np.uint64)
        for dtype, mix in (("<u8", self._mix_long), ("<u4", self._mix_int), ("u1", self._mix_byte)):
            for rows, (words,) in texts.pieces(dtype):
                state[rows] = mix(state[rows], words)
        return self._finish(state)

    def _stripes(self, texts: Texts, seeds: np.ndarray) -> np.ndarray:
        lanes = np.array([seeds + _P1 + _P2, seeds + _P2, seeds, seeds - _P1])
        for rows, words in texts.pieces("<u8", 4):
            lanes[:, rows] = self._round(lanes[:, rows], np.array(words))
        state = _rotate(lanes[0], 1) + _rotate(lanes[1], 7) + _rotate(lanes[2], 12) + _rotate(lanes[3], 18)
        for lane in lanes:
            state = (state ^ self._round(0, lane)) * _P1 + _P4
        return state

    def _round(self, state: np.ndarray | int, words: np.ndarray) -> np.ndarray:
        return _rotate(state + words * _P2, 31) * _P1

    def _mix_long(self, state: np.ndarray, words: np.ndarray) -> np.ndarray:
        return _rotate(state ^ self._round(0, words.astype(np.uint64)), 27) * _P1 + _P4

    def _mix_int(self, state: np.ndarray, words: np.ndarray) -> np.ndarray:
        return _rotate(state ^ words.astype(np.uint32).astype(np.uint64) * _P1, 23) * _P2 + _P3

    def _mix_byte(self, state: np.ndarray, words: np.ndarray) -> np.ndarray:
        return _rotate(state ^ words.astype(np.uint64) * _P5, 11) * _P1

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
    hashes = _hash_slots(algorithm, array, seeds)
    return np.where(flags(array.is_valid()), hashes, seeds) if array.null_count else hashes


def _hash_slots(algorithm: Algorithm, array: pa.Array, seeds: np.ndarray) -> np.ndarray:
    kind, check = array.type, pa.types
    if check.is_struct(kind):
        for position in range(kind.num_fields):
            seeds = hash_column(algorithm, array.field(position), seeds)
        return seeds
    if check.is_list(kind) or check.is_map(kind):
        return _hash_lists(algorithm, array, seeds)
    if check.is_string(kind) or check.is_binary(kind):
        offsets = slots(array, np.int32, extra=1)
        return algorithm.of_texts(Texts(array.buffers()[2] or b"", offsets[:-1], offsets[1:]), seeds)
    if check.is_decimal(kind):
        return _hash_decimals(algorithm, array, seeds)
    if check.is_interval(kind):
        spans = slots(array, [("months", "i4"), ("days", "i4"), ("nanos", "i8")])
        seeds = algorithm.of_ints(spans["days"], algorithm.of_longs(spans["nanos"] // 1000, seeds))
        return algorithm.of_ints(spans["months"], seeds)
    values = _as_integers(array)
    return algorithm.of_longs(values, seeds) if values.itemsize == 8 else algorithm.of_ints(values, seeds)


def _as_integers(array: pa.Array) -> np.ndarray:
    if pa.types.is_boolean(array.type):
        return flags(array)
    width = array.type.byte_width
    if pa.types.is_floating(array.type):
        # All NaNs are one value, and so are both zeros.
        numbers = slots(array, f"f{width}")
        return np.where(np.isnan(numbers), np.nan, np.where(numbers == 0, 0, numbers)).view(f"i{width}")
    integers = slots(array, f"i{width}")
    return integers * 1000 if pa.types.is_time(array.type) else integers


def _hash_lists(algorithm: Algorithm, lists: pa.Array, seeds: np.ndarray) -> np.ndarray:
    offsets, state = slots(lists, np.int32, extra=1), seeds.copy()
    lengths = np.diff(offsets)
    for position in range(lengths.max()):
        rows = np.flatnonzero(lengths > position)
        state[rows] = hash_column(algorithm, lists.values.take(as_arrow(offsets[rows] + position)), state[rows])
    return state


def _hash_decimals(algorithm: Algorithm, array: pa.Array, seeds: np.ndarray) -> np.ndarray:
    """A wide decimal is hashed as the fewest bytes that hold its digits and its sign, the highest first."""
    if array.type.precision <= _LONG_DIGITS:
        return algorithm.of_longs(slots(array, "2i8")[:, 0], seeds)
    digits = np.ascontiguousarray(slots(array, "16i1")[:, ::-1])
    repeats_sign = digits[:, :-1] == digits[:, 1:] >> 7
    skipped = np.logical_and.accumulate(repeats_sign, axis=1).sum(axis=1)
    starts = 16 * np.arange(len(array))
    return algorithm.of_texts(Texts(digits, starts + skipped, starts + 16), seeds)
