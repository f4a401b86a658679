"""Spark's types as Arrow's, and back, under PySpark's names."""

from __future__ import annotations

import json
from typing import Any

import pyarrow as pa

from pyrite.model import types as t
from pyrite.native.arrow import spark_type
from pyrite.native.convert.arrays import external_type, refuse_repeated_fields, with_leaves

_METADATA_KEY = b"SPARK::metadata::json"
_LARGE = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}


def to_arrow_metadata(metadata: dict[str, Any] | None = None) -> dict[bytes, bytes] | None:
    return {_METADATA_KEY: json.dumps(metadata).encode()} if metadata else None


def from_arrow_metadata(metadata: dict[bytes, bytes] | None) -> dict[str, Any] | None:
    return json.loads(metadata[_METADATA_KEY]) if metadata and _METADATA_KEY in metadata else None


def to_arrow_type(
    dt: t.DataType,
    *,
    error_on_duplicated_field_names_in_struct: bool = False,
    timezone: str | None = None,
    prefers_large_types: bool = False,
) -> pa.DataType:
    if error_on_duplicated_field_names_in_struct:
        refuse_repeated_fields(dt)
    arrow = external_type(dt, timezone or "UTC")
    return with_leaves(arrow, lambda leaf: _LARGE.get(leaf, leaf)) if prefers_large_types else arrow


def to_arrow_schema(
    schema: t.StructType,
    *,
    error_on_duplicated_field_names_in_struct: bool = False,
    timezone: str | None = None,
    prefers_large_types: bool = False,
) -> pa.Schema:
    def field(of: t.StructField) -> pa.Field:
        arrow = to_arrow_type(
            of.dataType,
            error_on_duplicated_field_names_in_struct=error_on_duplicated_field_names_in_struct,
            timezone=timezone,
            prefers_large_types=prefers_large_types,
        )
        return pa.field(of.name, arrow, of.nullable or of.dataType == t.VOID, to_arrow_metadata(of.metadata))

    return pa.schema(list(map(field, schema)))


def from_arrow_type(at: pa.DataType, prefer_timestamp_ntz: bool = True) -> t.DataType:
    return spark_type(at, t.TIMESTAMP_NTZ if prefer_timestamp_ntz else t.TIMESTAMP)


def from_arrow_schema(arrow_schema: pa.Schema, prefer_timestamp_ntz: bool = True) -> t.StructType:
    def field(of: pa.Field) -> t.StructField:
        kind = from_arrow_type(of.type, prefer_timestamp_ntz)
        return t.StructField(of.name, kind, of.nullable, from_arrow_metadata(of.metadata))

    return t.StructType(list(map(field, arrow_schema)))
