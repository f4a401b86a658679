"""Spark's rules for which type two types meet in, and which casts it allows."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyrite.model import types as t
from pyrite.model.numbers import integer_as_decimal
from pyrite.model.types import MAX_PRECISION, DataType, DecimalType
from pyrite.model.variants import can_hold

_DATETIME_ORDER = (t.DATE, t.TIMESTAMP_NTZ, t.TIMESTAMP)
_FLOATS = (t.FloatType, t.DoubleType)


def as_decimal(kind: DataType) -> DecimalType:
    """The decimal type that stands for a numeric type."""
    if isinstance(kind, DecimalType):
        return kind
    if isinstance(kind, t.IntegralType):
        return integer_as_decimal(kind)
    return DecimalType(14, 7) if kind == t.FLOAT else DecimalType(30, 15)


def bounded(precision: int, scale: int) -> DecimalType:
    return DecimalType(min(precision, MAX_PRECISION), min(scale, MAX_PRECISION))


def wider_decimal(a: DecimalType, b: DecimalType) -> DecimalType:
    """If not all digits fit, those after the point give way."""
    scale = max(a.scale, b.scale)
    precision = scale + max(a.precision - a.scale, b.precision - b.scale)
    excess = max(precision - MAX_PRECISION, 0)
    return DecimalType(precision - excess, max(scale - excess, 0))


def wider_type(a: DataType, b: DataType, ansi: bool, promote_strings: bool = True) -> DataType | None:
    """The type that holds the values of both, or None."""
    if a == b or isinstance(b, t.NullType):
        return a
    if isinstance(a, t.NullType):
        return b
    if isinstance(a, t.NumericType) and isinstance(b, t.NumericType):
        return _wider_number(a, b, ansi)
    if a in _DATETIME_ORDER and b in _DATETIME_ORDER:
        return max(a, b, key=_DATETIME_ORDER.index)
    if isinstance(a, t.TimeType) and isinstance(b, t.TimeType):
        return t.TimeType(max(a.precision, b.precision))
    if isinstance(a, t.AnsiIntervalType) and isinstance(b, t.AnsiIntervalType) and type(a) is type(b):
        return type(a)(min(a.startField, b.startField), max(a.endField, b.endField))
    if promote_strings and t.STRING in (a, b):
        return _with_string(b if a == t.STRING else a, ansi)
    return _merge_parts(a, b, lambda x, y: wider_type(x, y, ansi, promote_strings))


def _wider_number(a: t.NumericType, b: t.NumericType, ansi: bool) -> DataType:
    if isinstance(a, t.IntegralType) and isinstance(b, t.IntegralType):
        return a if a.bits > b.bits else b
    if not isinstance(a, _FLOATS) and not isinstance(b, _FLOATS):
        return wider_decimal(as_decimal(a), as_decimal(b))
    float_and_integer = t.FLOAT in (a, b) and any(isinstance(kind, t.IntegralType) for kind in (a, b))
    return t.FLOAT if float_and_integer and not ansi else t.DOUBLE


def _with_string(other: DataType, ansi: bool) -> DataType | None:
    if not isinstance(other, t.AtomicType) or isinstance(other, t.VariantType):
        return None
    if not ansi:
        return None if other in (t.BINARY, t.BOOLEAN) else t.STRING
    if isinstance(other, t.NumericType):
        return t.LONG if isinstance(other, t.IntegralType) else t.DOUBLE
    return None if isinstance(other, t.AnsiIntervalType) else other


def _merge_parts(a: DataType, b: DataType, merge: Callable[[DataType, DataType], DataType | None]) -> DataType | None:
    def part(x: DataType, y: DataType, nullable: bool) -> tuple[DataType, bool] | None:
        kind = merge(x, y)
        return None if kind is None else (kind, nullable or cast_adds_nulls(x, kind) or cast_adds_nulls(y, kind))

    if isinstance(a, t.ArrayType) and isinstance(b, t.ArrayType):
        element = part(a.elementType, b.elementType, a.containsNull or b.containsNull)
        return element and t.ArrayType(*element)
    if isinstance(a, t.MapType) and isinstance(b, t.MapType):
        key = part(a.keyType, b.keyType, False)
        value = part(a.valueType, b.valueType, a.valueContainsNull or b.valueContainsNull)
        return t.MapType(key[0], *value) if key and value and not key[1] else None
    if isinstance(a, t.StructType) and isinstance(b, t.StructType) and len(a) == len(b):
        fields = []
        for x, y in zip(a, b, strict=True):
            merged = part(x.dataType, y.dataType, x.nullable or y.nullable)
            if merged is None or x.name.lower() != y.name.lower():
                return None
            fields.append(t.StructField(x.name, *merged))
        return t.StructType(fields)
    return None


def common_type(kinds: Sequence[DataType], ansi: bool, promote_strings: bool = True) -> DataType | None:
    # With ANSI off, strings go first: they absorb types that have nothing else in common.
    ordered = kinds if ansi else sorted(kinds, key=lambda kind: kind != t.STRING)
    result: DataType | None = t.VOID
    for kind in ordered:
        result = None if result is None else wider_type(result, kind, ansi, promote_strings)
    return result


def comparison_type(a: DataType, b: DataType, ansi: bool) -> DataType | None:
    """The type in which two values are compared."""
    if t.STRING in (a, b) and a != b and t.VOID not in (a, b):
        other = b if a == t.STRING else a
        if ansi:
            return _with_string(other, ansi)
        if isinstance(other, DecimalType):
            return t.DOUBLE
        return other if isinstance(other, t.AtomicType) else None
    if same_shape(a, b):
        return a.toNullable() if a != b else a
    return wider_type(a, b, ansi, promote_strings=False)


def same_shape(a: DataType, b: DataType) -> bool:
    """Equal but for nullability and the names of fields."""
    parts = _paired_parts(a, b)
    return a == b if parts is None else all(same_shape(*pair) for pair in parts)


def _paired_parts(a: DataType, b: DataType) -> list[tuple[DataType, DataType]] | None:
    if isinstance(a, t.ArrayType) and isinstance(b, t.ArrayType):
        return [(a.elementType, b.elementType)]
    if isinstance(a, t.MapType) and isinstance(b, t.MapType):
        return [(a.keyType, b.keyType), (a.valueType, b.valueType)]
    if isinstance(a, t.StructType) and isinstance(b, t.StructType) and len(a) == len(b):
        return [(x.dataType, y.dataType) for x, y in zip(a, b, strict=True)]
    return None


def can_cast_implicitly(source: DataType, target: DataType) -> bool:
    """Whether a function that takes `target` accepts `source`."""
    if source == target or isinstance(source, t.NullType):
        return True
    if source == t.STRING:
        return isinstance(target, t.AtomicType) and not isinstance(target, t.VariantType)
    if target == t.STRING:
        return isinstance(source, t.AtomicType)
    families = (t.NumericType, t.DayTimeIntervalType, t.YearMonthIntervalType, t.TimeType)
    if any(isinstance(source, family) and isinstance(target, family) for family in families):
        return True
    if source in _DATETIME_ORDER and target in _DATETIME_ORDER:
        return True
    parts = _paired_parts(source, target)
    return parts is not None and all(can_cast_implicitly(*pair) for pair in parts)


def can_cast(source: DataType, target: DataType, ansi: bool) -> bool:
    """Whether an explicit cast is allowed."""
    if isinstance(source, t.UserDefinedType) and source != target and target != t.STRING:
        return same_shape(source.sqlType(), target)
    if t.VARIANT in (source, target):
        return source == t.VOID or (can_hold(target, True) if source == t.VARIANT else can_hold(source, False))
    if target == t.STRING:
        return True
    if (parts := _paired_parts(source, target)) is not None:
        return all(can_cast(*pair, ansi) for pair in parts)
    if can_cast_implicitly(source, target):
        return True

    def between(one: type | tuple[type, ...], other: type | tuple[type, ...]) -> bool:
        forward = isinstance(source, one) and isinstance(target, other)
        return forward or (isinstance(source, other) and isinstance(target, one))

    exact_numbers = (t.IntegralType, DecimalType)
    if between(t.NumericType, (t.BooleanType, t.TimestampType)) or between(t.AnsiIntervalType, exact_numbers):
        return True
    if (source, target) == (t.STRING, t.CALENDAR_INTERVAL):
        return True
    if isinstance(source, t.TimeType) and isinstance(target, exact_numbers):
        return True
    return not ansi and (
        between(t.BooleanType, t.TimestampType)
        or (source == t.DATE and isinstance(target, t.BooleanType | t.NumericType))
        or (isinstance(source, t.IntegralType) and target == t.BINARY)
    )


def cast_adds_nulls(source: DataType, target: DataType) -> bool:
    """Whether Spark marks the result of a cast nullable even if its input is not."""
    if source == target or isinstance(source, t.NullType) or (target in (t.STRING, t.BINARY) and source != t.VARIANT):
        return False
    if source in (t.STRING, t.VARIANT):
        return target != t.VARIANT
    if isinstance(source, t.TimeType) and target in (t.BYTE, t.SHORT):
        return True
    if source in _DATETIME_ORDER:
        is_narrow_integer = isinstance(target, t.IntegralType) and target != t.LONG
        to_other_kind = target not in _DATETIME_ORDER
        return is_narrow_integer or isinstance(target, DecimalType) or (source == t.DATE and to_other_kind)
    if isinstance(target, DecimalType):
        return not _always_fits(source, target)
    if isinstance(source, _FLOATS) and target == t.TIMESTAMP:
        return True
    return isinstance(source, t.FractionalType) and isinstance(target, t.IntegralType)


def _always_fits(source: DataType, target: DecimalType) -> bool:
    room = target.precision - target.scale
    if not isinstance(source, t.IntegralType | DecimalType):
        return source == t.BOOLEAN and room > 0
    decimal = as_decimal(source)
    return room >= decimal.precision - decimal.scale + (decimal.scale > target.scale)
