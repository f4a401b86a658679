"""Converts Python values to the internal form of a type."""

from __future__ import annotations

import array
import datetime as dt
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import chain, islice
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
_AS_THEY_ARE: dict[type, type] = {t.StringType: str, t.DoubleType: float, t.BooleanType: bool, t.BinaryType: bytes}
_NESTED = (t.ArrayType, t.MapType, t.StructType, t.UserDefinedType)


def _converter(kind: t.DataType, nullable: bool, place: str, strict: bool) -> Convert:
    """A value of the wrong class raises if `strict`; else it becomes NULL, as in Spark. Its parts are not read."""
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
    return (lambda value: value) if isinstance(kind, _NESTED) else kind.toInternal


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
    return _column(values, field.dataType, field.nullable, f"The field `{field.name}`", strict)


def _column(values: list[Any], kind: t.DataType, nullable: bool, place: str, strict: bool) -> list[Any]:
    """Where the classes of the values show that they need no conversion, none is made."""
    classes = set(map(type, values))
    if nullable:
        classes.discard(type(None))
    if classes <= {_AS_THEY_ARE.get(type(kind))}:
        return values
    if classes == {int} and isinstance(kind, t.IntegralType):
        present = list(filter(None, values)) or [0]
        if kind.holds(min(present)) and kind.holds(max(present)):
            return values
    if classes == {dt.date} and kind == t.DATE:
        return list(map({day: kind.toInternal(day) for day in set(values)}.__getitem__, values))
    values = list(map(_converter(kind, nullable, place, strict), values))
    if not isinstance(kind, _NESTED):
        return values
    converted = iter(_nested([value for value in values if value is not None], kind, place, strict))
    return [None if value is None else next(converted) for value in values]


def _nested(values: list[Any], kind: t.DataType, place: str, strict: bool) -> list[Any]:
    """The parts of all the values, none of which is NULL, are converted together as columns."""
    if isinstance(kind, t.UserDefinedType):
        return _column(list(map(kind.serialize, values)), kind.sqlType(), True, place, strict=False)
    if isinstance(kind, t.StructType):
        columns = convert_rows(values, kind, strict)
        return list(zip(*columns, strict=True)) if columns else [()] * len(values)
    if isinstance(kind, t.ArrayType):
        given = list(chain.from_iterable(values))
        elements = iter(_column(given, kind.elementType, kind.containsNull, f"An element of {place}", strict))
        return [list(islice(elements, len(value))) for value in values]
    assert isinstance(kind, t.MapType)
    keys = _column(list(chain.from_iterable(values)), kind.keyType, False, f"A key of {place}", strict)
    given = [item for value in values for item in value.values()]
    items = _column(given, kind.valueType, kind.valueContainsNull, f"A value of {place}", strict)
    entries = zip(map(hashable, keys), items, strict=True)
    return [dict(islice(entries, len(value))) for value in values]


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
