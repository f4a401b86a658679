"""Arrow arrays as NumPy arrays, and back. Arrow's own conversions import pandas, which takes a while."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike


def slots(array: pa.Array, dtype: DTypeLike, extra: int = 0) -> np.ndarray:
    """The values of a fixed width, with anything where they are NULL. With one `extra`, the offsets of lists."""
    buffer = array.buffers()[1]
    return np.frombuffer(buffer, dtype, len(array) + extra, array.offset * np.dtype(dtype).itemsize)


def flags(booleans: pa.Array) -> np.ndarray:
    bits = np.unpackbits(np.frombuffer(booleans.buffers()[1], np.uint8), bitorder="little")
    return bits[booleans.offset : booleans.offset + len(booleans)].view(bool)


def as_arrow(numbers: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, buffer])
