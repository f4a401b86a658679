"""Casts to and from VARIANT. model/variants.py describes how one is held."""

from __future__ import annotations

import binascii
import math
from decimal import Decimal
from typing import Any

from pyrite.model import datetimes, variants
from pyrite.model import types as t
from pyrite.model.numbers import format_float
from pyrite.model.variants import Typed
from pyrite.native.casts.convert import cast
from pyrite.native.casts.mode import Mode
from pyrite.native.json import variant_sql
from pyrite.native.json.reading import unquoted
from pyrite.native.json.syntax import quoted
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import bound, each, fail, let, or_else, quote, unless_null
from pyrite.native.types import duck_type, field_of, struct_of, typed

_TIMES = (t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ)
_NUMBERS = (t.BOOLEAN, t.LONG, t.FLOAT, t.DOUBLE, t.DecimalType())
_SCALAR = t.StructType([t.StructField("type", t.STRING), t.StructField("text", t.STRING)])


def variant_json(value: str, zone: str) -> str:
    return let(lambda held: variant_sql.as_json(held, _exact_json(held, zone)), value)


def _exact_json(value: str, zone: str) -> str:
    return row_kernel(_json, t.STRING, (value, t.VARIANT), constants=[zone])


def _json(zone: str, variant: str) -> str:
    def scalar(value: Any) -> str:
        match value:
            case Typed(kind, number) if kind == t.FLOAT:
                return _float_json(number, is_single=True)
            case Typed():
                return quoted(_typed_text(value, zone))
            case float():
                return _float_json(value, is_single=False)
            case Decimal():
                return plain_digits(value)
            case str():
                return quoted(value)
        return "null" if value is None else str(value).lower()

    return variants.render(variants.decode(variant), scalar, quoted)


def _float_json(number: float, is_single: bool) -> str:
    text = format_float(number, is_single)
    return text if math.isfinite(number) else quoted(text)


def plain_digits(number: Decimal) -> str:
    """With no exponent, and no zeros at the end of the fraction."""
    text = f"{number:f}" if number else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _typed_text(value: Typed, zone: str) -> str:
    if value.kind == t.BINARY:
        return binascii.b2a_base64(value.value, newline=False).decode()
    if value.kind == t.DATE:
        return datetimes.format_date(value.value)
    if value.kind == t.TIMESTAMP_NTZ:
        return datetimes.format_timestamp(value.value)
    local = datetimes.to_local(value.value, zone)
    hours, minutes = divmod(abs(local - value.value) // 60_000_000, 60)
    return f"{datetimes.format_timestamp(local)}{'-' if local < value.value else '+'}{hours:02}:{minutes:02}"


def from_variant(sql: str, target: t.DataType, mode: Mode, zone: str) -> str:
    """JSON's null gives NULL. Only TRY makes NULL of a part that does not fit, even with ANSI off."""
    if isinstance(target, t.VariantType):
        return sql

    def checked(value: str) -> str:
        attempt = typed(_attempt(value, target, mode, zone), target)
        if mode is Mode.TRY:
            return attempt
        advice = quote(f" can't be cast to {t.sql_name(target)}. Use try_variant_get or try_cast to get NULL.")
        refusal = fail("INVALID_VARIANT_CAST", "'The variant '", _exact_json(value, zone), advice)
        return or_else(attempt, f"nullif({value}, 'null')", refusal)

    return bound(checked, sql)


def _attempt(value: str, target: t.DataType, mode: Mode, zone: str) -> str:
    def convert(part: str, kind: t.DataType) -> str:
        return from_variant(part, kind, mode, zone)

    match target:
        case t.ArrayType():
            return each(variant_sql.elements(value, target), lambda item: convert(item, target.elementType))
        case t.MapType():

            def entries(found: str) -> str:
                values = each(field_of(found, 1), lambda item: convert(item, target.valueType))
                return f"map({field_of(found, 0)}, {values})"

            return bound(entries, variant_sql.members(value, target))
        case t.StructType():

            def fields(found: str) -> str:
                parts = [f"{field_of(found, 1)}[list_position({field_of(found, 0)}, {quote(f.name)})]" for f in target]
                return unless_null([found], struct_of(map(convert, parts, [field.dataType for field in target])))

            return bound(fields, variant_sql.members(value, target, in_order=False))
    return _scalar(value, target, zone)


def _scalar(value: str, target: t.DataType, zone: str) -> str:
    """The variant's text is cast as its type is. Python tells the type and the text of the unusual ones."""

    def matches(pattern: str) -> str:
        return f"regexp_full_match({value}, '{pattern}')"

    def cast_of(text: str, source: t.DataType) -> str:
        return _from_text_of(text, source, target, zone) if source in _sources(target) else "NULL"

    def by_name(parts: str) -> str:
        cases = [f"WHEN '{kind.typeName()}' THEN {cast_of(field_of(parts, 1), kind)}" for kind in _sources(target)]
        return f"CASE {field_of(parts, 0)} {' '.join(cases)} END"

    without_zeros = rf"regexp_replace({value}, '\.?0+$', '')"
    branches = {
        rf"""starts_with({value}, '"') AND NOT starts_with({value}, '"\u0000')""": cast_of(unquoted(value), t.STRING),
        f"starts_with({value}, '{{') OR starts_with({value}, '[')": variant_json(value, zone)
        if isinstance(target, t.StringType)
        else "NULL",
        matches(r"-?\d{1,18}"): cast_of(value, t.LONG),
        matches(r"-?\d{1,19}\.\d{0,18}[1-9]"): cast_of(value, t.DecimalType()),
        matches(r"(?:\d|-[1-9])\d{0,18}\.\d{1,19}"): cast_of(without_zeros, t.DecimalType()),
        f"{value} IN ('true', 'false')": cast_of(value, t.BOOLEAN),
        matches(r"-?[\d.]+[eE][+-]?\d\d?"): cast_of(value, t.DOUBLE),
        f"{value} <> 'null'": bound(by_name, row_kernel(_split, _SCALAR, (value, t.VARIANT))),
    }
    return f"CASE {' '.join(f'WHEN {test} THEN {result}' for test, result in branches.items())} END"


def _sources(target: t.DataType) -> tuple[t.DataType, ...]:
    """The types of the scalars that may be cast to `target`."""
    match target:
        case t.StringType():
            return (t.STRING, t.BINARY, *_NUMBERS, *_TIMES)
        case t.BinaryType():
            return t.STRING, t.BINARY
        case t.BooleanType():
            return (t.STRING, *_NUMBERS)
        case t.NumericType():
            return (t.STRING, t.TIMESTAMP, *_NUMBERS)
        case t.TimestampType():
            return (t.STRING, *_NUMBERS[1:], *_TIMES)
    return (t.STRING, *_TIMES)


def _from_text_of(text: str, source: t.DataType, target: t.DataType, zone: str) -> str:
    match source:
        case t.DecimalType() if isinstance(target, t.IntegralType):
            value, source = f"split_part({text}, '.', 1)", t.STRING
        case t.DecimalType() if isinstance(target, t.StringType | t.FractionalType):
            value, source = text, t.STRING
        case t.DecimalType():
            value, source = f"TRY_CAST({text} AS DECIMAL(38,18))", t.DecimalType(38, 18)
        case t.BinaryType():
            value = f"unhex({text})"
        case t.DateType():
            value = f"(DATE '1970-01-01' + CAST({text} AS INTEGER))"
        case t.TimestampType() | t.TimestampNTZType():
            value = f"make_timestamp{'tz' * (source == t.TIMESTAMP)}(CAST({text} AS BIGINT))"
        case _:
            value = f"TRY_CAST({text} AS {duck_type(source)})"
    return typed(cast(value, source, target, Mode.TRY, zone), target)


def _split(variant: str) -> tuple[str, str]:
    match value := variants.decode(variant):
        case Typed(kind, internal):
            return kind.typeName(), internal.hex() if kind == t.BINARY else repr(internal)
        case Decimal():
            return "decimal", plain_digits(value)
    return {int: "long", float: "double", str: "string"}[type(value)], str(value)
