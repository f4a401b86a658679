"""LIKE and ILIKE."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.native.sql import fail, quote, unless_null
from pyrite.planner.functions import Apply, constant, optional, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, given

__all__ = ["ilike", "like"]

_TAKES = [t.STRING, t.STRING, optional(constant(t.STRING))]


def _escape_of(call: Apply) -> str:
    escape = call.value(2) if len(call.args) > 2 else "\\"
    if escape is None or len(escape) != 1:
        raise AnalysisException(f"The escape must be one character, not {escape!r}.", "INVALID_ESCAPE_CHAR")
    return escape


def _checked_type(call: Apply) -> t.DataType:
    _escape_of(call)
    return t.BOOLEAN


def _like(call: Apply, text: str, pattern: str, *_: str) -> str:
    escape, written = _escape_of(call), call.known(1)
    # DuckDB turns a plain LIKE into prefix and substring searches, but not one with ESCAPE.
    if written is not None and escape not in written:
        return f"{text} LIKE {pattern}"
    code = rf"\x{{{ord(escape):X}}}"
    # DuckDB takes only an ASCII escape, so each one is rewritten to a backslash.
    if escape != "\\":
        rewritten = rf"regexp_replace(replace({pattern}, '\', '\\'), '(?s){code}(.)', '\\\1', 'g')"
    else:
        rewritten = pattern
    valid = f"(?:[^{code}]|{code}[_%{code}])*"

    def refuse(problem: str, message: str) -> str:
        condition = f"INVALID_FORMAT.{problem}@AnalysisException"
        return unless_null([text], fail(condition, "'The LIKE pattern '", pattern, quote(message)))

    return (
        rf"CASE WHEN regexp_full_match({pattern}, '{valid}') THEN {text} LIKE {rewritten} ESCAPE '\' "
        f"WHEN regexp_full_match({pattern}, '{valid}{code}') THEN {refuse('ESC_AT_THE_END', ' ends in its escape.')} "
        f"WHEN {pattern} IS NOT NULL THEN {refuse('ESC_IN_THE_MIDDLE', ' may escape only _, % and the escape.')} END"
    )


def _shown(_: Apply, text: str, pattern: str, escape: str = "\\") -> str:
    return f"{text} LIKE {pattern}" + ("" if escape == "\\" else f" ESCAPE '{escape}'")


@scalar(takes=_TAKES, returns=_checked_type, duckdb=_like, shown=_shown, aliases=["$like"])
def like(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    """Whether the string matches a pattern in which `_` is any character and `%` any run of them."""
    return call("like", str, pattern, *given(escapeChar))


def _ilike(call: Apply) -> str:
    written = call.known(1)
    # A literal stays one, so that LIKE can specialise on it.
    pattern = "lower(_1)" if written is None else f"'{_as_code_points(written.lower())}'"
    return f"like(lower(_0), {pattern}{', _2' * (len(call.args) > 2)})"


def _as_code_points(text: str) -> str:
    return "".join(f"\\U{ord(character):08X}" for character in text)


@scalar(takes=_TAKES, formula=_ilike, shown="ilike({0}, {1})", aliases=["$ilike"])
def ilike(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    """Like `like`, but letter case does not matter."""
    return call("ilike", str, pattern, *given(escapeChar))
