"""Arrow arrays as NumPy arrays, and back. Arrow's own conversions import pandas, which takes a while."""

from __future__ import annotations

from collections.abc import Sequence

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


def validity(array: pa.Array) -> np.ndarray:
    return flags(array.is_valid())


def truths(booleans: pa.Array) -> np.ndarray:
    """NULL is not true."""
    return flags(booleans) & validity(booleans)


def bitmap(booleans: Sequence[bool] | np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(np.asarray(booleans, bool), bitorder="little"))


def as_arrow(values: np.ndarray, is_valid: np.ndarray | None = None) -> pa.Array:
    """Numbers or booleans, with NULL where they are not valid."""
    buffer = bitmap(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    valid = None if is_valid is None or is_valid.all() else bitmap(is_valid)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [valid, buffer])
