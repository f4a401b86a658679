"""Functions that take a regular expression, in Java's dialect."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.native.kernels import arrow_kernel, row_kernel
from pyrite.native.sql import each, let, quote
from pyrite.planner.functions import Apply, constant, mismatch, optional, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, given, literal
from pyrite.sql.functions.strings.lowering import in_python

if TYPE_CHECKING:
    from pyrite.sql.functions.strings.java_regex.translation import Translation

__all__ = [
    "regexp",
    "regexp_count",
    "regexp_extract",
    "regexp_extract_all",
    "regexp_instr",
    "regexp_like",
    "regexp_replace",
    "regexp_substr",
    "rlike",
    "split",
]

# RE2 refuses repeats whose counts multiply to over 1,000.
_MOST_REPEATS = 10


def _lowering(kernel: str, native: Callable[..., str | None]) -> Callable[..., str]:
    """From a literal pattern and the other arguments, `native` gives SQL, or None where that would not be exact.
    The rest is left to the function of `java_regex.matching` that is called `kernel`."""

    def lower(call: Apply, text: str, *others: str) -> str:
        from pyrite.sql.functions.strings.java_regex import matching, translation

        exact = partial(in_python, getattr(matching, kernel), call, text, *others)
        if (written := call.known(1)) is None:
            by_batch = _by_batch(kernel, call, text, others[0])
            return f"coalesce({by_batch}, {exact()})" if by_batch else exact()
        pattern = translation.for_re2(written)
        if pattern is None or (fast := native(call, pattern, text, *others[1:])) is None:
            return exact()
        if not pattern.hazard:
            return fast
        return f"CASE WHEN regexp_matches({text}, {quote(pattern.hazard)}) THEN {exact(raises=False)} ELSE {fast} END"

    return lower


def _by_batch(kernel: str, call: Apply, text: str, pattern: str) -> str | None:
    """For a pattern that is no literal, where the arguments after it are. The SQL gives NULL for the rows it leaves."""
    from pyrite.sql.functions.strings.java_regex import batches

    function, others = getattr(batches, kernel, None), tuple(map(call.known, range(2, len(call.args))))
    if function is None or None in others:
        return None
    arguments = (text, t.STRING), (pattern, t.STRING)
    return arrow_kernel(batches.by_pattern, call.type, *arguments, constants=(function, call.type, others))


def _matches(_: Apply, pattern: Translation, text: str) -> str:
    return f"regexp_matches({text}, {quote(pattern.pattern)})"


@scalar(
    takes=[t.STRING, t.STRING],
    returns=t.BOOLEAN,
    duckdb=_lowering("matches", _matches),
    shown=lambda call, text, pattern: f"{call.name.upper()}({text}, {pattern})",
    aliases=["regexp", "regexp_like"],
)
def rlike(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Whether the regular expression matches anywhere in the string."""
    return call("rlike", str, regexp)


def regexp(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """The same as `rlike`."""
    return call("regexp", str, regexp)


def regexp_like(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """The same as `rlike`."""
    return call("regexp_like", str, regexp)


def _native_group(call: Apply, pattern: Translation) -> int | None:
    group = call.known(2)
    return group if pattern.has_group_for_re2(group) else None


def _extract(call: Apply, pattern: Translation, text: str, _: str) -> str | None:
    group = _native_group(call, pattern)
    return None if group is None else f"regexp_extract({text}, {quote(pattern.pattern)}, {group})"


@scalar(takes=[t.STRING, t.STRING, optional(t.INT, 1)], returns=t.STRING, duckdb=_lowering("extract", _extract))
def regexp_extract(str: ColumnOrName, pattern: str, idx: int) -> Column:
    """Group `idx` of the first match; empty if there is no match, or the group took no part in it."""
    return call("regexp_extract", str, literal(pattern), idx)


def _extract_all(call: Apply, pattern: Translation, text: str, _: str) -> str | None:
    group = _native_group(call, pattern)
    if group is None or pattern.can_be_empty:
        return None
    found = f"regexp_extract_all({text}, {quote(pattern.pattern)}, {group})"
    return each(found, lambda item: f"coalesce({item}, '')") if group else found


@scalar(
    takes=[t.STRING, t.STRING, optional(t.INT, 1)],
    returns=t.ArrayType(t.STRING),
    duckdb=_lowering("extract_all", _extract_all),
)
def regexp_extract_all(str: ColumnOrName, regexp: ColumnOrName, idx: Column | int | None = None) -> Column:
    """Group `idx`, by default the first, of every match."""
    return call("regexp_extract_all", str, regexp, *given(idx))


def _count(_: Apply, pattern: Translation, text: str) -> str | None:
    return None if pattern.can_be_empty else f"len(regexp_extract_all({text}, {quote(pattern.pattern)}))"


@scalar(takes=[t.STRING, t.STRING], returns=t.INT, duckdb=_lowering("count", _count))
def regexp_count(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """The number of matches."""
    return call("regexp_count", str, regexp)


@scalar(takes=[t.STRING, t.STRING], formula="nullif(regexp_extract(_0, _1, 0), '')")
def regexp_substr(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """The first match; NULL if there is none, or it is empty."""
    return call("regexp_substr", str, regexp)


def _position(call: Apply, pattern: Translation, text: str, _: str) -> str | None:
    if call.known(2) is None:
        return None
    before = f"regexp_extract({text}, {quote(f'^((?s:.*?))(?:{pattern.pattern})')}, 1)"
    return f"(length({before}) + CAST({_matches(call, pattern, text)} AS INTEGER))"


@scalar(takes=[t.STRING, t.STRING, optional(t.INT, 0)], returns=t.INT, duckdb=_lowering("position_of", _position))
def regexp_instr(str: ColumnOrName, regexp: ColumnOrName, idx: Column | int | None = None) -> Column:
    """The position, from 1, at which the first match starts; 0 if there is none."""
    return call("regexp_instr", str, regexp, *given(idx))


def _replace(call: Apply, pattern: Translation, text: str, replacement: str, _: str) -> str | None:
    position = call.known(3)
    if call.literal(2) is None and position == 1 and not pattern.can_be_empty:
        from pyrite.sql.functions.strings.java_regex.matching import replace

        exact = row_kernel(
            replace, t.STRING, (text, t.STRING), (quote(call.known(1)), t.STRING), (replacement, t.STRING), ("1", t.INT)
        )
        native = f"regexp_replace({text}, {quote(pattern.pattern)}, {replacement}, 'g')"
        return rf"CASE WHEN contains({replacement}, '$') OR contains({replacement}, '\') THEN {exact} ELSE {native} END"
    if position is None or position == 1:
        return position and _replace_all(call, pattern, text)
    rest = _replace_all(call, pattern, f"substr({text}, {position})")
    return rest and f"CASE WHEN length({text}) < {position} THEN {text} ELSE left({text}, {position - 1}) || {rest} END"


def _replace_all(call: Apply, pattern: Translation, text: str) -> str | None:
    from pyrite.sql.functions.strings.java_regex.translation import replacement_for_re2

    if call.known(2) is None or (rewrite := replacement_for_re2(call.known(2), pattern)) is None:
        return None
    if pattern.plain and "\\" not in rewrite:
        return f"replace({text}, {quote(pattern.plain)}, {quote(rewrite)})"
    # Each match has a cost, so characters that are only deleted go a run at a time.
    runs = "+" * (not rewrite and pattern.is_one_class)
    return f"regexp_replace({text}, {quote(pattern.pattern + runs)}, {quote(rewrite)}, 'g')"


def _replace_type(call: Apply) -> t.DataType:
    position = call.value(3)
    if position is not None and position < 1:
        raise mismatch("VALUE_OUT_OF_RANGE", f"`regexp_replace` counts positions from 1; it can't start at {position}.")
    return t.STRING


@scalar(
    takes=[t.STRING, t.STRING, t.STRING, optional(constant(t.INT), 1)],
    returns=_replace_type,
    duckdb=_lowering("replace", _replace),
)
def regexp_replace(
    string: ColumnOrName, pattern: str | Column, replacement: str | Column, position: Column | int | None = None
) -> Column:
    """The string with `replacement`, in which `$1` is the first group, in place of every match."""
    return call("regexp_replace", string, literal(pattern), literal(replacement), *given(position))


def _split(call: Apply, pattern: Translation, text: str, _: str) -> str | None:
    limit = call.known(2)
    if limit is None:
        return None
    is_plain = bool(pattern.plain) or call.known(1) == ""
    if not is_plain and (pattern.can_be_empty or limit > _MOST_REPEATS or (limit > 0 and "{" in call.known(1))):
        return None
    separator = quote(pattern.plain or "")

    def limited(parts: str) -> str:
        skipped = quote(f"^(?:(?s:.*?)(?:{pattern.pattern})){{{limit - 1}}}")
        rest = f"concat_ws({separator}, {parts}[{limit}:])" if is_plain else f"regexp_replace({text}, {skipped}, '')"
        return f"CASE WHEN len({parts}) > {limit} THEN list_append({parts}[:{limit - 1}], {rest}) ELSE {parts} END"

    parts = (
        f"string_split({text}, {separator})" if is_plain else f"regexp_split_to_array({text}, {quote(pattern.pattern)})"
    )
    if call.known(1) == "":
        parts = f"CASE WHEN {text} = '' THEN [''] ELSE {parts} END"
    return let(limited, parts) if limit > 0 else parts


@scalar(
    takes=[t.STRING, t.STRING, optional(t.INT, -1)],
    returns=t.ArrayType(t.STRING, False),
    duckdb=_lowering("split", _split),
)
def split(str: ColumnOrName, pattern: Column | str, limit: ColumnOrName | int = -1) -> Column:
    """The parts between the matches. With a positive `limit` there are at most so many, and the last is the rest."""
    return call("split", str, literal(pattern), limit)
