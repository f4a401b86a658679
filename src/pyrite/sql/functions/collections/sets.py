"""Arrays as sets. Results keep the order in which values first occur; NULL and NaN are values like any other."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.native.sql import bound, unless_null
from pyrite.planner.functions import ANY_ARRAY, Apply, check_orderable, same_as, scalar, wrong_count
from pyrite.sql.functions.build import Column, ColumnOrName, call
from pyrite.sql.functions.collections.lists import distinct, has_null
from pyrite.sql.functions.collections.shapes import (
    array_type,
    cast_elements,
    different_types,
    element_type,
    orderable_array,
    tightest,
)

__all__ = ["array_distinct", "array_except", "array_intersect", "array_union", "arrays_overlap"]


def _two_sets(name: str, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) != 2:
        raise wrong_count(name, "two arrays")
    a, b = (arg.type for arg in args)
    common = None
    if isinstance(a, t.ArrayType) and isinstance(b, t.ArrayType):
        common = tightest(a.elementType, b.elementType, semantics)
    if common is None:
        raise different_types("BINARY_ARRAY_DIFF_TYPES", name, a, b)
    check_orderable(name, common)
    return [cast_elements(arg, common, semantics) for arg in args]


def _nulls(call: Apply) -> list[bool]:
    return [array_type(call, n).containsNull for n in range(2)]


@scalar(takes=[ANY_ARRAY], returns=orderable_array, duckdb=lambda call, items: distinct(items, element_type(call)))
def array_distinct(col: ColumnOrName) -> Column:
    """The array without repeated values."""
    return call("array_distinct", col)


@scalar(
    takes=partial(_two_sets, "array_union"),
    returns=lambda call: t.ArrayType(element_type(call), any(_nulls(call))),
    duckdb=lambda call, a, b: distinct(f"({a} || {b})", element_type(call)),
)
def array_union(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct values that are in either array."""
    return call("array_union", col1, col2)


def _except(call: Apply, kept: str, removed: str) -> str:
    return bound(lambda b: distinct(f"({b} || {kept})", element_type(call), after=f"len({b})"), removed)


@scalar(takes=partial(_two_sets, "array_except"), returns=same_as(0), duckdb=_except)
def array_except(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct values of the first array that are not in the second."""
    return call("array_except", col1, col2)


@scalar(
    takes=partial(_two_sets, "array_intersect"),
    returns=lambda call: t.ArrayType(element_type(call), all(_nulls(call))),
    duckdb=lambda call, a, b: _except(call, a, _except(call, a, b)),
)
def array_intersect(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct values that are in both arrays."""
    return call("array_intersect", col1, col2)


def _overlap(_: Apply, a: str, b: str) -> str:
    is_certain = f"len({a}) = 0 OR len({b}) = 0 OR NOT ({has_null(a)} OR {has_null(b)})"
    return unless_null([a, b], f"CASE WHEN list_has_any({a}, {b}) THEN true WHEN {is_certain} THEN false END")


@scalar(
    takes=partial(_two_sets, "arrays_overlap"),
    returns=t.BOOLEAN,
    duckdb=_overlap,
    nullable=lambda call: any(_nulls(call)) or any(arg.nullable for arg in call.args),
)
def arrays_overlap(a1: ColumnOrName, a2: ColumnOrName) -> Column:
    """Whether the arrays share a value; NULL if they don't, but a NULL element leaves it open."""
    return call("arrays_overlap", a1, a2)
