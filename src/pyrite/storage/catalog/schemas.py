"""Tables' schemas: changing them, and Spark's JSON, where CHAR and VARCHAR are strings with a note in the metadata."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

from pyrite.model import types as t
from pyrite.native.types import contains


class ColumnChange(NamedTuple):
    """What ALTER COLUMN asks for. A key of `metadata` whose value is None is removed."""

    name: str
    metadata: Mapping[str, str | None]
    kind: t.DataType | None = None
    new_name: str | None = None
    nullable: bool | None = None

    def renames_or_retypes(self, old: t.StructField) -> bool:
        return self.kind not in (None, old.dataType) or (self.new_name or self.name).lower() != self.name.lower()

    def applied(self, old: t.StructField) -> t.StructField:
        """It keeps its name and type."""
        metadata = {key: value for key, value in {**old.metadata, **self.metadata}.items() if value is not None}
        return t.StructField(old.name, old.dataType, old.nullable if self.nullable is None else self.nullable, metadata)


def map_fields(kind: t.DataType, change: Callable[[t.StructField], t.StructField]) -> t.DataType:
    """The type with `change` applied to each field of its structs, inner ones first."""
    match kind:
        case t.ArrayType():
            return t.ArrayType(map_fields(kind.elementType, change), kind.containsNull)
        case t.MapType():
            key, value = map_fields(kind.keyType, change), map_fields(kind.valueType, change)
            return t.MapType(key, value, kind.valueContainsNull)
        case t.StructType():
            return map_schema(kind, change)
    return kind


def map_schema(schema: t.StructType, change: Callable[[t.StructField], t.StructField]) -> t.StructType:
    return t.StructType([change(retyped(field, map_fields(field.dataType, change))) for field in schema])


def retyped(field: t.StructField, kind: t.DataType) -> t.StructField:
    return t.StructField(field.name, kind, field.nullable, field.metadata)


def noted(schema: t.StructType) -> t.StructType:
    """The schema as queries see it."""

    def note(field: t.StructField) -> t.StructField:
        if not contains(field.dataType, (t.CharType, t.VarcharType)):
            return field
        metadata = field.metadata | {t.BOUNDED_KEY: field.dataType.simpleString()}
        return t.StructField(field.name, t.plain_strings(field.dataType), field.nullable, metadata)

    return t.StructType(list(map(note, schema)))


def dump(schema: t.StructType) -> str:
    return json.dumps(noted(schema).jsonValue(), separators=(",", ":"))


def load(text: str) -> t.StructType:
    def restore(field: t.StructField) -> t.StructField:
        metadata = dict(field.metadata)
        kind = t.DataType.fromDDL(metadata.pop(t.BOUNDED_KEY)) if t.BOUNDED_KEY in metadata else field.dataType
        return t.StructField(field.name, kind, field.nullable, metadata)

    return t.StructType(list(map(restore, t.StructType.fromJson(json.loads(text)))))
