"""Users' Arrow data as internal data, and back."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.errors import UnsupportedOperationException
from pyrite.model.semantics import time_zone
from pyrite.native.arrow import arrow_type
from pyrite.native.types import contains, inner_types, stored

Array: TypeAlias = pa.Array | pa.ChunkedArray


def zone_name(zone: str) -> str:
    """As Arrow spells it."""
    return str(time_zone(zone)).replace("UTC+", "+").replace("UTC-", "-")


def with_leaves(arrow: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """The type, with `change` applied to each type in it that has no parts."""

    def field(inner: pa.Field) -> pa.Field:
        return inner.with_type(with_leaves(inner.type, change))

    if pa.types.is_map(arrow):
        return pa.map_(field(arrow.key_field), field(arrow.item_field))
    if pa.types.is_list(arrow):
        return pa.list_(field(arrow.value_field))
    return pa.struct(list(map(field, arrow))) if pa.types.is_struct(arrow) else change(arrow)


def external_type(kind: t.DataType, zone: str = "UTC") -> pa.DataType:
    def in_zone(leaf: pa.DataType) -> pa.DataType:
        return pa.timestamp("us", zone_name(zone)) if pa.types.is_timestamp(leaf) and leaf.tz else leaf

    arrow = arrow_type(kind, external=True)
    return with_leaves(arrow, in_zone) if contains(kind, t.TimestampType) else arrow


def refuse_repeated_fields(kind: t.DataType) -> None:
    """Arrow's users reach a struct's fields by name, so one of each pair would be lost."""
    if isinstance(kind, t.StructType) and len(set(kind.names)) < len(kind):
        message = f"Arrow and pandas need the fields of {kind.simpleString()} to have different names."
        raise UnsupportedOperationException(message, "DUPLICATED_FIELD_NAME_IN_ARROW_STRUCT")
    for inner in inner_types(kind):
        refuse_repeated_fields(inner)


def viewed(array: Array, arrow: pa.DataType) -> Array:
    """The same memory under another type of the same layout."""
    if isinstance(array, pa.ChunkedArray):
        return pa.chunked_array([viewed(chunk, arrow) for chunk in array.chunks], arrow)
    return array if array.type == arrow and not arrow.num_fields else array.view(arrow)


def to_internal(array: Array, kind: t.DataType, zone: str, safe: bool = True) -> Array:
    """Cast external data to `kind`. A timestamp with no zone is in `zone`. Unless `safe`, numbers may be cut."""
    kind, target, check = stored(kind), arrow_type(kind), pa.types
    if isinstance(array, pa.ChunkedArray):
        return pa.chunked_array([to_internal(chunk, kind, zone, safe) for chunk in array.chunks], target)
    if array.null_count == len(array):
        return pa.nulls(len(array), target)
    if check.is_dictionary(array.type):
        return to_internal(array.dictionary_decode(), kind, zone, safe)
    if isinstance(array, pa.ExtensionArray):
        return to_internal(array.storage, kind, zone, safe)
    if isinstance(kind, t.StructType) and check.is_struct(array.type):
        return _struct(array, kind, zone, safe)
    if isinstance(kind, t.MapType) and check.is_map(array.type):
        entry = t.StructType([t.StructField("key", kind.keyType), t.StructField("value", kind.valueType)])
        entry_type = pa.struct([target.key_field, target.item_field])
        return _with_values(array, target, lambda entries: _struct(entries, entry, zone, safe).view(entry_type))
    if isinstance(kind, t.ArrayType) and hasattr(array.type, "value_type"):
        lists = array.cast(pa.list_(array.type.value_field))
        return _with_values(lists, target, lambda values: to_internal(values, kind.elementType, zone, safe))
    return viewed(_in_microseconds(array, kind, zone).cast(arrow_type(kind, external=True), safe=safe), target)


def _struct(array: pa.StructArray, kind: t.StructType, zone: str, safe: bool) -> pa.StructArray:
    """Fields are matched by name. Only if no name is known are they matched by position."""
    parts, names = array.flatten(), [field.name for field in array.type]
    if names != kind.names and not set(names).isdisjoint(kind.names):
        named = dict(zip(names, parts, strict=True))
        parts = [named.get(name, pa.nulls(len(array))) for name in kind.names]
    if len(parts) != len(kind):
        raise ValueError(f"{len(parts)} fields were given for {kind.simpleString()}.")
    children = [to_internal(part, field.dataType, zone, safe) for part, field in zip(parts, kind, strict=True)]
    validity = array.is_valid().buffers()[1] if array.null_count else None
    return pa.Array.from_buffers(arrow_type(kind), len(array), [validity], children=children)


def _with_values(lists: pa.Array, target: pa.DataType, convert: Callable[[pa.Array], pa.Array]) -> pa.Array:
    lists = pa.concat_arrays([lists])  # A slice still holds the values of the whole.
    return pa.Array.from_buffers(target, len(lists), lists.buffers()[:2], children=[convert(lists.values)])


def _in_microseconds(array: pa.Array, kind: t.DataType, zone: str) -> pa.Array:
    """Spark drops nanoseconds."""
    check = pa.types
    if getattr(array.type, "unit", None) == "ns" and not check.is_timestamp(array.type):
        return array.cast(pa.duration("us") if check.is_duration(array.type) else pa.time64("us"), safe=False)
    if not check.is_timestamp(array.type):
        return array
    import pyarrow.compute as pc

    if array.type.unit == "ns":
        array = pc.floor_temporal(array.view(pa.timestamp("ns")), unit="microsecond").view(array.type)
    array = array.cast(pa.timestamp("us", array.type.tz))
    if kind == t.TIMESTAMP and array.type.tz is None and zone != "UTC":
        # pandas, and so Spark, takes an ambiguous time as standard time.
        return pc.assume_timezone(array, zone_name(zone), ambiguous="latest", nonexistent="latest")
    return array
