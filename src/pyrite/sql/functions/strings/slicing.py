"""Taking strings apart: by position, at delimiters, and by trimming."""

from __future__ import annotations

from collections.abc import Callable

from pyrite.model import types as t
from pyrite.native.sql import fail, let, trimmed, unless_null
from pyrite.planner.functions import Apply, define, mismatch, optional, same_as, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, given, literal
from pyrite.sql.functions.strings.lowering import TEXT_OR_BYTES, in_python, not_negative, size_of

__all__ = [
    "btrim",
    "left",
    "ltrim",
    "overlay",
    "right",
    "rtrim",
    "split_part",
    "substr",
    "substring",
    "substring_index",
    "trim",
]

_TO_THE_END = 2**31 - 1


def _substring(call: Apply, value: str, position: str, length: str) -> str:
    kind = call.types[0]
    start, size = call.known(1), call.known(2)
    if kind == t.STRING and start is not None and size is not None and size >= 0:
        if start >= 0:
            return f"substring({value}, {max(start, 1)}, {size})"
        if size >= -start:
            return f"right({value}, {-start})"

    def cut(offset: str) -> str:
        first = not_negative(offset)
        if kind == t.BINARY:
            return f"array_slice({value}, {first} + 1, {not_negative(f'{offset} + {length}')})"
        return f"substring({value}, {first} + 1, {not_negative(f'{offset} + {length} - {first}')})"

    from_end = f"{size_of(value, kind)} + {position}"
    return let(cut, f"CASE WHEN {position} < 0 THEN {from_end} ELSE {position}::BIGINT - sign({position}) END")


@scalar(
    takes=[TEXT_OR_BYTES, t.INT, optional(t.INT, _TO_THE_END)],
    returns=same_as(0),
    duckdb=_substring,
    aliases=["substr"],
)
def substring(str: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int) -> Column:
    """`len` characters from position `pos`, which counts from 1, or from the end if it is negative."""
    return call("substring", str, pos, len)


def substr(str: ColumnOrName, pos: ColumnOrName, len: ColumnOrName | None = None) -> Column:
    """Like `substring`; without `len`, up to the end."""
    return call("substr", str, pos, *given(len))


@scalar(takes=[TEXT_OR_BYTES, t.INT], formula="substring(_0, 1, _1)")
def left(str: ColumnOrName, len: ColumnOrName) -> Column:
    """The first `len` characters."""
    return call("left", str, len)


@scalar(
    takes=[t.STRING, t.INT],
    returns=t.STRING,
    duckdb=lambda _, text, count: f"right({text}, {not_negative(count)})",
    nullable=True,
)
def right(str: ColumnOrName, len: ColumnOrName) -> Column:
    """The last `len` characters."""
    return call("right", str, len)


def _overlay(call: Apply) -> str:
    if call.types[0] != call.types[1]:
        raise mismatch("DATA_DIFF_TYPES", "`overlay` takes two strings or two binary values, not one of each.")
    return "concat(substring(_0, 1, _2 - 1), _1, substring(_0, _2 + if(_3 < 0, length(_1), _3)))"


@scalar(takes=[TEXT_OR_BYTES, TEXT_OR_BYTES, t.INT, optional(t.INT, -1)], formula=_overlay)
def overlay(src: ColumnOrName, replace: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int = -1) -> Column:
    """`src`, with `replace` in place of the `len` characters from `pos`; by default, of as many as it has."""
    return call("overlay", src, replace, pos, len)


def _split_part(call: Apply, text: str, delimiter: str, number: str) -> str:
    part = f"split_part({text}, {delimiter}, {number})"
    if not call.known(1):
        whole = f"CASE WHEN {number} IN (1, -1) THEN {text} ELSE '' END"
        part = f"CASE WHEN {delimiter} = '' THEN {unless_null([text, number], whole)} ELSE {part} END"
    if call.known(2):
        return part
    error = fail("INVALID_INDEX_OF_ZERO", "'Parts are counted from 1, or from -1 at the end. There is no part 0.'")
    return f"CASE WHEN {number} = 0 THEN {unless_null([text, delimiter], error)} ELSE {part} END"


@scalar(takes=[t.STRING, t.STRING, t.INT], returns=t.STRING, duckdb=_split_part, nullable=True)
def split_part(src: ColumnOrName, delimiter: ColumnOrName, partNum: ColumnOrName) -> Column:
    """One of the parts between delimiters, counted from 1 or from -1 at the end; empty if there is none."""
    return call("split_part", src, delimiter, partNum)


def _up_to_delimiter(text: str, delimiter: str, count: int) -> str:
    """Occurrences of the delimiter may overlap."""
    if not delimiter or not count:
        return ""
    if count < 0:
        return _up_to_delimiter(text[::-1], delimiter[::-1], -count)[::-1]
    end = -1
    for _ in range(count):
        end = text.find(delimiter, end + 1)
        if end < 0:
            return text
    return text[:end]


def _substring_index(call: Apply, text: str, delimiter: str, count: str) -> str:
    parts = f"string_split({text}, {delimiter})"
    kept = f"CASE WHEN {count} < 0 THEN {parts}[{count}:] ELSE {parts}[:{count}] END"
    joined = unless_null([text, count], f"concat_ws({delimiter}, {kept})")
    written = call.known(1)
    if written and not any(written.startswith(written[start:]) for start in range(1, len(written))):
        return f"split_part({text}, {delimiter}, {count})" if call.known(2) in (1, -1) else joined
    exact = in_python(_up_to_delimiter, call, text, delimiter, count)
    return f"CASE WHEN length({delimiter}) = 1 THEN {joined} ELSE {exact} END"


@scalar(takes=[t.STRING, t.STRING, t.INT], returns=t.STRING, duckdb=_substring_index)
def substring_index(str: ColumnOrName, delim: str, count: int) -> Column:
    """What is before the `count`th delimiter; for a negative count, what is after that one from the end."""
    return call("substring_index", str, literal(delim), count)


def _trim(call: Apply, *args: str) -> str:
    name, text = call.function.name, args[-1]
    if len(args) == 2:
        return trimmed(name, text, call.known(0)) if call.known(0) else f"{name}({text}, {args[0]})"
    # Most strings have nothing to trim, and the test is three times as fast as trimming.
    return f"CASE WHEN starts_with({text}, ' ') OR ends_with({text}, ' ') THEN {name}({text}, ' ') ELSE {text} END"


def _trim_shown(side: str) -> Callable[..., str]:
    return lambda call, *args: f"TRIM({side} {args[0]} FROM {args[1]})" if args[1:] else f"{call.name}({args[0]})"


# In SQL the characters to remove, if they are given, come first.
for _name, _side in (("trim", "BOTH"), ("ltrim", "LEADING"), ("rtrim", "TRAILING")):
    define(_name, takes=[t.STRING, optional(t.STRING)], returns=t.STRING, duckdb=_trim, shown=_trim_shown(_side))


def trim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The string without the blanks, or the characters of `trim`, at both its ends."""
    return call("trim", *given(trim), col)


def ltrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The string without the blanks, or the characters of `trim`, at its start."""
    return call("ltrim", *given(trim), col)


def rtrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The string without the blanks, or the characters of `trim`, at its end."""
    return call("rtrim", *given(trim), col)


@scalar(takes=[t.STRING, optional(t.STRING)], formula=lambda call: "trim(_1, _0)" if call.args[1:] else "trim(_0)")
def btrim(str: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The same as `trim`."""
    return call("btrim", str, *given(trim))
