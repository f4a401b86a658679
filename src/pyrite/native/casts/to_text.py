"""Casts to string."""

from __future__ import annotations

from functools import partial
from typing import Any

from pyrite.model import datetimes, intervals, numbers
from pyrite.model import types as t
from pyrite.native import zones
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import bound, each, let, quote, unless_null
from pyrite.native.types import check_loop_depth, field_of


def to_text(sql: str, kind: t.DataType, zone: str, for_show: bool = False, exponents: bool = False) -> str:
    """`for_show` gives the form that `show` prints: NULL in capitals, and bytes in hexadecimal.

    With `exponents`, a decimal below a millionth is like `1.20E-7` or `0E-10`, as in files and with ANSI off.
    """
    check_loop_depth(kind)
    return let(partial(_text, kind=kind, zone=zone, for_show=for_show, exponents=exponents), sql)


def _text(value: str, kind: t.DataType, zone: str, for_show: bool, exponents: bool) -> str:
    def part(sql: str, of_type: t.DataType) -> str:
        return f"coalesce({to_text(sql, of_type, zone, for_show, exponents)}, '{'NULL' if for_show else 'null'}')"

    match kind:
        case t.StringType():
            return value
        case t.FloatType() | t.DoubleType():
            return _float_text(value, isinstance(kind, t.FloatType))
        case t.DecimalType() if exponents and kind.scale > 6:
            tiny = f"WHEN abs({value}) < 0.000001 THEN {row_kernel(str, t.STRING, (value, kind))}"
            return f"CASE WHEN {value} = 0 THEN '0E-{kind.scale}' {tiny} ELSE {to_text(value, kind, zone)} END"
        case t.DecimalType() if kind.precision == kind.scale:
            return rf"regexp_replace(CAST({value} AS VARCHAR), '^(-?)\.', '\10.')"
        case t.BinaryType() if for_show:
            return rf"('[' || trim(regexp_replace(hex({value}), '(..)', '\1 ', 'g')) || ']')"
        case t.BinaryType():
            return f"coalesce(TRY(decode({value})), {row_kernel(_decode, t.STRING, (value, kind))})"
        case t.TimestampType():
            return to_text(zones.to_local(value, zone), t.TIMESTAMP_NTZ, zone)
        case t.DateType() | t.TimestampNTZType():
            formatter = datetimes.format_date if isinstance(kind, t.DateType) else datetimes.format_timestamp
            unusual = f"{value} < DATE '0001-01-01' OR {value} >= DATE '10000-01-01'"
            kernel = row_kernel(formatter, t.STRING, (value, kind))
            return f"CASE WHEN {unusual} THEN {kernel} ELSE CAST({value} AS VARCHAR) END"
        case t.AnsiIntervalType():
            return _interval_text(value, kind)
        case t.CalendarIntervalType():
            return _span_text(value)
        case t.UserDefinedType():
            return row_kernel(_format, t.STRING, (value, kind), constants=[kind])
        case t.VariantType():
            from pyrite.native.casts.variant import variant_json

            return variant_json(value, zone)
        case t.ArrayType():
            items = each(value, lambda item: part(item, kind.elementType))
            return unless_null([value], f"'[' || {_joined(items)} || ']'")
        case t.MapType():

            def entry(pair: str) -> str:
                return f"{part(f'{pair}.key', kind.keyType)} || ' -> ' || {part(f'{pair}.value', kind.valueType)}"

            return unless_null([value], f"'{{' || {_joined(each(f'map_entries({value})', entry))} || '}}'")
        case t.StructType():
            fields = " || ', ' || ".join(part(field_of(value, n), field.dataType) for n, field in enumerate(kind))
            return unless_null([value], f"'{{' || {fields} || '}}'" if fields else "'{}'")
    return f"CAST({value} AS VARCHAR)"


def _joined(items: str) -> str:
    return f"coalesce(list_aggregate({items}, 'string_agg', ', '), '')"


def _float_text(value: str, single: bool) -> str:
    """DuckDB finds the same shortest digits as Java, but switches to an exponent at other sizes.

    The lambda hides the expression from DuckDB's search for common parts, which is quadratic in a wide query.
    """
    lowest = "0.001::FLOAT" if single else "1e-3"

    def as_java(number: str, text: str) -> str:
        digits = f"replace(split_part({text}, 'e', 1), '.', '') || '0'"
        mantissa = rf"regexp_replace({digits}, '^(-?)0*(\d)(\d+?)0*$', '\1\2.\3')"
        # Divided by its first digit, a number is less than twice its power of ten, so rounding finds that.
        exponent = f"CAST(log10(abs({number})) - log10(CAST(ltrim({text}, '-0.')[1] AS DOUBLE)) AS INTEGER)"
        return (
            f"CASE WHEN abs({number}) >= {lowest} AND abs({number}) < 1e7 OR {number} = 0 THEN {text} "
            f"WHEN isfinite({number}) THEN concat({mantissa}, 'E', {exponent}) "
            f"WHEN isnan({number}) THEN 'NaN' ELSE replace({text}, 'inf', 'Infinity') END"
        )

    if single:
        return bound(lambda number: bound(partial(as_java, number), _single_digits(number)), value)
    return bound(lambda number: as_java(number, f"CAST({number} AS VARCHAR)"), value)


def _single_digits(number: str) -> str:
    """Where a FLOAT is halfway between two shortest texts, DuckDB writes all its digits. Java takes the even one."""
    double = f"CAST({number} AS DOUBLE)"
    candidates = [f"printf('%.{digits}g', {double})" for digits in (7, 8, 9)]
    shortest = " ".join(f"WHEN CAST({text} AS FLOAT) = {number} THEN {text}" for text in candidates)

    def checked(text: str) -> str:
        has_all = f"strlen({text}) > 8 AND {number} <> trunc({number}) AND CAST({text} AS DOUBLE) = {double}"
        return f"CASE WHEN {has_all} THEN CAST(CAST(CASE {shortest} END AS DOUBLE) AS VARCHAR) ELSE {text} END"

    return bound(checked, f"CAST({number} AS VARCHAR)")


def _fraction(micros: str) -> str:
    """Of a second, with its point. It is empty if it is zero."""
    return f"regexp_replace('.' || lpad(CAST(abs({micros} % 1000000) AS VARCHAR), 6, '0'), '\\.?0*$', '')"


def _interval_text(value: str, kind: t.AnsiIntervalType) -> str:
    pieces, rest = [f"if({value} < 0, '-', '')"], value
    for position, unit in enumerate(intervals.units_of(kind)):
        count = f"abs({rest} // {intervals.UNIT_SIZES[unit]})"
        padding = f"if({count} < 10, '0', '')" if unit in ("hour", "minute", "second") else "''"
        pieces += [quote(intervals.SEPARATOR_BEFORE[unit] if position else ""), padding, count]
        pieces += [_fraction(value)] * (unit == "second")
        rest = f"({value} % {intervals.UNIT_SIZES[unit]})"
    fields = kind.simpleString().removeprefix("interval ").upper()
    return unless_null([value], f"concat('INTERVAL ''', {', '.join(pieces)}, ''' {fields}')")


def _span_text(span: str) -> str:
    counts = [f"nullif({unit}({span}), 0) || ' {unit}s'" for unit in ("year", "month", "day", "hour", "minute")]
    micros = f"microsecond({span})"
    seconds = f"concat(if({micros} < 0, '-', ''), abs({micros}) // 1000000, {_fraction(micros)}, ' seconds')"
    text = f"concat_ws(' ', {', '.join(counts)}, CASE WHEN {micros} <> 0 THEN {seconds} END)"
    return unless_null([span], bound(lambda listed: f"if({listed} = '', '0 seconds', {listed})", text))


def _decode(data: bytes) -> str:
    return data.decode(errors="replace")


def _format(kind: t.DataType, value: Any) -> str:
    if isinstance(kind, t.AnsiIntervalType):
        return intervals.format_interval(value, kind)
    if isinstance(kind, t.UserDefinedType):
        return kind._text(value)
    return intervals.format_calendar_interval(*value)


def literal_text(value: Any, kind: t.DataType, zone: str) -> str:
    """A value as Spark writes it in a generated column name."""
    if value is None:
        return "NULL"
    match kind:
        case t.BooleanType():
            return str(value).lower()
        case t.FloatType() | t.DoubleType():
            return numbers.format_float(value, isinstance(kind, t.FloatType))
        case t.BinaryType():
            return f"X'{value.hex().upper()}'"
        case t.DateType():
            return f"DATE '{datetimes.format_date(value)}'"
        case t.TimeType():
            return f"TIME '{datetimes.format_time(value // 1000)}'"
        case t.TimestampType():
            return f"TIMESTAMP '{datetimes.format_timestamp(datetimes.to_local(value, zone))}'"
        case t.TimestampNTZType():
            return f"TIMESTAMP_NTZ '{datetimes.format_timestamp(value)}'"
        case t.AnsiIntervalType():
            return _format(kind, value)
        case t.CalendarIntervalType():
            return f"INTERVAL '{_format(kind, value)}'"
        case t.ArrayType():
            quote = "'" if isinstance(kind.elementType, t.StringType) else ""
            return f"ARRAY({', '.join(quote + literal_text(item, kind.elementType, zone) + quote for item in value)})"
    return str(value)
