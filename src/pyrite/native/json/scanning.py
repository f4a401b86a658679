"""Loops over valid JSON, for what DuckDB's parser does not tell: repeated keys, and the types of numbers."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from pyrite.native.buffers import as_arrow, validity
from pyrite.native.loops import Loop, from_bytes, units

_QUOTE, _BACKSLASH, _COLON, _OPENING, _CLOSING = b'"\\:{}'
_BLANK, _POINT, _ZERO, _ONE, _NINE, _UNICODE = b" .019u"
_LONG_DIGITS = 18
_MOST_DEPTH = 256
# Up to so many keys, comparing each pair beats sorting.
_FEW_KEYS = 32
_HASH_MASK = (1 << 54) - 1


def have_distinct_keys(documents: pa.Array) -> pa.Array:
    """True only where no object has a key twice. Keys with escapes or equal hashes, and deep nesting, give false."""
    data, offsets = units(documents)
    result = np.ones(len(documents), bool)
    _check(data, offsets, np.empty(np.diff(offsets).max(), np.int64), np.empty(_MOST_DEPTH, np.int64), result)
    return as_arrow(result)


@Loop
def _check(data: np.ndarray, offsets: np.ndarray, keys: np.ndarray, firsts: np.ndarray, result: np.ndarray) -> None:
    """`keys` is a stack of the hashes of the open objects' keys, and `firsts` has where each object's start."""
    for row in range(len(result)):
        count = depth = hashed = 0
        place, end = offsets[row], offsets[row + 1]
        while place < end and result[row]:
            byte = data[place]
            place += 1
            if byte == _QUOTE:
                hashed = 0
                while place < end and data[place] != _QUOTE:
                    if data[place] == _BACKSLASH:
                        hashed, place = -1, place + 1
                    elif hashed >= 0:
                        hashed = (hashed * 257 + data[place]) & _HASH_MASK
                    place += 1
                place += 1
            elif byte == _COLON:
                keys[count], result[row] = hashed, hashed >= 0
                count += 1
            elif byte == _OPENING:
                firsts[depth], result[row] = count, depth + 1 < _MOST_DEPTH
                depth += 1
            elif byte == _CLOSING and depth:
                depth -= 1
                first, is_sorted = firsts[depth], count - firsts[depth] > _FEW_KEYS
                if is_sorted:
                    np.asarray(keys[first:count]).sort()
                for later in range(first + 1, count):
                    for earlier in range(later - 1 if is_sorted else first, later):
                        if keys[earlier] == keys[later]:
                            result[row] = False
                count = first


def skeletons(variants: pa.Array) -> pa.Array:
    """Variants of the same schemas, with empty strings and few different digits, so that many are equal."""
    data, offsets = units(variants)
    result, ends = np.empty(len(data), np.uint8), np.zeros_like(offsets)
    _skeletons(data, offsets, result, ends)
    return from_bytes(pa.string(), result, ends, validity(variants))


@Loop
def _skeletons(data: np.ndarray, offsets: np.ndarray, result: np.ndarray, ends: np.ndarray) -> None:
    size = 0
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        while start < end:
            first, stop = data[start], start + 1
            is_kept, has_point = True, False
            if first == _QUOTE:
                while stop < end and data[stop] != _QUOTE:
                    stop += 2 if data[stop] == _BACKSLASH else 1
                after = stop = min(stop + 1, end)
                while after < end and data[after] <= _BLANK:
                    after += 1
                may_have_mark = stop - start > 3 and data[start + 2] == _UNICODE and data[start + 1] == _BACKSLASH
                is_kept = may_have_mark or (after < end and data[after] == _COLON)
            elif _ZERO <= first <= _NINE:
                while stop < end and (_ZERO <= data[stop] <= _NINE or data[stop] == _POINT):
                    has_point = has_point or data[stop] == _POINT
                    stop += 1
                is_kept = stop - start > _LONG_DIGITS
            if is_kept or has_point:
                for byte in data[start:stop]:
                    result[size] = byte if is_kept or byte <= _ZERO else _ONE
                    size += 1
            else:
                for _ in range(2 if first == _QUOTE else 1):
                    result[size] = _QUOTE if first == _QUOTE else _ONE
                    size += 1
            start = stop
        ends[row + 1] = size
