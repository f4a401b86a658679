"""Building arrays from other arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting, boolean
from pyrite.native.sql import bound, each, fail, let, unless_null
from pyrite.native.types import typed
from pyrite.planner.functions import (
    ANY,
    ANY_ARRAY,
    Apply,
    define,
    exactly,
    optional,
    repeated,
    same_as,
    scalar,
    to_common,
    wrong_count,
)
from pyrite.planner.operators.access import written_name
from pyrite.sql.functions.build import Column, ColumnOrName, call, given, literal
from pyrite.sql.functions.collections.lists import has_null, keep, within_limit, without_nulls, zipped
from pyrite.sql.functions.collections.shapes import (
    SMALL_INTEGER,
    array_and_element,
    array_of,
    array_type,
    different_types,
    element_type,
    first_is_nullable,
    wrong_input,
)

__all__ = [
    "array_append",
    "array_compact",
    "array_insert",
    "array_join",
    "array_prepend",
    "array_remove",
    "array_repeat",
    "arrays_zip",
    "flatten",
    "slice",
]

OLD_NEGATIVE_INDEX = Setting("spark.sql.legacy.negativeIndexInArrayInsert", "false", boolean)


def _with_nulls(call: Apply) -> t.ArrayType:
    return t.ArrayType(element_type(call))


@scalar(
    takes=array_and_element("array_append", compares=False),
    returns=_with_nulls,
    duckdb="({0} || [{1}])",
    nullable=first_is_nullable,
)
def array_append(col: ColumnOrName, value: Any) -> Column:
    """The array with a value added at its end."""
    return call("array_append", col, literal(value))


@scalar(
    takes=array_and_element("array_prepend", compares=False),
    returns=_with_nulls,
    duckdb="([{1}] || {0})",
    nullable=first_is_nullable,
)
def array_prepend(col: ColumnOrName, value: Any) -> Column:
    """The array with a value added at its start."""
    return call("array_prepend", col, literal(value))


def _insert_arguments(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) != 3:
        raise wrong_count("array_insert", "an array, a position and a value")
    if SMALL_INTEGER.choose(args[1].type) is None:
        raise wrong_input("array_insert", "a position that is an INT", args[1].type)
    items, value = array_and_element("array_insert", compares=False)([args[0], args[2]], semantics)
    return [items, args[1], value]


def _insert(call: Apply, items: str, position: str, value: str) -> str:
    def at(before: str) -> str:
        """`before` elements precede the value. Where that is outside the array, NULLs fill the gap."""
        gap = f"greatest(-{before}, {before} - len({items}), 0)"
        padding = within_limit(gap, f"repeat([{typed('NULL', element_type(call))}], {gap})")
        return (
            f"CASE WHEN {before} < 0 THEN [{value}] || {padding} || {items} "
            f"ELSE list_slice({items}, 1, {before}) || {padding} || [{value}] "
            f"|| list_slice({items}, {before} + 1, len({items})) END"
        )

    shift = 0 if OLD_NEGATIVE_INDEX.get(call.semantics.settings) else 1
    zero = fail("INVALID_INDEX_OF_ZERO", "'The position 0 is not valid: the first element has the position 1.'")
    count = (
        f"CASE WHEN {position} = 0 THEN {zero} WHEN {position} > 0 THEN {position} - 1 "
        f"ELSE len({items}) + {position} + {shift} END"
    )
    return unless_null([items, position], bound(at, count))


@scalar(
    takes=_insert_arguments,
    returns=_with_nulls,
    duckdb=_insert,
    nullable=lambda call: call.args[0].nullable or call.args[1].nullable,
)
def array_insert(arr: ColumnOrName, pos: ColumnOrName | int, value: Any) -> Column:
    """The array with a value at a position, counted from 1 or backwards from -1. NULLs fill any gap."""
    return call("array_insert", arr, pos, literal(value))


def _remove(_: Apply, items: str, value: str) -> str:
    def without(unwanted: str) -> str:
        return unless_null([unwanted], keep(items, lambda item: f"{item} IS DISTINCT FROM {unwanted}"))

    return bound(without, value)


@scalar(takes=array_and_element("array_remove"), returns=same_as(0), duckdb=_remove)
def array_remove(col: ColumnOrName, element: Any) -> Column:
    """The array without the elements that equal `element`."""
    return call("array_remove", col, literal(element))


@scalar(
    takes=[ANY_ARRAY],
    returns=lambda call: t.ArrayType(element_type(call), False),
    duckdb=lambda _, items: without_nulls(items),
)
def array_compact(col: ColumnOrName) -> Column:
    """The array without its NULLs."""
    return call("array_compact", col)


@scalar(
    takes=[ANY, SMALL_INTEGER],
    returns=lambda call: t.ArrayType(call.types[0], call.args[0].nullable),
    duckdb=lambda _, value, count: within_limit(count, f"repeat([{value}], {count})"),
    nullable=lambda call: call.args[1].nullable,
)
def array_repeat(col: ColumnOrName, count: ColumnOrName | int) -> Column:
    """An array of `count` copies of a value."""
    return call("array_repeat", col, count)


def _slice(_: Apply, items: str, start: str, length: str) -> str:
    def cut(first: str) -> str:
        return f"CASE WHEN {first} < 1 THEN [] ELSE list_slice({items}, {first}, {first} + {length} - 1) END"

    zero = fail("INVALID_PARAMETER_VALUE.START", "'slice counts from 1, or backwards from -1; it can''t start at 0.'")
    negative = fail("INVALID_PARAMETER_VALUE.LENGTH", "'The length of a slice can''t be '", length, "'.'")
    part = let(cut, f"CASE WHEN {start} < 0 THEN len({items}) + {start} + 1 ELSE {start} END")
    checked = f"CASE WHEN {start} = 0 THEN {zero} WHEN {length} < 0 THEN {negative} ELSE {part} END"
    return unless_null([items, start, length], checked)


@scalar(takes=[ANY_ARRAY, t.INT, t.INT], returns=same_as(0), duckdb=_slice)
def slice(x: ColumnOrName, start: ColumnOrName | int, length: ColumnOrName | int) -> Column:
    """`length` elements from the position `start`, which counts from 1 or backwards from -1."""
    return call("slice", x, start, length)


@scalar(
    takes=[array_of("arrays", lambda element: isinstance(element, t.ArrayType))],
    returns=element_type,
    duckdb=lambda _, lists: f"CASE WHEN NOT {has_null(lists)} THEN flatten({lists}) END",
    nullable=lambda call: call.args[0].nullable or array_type(call).containsNull,
)
def flatten(col: ColumnOrName) -> Column:
    """The elements of an array's arrays, in one array; NULL if one of them is NULL."""
    return call("flatten", col)


def _zipped_type(call: Apply) -> t.ArrayType:
    fields = [
        t.StructField(written_name(arg) or str(n), array_type(call, n).elementType) for n, arg in enumerate(call.args)
    ]
    return t.ArrayType(t.StructType(fields), False)


@scalar(
    takes=[repeated(ANY_ARRAY)],
    returns=_zipped_type,
    duckdb=lambda _, *lists: unless_null(lists, zipped(*lists)) if lists else "[]",
)
def arrays_zip(*cols: ColumnOrName) -> Column:
    """An array whose nth struct has the nth element of each array. NULLs pad the shorter ones."""
    return call("arrays_zip", *cols)


def _join(call: Apply, items: str, delimiter: str, *replacement: str) -> str:
    texts = each(items, lambda item: f"coalesce({item}, {replacement[0]})") if replacement else items
    known = call.literal(1)
    if known and known.value is not None:
        joined = f"list_aggregate({texts}, 'string_agg', {delimiter})"
    else:
        # DuckDB joins only with a constant, so each text brings its own delimiter and the first is cut off.
        prefixed = each(texts, lambda text: f"{delimiter} || {text}")
        joined = f"substring(list_aggregate({prefixed}, 'string_agg', ''), length({delimiter}) + 1)"
    return unless_null([items, delimiter, *replacement], f"coalesce({joined}, '')")


@scalar(takes=[t.ArrayType(t.STRING), exactly(t.STRING), optional(exactly(t.STRING))], returns=t.STRING, duckdb=_join)
def array_join(col: ColumnOrName, delimiter: str, null_replacement: str | None = None) -> Column:
    """The elements as one string, with a delimiter between them. NULLs are left out or replaced."""
    return call("array_join", col, *map(literal, given(delimiter, null_replacement)))


def _has_array(*kinds: t.DataType) -> bool:
    return any(isinstance(kind, t.ArrayType) for kind in kinds)


def _concat_arguments(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if not all(isinstance(arg.type, t.ArrayType) for arg in args):
        raise different_types("DATA_DIFF_TYPES", "concat", *[arg.type for arg in args])
    return to_common("concat", args, semantics)


define(
    "concat",
    when=_has_array,
    takes=_concat_arguments,
    returns=same_as(0),
    duckdb=lambda _, *lists: f"({' || '.join(lists)})",
)
define("reverse", when=_has_array, takes=[ANY_ARRAY], returns=same_as(0), duckdb="list_reverse({0})")
