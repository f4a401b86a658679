"""LIKE."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.native.sql import quote
from pyrite.planner.functions import Apply, constant, optional, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, given

__all__ = ["like"]


def _like(call: Apply, text: str, pattern: str, *_: str) -> str:
    escape = call.value(2) if len(call.args) > 2 else "\\"
    written = call.literal(1)
    # DuckDB turns a plain LIKE into prefix and substring searches, but not one with ESCAPE.
    if written is not None and escape not in (written.value or ""):
        return f"{text} LIKE {pattern}"
    return f"{text} LIKE {pattern} ESCAPE {quote(escape)}"


def _shown(_: Apply, text: str, pattern: str, escape: str = "\\") -> str:
    return f"{text} LIKE {pattern}" + ("" if escape == "\\" else f" ESCAPE '{escape}'")


@scalar(
    takes=[t.STRING, t.STRING, optional(constant(t.STRING))],
    returns=t.BOOLEAN,
    duckdb=_like,
    shown=_shown,
    aliases=["$like"],
)
def like(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    """Whether the string matches a pattern in which `_` is any character and `%` any run of them."""
    return call("like", str, pattern, *given(escapeChar))
