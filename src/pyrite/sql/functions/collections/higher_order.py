"""Functions that take a lambda."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.model.settings import Setting, boolean
from pyrite.native import casts
from pyrite.native.sql import bound, can_raise, each, sql_lambda, unless_null
from pyrite.native.types import field_of, typed
from pyrite.planner import coercion
from pyrite.planner.functions import ANY, Apply, exactly, lambda_of, optional, same_as, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, given, lambda_column
from pyrite.sql.functions.collections.lists import (
    SHORT_LIST,
    each_indexed,
    first_positions,
    has_null,
    keep,
    keep_indexed,
    last_positions,
    one_zero,
    zipped,
)
from pyrite.sql.functions.collections.maps import build_map, checked_map_type
from pyrite.sql.functions.collections.shapes import (
    ARRAY,
    MAP,
    array_type,
    different_types,
    first_is_nullable,
    map_type,
    wrong_input,
)

__all__ = [
    "aggregate",
    "exists",
    "filter",
    "forall",
    "map_filter",
    "map_zip_with",
    "reduce",
    "transform",
    "transform_keys",
    "transform_values",
    "zip_with",
]

Body = Callable[..., str]
Parameters = list[tuple[t.DataType, bool]]
"""The type and the nullability of each of a lambda's parameters."""

THREE_VALUED_EXISTS = Setting("spark.sql.legacy.followThreeValuedLogicInArrayExists", "true", boolean)
_CONDITION = exactly(t.BOOLEAN)


def _element(args: Sequence[Expr], _: int = 1) -> Parameters:
    return [(array_type(args).elementType, array_type(args).containsNull)]


def _element_and_index(args: Sequence[Expr], arity: int) -> Parameters:
    return [*_element(args), (t.INT, False)][:arity]


def _from_zero(function: Body) -> Body:
    return lambda item, n: function(item, f"CAST({n} - 1 AS INTEGER)", n)


def _results(call: Apply) -> t.ArrayType:
    return t.ArrayType(call.types[-1], call.args[-1].nullable)


def _either_is_nullable(call: Apply) -> bool:
    return call.args[0].nullable or call.args[1].nullable


@scalar(
    takes=[ARRAY, lambda_of(_element_and_index)],
    returns=_results,
    duckdb=lambda _, items, function: each_indexed(items, _from_zero(function)),
    nullable=first_is_nullable,
)
def transform(col: ColumnOrName, f: Callable[..., Column]) -> Column:
    """The array with `f(element)` or `f(element, index)` in place of each element."""
    return call("transform", col, lambda_column(f))


@scalar(
    takes=[ARRAY, lambda_of(_element_and_index, _CONDITION)],
    returns=same_as(0),
    duckdb=lambda _, items, condition: keep_indexed(items, _from_zero(condition)),
    nullable=first_is_nullable,
)
def filter(col: ColumnOrName, f: Callable[..., Column]) -> Column:
    """The elements for which `f(element)` or `f(element, index)` holds."""
    return call("filter", col, lambda_column(f))


def _quantify(items: str, condition: Body, decisive: bool, three_valued: bool = True) -> str:
    """`decisive` if the condition is that for an element; else NULL if it is NULL for one; else the opposite."""

    def decide(results: str) -> str:
        is_known = f"{results} IS NOT NULL" + f" AND NOT {has_null(results)}" * three_valued
        return f"CASE WHEN list_contains({results}, {decisive}) THEN {decisive} WHEN {is_known} THEN {not decisive} END"

    outcomes = each_indexed(items, condition)
    if not can_raise(outcomes.replace(items, "")):
        return bound(decide, outcomes)
    # Spark stops at the decisive element, so a later one must not raise.
    connective = "OR" if decisive else "AND"

    def step(so_far: str, item: str, n: str) -> str:
        outcome = condition(item, n) if three_valued else f"coalesce({condition(item, n)}, false)"
        return f"CASE WHEN {so_far} = {decisive} THEN {decisive} ELSE ({so_far} {connective} {outcome}) END"

    return f"list_reduce({items}, {sql_lambda(step, 2, indexed=True)}, {not decisive})"


def _exists_can_be_unknown(call: Apply) -> bool:
    return THREE_VALUED_EXISTS.get(call.semantics.settings)


@scalar(
    takes=[ARRAY, lambda_of(_element, _CONDITION)],
    returns=t.BOOLEAN,
    duckdb=lambda call, items, condition: _quantify(items, condition, True, _exists_can_be_unknown(call)),
    nullable=lambda call: _either_is_nullable(call) if _exists_can_be_unknown(call) else first_is_nullable(call),
)
def exists(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    """Whether `f` holds for some element."""
    return call("exists", col, lambda_column(f))


@scalar(
    takes=[ARRAY, lambda_of(_element, _CONDITION)],
    returns=t.BOOLEAN,
    duckdb=lambda _, items, condition: _quantify(items, condition, False),
)
def forall(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    """Whether `f` holds for every element."""
    return call("forall", col, lambda_column(f))


def _accumulator(args: Sequence[Expr], _: int = 1) -> Parameters:
    return [(args[1].type.toNullable(), True)]


def _folded_type(call: Apply) -> t.DataType:
    start, merged = call.types[1:3]
    if not coercion.same_shape(start, merged):
        raise wrong_input(call.name, f"a merge function that gives {t.sql_name(start)}, as the start does", merged)
    return call.types[3] if len(call.args) == 4 else start.toNullable()


def _fold(call: Apply, items: str, start: str, merge: Body, finish: Body | None = None) -> str:
    step = sql_lambda(lambda so_far, item, n: typed(merge(so_far, item, n), call.types[1]), 2, indexed=True)
    folded = f"list_reduce({items}, {step}, {typed(start, call.types[1])})"
    return unless_null([items], bound(lambda result: finish(result, "0"), folded)) if finish else folded


def _shown_fold(call: Apply, *args: str) -> str:
    identity = ["lambdafunction(namedlambdavariable(), namedlambdavariable())"] * (len(args) == 3)
    return f"{call.name}({', '.join([*args, *identity])})"


@scalar(
    takes=[
        ARRAY,
        ANY,
        lambda_of(lambda args, _: _accumulator(args) + _element(args)),
        optional(lambda_of(_accumulator)),
    ],
    returns=_folded_type,
    duckdb=_fold,
    nullable=lambda call: len(call.args) == 3 or call.args[0].nullable or call.args[3].nullable,
    shown=_shown_fold,
    aliases=["reduce"],
)
def aggregate(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """Fold the elements into one value with `merge(so_far, element)`, and then apply `finish`."""
    return call("aggregate", col, initialValue, *map(lambda_column, given(merge, finish)))


def reduce(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """The same as `aggregate`."""
    return call("reduce", col, initialValue, *map(lambda_column, given(merge, finish)))


def _zip_with(_: Apply, left: str, right: str, function: Body) -> str:
    results = each_indexed(zipped(left, right), lambda pair, n: function(field_of(pair, 0), field_of(pair, 1), n))
    return unless_null([left, right], results)


@scalar(
    takes=[ARRAY, ARRAY, lambda_of(lambda args, _: [(array_type(args, n).elementType, True) for n in range(2)])],
    returns=_results,
    duckdb=_zip_with,
    nullable=_either_is_nullable,
)
def zip_with(left: ColumnOrName, right: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """An array of `f` of the two arrays' nth elements. NULLs pad the shorter array."""
    return call("zip_with", left, right, lambda_column(f))


def _key_and_value(args: Sequence[Expr], _: int) -> Parameters:
    kind = map_type(args)
    return [(kind.keyType, False), (kind.valueType, kind.valueContainsNull)]


def _on_entry(function: Body) -> Callable[[str], str]:
    return lambda pair: function(f"{pair}.key", f"{pair}.value", f"{pair}.key")


def _each_entry(entries: str, function: Body) -> str:
    return each(f"map_entries({entries})", _on_entry(function))


@scalar(
    takes=[MAP, lambda_of(_key_and_value, _CONDITION)],
    returns=same_as(0),
    duckdb=lambda _, entries, holds: f"map_from_entries({keep(f'map_entries({entries})', _on_entry(holds))})",
    nullable=first_is_nullable,
)
def map_filter(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The entries for which `f(key, value)` holds."""
    return call("map_filter", col, lambda_column(f))


@scalar(
    takes=[MAP, lambda_of(_key_and_value)],
    returns=lambda call: checked_map_type(call.types[1], map_type(call).valueType, map_type(call).valueContainsNull),
    duckdb=lambda call, entries, function: build_map(call, _each_entry(entries, function), f"map_values({entries})"),
    nullable=first_is_nullable,
)
def transform_keys(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The map with `f(key, value)` in place of each key."""
    return call("transform_keys", col, lambda_column(f))


@scalar(
    takes=[MAP, lambda_of(_key_and_value)],
    returns=lambda call: t.MapType(map_type(call).keyType, call.types[1], call.args[1].nullable),
    duckdb=lambda _, entries, function: f"map(map_keys({entries}), {_each_entry(entries, function)})",
    nullable=first_is_nullable,
)
def transform_values(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The map with `f(key, value)` in place of each value."""
    return call("transform_values", col, lambda_column(f))


def _common_key(args: Sequence[Expr]) -> t.DataType:
    a, b = (map_type(args, n).keyType for n in range(2))
    common = coercion.wider_type(a, b, ansi=True, promote_strings=False)
    if common is None or coercion.cast_adds_nulls(a, common) or coercion.cast_adds_nulls(b, common):
        raise different_types("MAP_ZIP_WITH_DIFF_TYPES", "map_zip_with", args[0].type, args[1].type)
    return common


def _key_and_values(args: Sequence[Expr], _: int) -> Parameters:
    return [(_common_key(args), False), *[(map_type(args, n).valueType, True) for n in range(2)]]


def _zip_maps(call: Apply, left: str, right: str, function: Body) -> str:
    key_type = _common_key(call.args)

    def widened(entries: str, position: int) -> str:
        kind = map_type(call, position)
        return casts.cast(
            entries, kind, t.MapType(key_type, kind.valueType, kind.valueContainsNull), casts.Mode.ANSI, call.zone
        )

    def merge(a: str, b: str) -> str:
        def build(keys: str, lefts: str, rights: str, firsts: str) -> str:
            def value(last: str, n: str) -> str:
                key, right = (
                    f"list_extract({keys}, {last})",
                    f"list_extract({rights}, greatest({last} - len({lefts}), 0))",
                )
                return function(key, f"list_extract({lefts}, list_extract({firsts}, {n}))", right, key)

            return f"map(list_select({keys}, {firsts}), {each_indexed(last_positions(keys, firsts), value)})"

        def of_keys(keys: str) -> str:
            return bound(partial(build, keys), f"map_values({a})", f"map_values({b})", first_positions(keys))

        def by_search(keys: str) -> str:
            values = each(keys, lambda key: function(key, *[f"map_extract_value({m}, {key})" for m in (a, b)], key))
            return f"map({keys}, {values})"

        added = keep(f"map_keys({b})", lambda key: f"NOT map_contains({a}, {key})")
        short = bound(by_search, one_zero(f"(map_keys({a}) || {added})", key_type))
        long = bound(of_keys, one_zero(f"(map_keys({a}) || map_keys({b}))", key_type))
        return f"CASE WHEN cardinality({a}) + cardinality({b}) <= {SHORT_LIST} THEN {short} ELSE {long} END"

    return bound(merge, widened(left, 0), widened(right, 1))


@scalar(
    takes=[MAP, MAP, lambda_of(_key_and_values)],
    returns=lambda call: t.MapType(_common_key(call.args), call.types[2], call.args[2].nullable),
    duckdb=_zip_maps,
    nullable=_either_is_nullable,
)
def map_zip_with(col1: ColumnOrName, col2: ColumnOrName, f: Callable[[Column, Column, Column], Column]) -> Column:
    """A map with the keys of both, and `f(key, value1, value2)` as each one's value."""
    return call("map_zip_with", col1, col2, lambda_column(f))
