"""Putting an array's elements in order, or out of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import getrandbits

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr, Literal
from pyrite.model.semantics import Semantics
from pyrite.native.sql import bound, fail, sql_lambda
from pyrite.planner.functions import (
    ANY,
    ANY_ARRAY,
    Apply,
    constant,
    exactly,
    lambda_of,
    mismatch,
    optional,
    same_as,
    scalar,
    wrong_count,
)
from pyrite.sql.functions.build import Column, ColumnOrName, call, given, lambda_column, literal
from pyrite.sql.functions.collections.lists import each_indexed, keep, keep_indexed, ordered
from pyrite.sql.functions.collections.shapes import (
    ARRAY,
    array_type,
    element_type,
    first_is_nullable,
    orderable_array,
    wrong_input,
)

__all__ = ["array_sort", "shuffle", "sort_array"]

_SHORT = 16


def _sort(call: Apply, items: str, _: str) -> str:
    ascending = call.value(1)
    return "NULL" if ascending is None else ordered(items, element_type(call), ascending, nulls_first=ascending)


@scalar(takes=[ANY_ARRAY, optional(constant(exactly(t.BOOLEAN)), True)], returns=orderable_array, duckdb=_sort)
def sort_array(col: ColumnOrName, asc: bool = True) -> Column:
    """The array in order. NULL counts as the least value."""
    return call("sort_array", col, literal(asc))


def _by_counting(items: str, is_less: Callable[[str, str], str]) -> str:
    """Compares each pair once. An element moves up for each earlier one that it passes, which moves down."""

    def places(passes: str) -> str:
        def place(row: str, n: str) -> str:
            passed_by = keep(passes, lambda other: f"list_contains({other}, {n})")
            return f"{n} - len({row}) + len({passed_by})"

        return each_indexed(passes, place)

    def passed(item: str, n: str) -> str:
        return keep(f"range(1, {n})", lambda earlier: is_less(item, f"list_extract({items}, {earlier})"))

    return f"list_select({items}, list_grade_up({bound(places, each_indexed(items, passed))}))"


def _quicksort(items: str, is_less: Callable[[str, str], str]) -> str:
    """A stable sort. The state is a list of runs, and each round splits every run around a random pivot.

    As in Java's sort, an element passes an earlier one only if it is less, so a comparator need never return 0.
    """

    def split_at(run: str, position: str) -> str:
        pivot = f"list_extract({run}, {position})"

        def goes_left(item: str, n: str) -> str:
            return (
                f"CASE WHEN {n} < {position} THEN NOT {is_less(pivot, item)} "
                f"WHEN {n} > {position} THEN {is_less(item, pivot)} END"
            )

        def parts(sides: str) -> str:
            left = keep_indexed(run, lambda _, n: f"list_extract({sides}, {n})")
            right = keep_indexed(run, lambda _, n: f"NOT list_extract({sides}, {n})")
            return f"list_filter([{left}, [{pivot}], {right}], {sql_lambda(lambda part: f'len({part}) > 0')})"

        return bound(parts, each_indexed(run, goes_left))

    def next_round(runs: str, round_: str) -> str:
        def split(run: str, n: str) -> str:
            position = f"CAST(hash({round_}, {n}) % CAST(len({run}) AS UBIGINT) AS BIGINT) + 1"
            return f"CASE WHEN len({run}) < 2 THEN [{run}] ELSE {bound(lambda at: split_at(run, at), position)} END"

        return f"CASE WHEN len({runs}) = len({items}) THEN {runs} ELSE flatten({each_indexed(runs, split)}) END"

    # The pivots don't depend on the values, and about 3 log2(n) rounds are needed: the chance of more is negligible.
    rounds = f"range(least(len({items}) - 1, 40 + 6 * CAST(log2(len({items}) + 1) AS BIGINT)))"
    unfinished = fail("", "'An array could not be sorted with this comparator.'")
    return bound(
        lambda runs: f"CASE WHEN len({runs}) < len({items}) THEN {unfinished} ELSE flatten({runs}) END",
        f"CASE WHEN {items} IS NOT NULL THEN list_reduce({rounds}, {sql_lambda(next_round, 2)}, [{items}]) END",
    )


def _array_sort(call: Apply, items: str, comparator: Callable[..., str] | None = None) -> str:
    if comparator is None:
        return ordered(items, element_type(call), nulls_first=False)
    undecided = fail("COMPARATOR_RETURNS_NULL", "'The comparator of array_sort must give a number, not NULL.'")

    def is_less(a: str, b: str) -> str:
        return f"coalesce({comparator(a, b, f'hash({a}, {b})')} < 0, {undecided})"

    def sort(values: str) -> str:
        short, long = _by_counting(values, is_less), _quicksort(values, is_less)
        return f"CASE WHEN len({values}) <= {_SHORT} THEN {short} ELSE {long} END"

    return bound(sort, items)


def _array_sort_type(call: Apply) -> t.DataType:
    if len(call.args) == 1:
        return orderable_array(call)
    if call.types[1] != t.INT:
        message = f"The comparator of `array_sort` must give an INT, not {t.sql_name(call.types[1])}."
        raise mismatch("UNEXPECTED_RETURN_TYPE", message)
    return call.types[0]


def _shown_sort(_: Apply, items: str, comparator: str | None = None) -> str:
    """Spark spells the default comparator out in the column's name."""
    x = "namedlambdavariable()"
    cases = [(f"(({x} IS NULL) AND ({x} IS NULL))", 0), (f"({x} IS NULL)", 1), (f"({x} IS NULL)", -1)]
    cases += [(f"({x} < {x})", -1), (f"({x} > {x})", 1)]
    default = "".join(f"(IF({condition}, {result}, " for condition, result in cases) + "0" + "))" * len(cases)
    return f"array_sort({items}, {comparator or f'lambdafunction({default}, {x}, {x})'})"


def _two_elements(args: Sequence[Expr], _: int) -> list[tuple[t.DataType, bool]]:
    return [(array_type(args).elementType, array_type(args).containsNull)] * 2


@scalar(
    takes=[ARRAY, optional(lambda_of(_two_elements, ANY))],
    returns=_array_sort_type,
    duckdb=_array_sort,
    nullable=first_is_nullable,
    shown=_shown_sort,
)
def array_sort(col: ColumnOrName, comparator: Callable[[Column, Column], Column] | None = None) -> Column:
    """The array in ascending order with NULLs last, or in the order of a comparator that gives an INT."""
    return call("array_sort", col, *map(lambda_column, given(comparator)))


def _shuffle_arguments(args: Sequence[Expr], _: Semantics) -> list[Expr]:
    if len(args) not in (1, 2):
        raise wrong_count("shuffle", "an array and perhaps a seed")
    items, seed = args if len(args) == 2 else (args[0], Literal(getrandbits(63), t.LONG))
    if not isinstance(items.type, t.ArrayType):
        raise wrong_input("shuffle", "an array", items.type)
    if not seed.is_constant or seed.type not in (t.INT, t.LONG):
        raise AnalysisException("The seed of `shuffle` must be a constant integer.", "SEED_EXPRESSION_IS_UNFOLDABLE")
    return [items, seed]


def _shuffle(_: Apply, items: str, seed: str, partition: str, position: str) -> str:
    def by_chance(row: str) -> str:
        return (
            f"list_select({items}, list_grade_up({each_indexed(items, lambda _, n: f'hash(xor({row}, hash({n})))')}))"
        )

    return bound(
        by_chance, f"hash(xor(hash(xor(hash({seed}), CAST({partition} AS UBIGINT))), CAST({position} AS UBIGINT)))"
    )


@scalar(
    takes=_shuffle_arguments,
    returns=same_as(0),
    duckdb=_shuffle,
    shown="shuffle({0})",
    positional=True,
    deterministic=False,
)
def shuffle(col: ColumnOrName, seed: Column | int | None = None) -> Column:
    """The array in random order. A seed makes the order repeatable, but it is not the order that Spark gives."""
    return call("shuffle", *given(col, seed))
