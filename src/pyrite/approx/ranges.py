"""Interval arithmetic on expressions, for many intervals at once.

Below the aggregate it tells how large a value that no sample holds can be. Above it, it carries the errors of the
estimates into what is computed from them. What it has no rule for may be anything.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from pyrite.model import types as t
from pyrite.model.expressions import Attribute, Expr, Variable, Wrapper
from pyrite.planner import constants
from pyrite.planner.calls import Apply, Cast, as_literal
from pyrite.planner.functions.registry import FUNCTIONS
from pyrite.planner.groups import scalar_call

# The ends are doubles, and the values decimals, long integers or floats. Nearer than this, they may be equal.
_NEAR = 1e-6
_ROUNDING = 1e-12
_MAX_LISTED = 64


class Range(NamedTuple):
    """Where values that are not NULL lie. False is 0 and true is 1."""

    low: Any
    high: Any

    @property
    def magnitude(self) -> Any:
        return self.distance(0.0)

    def distance(self, point: Any) -> Any:
        """The farthest that a value can be from the point."""
        return np.maximum(self.high - point, point - self.low)


ANYTHING = Range(-math.inf, math.inf)
_EITHER = Range(0.0, 1.0)
_AS_NUMBER: dict[type, str] = {
    t.DateType: "{0} - DATE '1970-01-01'",
    t.TimestampType: "epoch_us({0})",
    t.TimestampNTZType: "epoch_us({0})",
}


def has_range(kind: t.DataType) -> bool:
    return isinstance(kind, t.NumericType | t.BooleanType) or type(kind) in _AS_NUMBER


def as_number(expr: Expr) -> Expr:
    return expr if expr.type == t.DOUBLE else scalar_call(_AS_NUMBER.get(type(expr.type), "{0}"), t.DOUBLE, expr)


def observed(low: np.ndarray, high: np.ndarray) -> Range:
    """From the least and the greatest values. NaN counts as the greatest, so those that have it may be anything."""
    is_finite = np.isfinite(low) & np.isfinite(high)
    return Range(np.where(is_finite, low, -np.inf), np.where(is_finite, high, np.inf))


def range_of(expr: Expr, columns: Mapping[int, Range], is_certain: bool = False) -> Range:
    """If it `is_certain`, the columns are never NULL, and the result is not either, unless it may be anything."""
    return _Evaluation(columns, is_certain).of(expr)


def rounded(values: Range, kind: t.DataType) -> Range:
    """To the nearest value of a type. Those that don't fit it wrap or fail, so they may be anything."""
    if isinstance(kind, t.DecimalType):
        return _within(_to_digits(values, kind.scale), 10.0 ** (kind.precision - kind.scale))
    return _within(_to_digits(values, 0), 2.0 ** (kind.bits - 1)) if isinstance(kind, t.IntegralType) else values


def _where(condition: Any, chosen: Range, other: Range) -> Range:
    return Range(np.where(condition, chosen.low, other.low), np.where(condition, chosen.high, other.high))


def _within(values: Range, limit: float) -> Range:
    return _where(values.magnitude < limit, values, ANYTHING)


def _stepped(step: Callable[[Any], Any], values: Range, digits: int = 0) -> Range:
    low, high = values.low * 10.0**digits, values.high * 10.0**digits
    return Range(step(low - abs(low) * _ROUNDING) / 10.0**digits, step(high + abs(high) * _ROUNDING) / 10.0**digits)


def _to_digits(values: Range, digits: int) -> Range:
    """Ties may go either way, since the ends are moved outwards first."""
    return _stepped(np.rint, values, digits)


def _hull(*parts: Range) -> Range:
    return Range(reduce(np.minimum, [part.low for part in parts]), reduce(np.maximum, [part.high for part in parts]))


def _product(a: Range, b: Range) -> Range:
    return _hull(*[Range(corner, corner) for corner in (x * y for x in a for y in b)])


def _quotient(a: Range, b: Range) -> Range:
    inverse = Range(np.divide(1, b.high), np.divide(1, b.low))
    return _where((b.low > 0) | (b.high < 0), _product(a, inverse), ANYTHING)


def _rising(function: Callable[[Any], Any], above: float, values: Range) -> Range:
    return _where(values.low > above, Range(function(values.low), function(values.high)), ANYTHING)


def _less(a: Range, b: Range) -> Range:
    """Also for `<=`, since values that may be equal are undecided."""

    def is_below(x: Any, y: Any) -> Any:
        return np.asarray(x + _NEAR * abs(x) < y, float)

    return Range(is_below(a.high, b.low), 1 - is_below(b.high, a.low))


def _equal(a: Range, b: Range) -> Range:
    return Range(0.0, np.minimum(_less(a, b).high, _less(b, a).high))


def _among(value: Range, *items: Range) -> Range:
    return Range(0.0, reduce(np.maximum, [_equal(value, item).high for item in items]))


_ARITHMETIC: dict[str, Callable[..., Range]] = {
    "+": lambda a, b: Range(a.low + b.low, a.high + b.high),
    "-": lambda a, b: Range(a.low - b.high, a.high - b.low),
    "*": _product,
    "/": _quotient,
    "try_divide": _quotient,
    "negative": lambda a: Range(-a.high, -a.low),
    "abs": lambda a: _within(Range(np.maximum(np.maximum(a.low, -a.high), 0), a.magnitude), math.inf),
    "exp": partial(_rising, np.exp, -math.inf),
    "ln": partial(_rising, np.log, 0),
    "log10": partial(_rising, np.log10, 0),
    "sqrt": partial(_rising, np.sqrt, -math.ulp(0)),
    "floor": partial(_stepped, np.floor),
    "ceil": partial(_stepped, np.ceil),
    "least": _hull,
    "greatest": _hull,
}
_LOGIC: dict[str, Callable[..., Range]] = {
    "<": _less,
    "<=": _less,
    ">": lambda a, b: _less(b, a),
    ">=": lambda a, b: _less(b, a),
    "=": _equal,
    "in": _among,
    "and": lambda a, b: Range(np.minimum(a.low, b.low), np.minimum(a.high, b.high)),
    "or": lambda a, b: Range(np.maximum(a.low, b.low), np.maximum(a.high, b.high)),
    "not": lambda a: Range(1 - a.high, 1 - a.low),
}


class _Evaluation:
    def __init__(self, columns: Mapping[int, Range], is_certain: bool) -> None:
        self._columns = columns
        self._is_certain = is_certain

    def of(self, expr: Expr) -> Range:
        found = self._by_rule(expr) if has_range(expr.type) else None
        if found is None and has_range(expr.type) and expr.is_constant:
            found = _constant(constants.evaluate(expr))
        limits = _EITHER if expr.type == t.BOOLEAN else ANYTHING
        # That also turns NaN into no bound.
        return limits if found is None else Range(np.fmax(found.low, limits.low), np.fmin(found.high, limits.high))

    def _by_rule(self, expr: Expr) -> Range | None:
        if (literal := as_literal(expr)) is not None:
            return _constant(literal.value)
        match expr:
            case Attribute() | Variable():
                return self._columns.get(expr.id)
            case Cast() if _are_numbers([expr]) and isinstance(expr.child.type, t.NumericType | t.BooleanType):
                is_cut = isinstance(expr.type, t.IntegralType) and isinstance(expr.child.type, t.FractionalType)
                values = self.of(expr.child)
                return rounded(_stepped(np.trunc, values) if is_cut else values, expr.type)
            case Apply():
                return self._call(expr)
            case Wrapper():
                return self.of(expr.child)
        return None

    def _call(self, call: Apply) -> Range | None:
        name, args = call.function.name, call.args
        if call.formula is not None:
            given = dict(zip(call.formula.variables, map(self.of, args), strict=False))
            return _Evaluation({**self._columns, **given}, self._is_certain).of(call.formula.body)
        if call.function not in FUNCTIONS.get(name, ()):
            return None  # A user's function may have a built-in's name.
        if name in _LOGIC and len(args) <= _MAX_LISTED and (_are_numbers(args) or len(set(call.types)) == 1):
            return _LOGIC[name](*map(self.of, args))
        if name in ("when", "if"):
            return self._chosen(args)
        if name == "coalesce":
            return self.of(args[0]) if self._is_certain else self._any_of(args)
        if not _are_numbers([call, *args]):
            return None
        if name in ("round", "bround") and (digits := call.literal(-1)) and abs(digits.value or 0) <= t.MAX_PRECISION:
            return _to_digits(self.of(args[0]), (digits.value or 0) if len(args) > 1 else 0)
        if name not in _ARITHMETIC or (name in ("floor", "ceil") and len(args) > 1):
            return None
        return rounded(_ARITHMETIC[name](*map(self.of, args)), call.type)

    def _any_of(self, values: Sequence[Expr]) -> Range:
        present = [value for value in values if (literal := as_literal(value)) is None or literal.value is not None]
        return _hull(*map(self.of, present or values))

    def _chosen(self, args: Sequence[Expr]) -> Range:
        """Conditions and values in turn, and perhaps a last value."""
        otherwise = args[-1:] if len(args) % 2 else []
        if not self._is_certain:
            return self._any_of([*args[1::2], *otherwise])
        result = self.of(otherwise[0]) if otherwise else ANYTHING
        for condition, value in reversed(list(zip(args[::2], args[1::2], strict=False))):
            holds = self.of(condition)
            result = _where(holds.low == 1, self.of(value), _where(holds.high == 0, result, ANYTHING))
        return result


def _are_numbers(exprs: Sequence[Expr]) -> bool:
    return all(isinstance(expr.type, t.NumericType) for expr in exprs)


def _constant(value: Any) -> Range:
    return ANYTHING if value is None or not math.isfinite(value) else Range(np.float64(value), np.float64(value))
