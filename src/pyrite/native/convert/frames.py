"""Internal data as pandas holds it on Spark, and back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyrite.model import types as t
from pyrite.model.semantics import time_zone
from pyrite.native.arrow import arrow_type, in_one_piece, parts_of, with_nulls
from pyrite.native.convert.arrays import Array, to_internal, viewed, zone_name
from pyrite.native.convert.objects import python_values
from pyrite.native.convert.results import CONVERSION_ERRORS, coerced
from pyrite.native.types import contains, inner_types

_LARGEST_EXACT_DOUBLE = 2**53
_OPTIONS = {
    "date_as_object": True,
    "maps_as_pydicts": "lossy",
    # pandas 2 works in nanoseconds, and pandas 3 in the unit that it is given.
    "coerce_temporal_nanoseconds": pd.__version__.startswith("2."),
}
_CLASSES_OF_OUR_OWN = (t.UserDefinedType, t.VariantType)
_TIMES = (t.TimestampType, t.TimestampNTZType, t.DayTimeIntervalType)


def to_series(
    array: Array, kind: t.DataType, zone: str, name: str | None = None, keeps_integers: bool = False
) -> pd.Series:
    """Integers beside NULLs become floats, unless `keeps_integers` or that would change them."""
    if _is_made_of_objects(kind):
        return object_series(_objects(in_one_piece(array), kind, zone)).rename(name)
    series = _external(array, kind, zone).to_pandas(
        integer_object_nulls=keeps_integers or _loses_digits(array, kind), **_OPTIONS
    )
    series.name = name
    return series


def to_frame(columns: Sequence[Array], length: int, schema: t.StructType, zone: str) -> pd.DataFrame:
    """Arrow converts the ordinary columns in one call, which matters for many small groups."""
    kinds = [field.dataType for field in schema]
    special = [n for n, kind in enumerate(kinds) if _is_made_of_objects(kind) or _loses_digits(columns[n], kind)]
    ordinary = {str(n): _external(columns[n], kind, zone) for n, kind in enumerate(kinds) if n not in special}
    if ordinary:
        frame = pa.table(ordinary).to_pandas(use_threads=length > 100_000, **_OPTIONS)
    else:
        frame = pd.DataFrame(index=pd.RangeIndex(length))
    for n in special:
        frame.insert(n, str(n), to_series(columns[n], kinds[n], zone))
    frame.columns = schema.names
    return frame


def _is_made_of_objects(kind: t.DataType) -> bool:
    return contains(kind, _CLASSES_OF_OUR_OWN) or any(contains(inner, _TIMES) for inner in inner_types(kind))


def _external(array: Array, kind: t.DataType, zone: str) -> Array:
    if kind == t.TIMESTAMP and zone == "UTC":
        return viewed(array, pa.timestamp("us"))
    if kind == t.TIMESTAMP:
        return pc.local_timestamp(viewed(array, pa.timestamp("us", zone_name(zone))))
    return viewed(array, arrow_type(kind.toNullable(), external=True))


def _loses_digits(array: Array, kind: t.DataType) -> bool:
    """Whether a bigint would change if NULLs beside it made it a float."""
    if not contains(kind, t.LongType):
        return False
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    leaves = [leaf for chunk in chunks for leaf in _leaves(chunk) if leaf.type == pa.int64()]
    if not any(leaf.null_count for leaf in leaves):
        return False
    bounds = (bound for leaf in leaves for bound in pc.min_max(leaf).as_py().values())
    return any(abs(bound or 0) > _LARGEST_EXACT_DOUBLE for bound in bounds)


def _leaves(array: pa.Array) -> Iterator[pa.Array]:
    if not array.type.num_fields:
        yield array
        return
    for part in array.flatten() if pa.types.is_struct(array.type) else [array.values]:
        yield from _leaves(part)


def _objects(array: pa.Array, kind: t.DataType, zone: str) -> list[Any]:
    if isinstance(kind, t.TimestampType | t.TimestampNTZType):
        local = None if kind == t.TIMESTAMP_NTZ else time_zone(zone)
        micros = array.view(pa.int64()).to_pylist()
        return [None if n is None else pd.Timestamp(n, unit="us", tz=local).tz_localize(None) for n in micros]
    if not isinstance(kind, t.StructType | t.ArrayType | t.MapType):
        return python_values(array, kind)
    values = parts_of(array, kind, lambda part, inner: _objects(part, inner, zone))
    if isinstance(kind, t.StructType):
        values = [dict(zip(kind.names, fields, strict=True)) for fields in values]
    return with_nulls(list(map(_object_array, values)) if isinstance(kind, t.ArrayType) else values, array)


def object_series(values: list[Any]) -> pd.Series:
    return pd.Series(_object_array(values), dtype=object)


def _object_array(values: list[Any]) -> np.ndarray:
    return np.fromiter(values, object, len(values))


def from_series(series: pd.Series, kind: t.DataType, zone: str, safe: bool = True) -> Array:
    """NaN, NaT and NA are NULL. Raises one of `CONVERSION_ERRORS`."""
    if series.dtype != object:
        array = pa.array(series, from_pandas=True)
        held = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
        is_text = held in (pa.string(), pa.large_string(), pa.string_view())
        if kind == t.STRING and not is_text and array.null_count < len(array):
            raise TypeError(f"its values are {series.dtype}, not strings.")
        return to_internal(array, kind, zone, safe)
    if not contains(kind, _CLASSES_OF_OUR_OWN + _TIMES):
        try:
            array = pa.array(series, arrow_type(kind.toNullable(), external=True), from_pandas=True, safe=safe)
            return viewed(array, arrow_type(kind))
        except CONVERSION_ERRORS:
            if kind == t.STRING:
                raise
    return coerced(series.tolist(), kind, zone)
