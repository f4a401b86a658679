"""Reading typed files under a schema that may differ from their own: by name, and widening only."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from pyrite.model import types as t
from pyrite.model.errors import SparkRuntimeException
from pyrite.model.numbers import integer_as_decimal
from pyrite.native.sql import each, let, unless_null
from pyrite.native.types import field_of, inner_types, stored, struct_of, typed
from pyrite.storage.formats.base import FileScan, per_file

Fold = Callable[[str], str]


class Mismatch(Exception):
    """A column of a file can't be read as the type that is wanted."""


class FieldWithDefault(t.StructField):
    """A table's column that was added with a default, which it has in the files that lack it."""

    when_missing: str
    """As DuckDB SQL."""


class Fields:
    """Those of a file, or of a struct in it, by name."""

    def __init__(self, struct: t.StructType, fold: Fold) -> None:
        self._struct = struct
        self._fold = fold
        self._positions: dict[str, list[int]] = {}
        for position, field in enumerate(struct):
            self._positions.setdefault(fold(field.name), []).append(position)

    def find(self, name: str) -> int | None:
        found = self._positions.get(self._fold(name), ())
        if len(found) > 1:
            raise Mismatch(f"more than one of its fields is called `{name}`, in some case")
        return found[0] if found else None

    def conformed(self, value_of: Callable[[int], str], wanted: t.StructField) -> str:
        """The SQL of the field that has `wanted`'s name, as `wanted`'s type. NULL if there is none."""
        position = self.find(wanted.name)
        if position is None:
            return typed(wanted.when_missing if isinstance(wanted, FieldWithDefault) else "NULL", wanted.dataType)
        actual = stored(self._struct[position].dataType)
        return _conform(value_of(position), actual, stored(wanted.dataType), wanted.name, self._fold)


def _conform(sql: str, actual: t.DataType, wanted: t.DataType, name: str, fold: Fold) -> str:
    def part(value: str, old: t.DataType, new: t.DataType) -> str:
        return _conform(value, stored(old), stored(new), name, fold)

    if actual == wanted:
        return sql
    match actual, wanted:
        case (t.NullType(), _) | (_, t.NullType()):
            return typed("NULL", wanted)
        case t.ArrayType(elementType=old), t.ArrayType(elementType=new):
            return each(sql, lambda item: part(item, old, new))
        case t.MapType() as old, t.MapType() as new:
            keys = part(f"map_keys({sql})", t.ArrayType(old.keyType), t.ArrayType(new.keyType))
            values = part(f"map_values({sql})", t.ArrayType(old.valueType), t.ArrayType(new.valueType))
            return f"map({keys}, {values})"
        case t.StructType() as old, t.StructType() as new:

            def rebuilt(value: str) -> str:
                given = Fields(old, fold)
                fields = [given.conformed(lambda n: field_of(value, n), field) for field in new]
                return unless_null([value], struct_of(fields))

            return let(rebuilt, sql)
        case t.BinaryType(), t.StringType():
            return f"decode({sql})"
        case t.StringType(), t.BinaryType():
            return f"encode({sql})"
    if not _widens(actual, wanted):
        raise Mismatch(f"`{name}` is {t.sql_name(actual)} there, but the schema says {t.sql_name(wanted)}")
    return typed(sql, wanted)


def _widens(actual: t.DataType, wanted: t.DataType) -> bool:
    match actual, wanted:
        case t.IntegralType(), t.IntegralType():
            return actual.bits <= wanted.bits
        case t.IntegralType(), t.DoubleType() | t.YearMonthIntervalType():
            return actual.bits <= 32
        case t.IntegralType(), t.DecimalType():
            return wanted.precision - wanted.scale >= integer_as_decimal(actual).precision
        case t.DecimalType(), t.DecimalType():
            return wanted.precision - actual.precision >= wanted.scale - actual.scale >= 0
        case t.AnsiIntervalType(), t.AnsiIntervalType():
            return type(actual) is type(wanted)
        case (t.FloatType(), t.DoubleType()) | (t.LongType(), t.DayTimeIntervalType()) | (t.TimeType(), t.TimeType()):
            return True
    instants = (t.TIMESTAMP, t.TIMESTAMP_NTZ)
    return (actual in instants and wanted in instants) or (actual, wanted) == (t.DATE, t.TIMESTAMP_NTZ)


def map_leaves(sql: str, kind: t.DataType, convert: Callable[[str, t.DataType], str]) -> str:
    """A value, with `convert` applied to each of its parts that has no parts of its own."""

    def mapped(value: str) -> str:
        match shape := stored(kind):
            case t.ArrayType():
                return each(value, lambda item: map_leaves(item, shape.elementType, convert))
            case t.MapType():
                keys = map_leaves(f"map_keys({value})", t.ArrayType(shape.keyType), convert)
                return f"map({keys}, {map_leaves(f'map_values({value})', t.ArrayType(shape.valueType), convert)})"
            case t.StructType():
                fields = [map_leaves(field_of(value, n), field.dataType, convert) for n, field in enumerate(shape)]
                return unless_null([value], struct_of(fields))
        return convert(value, shape)

    def changes(part: t.DataType) -> bool:
        return any(map(changes, inner_types(part))) if inner_types(part) else convert("value", part) != "value"

    return let(mapped, sql) if changes(kind) else sql


def map_leaf_types(kind: t.DataType, convert: Callable[[t.DataType], t.DataType]) -> t.DataType:
    match kind := stored(kind):
        case t.ArrayType():
            return t.ArrayType(map_leaf_types(kind.elementType, convert))
        case t.MapType():
            return t.MapType(map_leaf_types(kind.keyType, convert), map_leaf_types(kind.valueType, convert))
        case t.StructType():
            return t.StructType([t.StructField(field.name, map_leaf_types(field.dataType, convert)) for field in kind])
    return convert(kind)


def merge_schemas(a: t.StructType, b: t.StructType, fold: Fold) -> t.StructType:
    """For the option mergeSchema: the fields of both."""
    fields = {fold(field.name): field for field in a}
    for field in b:
        old = fields.get(fold(field.name), field)
        fields[fold(field.name)] = t.StructField(
            old.name, _merge(old.dataType, field.dataType, fold), True, old.metadata
        )
    return t.StructType(list(fields.values()))


def _merge(a: t.DataType, b: t.DataType, fold: Fold) -> t.DataType:
    match a, b:
        case t.StructType(), t.StructType():
            return merge_schemas(a, b, fold)
        case t.ArrayType(), t.ArrayType():
            return t.ArrayType(_merge(a.elementType, b.elementType, fold))
        case t.MapType(), t.MapType():
            return t.MapType(_merge(a.keyType, b.keyType, fold), _merge(a.valueType, b.valueType, fold))
        case t.DecimalType(), t.DecimalType() if a.scale == b.scale:
            return a if a.precision > b.precision else b
    if a == b or t.VOID in (a, b):
        return b if a == t.VOID else a
    message = f"The files' schemas can't be merged: a column is {t.sql_name(a)} in one and {t.sql_name(b)} in another."
    raise SparkRuntimeException(message, "CANNOT_MERGE_SCHEMAS")


def unite(scans: Mapping[tuple[int, ...], FileScan], alias: str) -> FileScan:
    """One scan of several, each of which reads the files at some positions."""
    if len(scans) == 1:
        return next(iter(scans.values()))
    selects = []
    for positions, scan in scans.items():
        items = [f"{sql} AS f{n}" for n, sql in enumerate(scan.columns)]
        items.append(f"{per_file(list(map(str, positions)), scan.file_index)} AS file_index")
        items += [f"{scan.row_index} AS row_index"] if scan.row_index else []
        selects.append(f"SELECT {', '.join(items)} FROM {scan.table}")
    columns: Sequence[str] = [f"{alias}.f{n}" for n in range(len(scan.columns))]
    row_index = f"{alias}.row_index" if scan.row_index else None
    return FileScan(f"({' UNION ALL '.join(selects)}) AS {alias}", columns, f"{alias}.file_index", row_index)
