"""Values as DuckDB SQL."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.native.sql import quote
from pyrite.native.types import duck_type, stored, struct_of, typed

FEW_LITERALS = 32
"""More are written as one string, since DuckDB takes tens of microseconds to plan each."""


def literal(value: Any, kind: t.DataType) -> str:
    """`value` is in the internal form of `kind`."""
    if value is None:
        return f"NULL::{duck_type(kind)}"
    match kind := stored(kind):
        case t.StringType() | t.CharType() | t.VarcharType() | t.VariantType():
            return quote(value)
        case t.BooleanType():
            return "true" if value else "false"
        case t.IntegralType() | t.AnsiIntervalType():
            return f"{value:d}::{duck_type(kind)}" if value >= 0 else f"({value:d})::{duck_type(kind)}"
        case t.FractionalType() | t.DateType():
            return f"'{_as_text(value, kind)}'::{duck_type(kind)}"
        case t.BinaryType():
            return f"unhex('{value.hex()}')"
        case t.TimestampType():
            return f"make_timestamptz({literal(value, t.LONG)})"
        case t.TimestampNTZType():
            return f"make_timestamp({literal(value, t.LONG)})"
        case t.TimeType():
            return f"'{datetimes.format_time(value // 1000)}'::TIME"
        case t.CalendarIntervalType():
            months, days, micros = value
            return f"(to_months({months:d}) + to_days({days:d}) + to_microseconds({micros:d}))"
        case t.ArrayType():
            return typed(_list(value, kind.elementType), kind)
        case t.MapType():
            return typed(f"map({_list(value, kind.keyType)}, {_list(value.values(), kind.valueType)})", kind)
        case t.StructType():
            return struct_of(literal(item, field.dataType) for item, field in zip(value, kind, strict=True))
    raise AssertionError(kind)


def _as_text(value: Any, kind: t.DataType) -> str:
    """The text that DuckDB casts to a string, a number or a date."""
    if isinstance(kind, t.DecimalType):
        return f"{value:f}"
    if isinstance(kind, t.FractionalType):
        return repr(float(value))
    if isinstance(kind, t.DateType):
        return datetimes.format_date(value).lstrip("+")
    return f"{value:d}" if isinstance(kind, t.IntegralType) else value


def _list(values: Collection[Any], kind: t.DataType) -> str:
    if len(values) <= FEW_LITERALS or not isinstance(kind, t.StringType | t.NumericType | t.DateType):
        return f"[{', '.join(literal(value, kind) for value in values)}]"
    import json

    texts = json.dumps([None if value is None else _as_text(value, kind) for value in values], ensure_ascii=False)
    return typed(f"""from_json({quote(texts)}, '["VARCHAR"]')""", t.ArrayType(kind))
