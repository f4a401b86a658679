"""Arrays of floats as vectors. A vector with a NULL element counts as NULL."""

from __future__ import annotations

from functools import partial
from typing import Any

from pyrite.model import types as t
from pyrite.native.casts import Mode, cast
from pyrite.native.sql import bound, each, fail, sql_lambda, unless_null
from pyrite.planner.functions import Apply, Part, aggregate, optional, scalar
from pyrite.planner.groups import Groups, aggregate_call, past_budget
from pyrite.sql.functions.build import Column, ColumnOrName, call, given
from pyrite.sql.functions.collections.lists import each_indexed, has_null
from pyrite.sql.functions.collections.shapes import array_of, of_class

__all__ = [
    "vector_avg",
    "vector_cosine_similarity",
    "vector_inner_product",
    "vector_l2_distance",
    "vector_norm",
    "vector_normalize",
    "vector_sum",
]

_VECTOR = array_of("FLOAT", lambda element: element == t.FLOAT)
_DEGREE = optional(of_class("FLOAT", t.FloatType))


def _of_one_length(a: str, b: str, result: str) -> str:
    text = "'Vectors must have one length, but these have '", f"len({a})", "' and '", f"len({b})", "' elements.'"
    return f"CASE WHEN len({a}) <> len({b}) THEN {fail('VECTOR_DIMENSION_MISMATCH', *text)} ELSE {result} END"


def _doubles(vector: str) -> str:
    """Spark computes in doubles. DuckDB refuses a NULL element even in a row that is not asked for."""
    return each(vector, lambda item: f"coalesce(CAST({item} AS DOUBLE), 0)")


def _as_float(double: str) -> str:
    return cast(double, t.DOUBLE, t.FLOAT, Mode.LEGACY, "UTC")


def _compare(formula: str, _: Apply, a: str, b: str) -> str:
    result = _as_float(bound(formula.format, _doubles(a), _doubles(b)))
    return _of_one_length(a, b, f"CASE WHEN NOT ({has_null(a)} OR {has_null(b)}) THEN {result} END")


def _comparison(formula: str) -> dict[str, Any]:
    return {"takes": [_VECTOR, _VECTOR], "returns": t.FLOAT, "duckdb": partial(_compare, formula), "nullable": True}


@scalar(**_comparison("list_inner_product({0}, {1})"))
def vector_inner_product(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The dot product of two vectors."""
    return call("vector_inner_product", left, right)


@scalar(**_comparison("list_distance({0}, {1})"))
def vector_l2_distance(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The Euclidean distance between two vectors."""
    return call("vector_l2_distance", left, right)


_LENGTHS = "sqrt(list_inner_product({0}, {0}) * list_inner_product({1}, {1}))"


@scalar(**_comparison(f"list_inner_product({{0}}, {{1}}) / nullif({_LENGTHS}, 0)"))
def vector_cosine_similarity(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The cosine of the angle between two vectors; NULL if one has no length."""
    return call("vector_cosine_similarity", left, right)


def _norm(vector: str, degree: str = "2") -> str:
    sizes = each(vector, lambda item: f"abs({item})")
    squares = bound("list_inner_product({0}, {0})".format, _doubles(vector))
    unknown = fail("INVALID_VECTOR_NORM_DEGREE", "'The degree of a norm is 1, 2 or infinity, not '", degree, "'.'")
    norm = (
        f"CASE WHEN {degree} NOT IN (1, 2, 'inf'::FLOAT) THEN {unknown} WHEN {has_null(vector)} THEN NULL "
        f"WHEN len({vector}) = 0 THEN 0 WHEN {degree} = 1 THEN list_sum({sizes}) "
        f"WHEN {degree} = 2 THEN sqrt({squares}) ELSE list_max({sizes}) END"
    )
    return unless_null([vector, degree], f"CAST({norm} AS DOUBLE)")


def _normalize(_: Apply, vector: str, degree: str = "2") -> str:
    def divide(norm: str) -> str:
        return f"CASE WHEN {norm} <> 0 OR {norm} = len({vector}) THEN {each(vector, lambda x: f'{x} / {norm}')} END"

    return bound(divide, _norm(vector, degree))


def _shown_with_degree(call: Apply, vector: str, degree: str = "2.0") -> str:
    return f"{call.name}({vector}, {degree})"


_NORM: dict[str, Any] = {"takes": [_VECTOR, _DEGREE], "nullable": True, "shown": _shown_with_degree}


@scalar(returns=t.FLOAT, duckdb=lambda _, *args: _as_float(_norm(*args)), **_NORM)
def vector_norm(vector: ColumnOrName, degree: ColumnOrName | None = None) -> Column:
    """A vector's norm of the degree 1, 2 (the default) or infinity."""
    return call("vector_norm", *given(vector, degree))


@scalar(returns=t.ArrayType(t.FLOAT), duckdb=_normalize, **_NORM)
def vector_normalize(vector: ColumnOrName, degree: ColumnOrName | None = None) -> Column:
    """A vector divided by its norm; NULL if that is 0."""
    return call("vector_normalize", *given(vector, degree))


def _total(_: Apply, vectors: str) -> str:
    def add(a: str, b: str) -> str:
        return _of_one_length(a, b, each_indexed(a, lambda item, n: f"{item} + list_extract({b}, {n})"))

    return f"list_reduce({vectors}, {sql_lambda(add, 2)})"


def _mean(call: Apply, vectors: str) -> str:
    return each(_total(call, vectors), lambda total: f"{total} / len({vectors})")


_CHUNK_ROWS = 10_000
_VECTORS = Part("list", "{0}", where=lambda _, vector, *__: f"{vector} IS NOT NULL AND NOT {has_null(vector)}")
_OVER_ROWS: dict[str, Any] = {
    "takes": [_VECTOR],
    "returns": t.ArrayType(t.FLOAT, False),
    "parts": [_VECTORS],
}


@aggregate(duckdb=_total, **_OVER_ROWS)
def vector_sum(col: ColumnOrName) -> Column:
    """The sum of the group's vectors."""
    return call("vector_sum", col)


@aggregate(duckdb=_mean, **_OVER_ROWS)
def vector_avg(col: ColumnOrName) -> Column:
    """The mean of the group's vectors."""
    return call("vector_avg", col)


@past_budget("vector_sum", "vector_avg")
def _in_chunks(call: Apply, groups: Groups) -> Apply:
    def finish(call: Apply, totals: str, count: str) -> str:
        return each(_total(call, totals), lambda total: f"{total} / {count}" if is_mean else total)

    is_mean = call.function.name == "vector_avg"
    total = aggregate_call([_VECTORS], _total, call.type, *call.args)
    count = aggregate_call([_VECTORS._replace(function="count")], "{0}", t.LONG, *call.args)
    _, *partials = groups.in_chunks(_CHUNK_ROWS, total, count)
    return aggregate_call([_VECTORS, Part("sum", "{1}")], finish, call.type, *partials)
