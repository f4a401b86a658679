"""Arrow arrays built by hand, since `pa.array` imports pandas, which takes 0.3 s."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.native.buffers import bitmap

_PLAIN_CLASSES: dict[pa.DataType, tuple[type, str | None]] = {
    pa.int32(): (int, "int32"),
    pa.int64(): (int, "int64"),
    pa.float64(): (float, "float64"),
    pa.bool_(): (bool, None),
    pa.string(): (str, None),
}


def plain_array(values: Sequence[Any], kind: pa.DataType) -> pa.Array | None:
    """An array of the commonest types, from values that need no coercion. None for any others."""
    python_class, dtype = _PLAIN_CLASSES.get(kind, (None, None))
    if python_class is None or not (classes := set(map(type, values))) <= {python_class, type(None)}:
        return None
    validity = None
    if type(None) in classes:
        validity = bitmap([value is not None for value in values])
        values = [python_class() if value is None else value for value in values]
    try:
        if python_class is str:
            buffers = _text_buffers(values)
        else:
            buffers = [pa.py_buffer(np.array(values, dtype)) if dtype else bitmap(values)]
    except (OverflowError, UnicodeError):
        return None
    return pa.Array.from_buffers(kind, len(values), [validity, *buffers])


def _text_buffers(texts: Sequence[str]) -> list[pa.Buffer]:
    data = "".join(texts).encode()
    if len(data) >= 1 << 31:
        raise OverflowError
    offsets = np.zeros(len(texts) + 1, "int32")
    np.cumsum(np.fromiter(map(len, texts if data.isascii() else map(str.encode, texts)), "int32"), out=offsets[1:])
    return [pa.py_buffer(offsets), pa.py_buffer(data)]
