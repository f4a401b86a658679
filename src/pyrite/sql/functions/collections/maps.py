"""Building maps and taking them apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting
from pyrite.native.sql import RAISES, bound, each, fail, unless_null
from pyrite.native.types import contains, field_of, struct_of
from pyrite.planner.functions import ANY_ARRAY, ANY_MAP, Apply, mismatch, optional, scalar, to_common, wrong_count
from pyrite.sql.arguments import flattened
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
from pyrite.sql.functions.collections.lists import first_positions, has_null, last_positions, one_zero
from pyrite.sql.functions.collections.shapes import (
    array_of,
    array_type,
    different_types,
    element_type,
    map_and_key,
    map_type,
    wider,
    without_untyped_null,
)

__all__ = [
    "create_map",
    "map_concat",
    "map_contains_key",
    "map_entries",
    "map_from_arrays",
    "map_from_entries",
    "map_keys",
    "map_values",
    "str_to_map",
]


def _last_wins(policy: str) -> bool:
    if policy.upper() not in ("EXCEPTION", "LAST_WIN"):
        raise ValueError("it must be EXCEPTION or LAST_WIN.")
    return policy.upper() == "LAST_WIN"


LAST_KEY_WINS = Setting("spark.sql.mapKeyDedupPolicy", "EXCEPTION", _last_wins)


def checked_map_type(key: t.DataType, value: t.DataType, value_is_nullable: bool) -> t.MapType:
    if contains(key, (t.MapType, t.VariantType)):
        raise mismatch("INVALID_MAP_KEY_TYPE", f"A map's key can't be of the type {t.sql_name(key)}.")
    return t.MapType(key, value, value_is_nullable)


def build_map(call: Apply, keys: str, values: str) -> str:
    """The map that `call` returns, from two lists of one length. DuckDB refuses NULL and repeated keys."""
    assert isinstance(call.type, t.MapType)
    keys = one_zero(keys, call.type.keyType)
    if not LAST_KEY_WINS.get(call.semantics.settings):
        return f"{RAISES}map({keys}, {values})"

    def deduplicated(all_keys: str, all_values: str) -> str:
        def build(firsts: str) -> str:
            lasts = last_positions(all_keys, firsts)
            return f"{RAISES}map(list_select({all_keys}, {firsts}), list_select({all_values}, {lasts}))"

        return bound(build, first_positions(all_keys))

    return bound(deduplicated, keys, values)


def _pairs(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) % 2:
        raise wrong_count("map", "pairs of a key and a value")
    coerced = list(args)
    for start in range(2):
        coerced[start::2] = to_common("map", args[start::2], semantics)
    return coerced


def _created_type(call: Apply) -> t.MapType:
    key, value = call.types[:2] or (t.VOID, t.VOID)
    return checked_map_type(key, value, any(arg.nullable for arg in call.args[1::2]))


@scalar(
    "map",
    takes=_pairs,
    returns=_created_type,
    duckdb=lambda call, *args: build_map(call, f"[{', '.join(args[::2])}]", f"[{', '.join(args[1::2])}]"),
    nullable=False,
)
def create_map(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    """A map from alternating keys and values."""
    return call("map", *flattened(cols))


def _from_arrays(call: Apply, keys: str, values: str) -> str:
    uneven = fail("", "'A map can''t be made of '", f"len({keys})", "' keys and '", f"len({values})", "' values.'")
    checked = f"CASE WHEN len({keys}) = len({values}) THEN {build_map(call, keys, values)} ELSE {uneven} END"
    return unless_null([keys, values], checked)


def _from_arrays_type(call: Apply) -> t.MapType:
    values = array_type(call, 1)
    return checked_map_type(element_type(call), values.elementType, values.containsNull)


@scalar(takes=[ANY_ARRAY, ANY_ARRAY], returns=_from_arrays_type, duckdb=_from_arrays)
def map_from_arrays(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """A map from an array of keys and an array of values."""
    return call("map_from_arrays", col1, col2)


def _from_entries_type(call: Apply) -> t.MapType:
    pair = element_type(call)
    assert isinstance(pair, t.StructType)
    return checked_map_type(pair[0].dataType, pair[1].dataType, pair[1].nullable)


def _from_entries(call: Apply, pairs: str) -> str:
    keys, values = each(pairs, lambda pair: field_of(pair, 0)), each(pairs, lambda pair: field_of(pair, 1))
    return f"CASE WHEN NOT {has_null(pairs)} THEN {build_map(call, keys, values)} END"


@scalar(
    takes=[array_of("pairs", lambda element: isinstance(element, t.StructType) and len(element) == 2)],
    returns=_from_entries_type,
    duckdb=_from_entries,
    nullable=lambda call: call.args[0].nullable or array_type(call).containsNull,
)
def map_from_entries(col: ColumnOrName) -> Column:
    """A map from an array of structs of a key and a value."""
    return call("map_from_entries", col)


def _maps(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if not all(isinstance(arg.type, t.MapType) for arg in args):
        raise different_types("MAP_CONCAT_DIFF_TYPES", "map_concat", *[arg.type for arg in args])
    return to_common("map_concat", args, semantics)


def _concat(call: Apply, *maps: str) -> str:
    if not maps:
        return "map()"
    keys, values = (" || ".join(f"{part}({entries})" for entries in maps) for part in ("map_keys", "map_values"))
    return build_map(call, f"({keys})", f"({values})")


@scalar(takes=_maps, returns=lambda call: call.types[0] if call.args else t.MapType(t.STRING, t.STRING), duckdb=_concat)
def map_concat(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    """One map with the entries of all."""
    return call("map_concat", *flattened(cols))


@scalar(
    takes=without_untyped_null("map_contains_key", map_and_key("map_contains_key", wider)),
    returns=t.BOOLEAN,
    duckdb="map_contains({0}, {1})",
    nullable=True,
)
def map_contains_key(col: ColumnOrName, value: Any) -> Column:
    """Whether the map has the key."""
    return call("map_contains_key", col, literal(value))


@scalar(takes=[ANY_MAP], returns=lambda call: t.ArrayType(map_type(call).keyType), duckdb="map_keys({0})")
def map_keys(col: ColumnOrName) -> Column:
    """The map's keys, as an array."""
    return call("map_keys", col)


@scalar(takes=[ANY_MAP], returns=lambda call: t.ArrayType(map_type(call).valueType), duckdb="map_values({0})")
def map_values(col: ColumnOrName) -> Column:
    """The map's values, as an array."""
    return call("map_values", col)


def entry_type(kind: t.MapType) -> t.StructType:
    key, value = (
        t.StructField("key", kind.keyType, False),
        t.StructField("value", kind.valueType, kind.valueContainsNull),
    )
    return t.StructType([key, value])


def entries_of(entries: str) -> str:
    return each(f"map_entries({entries})", lambda pair: struct_of([f"{pair}.key", f"{pair}.value"]))


@scalar(
    takes=[ANY_MAP],
    returns=lambda call: t.ArrayType(entry_type(map_type(call)), False),
    duckdb=lambda _, entries: entries_of(entries),
)
def map_entries(col: ColumnOrName) -> Column:
    """The map's entries, as an array of structs of a key and a value."""
    return call("map_entries", col)


@scalar(
    takes=[t.STRING, optional(t.STRING, ","), optional(t.STRING, ":")],
    formula="if(_2 IS NULL, NULL, map_from_entries(transform("
    "transform(split(_0, _1), entry -> split(entry, _2, 2)), parts -> struct(get(parts, 0), get(parts, 1)))))",
    nullable=lambda call: any(arg.nullable for arg in call.args),
)
def str_to_map(
    text: ColumnOrName, pairDelim: ColumnOrName | None = None, keyValueDelim: ColumnOrName | None = None
) -> Column:
    """A map from text such as `a:1,b:2`. Both delimiters are regular expressions."""
    between_pairs = literal(",") if pairDelim is None else pairDelim
    return call("str_to_map", text, between_pairs, literal(":") if keyValueDelim is None else keyValueDelim)
