"""Numbers and other values as formatted text, and back."""

from __future__ import annotations

from decimal import ROUND_HALF_EVEN
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, PySparkException
from pyrite.native.casts.to_text import to_text
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import quote
from pyrite.planner.functions import ANY, ANY_DECIMAL, Apply, constant, define, exactly, repeated, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
from pyrite.sql.functions.numbers.rounding import rounded_decimal
from pyrite.sql.functions.strings.lowering import in_python, in_python_unless_try

if TYPE_CHECKING:
    from pyrite.sql.functions.strings.formats.printf import Specifier

__all__ = ["format_number", "format_string", "printf", "to_char", "to_number", "to_varchar", "try_to_number"]

_DATES_AND_TIMES = (t.DateType, t.TimeType, t.TimestampType, t.TimestampNTZType)
_FLOATS = (t.FloatType, t.DoubleType)
# With more decimals than this, the guards below let hardly any value through.
_NATIVE_DECIMALS = 10
_DOUBLE_DIGITS = 15


def _rounds_clearly(value: str, decimals: int | str) -> str:
    """Whether a number has few digits and is far from a tie, so that every way of rounding it agrees."""
    scaled = f"abs(CAST({value} AS DOUBLE)) * pow(10, {decimals})"
    return f"({scaled} < 1e13 AND abs({scaled} - floor({scaled}) - 0.5) > 0.004)"


def _native_conversion(specifier: Specifier, value: str, kind: t.DataType) -> str | None:
    """SQL for the commonest conversions. It gives NULL for a value that it can't format exactly."""
    _, flags, width, precision, conversion = specifier
    flags = flags.replace("<", "")
    layout = f"%{flags}{width or ''}"
    if (
        conversion == "s"
        and precision is None
        and isinstance(kind, (t.StringType, t.BooleanType, t.IntegralType, *_FLOATS))
    ):
        text = to_text(value, kind, "UTC")
        return f"printf('{layout}s', {text})" if width else text
    is_plain, is_grouped = set(flags) <= set("-+ 0"), flags == "," and not width
    if conversion == "d" and isinstance(kind, t.IntegralType) and (is_plain or is_grouped):
        return f"format('{{:,}}', {value})" if is_grouped else f"printf('{layout}d', {value})"
    if conversion in "xX" and isinstance(kind, t.IntegralType) and set(flags) <= set("-0"):
        unsigned = f"CAST(CAST({value} AS HUGEINT) & {2**kind.bits - 1} AS UBIGINT)"
        return f"printf('{layout}{conversion}', {unsigned})"
    decimals = 6 if precision is None else precision
    if conversion == "e" and isinstance(kind, _FLOATS) and is_plain and decimals <= _NATIVE_DECIMALS:
        number = f"CAST({value} AS DOUBLE)"
        is_clear = _rounds_clearly(f"{number} / pow(10, floor(log10(abs({number}))))", decimals)
        text = f"CASE WHEN {is_clear} THEN printf('{layout}.{decimals}e', {number}) END"
        return f"CASE WHEN abs({number}) BETWEEN 1e-300 AND 1e300 THEN {text} END"
    if conversion == "f" and isinstance(kind, _FLOATS) and (is_plain or is_grouped) and decimals <= _NATIVE_DECIMALS:
        start = f"format('{{:,.{decimals}f}}'" if is_grouped else f"printf('{layout}.{decimals}f'"
        return f"CASE WHEN {_rounds_clearly(value, decimals)} THEN {start}, CAST({value} AS DOUBLE)) END"
    return None


def _native_format(template: str, values: tuple[str, ...], kinds: tuple[t.DataType, ...]) -> str | None:
    from pyrite.sql.functions.strings.formats.printf import parse, render

    try:
        parts = parse(template)
    except PySparkException:
        return None
    pieces = []
    for part in parts:
        if isinstance(part, str):
            pieces.append(quote(part))
            continue
        if part.argument not in range(len(values)):
            return None
        value, kind = values[part.argument], kinds[part.argument]
        if (sql := _native_conversion(part, value, kind)) is None:
            return None
        pieces.append(f"CASE WHEN {value} IS NULL THEN {quote(render(part, None, kind))} ELSE {sql} END")
    return " || ".join(pieces)


def _format_string(call: Apply, *args: str) -> str:
    from pyrite.sql.functions.strings.formats.printf import format_row

    kinds = tuple(call.types[1:])
    exact = row_kernel(format_row, t.STRING, *zip(args, call.types, strict=True), constants=[kinds], sees_nulls=True)
    template = call.known(0)
    fast = None if template is None else _native_format(template, args[1:], kinds)
    return exact if fast is None else f"coalesce({fast}, {exact})"


def _format_string_type(call: Apply) -> t.DataType:
    if "%0$" in (call.known(0) or ""):
        message = "A format counts its arguments from 1, so there is no %0$."
        raise AnalysisException(message, "INVALID_PARAMETER_VALUE.ZERO_INDEX")
    return t.STRING


@scalar(
    takes=[t.STRING, repeated(ANY)],
    returns=_format_string_type,
    duckdb=_format_string,
    nullable=lambda call: call.args[0].nullable,
    aliases=["printf"],
)
def format_string(format: str, *cols: ColumnOrName) -> Column:
    """The arguments, put into a format in the style of Java's `printf`."""
    return call("format_string", literal(format), *cols)


def printf(format: ColumnOrName, *cols: ColumnOrName) -> Column:
    """Like `format_string`, with a column for the format."""
    return call("printf", format, *cols)


def _format_number(call: Apply, value: str, style: str) -> str:
    from pyrite.sql.functions.strings.formats.decimal_format import plain_layout, with_decimals, with_pattern

    exact = in_python(with_pattern if call.types[1] == t.STRING else with_decimals, call, value, style)
    if call.types[1] == t.STRING:
        if call.known(1) is None or (layout := plain_layout(call.known(1))) is None:
            return exact
        separator, decimals = layout
        fast = f"format('{{:{separator}.{decimals[-1]}f}}', CAST({value} AS DOUBLE))"
        if optional_zeros := len(decimals) - 1:
            fast = rf"regexp_replace({fast}, '\.?0{{1,{optional_zeros}}}$', '')"
        is_clear = _rounds_clearly(value, decimals[-1])
    elif isinstance(call.types[0], t.IntegralType) and (count := call.known(1)) in range(_NATIVE_DECIMALS + 1):
        return f"format('{{:,}}{'.' * bool(count)}{'0' * count}', {value})"
    elif (
        isinstance(kind := call.types[0], t.DecimalType)
        and kind.precision < _DOUBLE_DIGITS
        and (count := call.known(1)) in range(kind.scale)
    ):
        rounded = f"abs(CAST({rounded_decimal(value, kind, count, ROUND_HALF_EVEN)} AS DOUBLE))"
        return f"(if({value} < 0, '-', '') || format('{{:,.{count}f}}', {rounded}))"
    else:
        fast = f"format('{{:,.' || {style} || 'f}}', CAST({value} AS DOUBLE))"
        is_clear = f"{style} BETWEEN 0 AND {_NATIVE_DECIMALS} AND {_rounds_clearly(value, style)}"
    return f"CASE WHEN {is_clear} THEN {fast} WHEN {value} IS NOT NULL THEN {exact} END"


@scalar(
    takes=[exactly(t.DOUBLE, t.FLOAT, t.BYTE, t.SHORT, t.INT, t.LONG, t.DecimalType()), exactly(t.INT, t.STRING)],
    returns=t.STRING,
    duckdb=_format_number,
    nullable=True,
)
def format_number(col: ColumnOrName, d: int) -> Column:
    """The number with commas between thousands, rounded half to even to `d` decimals."""
    return call("format_number", col, literal(d))


def _template_type(call: Apply) -> t.DecimalType:
    from pyrite.sql.functions.strings.formats import templates

    return t.DecimalType() if call.value(1) is None else templates.parse(call.value(1)).type


def _to_number(call: Apply, text: str, written: str) -> str:
    from pyrite.sql.functions.strings.formats import templates

    exact = in_python_unless_try(templates.to_number, call, text, written)
    if call.value(1) is None:
        return exact
    refused = f"regexp_matches({text}, '[a-zA-Z]')" if call.is_try else "false"
    return f"coalesce({templates.usual_number_sql(text, call.value(1))}, CASE WHEN NOT {refused} THEN {exact} END)"


@scalar(takes=[t.STRING, constant(t.STRING)], returns=_template_type, duckdb=_to_number)
def to_number(col: ColumnOrName, format: ColumnOrName) -> Column:
    """The decimal that a string spells in a format such as `S$9,999.99`."""
    return call("to_number", col, format)


@scalar(takes=[t.STRING, constant(t.STRING)], returns=_template_type, duckdb=_to_number, nullable=True)
def try_to_number(col: ColumnOrName, format: ColumnOrName) -> Column:
    """Like `to_number`, but NULL if the string does not match the format."""
    return call("try_to_number", col, format)


def _number_to_char(call: Apply, number: str, _: str) -> str:
    from pyrite.sql.functions.strings.formats import templates

    return "NULL" if call.value(1) is None else templates.to_char_sql(number, call.value(1))


def _number_to_char_type(call: Apply) -> t.DataType:
    _template_type(call)
    return t.STRING


_BINARY_FORMATS = {"base64": "base64({})", "hex": "hex({})", "utf-8": "decode({}, 'utf-8')"}


def _binary_format(call: Apply) -> str:
    name = (call.value(1) or "").lower()
    if name not in _BINARY_FORMATS:
        message = f"The format for a binary value is one of {', '.join(_BINARY_FORMATS)}, not {call.value(1)!r}."
        raise AnalysisException(message, "INVALID_PARAMETER_VALUE.BINARY_FORMAT")
    return _BINARY_FORMATS[name]


def _binary_shown(call: Apply, value: str, _: str) -> str:
    """Spark names the column after the function that does the work, but `base64` takes on the alias."""
    template = _binary_format(call).replace("'", "")
    return (template.replace("base64", call.name) if call.name == "to_varchar" else template).format(value)


define(
    "to_char",
    aliases=["to_varchar"],
    when=lambda *kinds: kinds[:1] == (t.BINARY,),
    takes=[t.BINARY, constant(t.STRING)],
    formula=lambda call: _binary_format(call).format("_0"),
    shown=_binary_shown,
)
define(
    "to_char",
    aliases=["to_varchar"],
    when=lambda *kinds: bool(kinds) and isinstance(kinds[0], _DATES_AND_TIMES),
    takes=[ANY, t.STRING],
    formula="date_format(_0, _1)",
    shown="date_format({args})",
)


@scalar(
    takes=[ANY_DECIMAL, constant(t.STRING)],
    returns=_number_to_char_type,
    duckdb=_number_to_char,
    shown="to_char({args})",
    aliases=["to_varchar"],
)
def to_char(col: ColumnOrName, format: ColumnOrName) -> Column:
    """A number in a format such as `S$9,999.99`, a date in a pattern, or a binary value in hex, base64 or utf-8."""
    return call("to_char", col, format)


def to_varchar(col: ColumnOrName, format: ColumnOrName) -> Column:
    """The same as `to_char`."""
    return call("to_varchar", col, format)
