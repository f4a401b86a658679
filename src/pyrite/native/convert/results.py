"""What a user's function returns, row by row, as an internal array.

By default Spark converts a result of another class where Arrow can, and fails where it can't. A function with
`useArrow=False` has the older rule: a result of another class is NULL.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_EVEN, Context, Decimal
from typing import Any

import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.errors import PythonException
from pyrite.model.numbers import format_float
from pyrite.model.semantics import time_zone
from pyrite.model.settings import as_text
from pyrite.native.arrow import array_of, arrow_array, arrow_type
from pyrite.native.convert.values import convert_column, field_values

Convert = Callable[[Any], Any]

CONVERSION_ERRORS = (pa.ArrowException, TypeError, ValueError, OverflowError)
# Arrow itself converts the values of these types.
_LEFT_TO_ARROW = (t.NullType, t.BooleanType, t.IntegralType, t.FloatType, t.DoubleType, t.DateType, t.TimeType)


def bad_result(message: str, condition: str = "") -> PythonException:
    """Spark reports what is wrong with a result as it does the function's own errors."""
    return PythonException(f"[{condition}] {message}" if condition else message, "PYTHON_EXCEPTION")


def misfit(name: str, kind: t.DataType, error: Exception) -> PythonException:
    return bad_result(f"A result of `{name}` does not fit its declared type, {kind.simpleString()}: {error}")


def coerced(values: Sequence[Any], kind: t.DataType, zone: str | None = None) -> pa.Array:
    """Raises one of `CONVERSION_ERRORS`.

    `zone` is given for values from pandas: it is that of a `datetime` with none, and NaN and NaT are NULL.
    """
    convert = _converter(kind, zone)
    if convert and not (kind == t.STRING and set(map(type, values)) <= {str, type(None)}):
        values = list(map(convert, values))
    try:
        return arrow_array(values, arrow_type(kind), from_pandas=zone is not None)
    except pa.ArrowInvalid:
        return pa.array(values, from_pandas=zone is not None).cast(arrow_type(kind))


def nulled_if_wrong(values: list[Any], kind: t.DataType) -> pa.Array:
    if kind == t.STRING:
        values = [value if value is None or type(value) is str else _java_text(value) for value in values]
    elif kind == t.BINARY:
        values = [value.encode() if isinstance(value, str) else value for value in values]
    return array_of(convert_column(values, t.StructField("result", kind), strict=False), kind)


def _java_text(value: Any) -> str:
    match value:
        case None:
            return "null"
        case float():
            return format_float(value)
        case list():
            return f"[{', '.join(map(_java_text, value))}]"
        case dict():
            return "{" + ", ".join(f"{_java_text(key)}={_java_text(item)}" for key, item in value.items()) + "}"
    return as_text(value)


def _converter(kind: t.DataType, zone: str | None, nullable: bool = True) -> Convert | None:
    """A function to a value that Arrow can take; None if it can take the value as it is."""
    convert = _for_present(kind, zone)
    if convert is None and nullable:
        return None
    is_missing = _missing_test(zone is not None)

    def checked(value: Any) -> Any:
        if not is_missing(value):
            return convert(value) if convert else value
        if not nullable:
            raise ValueError(f"a {kind.simpleString()} that is not nullable is None.")
        return None

    return checked


def _missing_test(from_pandas: bool) -> Callable[[Any], bool]:
    if not from_pandas:
        return lambda value: value is None
    import pandas as pd

    return lambda value: pd.isna(value) is True


def _for_present(kind: t.DataType, zone: str | None) -> Convert | None:
    match kind:
        case _ if isinstance(kind, _LEFT_TO_ARROW):
            return None
        case t.StringType():
            return as_text
        case t.BinaryType():
            return lambda value: bytes(_required(value, bytes | bytearray))
        case t.DecimalType():
            unit, context = Decimal(1).scaleb(-kind.scale), Context(kind.precision, ROUND_HALF_EVEN, traps=[])
            return lambda value: _rounded(_required(value, Decimal), unit, context)
        case t.TimestampType() | t.TimestampNTZType():
            return lambda value: kind.toInternal(_in_zone(_required(value, dt.datetime), zone))
        case t.DayTimeIntervalType():
            return lambda value: kind.toInternal(_required(value, dt.timedelta))
        case t.ArrayType():
            element = _converter(kind.elementType, zone, kind.containsNull)
            return lambda items: list(map(element, _items(items))) if element else _items(items)
        case t.MapType():
            return _for_map(kind, zone)
        case t.StructType():
            fields = [_converter(field.dataType, zone, field.nullable) or _same for field in kind]
            values_of = field_values(kind)
            return lambda row: tuple([field(value) for field, value in zip(fields, values_of(row), strict=True)])
        case t.UserDefinedType():
            stored = _converter(kind.sqlType(), zone) or _same
            return lambda value: stored(kind.serialize(value))
    return kind.toInternal


def _for_map(kind: t.MapType, zone: str | None) -> Convert:
    key = _converter(kind.keyType, zone, nullable=False) or _same
    item = _converter(kind.valueType, zone, kind.valueContainsNull) or _same

    def convert(entries: Any) -> list[tuple[Any, Any]]:
        # pandas also holds a map as a list of pairs.
        entries = dict(entries) if zone else _required(entries, dict)
        return [(key(k), item(v)) for k, v in entries.items()]

    return convert


def _rounded(value: Decimal, unit: Decimal, context: Context) -> Decimal | None:
    rounded = context.quantize(value, unit)
    if rounded.is_nan() and not value.is_nan():
        raise ValueError(f"{value} has too many digits.")
    return None if rounded.is_nan() else rounded


def _same(value: Any) -> Any:
    return value


def _items(items: Any) -> list[Any]:
    if isinstance(items, str | bytes | dict):
        raise TypeError(f"{items!r} is not a list.")
    return items.tolist() if hasattr(items, "tolist") else list(items)


def _required(value: Any, classes: Any) -> Any:
    if not isinstance(value, classes):
        raise TypeError(f"{value!r} is of the class {type(value).__name__}.")
    return value


def _in_zone(moment: dt.datetime, zone: str | None) -> dt.datetime:
    return moment.replace(tzinfo=time_zone(zone)) if zone and moment.tzinfo is None else moment
