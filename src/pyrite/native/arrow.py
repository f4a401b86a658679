"""Spark's types in Arrow.

*Internal* Arrow data is what DuckDB and shuffles hold: structs have numbered fields and intervals are counts.
*External* data is what users and files see. The two have the same memory layout.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.errors import PySparkTypeError
from pyrite.native.convert.plain import plain_array
from pyrite.native.types import contains, hashable, stored

# Up to this many values, an array is built by hand sooner than pandas is imported.
_FEW_VALUES = 4096

_SIMPLE: dict[t.DataType, pa.DataType] = {
    t.VOID: pa.null(),
    t.BOOLEAN: pa.bool_(),
    t.BYTE: pa.int8(),
    t.SHORT: pa.int16(),
    t.INT: pa.int32(),
    t.LONG: pa.int64(),
    t.FLOAT: pa.float32(),
    t.DOUBLE: pa.float64(),
    t.STRING: pa.string(),
    t.BINARY: pa.binary(),
    t.DATE: pa.date32(),
    t.TIMESTAMP: pa.timestamp("us", "UTC"),
    t.TIMESTAMP_NTZ: pa.timestamp("us"),
    t.CALENDAR_INTERVAL: pa.month_day_nano_interval(),
}
_FROM_ARROW: dict[pa.DataType, t.DataType] = {arrow: kind for kind, arrow in _SIMPLE.items()} | {
    pa.large_string(): t.STRING,
    pa.string_view(): t.STRING,
    pa.large_binary(): t.BINARY,
    pa.binary_view(): t.BINARY,
    pa.date64(): t.DATE,
    pa.float16(): t.FLOAT,
    pa.uint8(): t.SHORT,
    pa.uint16(): t.INT,
    pa.uint32(): t.LONG,
    pa.uint64(): t.DecimalType(20, 0),
}


def arrow_type(kind: t.DataType, external: bool = False) -> pa.DataType:
    match kind := stored(kind):
        case t.DecimalType():
            return pa.decimal128(kind.precision, kind.scale)
        case t.StringType() | t.CharType() | t.VarcharType() | t.VariantType():
            return pa.string()
        case t.TimeType():
            return pa.time64("us")
        case t.DayTimeIntervalType():
            return pa.duration("us") if external else pa.int64()
        case t.YearMonthIntervalType():
            return pa.int32()
        case t.ArrayType():
            element = arrow_type(kind.elementType, external)
            return pa.list_(pa.field("element", element, _allows_null(element, kind.containsNull, external)))
        case t.MapType():
            key = t.INT if kind.keyType == t.VOID else kind.keyType  # Arrow has no map whose keys are NULL.
            return pa.map_(arrow_type(key, external), arrow_type(kind.valueType, external))
        case t.StructType():
            return pa.struct(_fields(kind, external, nested=True))
    return _SIMPLE[kind]


def _allows_null(arrow: pa.DataType, nullable: bool, external: bool) -> bool:
    return nullable or not external or pa.types.is_null(arrow)


def _fields(struct: t.StructType, external: bool, nested: bool) -> list[pa.Field]:
    fields = []
    for position, field in enumerate(struct):
        arrow = arrow_type(field.dataType, external)
        # The fields of a null struct are null, whatever they declare.
        nullable = nested or _allows_null(arrow, field.nullable, external)
        fields.append(pa.field(field.name if external else f"f{position}", arrow, nullable))
    return fields


def arrow_schema(schema: t.StructType, external: bool = False) -> pa.Schema:
    return pa.schema(_fields(schema, external, nested=False))


def spark_type(arrow: pa.DataType, zoneless: t.DataType = t.TIMESTAMP_NTZ) -> t.DataType:
    """The type of external data. A timestamp with no zone gets the type `zoneless`."""
    check = pa.types
    if check.is_timestamp(arrow):
        return t.TIMESTAMP if arrow.tz else zoneless
    if check.is_decimal(arrow) and arrow.precision <= t.MAX_PRECISION:
        return t.DecimalType(arrow.precision, arrow.scale)
    if check.is_duration(arrow):
        return t.DAY_TIME
    if check.is_time(arrow):
        return t.TIME
    if check.is_fixed_size_binary(arrow):
        return t.BINARY
    if check.is_dictionary(arrow):
        return spark_type(arrow.value_type, zoneless)
    if check.is_map(arrow):
        key, value = spark_type(arrow.key_type, zoneless), spark_type(arrow.item_type, zoneless)
        return t.MapType(key, value, arrow.item_field.nullable)
    if check.is_struct(arrow):
        return spark_schema(arrow, zoneless)
    if check.is_list(arrow) or check.is_large_list(arrow) or check.is_fixed_size_list(arrow):
        return t.ArrayType(spark_type(arrow.value_type, zoneless), arrow.value_field.nullable)
    if isinstance(arrow, pa.BaseExtensionType):
        return spark_type(arrow.storage_type, zoneless)
    if arrow not in _FROM_ARROW:
        message = f"Spark has no type for Arrow's {arrow}."
        raise PySparkTypeError(message, "UNSUPPORTED_DATA_TYPE_FOR_ARROW_CONVERSION")
    return _FROM_ARROW[arrow]


def spark_schema(fields: pa.Schema | pa.StructType, zoneless: t.DataType = t.TIMESTAMP_NTZ) -> t.StructType:
    return t.StructType([t.StructField(f.name, spark_type(f.type, zoneless), f.nullable) for f in fields])


def in_one_piece(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Unlike `combine_chunks`, it does not copy a single chunk."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def relabel(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The same memory under another schema of the same layout: internal as external, or the reverse."""
    if not len(schema):
        return batch.select([])
    columns = [column.view(field.type) for column, field in zip(batch.columns, schema, strict=False)]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def array_of(values: Sequence[Any], kind: t.DataType) -> pa.Array:
    """An internal array, from values in their internal form."""
    if contains(kind, (t.TimeType, t.CalendarIntervalType)):
        values = [_in_arrow_units(value, kind) for value in values]
    return arrow_array(values, arrow_type(kind))


def arrow_array(values: Sequence[Any], arrow: pa.DataType, from_pandas: bool = False) -> pa.Array:
    """`pa.array`, which imports pandas, unless a small program can be spared that."""
    plain = plain_array(values, arrow) if len(values) <= _FEW_VALUES and "pandas" not in sys.modules else None
    return pa.array(values, arrow, from_pandas=from_pandas) if plain is None else plain


def batch_of(columns: Sequence[Sequence[Any]], length: int, schema: t.StructType) -> pa.RecordBatch:
    """An internal batch, from columns of values in their internal form."""
    if not schema.fields:
        return pa.record_batch([pa.nulls(length)], ["unused"]).select([])
    arrays = [array_of(column, field.dataType) for column, field in zip(columns, schema, strict=True)]
    return pa.record_batch(arrays, schema=arrow_schema(schema))


def _in_arrow_units(value: Any, kind: t.DataType) -> Any:
    if value is None:
        return None
    match kind := stored(kind):
        case t.TimeType():
            return value // 1000
        case t.CalendarIntervalType():
            return value[0], value[1], value[2] * 1000
        case t.ArrayType():
            return [_in_arrow_units(item, kind.elementType) for item in value]
        case t.MapType():
            return {_in_arrow_units(k, kind.keyType): _in_arrow_units(v, kind.valueType) for k, v in value.items()}
        case t.StructType():
            return tuple(_in_arrow_units(item, field.dataType) for item, field in zip(value, kind, strict=True))
    return value


def values_of(array: pa.Array | pa.ChunkedArray, kind: t.DataType) -> list[Any]:
    """The values of an internal array, in their internal form."""
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in values_of(chunk, kind)]
    match kind := stored(kind):
        case t.DateType():
            return array.view(pa.int32()).to_pylist()
        case t.TimestampType() | t.TimestampNTZType():
            return array.view(pa.int64()).to_pylist()
        case t.TimeType():
            return [micros and micros * 1000 for micros in array.view(pa.int64()).to_pylist()]
        case t.CalendarIntervalType():
            return [span and (span[0], span[1], span[2] // 1000) for span in array.to_pylist()]
        case t.StructType() | t.ArrayType() | t.MapType():
            return with_nulls(parts_of(array, kind, values_of), array)
    return array.to_pylist()


def parts_of(
    array: pa.Array, kind: t.StructType | t.ArrayType | t.MapType, convert: Callable[[pa.Array, t.DataType], list[Any]]
) -> list[Any]:
    """Each struct as a tuple, array as a list or map as a dict, NULL ones too. `convert` gives the parts' values."""
    if isinstance(kind, t.StructType):
        columns = [convert(part, field.dataType) for part, field in zip(array.flatten(), kind, strict=True)]
        return list(zip(*columns, strict=True)) if columns else [()] * len(array)
    offsets = array.offsets.to_pylist() if len(array) else [0]
    flat = array.values.slice(offsets[0], offsets[-1] - offsets[0])
    bounds = pairwise([offset - offsets[0] for offset in offsets] if offsets[0] else offsets)
    if isinstance(kind, t.ArrayType):
        values = convert(flat, kind.elementType)
        return [values[start:end] for start, end in bounds]
    keys, items = convert(flat.field(0), kind.keyType), convert(flat.field(1), kind.valueType)
    entries = list(zip(map(hashable, keys) if contains(kind.keyType, t.ArrayType) else keys, items, strict=True))
    return [dict(entries[start:end]) for start, end in bounds]


def with_nulls(values: list[Any], array: pa.Array) -> list[Any]:
    if not array.null_count:
        return values
    return [value if valid else None for value, valid in zip(values, array.is_valid().to_pylist(), strict=True)]
