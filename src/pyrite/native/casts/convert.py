"""Casts between all types. The analyzer has already checked that Spark allows the cast."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.model.intervals import UNIT_SIZES
from pyrite.native import decimals, zones
from pyrite.native.casts.from_text import from_text
from pyrite.native.casts.mode import Mode
from pyrite.native.casts.to_text import to_text
from pyrite.native.sql import each, let, unless_null
from pyrite.native.types import check_loop_depth, duck_type, field_of, stored, struct_of, typed

_TOO_MANY_DIGITS = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"
_SECONDS = t.DecimalType(19, 6)
_INTEGER_DIGITS = {8: 3, 16: 5, 32: 10, 64: 19}


def cast(sql: str, source: t.DataType, target: t.DataType, mode: Mode, zone: str) -> str:
    if source == target:
        return sql
    if isinstance(source, t.NullType):
        return f"CASE WHEN {sql} IS NULL THEN {typed('NULL', target)} END"
    if t.VARIANT in (source, target):
        from pyrite.native.casts.variant import from_variant
        from pyrite.native.json.variant_sql import of_value

        return of_value(sql, source) if target == t.VARIANT else from_variant(sql, target, mode, zone)
    if isinstance(target, t.StringType):
        return to_text(sql, source, zone, exponents=mode is Mode.LEGACY)
    check_loop_depth(source)
    return let(lambda value: _convert(value, stored(source), stored(target), mode, zone), sql)


def _convert(value: str, source: t.DataType, target: t.DataType, mode: Mode, zone: str) -> str:
    def convert(sql: str, from_type: t.DataType, to_type: t.DataType) -> str:
        return cast(sql, from_type, to_type, mode, zone)

    match source, target:
        case t.StringType(), _:
            return from_text(value, target, mode, zone)
        case t.ArrayType(elementType=old), t.ArrayType(elementType=new):
            return value if old == new else each(value, lambda item: convert(item, old, new))
        case t.MapType() as old, t.MapType() as new:
            keys = convert(f"map_keys({value})", t.ArrayType(old.keyType), t.ArrayType(new.keyType))
            values = convert(f"map_values({value})", t.ArrayType(old.valueType), t.ArrayType(new.valueType))
            return typed(f"map({keys}, {values})", new)
        case t.StructType(fields=olds), t.StructType(fields=news):
            pairs = [(old.dataType, new.dataType) for old, new in zip(olds, news, strict=True)]
            if all(old == new for old, new in pairs):
                return value
            return unless_null([value], struct_of(convert(field_of(value, n), *pair) for n, pair in enumerate(pairs)))
        case t.DateType(), t.BooleanType() | t.NumericType():
            return typed("NULL", target)
        case t.TimestampType(), t.BooleanType():
            return f"(epoch_us({value}) <> 0)"
        case t.TimestampType(), t.IntegralType():
            seconds = f"(epoch_us({value}) // 1000000 - CAST(epoch_us({value}) % 1000000 < 0 AS INTEGER))"
            return cast(seconds, t.LONG, target, Mode.TRY if mode is Mode.LEGACY else mode, zone)
        case t.TimestampType(), t.NumericType():
            return convert(f"(epoch_us({value}) / 1e6)", t.DOUBLE, target)
        case t.TimeType(), t.NumericType():
            seconds = typed(decimals.scaled(f"epoch_us({value})", 6), _SECONDS)
            return cast(seconds, _SECONDS, target, Mode.TRY if mode is Mode.LEGACY else mode, zone)
        case t.BooleanType() | t.NumericType(), t.TimestampType():
            return _number_to_timestamp(value, source, mode)
        case t.DatetimeType(), t.DatetimeType():
            return _between_datetimes(value, source, target, zone)
        case t.AnsiIntervalType(), t.AnsiIntervalType() as new:
            return f"({value} - {value} % {_unit(new)})"
        case t.AnsiIntervalType() as old, t.DecimalType() if old.units[old.endField] == "second":
            return cast(typed(decimals.scaled(value, 6), _SECONDS), _SECONDS, target, _checking(mode), zone)
        case t.AnsiIntervalType() as old, _:
            return cast(f"CAST({value} // {_unit(old)} AS BIGINT)", t.LONG, target, _checking(mode), zone)
        case _, t.AnsiIntervalType() as new:
            exact = f"CAST({value} AS DECIMAL(38,12))" if isinstance(source, t.DecimalType) else f"{value}::HUGEINT"
            count = f"round({exact} * {_unit(new)})"
            return _checking(mode).checked(f"TRY({typed(count, new)})", value, target, "CAST_OVERFLOW")
        case _, t.BooleanType():
            return f"({value} <> 0)"
        case t.IntegralType(bits=bits), t.BinaryType():
            return f"unhex(right(lpad(hex(CAST({value} AS BIGINT)), 16, '0'), {bits // 4}))"
        case t.NumericType() as number, t.IntegralType() as integer:
            return _to_integer(value, number, integer, mode)
        case _, t.DecimalType() as new:
            return _to_decimal(value, source, new, mode)
        case t.DecimalType(precision=digits), t.FractionalType() if digits > 15 or target == t.FLOAT:
            return _wide_decimal_to_float(value, source, target)
        case t.DoubleType(), t.FloatType():
            return f"coalesce(TRY_CAST({value} AS FLOAT), CAST(sign({value}) * 'inf'::DOUBLE AS FLOAT))"
    return typed(value, target)


def _checking(mode: Mode) -> Mode:
    """For the casts that check even with ANSI off."""
    return Mode.ANSI if mode is Mode.LEGACY else mode


def _unit(kind: t.AnsiIntervalType) -> int:
    return UNIT_SIZES[kind.units[kind.endField]]


def _wide_decimal_to_float(value: str, source: t.DataType, target: t.DataType) -> str:
    """DuckDB rounds twice where the digits exceed a double's. Through text it rounds once."""
    assert isinstance(source, t.DecimalType)
    by_text = typed(f"CAST({value} AS VARCHAR)", target)
    if target == t.FLOAT or source.scale > 15:
        return by_text
    return (
        f"CASE WHEN abs({typed(value, target)}) < 1e{15 - source.scale} THEN {typed(value, target)} ELSE {by_text} END"
    )


def _to_integer(value: str, source: t.NumericType, target: t.IntegralType, mode: Mode) -> str:
    if isinstance(source, t.IntegralType) and source.bits <= target.bits:
        return typed(value, target)
    whole = value if isinstance(source, t.IntegralType) else f"trunc({value})"
    attempt = f"TRY_CAST({whole} AS {duck_type(target)})"
    is_float = isinstance(source, t.FloatType | t.DoubleType)
    if mode is not Mode.LEGACY:
        if is_float and target.bits == 64:
            # As a double, the largest BIGINT is 2**63.
            attempt = f"CASE WHEN {value} = {2**63}::DOUBLE THEN {2**63 - 1} ELSE {attempt} END"
        return mode.checked(attempt, value, target, "CAST_OVERFLOW")
    if not is_float:
        return f"coalesce({attempt}, {wrapped(whole, target)})"
    if target.bits < 32:
        return wrapped(_to_integer(value, source, t.INT, mode), target)
    limit = 2 ** (target.bits - 1)
    saturated = f"CASE WHEN isnan({value}) THEN 0 WHEN {value} > 0 THEN {limit - 1} WHEN {value} < 0 THEN {-limit} END"
    return f"coalesce({attempt}, {typed(saturated, target)})"


def wrapped(integer: str, target: t.IntegralType) -> str:
    """The low bits of an integer, as Java keeps them when a result overflows."""
    half = 2 ** (target.bits - 1)
    return typed(f"((CAST({integer} AS HUGEINT) + {half}) & {2 * half - 1}::HUGEINT) - {half}", target)


def _to_decimal(value: str, source: t.DataType, target: t.DecimalType, mode: Mode) -> str:
    room = target.precision - target.scale
    name = duck_type(target)
    if isinstance(source, t.FloatType | t.DoubleType):
        # Java rounds the digits that it would print, not the binary value.
        text = f"CAST(CAST({value} AS DOUBLE) AS VARCHAR)"
        finite = f"CASE WHEN isfinite({value}) THEN {value} END"
        # DuckDB wants room for the digit before the point of 1e-10.
        attempt = (
            f"TRY_CAST({text} AS {name})" if room else let(lambda it: from_text(it, target, Mode.TRY, "UTC"), text)
        )
        return mode.checked(attempt, finite, target, _TOO_MANY_DIGITS)
    if isinstance(source, t.DecimalType):
        digits = source.precision - source.scale + (source.scale > target.scale)
    else:
        digits = _INTEGER_DIGITS[source.bits] if isinstance(source, t.IntegralType) else 1
    if digits <= room:
        return typed(value, target)
    return mode.checked(f"TRY_CAST({value} AS {name})", value, target, _TOO_MANY_DIGITS)


def _number_to_timestamp(value: str, source: t.DataType, mode: Mode) -> str:
    if isinstance(source, t.BooleanType):
        return f"make_timestamptz(CAST({value} AS BIGINT))"
    if isinstance(source, t.FloatType | t.DoubleType):
        finite = f"CASE WHEN isfinite({value}) THEN {value} END"
        seconds = mode.checked(finite, value, t.TIMESTAMP, "CAST_INVALID_INPUT@DateTimeException")
        micros = f"trunc(CAST({seconds} AS DOUBLE) * 1e6)"
    elif isinstance(source, t.IntegralType):
        micros = f"CAST({value} AS HUGEINT) * 1000000"
    else:
        micros = f"trunc(TRY_CAST({value} AS DECIMAL(30,9)) * 1000000)"
    attempt = f"make_timestamptz(TRY_CAST({micros} AS BIGINT))"
    return mode.checked(attempt, value, t.TIMESTAMP, "CAST_OVERFLOW")


def _between_datetimes(value: str, source: t.DataType, target: t.DataType, zone: str) -> str:
    if isinstance(target, t.TimeType) and isinstance(source, t.TimeType):
        step = 10 ** max(6 - target.precision, 0)
        return f"({value} - to_microseconds(epoch_us({value}) % {step}))"
    local = zones.to_local(value, zone) if isinstance(source, t.TimestampType) else typed(value, t.TIMESTAMP_NTZ)
    return zones.to_instant(local, zone) if isinstance(target, t.TimestampType) else typed(local, target)
