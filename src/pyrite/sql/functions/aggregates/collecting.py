"""Aggregates that gather a group's values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyrite.model import types as t
from pyrite.native.casts import Mode, cast
from pyrite.native.ordering import sort_key
from pyrite.native.sql import each, quote
from pyrite.native.types import contains
from pyrite.planner.calls import Cast
from pyrite.planner.functions import ANY, Apply, Part, aggregate, constant, mismatch, one_of, optional
from pyrite.planner.groups import Groups, past_budget
from pyrite.sql.functions.aggregates.states import joined, values, within_group_error
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal

__all__ = [
    "array_agg",
    "collect_list",
    "collect_set",
    "collect_union",
    "listagg",
    "listagg_distinct",
    "string_agg",
    "string_agg_distinct",
]


def _keeps_nulls(call: Apply) -> bool:
    return call.ignore_nulls is False


def _list_parts(call: Apply, **details: Any) -> list[Part]:
    part = values(in_input_order=True)._replace(**details)
    return [part._replace(where=None) if _keeps_nulls(call) else part]


def _distinct(items: str, keeps_nulls: bool) -> str:
    unique = f"list_distinct({items})"
    if not keeps_nulls:
        return unique
    return f"CASE WHEN list_count({items}) < len({items}) THEN list_append({unique}, NULL) ELSE {unique} END"


def _gathering(element: Callable[[Apply], t.DataType], shown: str, **details: Any) -> Callable[..., Any]:
    return aggregate(
        takes=[ANY],
        returns=lambda call: t.ArrayType(element(call), _keeps_nulls(call)),
        nullable=False,
        modifiers=("ignore_nulls",),
        shown=lambda call, value: f"{shown}({value}){' RESPECT NULLS' * _keeps_nulls(call)}",
        **details,
    )


def _sorted(_: Apply, items: str) -> str:
    """Spark leaves the order of a set open. Sorting keeps it the same from run to run."""
    return f"coalesce(list_sort({items}, 'ASC', 'NULLS FIRST'), [])"


@_gathering(
    lambda call: call.types[0],
    "collect_list",
    parts=_list_parts,
    duckdb=lambda call, items: _sorted(call, items) if call.distinct else f"coalesce({items}, [])",
    aliases=["array_agg"],
)
def collect_list(col: ColumnOrName) -> Column:
    """The values that are not NULL, in the order of the input."""
    return call("collect_list", col)


array_agg = collect_list


def _member_type(call: Apply, kind: t.DataType) -> t.DataType:
    if contains(kind, t.MapType):
        raise mismatch("UNSUPPORTED_INPUT_TYPE", f"`{call.name}` can't compare maps.")
    return kind


def _set_parts(call: Apply) -> list[Part]:
    return _list_parts(call, distinct=True, in_input_order=False, merge=_distinct(joined(), _keeps_nulls(call)))


@_gathering(lambda call: _member_type(call, call.types[0]), "collect_set", parts=_set_parts, duckdb=_sorted)
def collect_set(col: ColumnOrName) -> Column:
    """The different values that are not NULL, sorted."""
    return call("collect_set", col)


def _union_type(call: Apply) -> t.DataType:
    kind = call.types[0]
    if not isinstance(kind, t.ArrayType):
        raise mismatch("UNEXPECTED_INPUT_TYPE", f"`{call.name}` takes an array, not {t.sql_name(kind)}.")
    return _member_type(call, kind.elementType)


@_gathering(
    _union_type,
    "collect_union",
    parts=[values(distinct=True)],
    duckdb=lambda call, arrays: _sorted(call, _distinct(f"flatten({arrays})", _keeps_nulls(call))),
)
def collect_union(col: ColumnOrName) -> Column:
    """The different elements of the arrays, sorted."""
    return call("collect_union", col)


@past_budget("collect_union")
def _union_of_elements(call: Apply, groups: Groups) -> Apply:
    element = groups.elements(call.args[0])
    groups.collapse(element)
    return call.replace(args=(groups.column("[{0}]", call.types[0], element),))


def _joined_type(call: Apply) -> t.DataType:
    kind = call.types[0]
    if call.value(1) is not None and call.types[1] != kind:
        raise mismatch("DATA_DIFF_TYPES", f"The values and the delimiter of `{call.name}` must be of one type.")
    if call.distinct and call.within_group:
        value = call.args[0]
        written = value.child if isinstance(value, Cast) and value.implicit else value
        if [key.child.key for key in call.within_group] != [written.key]:
            raise within_group_error(call, "MISMATCH_WITH_DISTINCT_INPUT", "with DISTINCT is sorted only by its values")
    return kind


def _joined_parts(call: Apply) -> list[Part]:
    if call.distinct and call.within_group:
        return [values("{2}", merge=None, order_by=f"{{2}} {call.within_group[0].direction}")]
    if call.distinct:
        return [values(merge=None, order_by="{0}")]
    keys = [f"{sort_key(f'{{{n}}}', key.type)} {key.direction}" for n, key in enumerate(call.within_group, 2)]
    part = values(in_input_order=True)
    return [part._replace(merge=None, order_by=", ".join(keys)) if keys else part]


def _join(call: Apply, items: str) -> str:
    delimiter = call.value(1)
    if call.type == t.BINARY:
        digits = each(items, "hex({})".format)
        return f"unhex(list_aggregate({digits}, 'string_agg', {quote((delimiter or b'').hex())}))"
    if call.distinct and call.within_group:
        items = each(items, lambda key: cast(key, call.within_group[0].type, t.STRING, Mode.ANSI, call.zone))
    return f"list_aggregate({items}, 'string_agg', {quote(delimiter or '')})"


def _joined_shown(call: Apply, value: str, delimiter: str, *keys: str) -> str:
    order = ", ".join(f"{text} {key.direction}" for text, key in zip(keys, call.within_group, strict=True))
    if keys:
        return f"listagg({value}, {delimiter}) WITHIN GROUP (ORDER BY {order})"
    return f"{call.name}({value}, {delimiter})"


_TEXT = one_of(t.STRING, t.BINARY)


@aggregate(
    takes=[_TEXT, optional(constant(_TEXT), None)],
    returns=_joined_type,
    parts=_joined_parts,
    duckdb=_join,
    shown=_joined_shown,
    modifiers=("within_group", "whole_partition"),
    aliases=["string_agg"],
)
def listagg(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The values that are not NULL, joined in the order of the input."""
    return call("listagg", col, literal(delimiter))


def listagg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The different values that are not NULL, sorted and joined."""
    return call("listagg", col, literal(delimiter), distinct=True)


def string_agg(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The same as `listagg`."""
    return call("string_agg", col, literal(delimiter))


def string_agg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The same as `listagg_distinct`."""
    return call("string_agg", col, literal(delimiter), distinct=True)
