"""Values as DuckDB SQL."""

from __future__ import annotations

from typing import Any

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.native.sql import quote
from pyrite.native.types import duck_type, stored, struct_of, typed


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
        case t.DecimalType():
            return f"'{value:f}'::{duck_type(kind)}"
        case t.FractionalType():
            return f"'{float(value)!r}'::{duck_type(kind)}"
        case t.BinaryType():
            return f"unhex('{value.hex()}')"
        case t.DateType():
            return f"'{datetimes.format_date(value).lstrip('+')}'::DATE"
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


def _list(values: Any, kind: t.DataType) -> str:
    return f"[{', '.join(literal(value, kind) for value in values)}]"
