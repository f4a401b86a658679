"""Builds Arrow arrays from NumPy's, for the readers that work on whole columns. None of it imports pandas."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from pyrite.native.buffers import as_arrow


def picked(values: pa.Array, positions: np.ndarray) -> pa.Array:
    """The values at some positions, and NULL for a negative one."""
    return values.take(as_arrow(np.maximum(positions, 0).astype(np.int64), positions >= 0))


def spread(values: pa.Array, places: np.ndarray, length: int) -> pa.Array:
    """An array that has the values at their `places`, which never fall, and NULL elsewhere. Of several, the last."""
    if len(places) == length and (places[1:] > places[:-1]).all():
        return values
    positions = np.full(length, -1)
    positions[places] = np.arange(len(places))
    return picked(values, positions)


def offsets_of(counts: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum(counts))


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The whole numbers of several ranges, one range after another."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def lists(offsets: np.ndarray, items: pa.Array, is_null: np.ndarray | None = None) -> pa.Array:
    kind, mask = pa.list_(pa.field("element", items.type)), None if is_null is None else as_arrow(is_null)
    return pa.ListArray.from_arrays(as_arrow(offsets.astype(np.int32)), items, kind, mask=mask)


def structs(fields: list[pa.Array], length: int) -> pa.Array:
    """With numbered fields, as internal arrays have."""
    kind = pa.struct([(f"f{n}", field.type) for n, field in enumerate(fields)])
    return pa.Array.from_buffers(kind, length, [None], children=fields)
