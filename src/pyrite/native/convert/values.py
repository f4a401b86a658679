"""Converts Python values to the internal form of a type."""

from __future__ import annotations

import array
import datetime as dt
from collections.abc import Callable, Sequence
from decimal import Decimal
from operator import itemgetter, methodcaller
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import ArithmeticException, PySparkTypeError, PySparkValueError
from pyrite.model.numbers import fit_decimal, to_float32
from pyrite.model.row import Row
from pyrite.model.settings import as_text
from pyrite.native.types import hashable

Convert = Callable[[Any], Any]

_ACCEPTED: list[tuple[Any, Any]] = [
    (t.BooleanType, bool),
    (t.IntegralType | t.YearMonthIntervalType, int),
    (t.DecimalType, Decimal),
    (t.FractionalType, float),
    (t.BinaryType, (bytes, bytearray)),
    (t.DateType, dt.date),
    (t.TimeType, dt.time),
    (t.DatetimeType, dt.datetime),
    (t.DayTimeIntervalType, dt.timedelta),
    (t.ArrayType, (list, tuple, array.array)),
    (t.MapType, dict),
    (t.NullType, ()),
]
# Values of these classes are in their internal form already.
_AS_THEY_ARE: dict[t.DataType, type] = {t.STRING: str, t.DOUBLE: float, t.BOOLEAN: bool, t.BINARY: bytes}


def converter(kind: t.DataType, nullable: bool, place: str, strict: bool) -> Convert:
    """A value of the wrong class raises if `strict`; else it becomes NULL, as in Spark."""
    accepted = next((classes for family, classes in _ACCEPTED if isinstance(kind, family)), object)
    convert = _for_accepted(kind, place, strict)

    def checked(value: Any) -> Any:
        if value is not None and isinstance(value, accepted):
            return convert(value)
        if value is not None and strict:
            message = (
                f"{place} is {kind.simpleString()}, which can't hold {value!r} of the class {type(value).__name__}."
            )
            raise PySparkTypeError(message, "FIELD_DATA_TYPE_UNACCEPTABLE_WITH_NAME")
        if not nullable:
            raise PySparkValueError(f"{place} is not nullable, but got {value!r}.", "FIELD_NOT_NULLABLE_WITH_NAME")
        return None

    return checked


def _for_accepted(kind: t.DataType, place: str, strict: bool) -> Convert:
    match kind:
        case t.IntegralType():
            return lambda value: _integer(value, kind, place, strict)
        case t.DecimalType():
            return lambda value: _decimal(value, kind, place)
        case t.FloatType():
            return to_float32
        case t.DoubleType():
            return float
        case t.BinaryType():
            return bytes
        case t.StringType():
            return as_text
        case t.ArrayType():
            element = converter(kind.elementType, kind.containsNull, f"An element of {place}", strict)
            return lambda items: [element(item) for item in items]
        case t.MapType():
            key = converter(kind.keyType, False, f"A key of {place}", strict)
            item = converter(kind.valueType, kind.valueContainsNull, f"A value of {place}", strict)
            return lambda entries: {hashable(key(k)): item(v) for k, v in entries.items()}
        case t.StructType():
            fields = [converter(f.dataType, f.nullable, f"The field `{f.name}`", strict) for f in kind]
            values_of = field_values(kind)
            return lambda row: tuple([field(value) for field, value in zip(fields, values_of(row), strict=True)])
        case t.UserDefinedType():
            stored = converter(kind.sqlType(), True, place, strict=False)
            return lambda value: stored(kind.serialize(value))
    return kind.toInternal


def _integer(value: int, kind: t.IntegralType, place: str, strict: bool) -> int | None:
    if isinstance(value, bool):
        return None
    if kind.holds(value):
        return int(value)
    if strict or not t.LONG.holds(value):
        raise PySparkValueError(f"{place} is {kind.simpleString()}, which can't hold {value}.", "VALUE_OUT_OF_BOUNDS")
    half = 1 << kind.bits - 1
    return (value + half) % (2 * half) - half


def _decimal(value: Decimal, kind: t.DecimalType, place: str) -> Decimal:
    fitted = fit_decimal(value, kind)
    if fitted is None:
        message = f"{place} is {kind.simpleString()}, which can't hold {value}."
        raise ArithmeticException(message, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION")
    return fitted


def field_values(schema: t.StructType) -> Callable[[Any], Sequence[Any]]:
    """A function from a tuple, a Row, a dict or an object to its values in the order of the fields.

    As in Spark, a Row is read by position, whatever its fields are called.
    """
    names = schema.names

    def values(row: Any) -> Sequence[Any]:
        if isinstance(row, tuple | list):
            if len(row) != len(names):
                message = f"A row has {len(row)} values, but the schema has {len(names)} fields."
                raise PySparkValueError(message, "FIELD_STRUCT_LENGTH_MISMATCH")
            return row
        if not isinstance(row, dict) and not hasattr(row, "__dict__"):
            message = f"A row must be a tuple, a list, a dict or an object, not {row!r}."
            raise PySparkTypeError(message, "FIELD_DATA_TYPE_UNACCEPTABLE")
        named = row if isinstance(row, dict) else vars(row)
        return [named.get(name) for name in names]

    return values


def convert_column(values: list[Any], field: t.StructField, strict: bool) -> list[Any]:
    """Where the classes of the values show that they need no conversion, none is made."""
    kind = field.dataType
    classes = set(map(type, values))
    if field.nullable:
        classes.discard(type(None))
    if classes <= {_AS_THEY_ARE.get(kind)}:
        return values
    if classes == {int} and isinstance(kind, t.IntegralType):
        present = list(filter(None, values)) or [0]
        if kind.holds(min(present)) and kind.holds(max(present)):
            return values
    if classes == {dt.date} and kind == t.DATE:
        return list(map({day: kind.toInternal(day) for day in set(values)}.__getitem__, values))
    return list(map(converter(kind, field.nullable, f"The field `{field.name}`", strict), values))


def convert_rows(rows: Sequence[Any], schema: t.StructType, strict: bool) -> list[list[Any]]:
    """The columns of `rows`, in their internal form."""
    classes = set(map(type, rows))
    if classes == {dict}:
        return [convert_column(list(map(methodcaller("get", field.name), rows)), field, strict) for field in schema]
    if classes == {Row}:
        rows = list(map(tuple, rows))
    if not all(issubclass(each, tuple | list) for each in classes) or set(map(len, rows)) != {len(schema)}:
        rows = list(map(tuple, map(field_values(schema), rows)))
    return [convert_column(list(map(itemgetter(n), rows)), field, strict) for n, field in enumerate(schema)]
