"""Loops over the bytes of a batch, for what neither DuckDB nor NumPy can do with text.

A loop is interpreted at first. Loading Numba takes half a second, so it compiles only a loop that has been busy.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.native.buffers import bitmap, slots
from pyrite.native.compiling import compiled

_INTERPRETED_SECONDS = 0.1
# A batch with so many bytes would take longer than that alone.
_LARGE_BATCH = 1 << 20


class Loop:
    """Decorates a function that takes flat arrays and numbers, and writes its result in one of the arrays.

    It must mean the same to Python and to Numba: of a product that may overflow only the low bits count, no index
    is out of bounds, and it calls only functions that are inside it.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        self._seconds = 0.0

    def __call__(self, *arrays: Any) -> None:
        if self._seconds >= _INTERPRETED_SECONDS or arrays[0].nbytes > _LARGE_BATCH:
            self._compiled(*arrays)
            return
        start = time.thread_time()
        with np.errstate(over="ignore"):
            self._function(*[array.data if isinstance(array, np.ndarray) else array for array in arrays])
        self._seconds += time.thread_time() - start

    @cached_property
    def _compiled(self) -> Any:
        return compiled(self._function)


def units(texts: pa.Array, bits: int = 8) -> tuple[np.ndarray, np.ndarray]:
    """All values in UTF-8, UTF-16 or UTF-32, and the offsets at which each starts and the last ends."""
    offsets = slots(texts, np.int32, extra=1).astype(np.int64)
    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    offsets -= offsets[0]
    if bits > 8:
        text = str(data.data, "utf-8")
        if not text.isascii():
            continuations, pairs = np.flatnonzero(data >> 6 == 2), np.flatnonzero(data >= 0xF0)
            offsets += np.searchsorted(pairs, offsets) * (bits == 16) - np.searchsorted(continuations, offsets)
        data = np.frombuffer(text.encode(f"utf-{bits}-le"), f"u{bits // 8}")
    data.flags.writeable = False
    return data, offsets


def from_bytes(kind: pa.DataType, data: np.ndarray, offsets: np.ndarray, is_valid: np.ndarray) -> pa.Array:
    """Strings or binary values."""
    buffers = [bitmap(is_valid), pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(kind, len(is_valid), buffers)
