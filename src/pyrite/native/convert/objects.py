"""Internal arrays as the Python objects that a `Row` holds and that a plain UDF is given."""

from __future__ import annotations

import datetime as dt
import time
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.row import make_rows
from pyrite.native.arrow import parts_of, values_of, with_nulls
from pyrite.native.buffers import slots

# Below this many values, the faster ways don't pay for their imports.
_MANY = 1000
_FIRST_MICROSECOND, _LAST_MICROSECOND = map(t.TIMESTAMP_NTZ.toInternal, (dt.datetime.min, dt.datetime.max))


def python_values(array: pa.Array | pa.ChunkedArray, kind: t.DataType) -> list[Any]:
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in python_values(chunk, kind)]
    match kind:
        case t.StructType():
            return with_nulls(make_rows(kind.names, parts_of(array, kind, python_values)), array)
        case t.ArrayType() | t.MapType():
            return with_nulls(parts_of(array, kind, python_values), array)
        case t.DecimalType() if len(array) > _MANY:
            return _once_for_each_value(array, _decimals)
        case t.DateType() if len(array) > _MANY:
            return _once_for_each_value(array, lambda days: _one_by_one(days, kind))
        case t.TimestampType() | t.TimestampNTZType() if kind == t.TIMESTAMP_NTZ or _local_zone_is_utc():
            micros = slots(array, "int64") if array.null_count < len(array) else np.empty(0)
            if len(micros) and micros.min() >= _FIRST_MICROSECOND and micros.max() <= _LAST_MICROSECOND:
                return with_nulls(micros.view("datetime64[us]").tolist(), array)
    return _one_by_one(array, kind)


def rows_from(columns: Sequence[Sequence[Any]], length: int) -> Iterable[tuple[Any, ...]]:
    return zip(*columns, strict=True) if columns else repeat((), length)


def _one_by_one(array: pa.Array, kind: t.DataType) -> list[Any]:
    values = values_of(array, kind)
    return list(map(kind.fromInternal, values)) if kind.needConversion() else values


def _local_zone_is_utc() -> bool:
    return time.tzname == ("UTC", "UTC") and not time.timezone


def _decimals(array: pa.Array) -> list[Any]:
    """By way of text, which is twice as fast as Arrow's own conversion."""
    texts = array.cast(pa.string()).to_pylist()
    return [text and Decimal(text) for text in texts] if array.null_count else list(map(Decimal, texts))


def _once_for_each_value(array: pa.Array, convert: Callable[[pa.Array], list[Any]]) -> list[Any]:
    """For immutable objects that are costly to make: where values repeat, equal ones share an object."""
    if len(array.slice(0, _MANY).unique()) > 0.95 * _MANY:
        return convert(array)
    encoded = array.dictionary_encode(null_encoding="encode")
    distinct = np.fromiter(convert(encoded.dictionary), object)
    return distinct[slots(encoded.indices, "int32")].tolist()
