"""Infers Spark's types from Python values, as PySpark does."""

from __future__ import annotations

import array
import datetime as dt
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import reduce
from itertools import chain
from operator import itemgetter
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import PySparkTypeError, PySparkValueError
from pyrite.model.variants import VariantVal
from pyrite.native.types import contains
from pyrite.sql.interop.schemas import no_rows_to_infer_from

# A subclass comes before its base.
ATOMIC_TYPES: dict[type, t.DataType] = {
    type(None): t.VOID,
    bool: t.BOOLEAN,
    int: t.LONG,
    float: t.DOUBLE,
    str: t.STRING,
    bytes: t.BINARY,
    bytearray: t.BINARY,
    Decimal: t.DecimalType(38, 18),
    dt.datetime: t.TIMESTAMP,
    dt.date: t.DATE,
    dt.time: t.TIME,
    dt.timedelta: t.DAY_TIME,
    VariantVal: t.VARIANT,
}
_ARRAY_CODES = {"b": t.BYTE, "h": t.SHORT, "B": t.SHORT, "i": t.INT, "H": t.INT, "l": t.LONG, "q": t.LONG, "I": t.LONG}
_ARRAY_CODES |= {"f": t.FLOAT, "d": t.DOUBLE, "u": t.STRING}  # type: ignore[dict-item]


def infer_type(value: Any) -> t.DataType:
    if (kind := ATOMIC_TYPES.get(type(value))) is not None:
        return kind
    if hasattr(value, "__UDT__"):
        return value.__UDT__
    if isinstance(value, dict):
        return t.MapType(type_of_all(list(value)), type_of_all(list(value.values())))
    if isinstance(value, list):
        return t.ArrayType(type_of_all(value))
    if isinstance(value, array.array) and value.typecode in _ARRAY_CODES:
        return t.ArrayType(_ARRAY_CODES[value.typecode], False)
    for python_class, kind in ATOMIC_TYPES.items():
        if isinstance(value, python_class):
            return kind
    if not isinstance(value, tuple) and not hasattr(value, "__dict__"):
        message = f"Spark has no type for {value!r} of the class {type(value).__name__}. Convert it to a plain one."
        raise PySparkTypeError(message, "CANNOT_INFER_TYPE_FOR_FIELD")
    return infer_row(value)


def type_of_all(values: Sequence[Any]) -> t.DataType:
    """Where they are alike, each of their parts is inferred for all at once, which is far faster."""
    classes = set(map(type, values)) - {type(None)}
    only = next(iter(classes), type(None)) if len(classes) <= 1 else None
    if only in ATOMIC_TYPES:
        return ATOMIC_TYPES[only]
    present = [value for value in values if value is not None]
    if only is list:
        return t.ArrayType(type_of_all(list(chain.from_iterable(present))))
    if only is dict:
        keys, items = list(chain.from_iterable(present)), list(chain.from_iterable(map(dict.values, present)))
        return t.MapType(type_of_all(keys), type_of_all(items))
    if only and issubclass(only, tuple) and not hasattr(present[0], "__UDT__") and (struct := _of_tuples(present)):
        return struct
    return reduce(merge_types, map(infer_type, present))


def _of_tuples(rows: Sequence[Any], names: Sequence[str] | None = None) -> t.StructType | None:
    """None unless they have one length and the same names."""
    own = getattr(rows[0], "__fields__", None)
    if len(set(map(len, rows))) > 1 or (own and any(getattr(row, "__fields__", None) != own for row in rows)):
        return None
    plain = list(map(tuple, rows))  # A Row's own indexing is slow.
    columns = (list(map(itemgetter(n), plain)) for n in range(len(rows[0])))
    return t.StructType(list(map(t.StructField, _field_names(rows[0], names), map(type_of_all, columns))))


def _field_names(row: Any, names: Sequence[str] | None) -> Sequence[str]:
    """The names of the values of a tuple or a list."""
    own = getattr(row, "__fields__", None) or getattr(row, "_fields", None)
    given = list(own or names or ())
    return given[: len(row)] + [f"_{n + 1}" for n in range(len(given), len(row))]


def infer_row(row: Any, names: Sequence[str] | None = None) -> t.StructType:
    items: Iterable[tuple[str, Any]]
    if isinstance(row, tuple | list):
        items = zip(_field_names(row, names), row, strict=True)
    elif isinstance(row, dict) or hasattr(row, "__dict__"):
        items = sorted((row if isinstance(row, dict) else vars(row)).items())
    else:
        message = f"No schema can be inferred from a {type(row).__name__}. Give a schema, or use tuples."
        raise PySparkTypeError(message, "CANNOT_INFER_SCHEMA_FOR_TYPE")
    return t.StructType([t.StructField(name, infer_type(value)) for name, value in items])


def merge_types(a: t.DataType, b: t.DataType) -> t.DataType:
    if a == b or b == t.VOID:
        return a
    if a == t.VOID:
        return b
    if t.STRING in (a, b) and isinstance(a, t.AtomicType) and isinstance(b, t.AtomicType):
        return t.STRING
    if isinstance(a, t.ArrayType) and isinstance(b, t.ArrayType):
        return t.ArrayType(merge_types(a.elementType, b.elementType))
    if isinstance(a, t.MapType) and isinstance(b, t.MapType):
        return t.MapType(merge_types(a.keyType, b.keyType), merge_types(a.valueType, b.valueType))
    if isinstance(a, t.StructType) and isinstance(b, t.StructType):
        others = {field.name: field.dataType for field in b}
        fields = [t.StructField(f.name, merge_types(f.dataType, others.get(f.name, t.VOID))) for f in a]
        known = set(a.names)
        return t.StructType(fields + [field for field in b if field.name not in known])
    message = f"One column holds both {a.simpleString()} and {b.simpleString()} values. Convert them, or give a schema."
    raise PySparkTypeError(message, "CANNOT_MERGE_TYPE")


def infer_schema(rows: Sequence[Any], names: Sequence[str] | None = None) -> t.StructType:
    """The schema that fits all rows. It may still have fields that only ever held None."""
    if not rows:
        raise no_rows_to_infer_from()
    first = rows[0]
    if len(set(map(type, rows))) == 1:
        # Where all rows have one shape, a column is inferred at a time, which is far faster.
        if isinstance(first, dict) and all(row.keys() == first.keys() for row in rows):
            return t.StructType([t.StructField(key, type_of_all([row[key] for row in rows])) for key in sorted(first)])
        if isinstance(first, tuple | list) and (struct := _of_tuples(rows, names)):
            return struct
    schemas: list[t.DataType] = [infer_row(row, names) for row in rows]
    schema = reduce(merge_types, schemas)
    assert isinstance(schema, t.StructType)
    return schema


def check_determined(schema: t.StructType) -> t.StructType:
    for field in schema:
        if contains(field.dataType, t.NullType):
            message = f"The type of `{field.name}` can't be inferred from None alone. Give a schema."
            raise PySparkValueError(message, "CANNOT_DETERMINE_TYPE")
    return schema
