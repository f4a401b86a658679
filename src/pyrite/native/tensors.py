"""A NumPy array with a row on each index of its first axis, as an Arrow array, and back."""

from __future__ import annotations

import math

import numpy as np
import pyarrow as pa

from pyrite.native.buffers import as_arrow, bitmap, flags, slots


def from_block(block: np.ndarray) -> pa.Array:
    flat = block.reshape(-1)
    array = pa.Array.from_buffers(pa.bool_(), len(flat), [None, bitmap(flat)]) if flat.dtype == bool else as_arrow(flat)
    return array if block.ndim == 1 else pa.FixedSizeListArray.from_arrays(array, math.prod(block.shape[1:]))


def as_block(array: pa.Array, dimensions: tuple[int, ...] = ()) -> np.ndarray:
    """The array has no NULLs. The result can't be changed."""
    flat = array.flatten() if dimensions else array
    values = (
        flags(flat) if flat.type == pa.bool_() else slots(flat, "float64" if flat.type == pa.float64() else "int64")
    )
    return values.reshape(len(array), *dimensions)
