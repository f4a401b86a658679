"""DuckDB SQL for the operations on lists that several functions need."""

from __future__ import annotations

from collections.abc import Callable

from pyrite.model import types as t
from pyrite.native.ordering import needs_sort_key, sort_key
from pyrite.native.sql import bound, each, fail, sql_lambda
from pyrite.native.types import field_of, struct_of

# Up to this length, searching a list for each element beats sorting it.
SHORT_LIST = 128
_MAX_LENGTH = 2**31 - 16


def each_indexed(items: str, body: Callable[[str, str], str]) -> str:
    """`body` gets each element and its position, counted from 1."""
    return f"list_transform({items}, {sql_lambda(body, indexed=True)})"


def keep(items: str, condition: Callable[[str], str]) -> str:
    return f"list_filter({items}, {sql_lambda(condition)})"


def keep_indexed(items: str, condition: Callable[[str, str], str]) -> str:
    return f"list_filter({items}, {sql_lambda(condition, indexed=True)})"


def has_null(items: str) -> str:
    return f"(list_position({items}, NULL) IS NOT NULL)"


def without_nulls(items: str) -> str:
    return keep(items, lambda item: f"{item} IS NOT NULL")


def zipped(*lists: str) -> str:
    """A list of structs, as long as the longest list. A NULL list counts as empty."""
    return each(
        f"list_zip({', '.join(lists)})",
        lambda row: struct_of(f"struct_extract_at({row}, {n + 1})" for n in range(len(lists))),
    )


def ordered(items: str, element: t.DataType, ascending: bool = True, nulls_first: bool = True) -> str:
    order = f"'{'ASC' if ascending else 'DESC'}', 'NULLS {'FIRST' if nulls_first else 'LAST'}'"
    if not needs_sort_key(element):
        return f"list_sort({items}, {order})"
    return f"list_select({items}, list_grade_up({each(items, lambda item: sort_key(item, element))}, {order}))"


def first_positions(items: str, after: str = "0") -> str:
    """The positions, in order, at which a value occurs for the first time. Only those past `after`."""

    def choose(values: str, skipped: str) -> str:
        short = keep(f"generate_series({skipped} + 1, len({values}))", lambda n: _is_first(values, n))
        long = keep(f"list_sort({bound(_ends_of_runs, _sorted_pairs(values))})", lambda n: f"{n} > {skipped}")
        return f"CASE WHEN len({values}) <= {SHORT_LIST} THEN {short} ELSE {long} END"

    return bound(choose, items, after)


def last_positions(items: str, firsts: str) -> str:
    """For each of the `first_positions`, that at which its value occurs last. Both must be cheap to repeat."""

    def by_search(backwards: str) -> str:
        return each(
            f"list_select({items}, {firsts})", lambda item: f"len({items}) + 1 - list_position({backwards}, {item})"
        )

    def by_sorting(pairs: str) -> str:
        return f"list_select({_ends_of_runs(pairs, '+')}, list_grade_up({_ends_of_runs(pairs)}))"

    short, long = bound(by_search, f"list_reverse({items})"), bound(by_sorting, _sorted_pairs(items))
    return f"CASE WHEN len({items}) <= {SHORT_LIST} THEN {short} ELSE {long} END"


def _sorted_pairs(items: str) -> str:
    """Of each element and its position."""
    return f"list_sort({each_indexed(items, lambda item, n: struct_of([item, n]))})"


def _ends_of_runs(pairs: str, side: str = "-") -> str:
    """The position in the first pair of each run of equal values; with "+", in the last."""

    def is_end(pair: str, n: str) -> str:
        neighbour = f"list_extract({pairs}, {n} {side} 1)"
        return f"{neighbour} IS NULL OR {field_of(pair, 0)} IS DISTINCT FROM {field_of(neighbour, 0)}"

    return each(keep_indexed(pairs, is_end), lambda pair: field_of(pair, 1))


def _is_first(values: str, position: str) -> str:
    return f"list_position({values}, list_extract({values}, {position})) = {position}"


def distinct(items: str, element: t.DataType, after: str = "0") -> str:
    """The values that occur for the first time past the position `after`, in order."""
    return bound(lambda values: f"list_select({values}, {first_positions(values, after)})", one_zero(items, element))


def one_zero(items: str, element: t.DataType) -> str:
    """The list with 0.0 in place of -0.0, as Spark has it in sets and in a map's keys."""
    if not isinstance(element, t.FloatType | t.DoubleType):
        return items
    return each(items, lambda item: f"CASE WHEN {item} = 0 THEN abs({item}) ELSE {item} END")


def within_limit(length: str, items: str) -> str:
    """`items`, unless it would be longer than any array can be."""
    message = "'An array of '", length, f"' elements is past the limit of {_MAX_LENGTH}.'"
    too_long = fail("COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER", *message)
    return f"CASE WHEN {length} > {_MAX_LENGTH} THEN {too_long} ELSE {items} END"
