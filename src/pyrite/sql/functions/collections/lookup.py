"""Measuring and searching arrays."""

from __future__ import annotations

from functools import partial
from typing import Any

from pyrite.model import types as t
from pyrite.model.settings import Setting, boolean
from pyrite.native.ordering import needs_sort_key
from pyrite.native.sql import fail, unless_null
from pyrite.planner.functions import ANY_ARRAY, ANY_MAP, Apply, check_orderable, define, one_of, scalar
from pyrite.planner.operators.access import element_is_nullable, known_index
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
from pyrite.sql.functions.collections.lists import has_null, ordered, without_nulls
from pyrite.sql.functions.collections.shapes import (
    ARRAY,
    SMALL_INTEGER,
    array_and_element,
    array_type,
    element_type,
    map_and_key,
    map_type,
    wider,
    without_untyped_null,
)

__all__ = [
    "array_contains",
    "array_max",
    "array_min",
    "array_position",
    "array_size",
    "cardinality",
    "element_at",
    "get",
    "size",
    "try_element_at",
]

SIZE_OF_NULL = Setting("spark.sql.legacy.sizeOfNull", "true", boolean)


def _null_has_size(call: Apply) -> bool:
    return not call.ansi and SIZE_OF_NULL.get(call.semantics.settings)


def _size(call: Apply, items: str) -> str:
    count = f"cardinality({items})" if isinstance(call.types[0], t.MapType) else f"len({items})"
    return f"coalesce(CAST({count} AS INTEGER), -1)" if _null_has_size(call) else count


@scalar(
    takes=[one_of(ANY_ARRAY, ANY_MAP)],
    returns=t.INT,
    duckdb=_size,
    nullable=lambda call: call.args[0].nullable and not _null_has_size(call),
    aliases=["cardinality"],
)
def size(col: ColumnOrName) -> Column:
    """The number of elements of an array or a map. For NULL it is NULL, or -1 with ANSI mode off."""
    return call("size", col)


def cardinality(col: ColumnOrName) -> Column:
    """The same as `size`."""
    return call("cardinality", col)


@scalar(takes=[ANY_ARRAY], returns=t.INT, duckdb="len({0})")
def array_size(col: ColumnOrName) -> Column:
    """The number of elements of an array; NULL for NULL."""
    return call("array_size", col)


def _contains(call: Apply, items: str, value: str) -> str:
    found = f"list_contains({items}, {value})"
    if call.args[1].nullable:
        found = unless_null([value], found)
    if not array_type(call).containsNull:
        return found
    return f"CASE WHEN {has_null(items)} THEN nullif({found}, false) ELSE {found} END"


@scalar(
    takes=without_untyped_null("array_contains", array_and_element("array_contains", wider)),
    returns=t.BOOLEAN,
    duckdb=_contains,
    nullable=lambda call: array_type(call).containsNull or any(arg.nullable for arg in call.args),
)
def array_contains(col: ColumnOrName, value: Any) -> Column:
    """Whether the array has the value; NULL if it doesn't but has a NULL."""
    return call("array_contains", col, literal(value))


@scalar(
    takes=array_and_element("array_position"),
    returns=t.LONG,
    duckdb=lambda _, items, value: unless_null([items, value], f"coalesce(list_position({items}, {value}), 0)"),
)
def array_position(col: ColumnOrName, value: Any) -> Column:
    """Where the value first occurs, counted from 1; 0 if it doesn't."""
    return call("array_position", col, literal(value))


def _extreme_type(call: Apply) -> t.DataType:
    check_orderable(call.name, element_type(call))
    return element_type(call)


def _extreme(which: str, call: Apply, items: str) -> str:
    if not needs_sort_key(element_type(call)):
        return f"list_aggregate({items}, '{which}')"
    return f"list_extract({ordered(without_nulls(items), element_type(call), ascending=which == 'min')}, 1)"


@scalar(takes=[ANY_ARRAY], returns=_extreme_type, duckdb=partial(_extreme, "max"), nullable=True)
def array_max(col: ColumnOrName) -> Column:
    """The greatest element that is not NULL. NaN is greater than any number."""
    return call("array_max", col)


@scalar(takes=[ANY_ARRAY], returns=_extreme_type, duckdb=partial(_extreme, "min"), nullable=True)
def array_min(col: ColumnOrName) -> Column:
    """The least element that is not NULL."""
    return call("array_min", col)


def _is_strict(call: Apply) -> bool:
    return call.ansi and call.name == "element_at"


def _element_at(call: Apply, items: str, index: str) -> str:
    guards = ""
    known = call.literal(1)
    if not (known and known.value):
        zero = fail("INVALID_INDEX_OF_ZERO", "'The index 0 is not valid: the first element has the index 1.'")
        guards += f" WHEN {index} = 0 AND {items} IS NOT NULL THEN {zero}"
    if _is_strict(call):
        text = "'The index '", index, "' is outside an array of '", f"len({items})"
        outside = fail("INVALID_ARRAY_INDEX_IN_ELEMENT_AT", *text, "' elements. Use try_element_at to get NULL.'")
        guards += f" WHEN abs(CAST({index} AS BIGINT)) > len({items}) THEN {outside}"
    element = f"list_extract({items}, {index})"
    return f"CASE{guards} ELSE {element} END" if guards else element


def _element_at_nullable(call: Apply) -> bool:
    index = call.literal(1)
    position = index.value - (index.value > 0) if index and index.value else None
    return element_is_nullable(call, position, _is_strict(call))


for _name in ("element_at", "try_element_at"):
    define(
        _name,
        when=lambda *kinds: bool(kinds) and isinstance(kinds[0], t.MapType),
        takes=map_and_key(_name),
        returns=lambda call: map_type(call).valueType,
        duckdb="map_extract_value({0}, {1})",
        nullable=True,
    )


@scalar(
    takes=[ARRAY._replace(description="an array or a map"), SMALL_INTEGER],
    returns=element_type,
    duckdb=_element_at,
    nullable=_element_at_nullable,
    aliases=["try_element_at"],
)
def element_at(col: ColumnOrName, extraction: Any) -> Column:
    """A map's value for a key, or an array's element, counted from 1 or backwards from -1."""
    return call("element_at", col, literal(extraction))


def try_element_at(col: ColumnOrName, extraction: ColumnOrName) -> Column:
    """Like `element_at`, but NULL for an index outside the array."""
    return call("try_element_at", col, extraction)


@scalar(
    takes=[ARRAY, t.INT],
    returns=element_type,
    duckdb="list_extract({0}, CASE WHEN {1} >= 0 THEN CAST({1} AS BIGINT) + 1 END)",
    nullable=lambda call: element_is_nullable(call, known_index(call), is_strict=False),
)
def get(col: ColumnOrName, index: ColumnOrName | int) -> Column:
    """An array's element, counted from 0; NULL for an index outside the array."""
    return call("get", col, index)
