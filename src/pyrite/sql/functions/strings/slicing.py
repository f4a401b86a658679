"""Taking strings apart."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.native.sql import let
from pyrite.planner.functions import Apply, optional, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = ["substring"]


def _substring(call: Apply, text: str, position: str, length: str) -> str:
    start, size = call.literal(1), call.literal(2)
    if start and size and (start.value or 0) > 0 and (size.value or 0) > 0:
        return f"substring({text}, {position}, {length})"

    def cut(offset: str) -> str:
        first = f"CASE WHEN {offset} < 0 THEN 0 ELSE {offset} END"
        count = f"{offset} + {length} - {first}"
        return f"substring({text}, {first} + 1, CASE WHEN {count} < 0 THEN 0 ELSE {count} END)"

    from_end = f"length({text}) + {position}"
    return let(cut, f"CASE WHEN {position} < 0 THEN {from_end} ELSE {position}::BIGINT - sign({position}) END")


@scalar(takes=[t.STRING, t.INT, optional(t.INT, 2**31 - 1)], returns=t.STRING, duckdb=_substring, aliases=["substr"])
def substring(str: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int) -> Column:
    """`len` characters from position `pos`, which counts from 1, or from the end if it is negative."""
    return call("substring", str, pos, len)
