"""Arrow arrays built by hand, since `pa.array` imports pandas, which takes 0.3 s."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

_PLAIN_CLASSES: dict[pa.DataType, tuple[type, str | None]] = {
    pa.int32(): (int, "int32"),
    pa.int64(): (int, "int64"),
    pa.float64(): (float, "float64"),
    pa.bool_(): (bool, None),
    pa.string(): (str, None),
}


def bitmap(flags: Sequence[bool] | np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(np.asarray(flags, bool), bitorder="little"))


def plain_array(values: Sequence[Any], kind: pa.DataType) -> pa.Array | None:
    """An array of the commonest types, from values that need no coercion. None for any others."""
    python_class, dtype = _PLAIN_CLASSES.get(kind, (None, None))
    if python_class is None or not set(map(type, values)) <= {python_class, type(None)}:
        return None
    validity = bitmap([value is not None for value in values])
    filled = [python_class() if value is None else value for value in values]
    try:
        if python_class is str:
            encoded = list(map(str.encode, filled))
            offsets = np.cumsum([0, *map(len, encoded)], dtype="int32")
            buffers = [pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
        else:
            buffers = [pa.py_buffer(np.array(filled, dtype)) if dtype else bitmap(filled)]
    except (OverflowError, UnicodeError):
        return None
    return pa.Array.from_buffers(kind, len(values), [validity, *buffers])
