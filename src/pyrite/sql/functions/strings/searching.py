"""Finding and replacing plain text."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.native.sql import bound, unless_null
from pyrite.planner.functions import Apply, define, optional, scalar
from pyrite.planner.functions.registry import Lowering
from pyrite.sql.functions.build import Column, ColumnOrName, call, given, literal
from pyrite.sql.functions.strings.lowering import all_binary, by_batch, in_python

__all__ = ["contains", "endswith", "find_in_set", "instr", "locate", "position", "replace", "startswith"]


def _define_test(name: str, native: str, on_bytes: Lowering) -> None:
    define(name, takes=[t.STRING, t.STRING], returns=t.BOOLEAN, duckdb=native + "({args})")
    define(name, when=all_binary, takes=[t.BINARY, t.BINARY], returns=t.BOOLEAN, duckdb=on_bytes, nullable=True)


def _contains_bytes(call: Apply, data: str, part: str) -> str:
    """In hexadecimal, a match may start in the middle of a byte."""

    def decide(place: str) -> str:
        exact = in_python(bytes.__contains__, call, data, part)
        return f"CASE WHEN {place} = 0 THEN false WHEN {place} % 2 = 1 THEN true ELSE {exact} END"

    return bound(decide, f"instr(hex({data}), hex({part}))")


_define_test("contains", "contains", _contains_bytes)
_define_test("startswith", "starts_with", "starts_with(hex({0}), hex({1}))")
_define_test("endswith", "ends_with", "ends_with(hex({0}), hex({1}))")


def contains(left: ColumnOrName, right: ColumnOrName) -> Column:
    """Whether `right` occurs in `left`."""
    return call("contains", left, right)


def startswith(str: ColumnOrName, prefix: ColumnOrName) -> Column:
    """Whether the string starts with `prefix`."""
    return call("startswith", str, prefix)


def endswith(str: ColumnOrName, suffix: ColumnOrName) -> Column:
    """Whether the string ends with `suffix`."""
    return call("endswith", str, suffix)


def _locate(call: Apply, needle: str, text: str, start: str) -> str:
    if call.known(2) == 1:
        return f"instr({text}, {needle})"
    found = f"coalesce(nullif(instr(substr({text}, {start}), {needle}), 0) + {start} - 1, 0)"
    position = f"CASE WHEN {start} < 1 THEN 0 WHEN {needle} = '' THEN 1 ELSE {found} END"
    return f"CASE WHEN {start} IS NULL THEN 0 ELSE {unless_null([needle, text], position)} END"


@scalar(
    takes=[t.STRING, t.STRING, optional(t.INT, 1)],
    returns=t.INT,
    duckdb=_locate,
    nullable=lambda call: call.args[0].nullable or call.args[1].nullable,
    aliases=["position"],
)
def locate(substr: str, str: ColumnOrName, pos: int = 1) -> Column:
    """The position, from 1, at which `substr` first occurs at or after `pos`; 0 if it does not."""
    return call("locate", literal(substr), str, pos)


def position(substr: ColumnOrName, str: ColumnOrName, start: ColumnOrName | None = None) -> Column:
    """Like `locate`, with a column to look for."""
    return call("position", substr, str, *given(start))


define(
    "instr",
    when=lambda *kinds: len(kinds) > 2,
    takes=[t.STRING, t.STRING, t.INT, optional(t.INT, 1)],
    returns=t.INT,
    duckdb=by_batch("nth_occurrence"),
)


@scalar(takes=[t.STRING, t.STRING], returns=t.INT, duckdb="instr({0}, {1})")
def instr(
    str: ColumnOrName, substr: Column | str, start: Column | int | None = None, occurrence: Column | int | None = None
) -> Column:
    """The position, from 1, of an occurrence of `substr`, or 0. A negative `start` searches from the end."""
    if occurrence is not None and start is None:
        start = 1
    return call("instr", str, literal(substr), *given(start, occurrence))


def _find_in_set(_: Apply, item: str, items: str) -> str:
    return unless_null([item, items], f"coalesce(list_position(string_split({items}, ','), {item}), 0)")


@scalar(takes=[t.STRING, t.STRING], returns=t.INT, duckdb=_find_in_set)
def find_in_set(str: ColumnOrName, str_array: ColumnOrName) -> Column:
    """The position, from 1, of the string among comma-separated ones; 0 if it is not there."""
    return call("find_in_set", str, str_array)


@scalar(takes=[t.STRING, t.STRING, optional(t.STRING, "")], returns=t.STRING, duckdb="replace({args})")
def replace(src: ColumnOrName, search: ColumnOrName, replace: ColumnOrName | None = None) -> Column:
    """The string with `replace`, or nothing, in place of each occurrence of `search`."""
    return call("replace", src, search, *given(replace))
