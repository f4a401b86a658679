"""Finds repeated keys in valid JSON, which DuckDB's parser lets through."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from pyrite.native.buffers import as_arrow
from pyrite.native.loops import Loop, units

_QUOTE, _BACKSLASH, _COLON, _OPENING, _CLOSING = b'"\\:{}'
_MOST_DEPTH = 256
# Up to so many keys, comparing each pair beats sorting.
_FEW_KEYS = 32
_HASH_MASK = (1 << 54) - 1


def are_distinct(documents: pa.Array) -> pa.Array:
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
