"""Moves what needs an operator of its own out of expressions: row positions, generators and window functions."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TypeVar

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.model.expressions import Alias, Attribute, Expr, Lambda, Literal, Variable
from pyrite.model.tree import new_id
from pyrite.planner.analyzer import file_names
from pyrite.planner.calls import Apply, WindowCall
from pyrite.planner.functions.registry import FUNCTIONS, Function, Kind, Part
from pyrite.planner.groups import aggregate_call
from pyrite.planner.plans import Generate, Plan, Positions, Window

E = TypeVar("E", bound=Expr)


def is_aggregate(expr: Expr) -> bool:
    return isinstance(expr, Apply) and expr.function.kind is Kind.AGGREGATE


def is_generator(expr: Expr) -> bool:
    return isinstance(expr, Apply) and expr.function.kind is Kind.GENERATOR


def aggregates_in(expr: Expr) -> Iterator[Expr]:
    """The outermost aggregate calls. One that has OVER is not among them, though its arguments may be."""
    unvisited = [expr]
    while unvisited:
        expr = unvisited.pop()
        if is_aggregate(expr):
            yield expr
        elif isinstance(expr, WindowCall):
            unvisited += [*expr.call.children, *expr.partition, *expr.order]
        else:
            unvisited += expr.children


def refuse_special(expr: Expr, place: str, condition: str = "UNSUPPORTED_EXPR_FOR_OPERATOR") -> None:
    """Raise if an expression that must be computed row by row has an aggregate, a window or a generator."""
    for part in expr.walk():
        if isinstance(part, WindowCall):
            name = "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE" if place in ("WHERE", "HAVING") else None
            raise AnalysisException(
                f"A window function can't be used in {place}.", name or "UNSUPPORTED_EXPR_FOR_OPERATOR"
            )
        if is_aggregate(part):
            raise AnalysisException(f"An aggregate function can't be used in {place}.", condition)
        if is_generator(part):
            raise AnalysisException(f"A generator can't be used in {place}.", "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT")


def extract(exprs: Sequence[E], child: Plan) -> tuple[list[E], Plan]:
    """The expressions, as they read from a plan that adds to `child` what they need."""
    parts = [part for expr in exprs if type(expr) is not Attribute for part in expr.walk()]
    functions = {part.function for part in parts if isinstance(part, Apply)}
    result = list(exprs)
    if functions & file_names.FUNCTIONS:
        result, child = file_names.supply_files(result, child)
    if any(function.positional for function in functions):
        result, child = _extract_positions(result, child)
    if any(function.expands for function in functions):
        result, child = _extract_expanding(result, child)
    if any(isinstance(part, WindowCall) for part in parts):
        result, child = _extract_windows(result, child)
    return result, child


def _rewritten(exprs: Sequence[E], function: Callable[[Expr], Expr | None]) -> list[E]:
    return [expr.rewrite(function) for expr in exprs]  # type: ignore[misc]


@cache
def _given_positions(function: Function) -> Function:
    return dataclasses.replace(function, positional=False, shown=None)


_SCATTER = Function("$scatter", Kind.SCALAR, duckdb="hash({args}) >> 1")


def _extract_positions(exprs: Sequence[E], child: Plan) -> tuple[list[E], Plan]:
    added = [
        Attribute.new(t.StructField(name, kind, False)) for name, kind in (("partition", t.INT), ("position", t.LONG))
    ]

    def supply(steps: tuple[Variable, ...], expr: Expr) -> Expr | None:
        """`steps` has a hidden parameter for each enclosing lambda, which differs from one element to the next."""
        if isinstance(expr, Lambda) and any(call.function.positional for call in expr.find(Apply)):
            step = Variable(new_id(), t.LONG, False)
            return Lambda(expr.child.rewrite(partial(supply, (*steps, step))), (*expr.parameters, step.id))
        if not isinstance(expr, Apply) or not expr.function.positional:
            return None
        place: Sequence[Expr] = added
        if steps and expr.name == "monotonically_increasing_id":
            raise not_implemented(f"`{expr.name}` inside a lambda")
        if steps and expr.args:
            scattered = Apply(_SCATTER, _SCATTER.name, (*added, *steps), t.LONG, False, expr.semantics)
            place = (Literal(0, t.INT), scattered)
        args = _rewritten(expr.args, partial(supply, steps))
        return expr.replace(function=_given_positions(expr.function), args=(*args, *place))

    return _rewritten(exprs, partial(supply, ())), Positions(added, child)


def _extract_expanding(exprs: Sequence[E], child: Plan) -> tuple[list[E], Plan]:
    columns: dict[object, Attribute] = {}

    def expand(expr: Expr) -> Expr | None:
        nonlocal child
        if not isinstance(expr, Apply) or not expr.function.expands:
            return None
        if expr.key not in columns:
            column = columns[expr.key] = Attribute.new(t.StructField(expr.name, expr.type, expr.nullable))
            child = Generate(expr, [column], False, child)
        return columns[expr.key]

    return _rewritten(exprs, expand), child


def _extract_windows(exprs: Sequence[E], child: Plan) -> tuple[list[E], Plan]:
    """A window function's arguments may hold others, which go into an operator further down."""
    levels: list[dict[object, Alias]] = []
    level_of: dict[int, int] = {}

    def pull(expr: Expr) -> Expr | None:
        if not isinstance(expr := _as_distinct_count(expr), WindowCall):
            return None
        call = expr.map_children(lambda part: part.rewrite(pull))
        level = max((level_of[id_] + 1 for id_ in call.references if id_ in level_of), default=0)
        if level == len(levels):
            levels.append({})
        alias = levels[level].setdefault(call.key, Alias.new(call, "window"))
        level_of[alias.id] = level
        return alias.attribute

    result = _rewritten(exprs, pull)
    for calls in levels:
        child = Window(tuple(calls.values()), child)
    return result, child


def _as_distinct_count(expr: Expr) -> Expr:
    """A window can't have DISTINCT, so users write `size(collect_set(x) OVER w)`. That needs no set for each row."""
    match expr:
        case Apply(function, _, (WindowCall(call) as window,)) if function in FUNCTIONS["size"]:
            if call.function in FUNCTIONS["collect_set"] and call.ignore_nulls is not False:
                count = aggregate_call([Part("count", distinct=True)], "{0}", expr.type, *call.args)
                return window.replace(call=count.replace(nullable=expr.nullable, filter=call.filter, windowed=True))
    return expr


def generate(call: Apply, names: Sequence[str], outer: bool, child: Plan, qualifier: tuple[str, ...] = ()) -> Generate:
    assert isinstance(call.type, t.StructType)
    if any(is_generator(part) for arg in call.args for part in arg.walk()):
        raise nested_generator()
    if names and len(names) != len(call.type):
        message = f"`{call.name}` gives {len(call.type)} columns, but {len(names)} names were given."
        raise AnalysisException(message, "UDTF_ALIAS_NUMBER_MISMATCH")
    outer = outer or call.function.outer
    added = [
        Attribute.new(t.StructField(name, field.dataType, field.nullable or outer)).replace(qualifier=qualifier)
        for name, field in zip(names or call.type.names, call.type, strict=True)
    ]
    (call,), child = extract([call], child)
    return Generate(call, added, outer, child)


def nested_generator() -> AnalysisException:
    message = "A generator must be a whole select item; it can't stand inside another expression."
    return AnalysisException(message, "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS")
