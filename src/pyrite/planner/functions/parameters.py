"""What a function takes. A parameter is a data type, to which its argument is cast, or one of the kinds here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr, Literal
from pyrite.model.numbers import fit_decimal
from pyrite.model.semantics import Semantics
from pyrite.native.casts import Mode
from pyrite.native.types import contains
from pyrite.planner import coercion
from pyrite.planner.calls import Cast, Folded, as_literal

NO_DEFAULT: Any = object()


class Parameter(NamedTuple):
    description: str
    choose: Callable[[t.DataType], t.DataType | None]
    """The type to which an argument of a given type is cast, or None if it is refused."""
    is_optional: bool = False
    default: Any = NO_DEFAULT
    is_repeated: bool = False
    is_constant: bool = False
    is_common: bool = False
    name: str | None = None
    lambda_takes: Callable[[Sequence[Expr], int], Sequence[tuple[t.DataType, bool]]] | None = None


Takes = Parameter | t.DataType


def parameter(takes: Takes) -> Parameter:
    if isinstance(takes, Parameter):
        return takes
    return Parameter(t.sql_name(takes), lambda kind: takes if coercion.can_cast_implicitly(kind, takes) else None)


def _family(description: str, family: Any, for_null: t.DataType | None, *converted: t.DataType) -> Parameter:
    """Accepts the types of a class as they are, and casts NULL and the `converted` types to `for_null`."""

    def choose(kind: t.DataType) -> t.DataType | None:
        if isinstance(kind, family):
            return kind
        return for_null if kind == t.VOID or kind in converted else None

    return Parameter(description, choose)


def _to_decimal(kind: t.DataType) -> t.DataType | None:
    if isinstance(kind, t.NumericType):
        return coercion.as_decimal(kind)
    return t.DecimalType(38, 18) if kind in (t.STRING, t.VOID) else None


def is_orderable(kind: t.DataType) -> bool:
    return not contains(kind, (t.MapType, t.CalendarIntervalType, t.VariantType))


ANY = Parameter("any type", lambda kind: kind)
COMMON = ANY._replace(is_common=True)
"""All arguments of this kind are cast to the one type that holds them all."""
ORDERABLE = Parameter("a type that can be sorted", lambda kind: kind if is_orderable(kind) else None)
NUMERIC = _family("a number", t.NumericType, t.DOUBLE, t.STRING)
INTEGRAL = _family("an integer", t.IntegralType, t.INT)
ANY_DECIMAL = Parameter("a decimal", _to_decimal)
ANY_TIMESTAMP = _family("a timestamp", (t.TimestampType, t.TimestampNTZType), t.TIMESTAMP, t.STRING, t.DATE)
ANY_ARRAY = _family("an array", t.ArrayType, t.ArrayType(t.VOID))
ANY_MAP = _family("a map", t.MapType, t.MapType(t.VOID, t.VOID))
ANY_STRUCT = _family("a struct", t.StructType, None)


def exactly(*kinds: t.DataType) -> Parameter:
    """Only the classes of these types, with no cast. NULL becomes the first."""
    return _family(" or ".join(map(t.sql_name, kinds)), tuple(map(type, kinds)), kinds[0])


def one_of(*choices: Takes) -> Parameter:
    """An argument is kept if a choice takes it as it is; else it is cast for the first choice that can."""
    parameters = [parameter(choice) for choice in choices]

    def choose(kind: t.DataType) -> t.DataType | None:
        targets = [target for choice in parameters if (target := choice.choose(kind)) is not None]
        return kind if kind in targets else next(iter(targets), None)

    return Parameter(" or ".join(choice.description for choice in parameters), choose)


def optional(takes: Takes, default: Any = NO_DEFAULT) -> Parameter:
    """A default, which is a Python value, is added as a literal and shows in the column's name."""
    return parameter(takes)._replace(is_optional=True, default=default)


def repeated(takes: Takes) -> Parameter:
    """Any number of arguments, none included. It must come last."""
    return parameter(takes)._replace(is_optional=True, is_repeated=True)


def constant(takes: Takes) -> Parameter:
    """The argument must be the same for all rows. `call.value(n)` gives it."""
    return parameter(takes)._replace(is_constant=True)


def named(name: str, takes: Takes) -> Parameter:
    """It may also be given as `name => value`."""
    return parameter(takes)._replace(name=name.lower())


def lambda_of(
    takes: Callable[[Sequence[Expr], int], Sequence[tuple[t.DataType, bool]]], returns: Takes = ANY
) -> Parameter:
    """A lambda. From the arguments before it and its number of parameters, `takes` gives each one's type and
    nullability. Its result is cast as `returns` says."""
    return parameter(returns)._replace(lambda_takes=takes)


def mismatch(condition: str, message: str) -> AnalysisException:
    """The error for arguments that a function can't take. `condition` follows `DATATYPE_MISMATCH.`."""
    return AnalysisException(message, f"DATATYPE_MISMATCH.{condition}")


def wrong_count(name: str, expected: str) -> AnalysisException:
    return AnalysisException(f"`{name}` takes {expected}.", "WRONG_NUM_ARGS.WITHOUT_SUGGESTION")


def check_orderable(name: str, kind: t.DataType) -> None:
    if not is_orderable(kind):
        raise mismatch("INVALID_ORDERING_TYPE", f"`{name}` can't compare values of the type {t.sql_name(kind)}.")


def cast_to(expr: Expr, target: t.DataType, semantics: Semantics) -> Expr:
    """An implicit cast, which the caller knows to be allowed."""
    if expr.type == target:
        return expr
    return make_cast(expr, target, Mode.of(semantics.ansi), semantics.zone, implicit=True)


def make_cast(expr: Expr, target: t.DataType, mode: Mode, zone: str, implicit: bool) -> Expr:
    nullable = expr.nullable or mode is Mode.TRY or coercion.cast_adds_nulls(expr.type, target)
    cast = Cast(expr, target, nullable, mode, zone, implicit)
    literal = as_literal(expr)
    value = NO_DEFAULT if literal is None else _cast_value(literal, target, zone)
    return cast if value is NO_DEFAULT else Folded.of(value, cast)


def _cast_value(literal: Literal, target: t.DataType, zone: str) -> Any:
    """The result of the commonest casts of literals, so that they need no SQL; else `NO_DEFAULT`."""
    value, source = literal.value, literal.type
    if value is None or source == target:
        return value
    result: Any = None
    if isinstance(source, t.IntegralType) and isinstance(target, t.IntegralType) and target.holds(value):
        result = value
    elif isinstance(source, t.IntegralType | t.DecimalType) and isinstance(target, t.DecimalType):
        result = fit_decimal(Decimal(value), target)
    elif isinstance(source, t.NumericType) and target == t.DOUBLE:
        result = float(value)
    elif source == t.STRING and isinstance(target, t.DatetimeType):
        result = datetimes.parse_constant(value, target, zone)
    elif (source, target) == (t.DATE, t.TIMESTAMP) and t.LONG.holds(value * datetimes.DAY):
        result = datetimes.to_instant(value * datetimes.DAY, zone)
    return NO_DEFAULT if result is None else result


def to_common(name: str, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    """The arguments of the function `name`, cast to the type that holds them all."""
    kinds = [arg.type for arg in args]
    common = coercion.common_type(kinds, semantics.ansi)
    if common is None:
        listed = ", ".join(map(t.sql_name, kinds))
        raise mismatch("DATA_DIFF_TYPES", f"The arguments of `{name}` have no type in common: {listed}.")
    return [cast_to(arg, common, semantics) for arg in args]
