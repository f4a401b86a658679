"""Functions that look at single characters: lengths, letter case, code points and substitutions."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.native.sql import each
from pyrite.planner.functions import Apply, same_as, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
from pyrite.sql.functions.strings.lowering import TEXT_OR_BYTES, in_python, is_ascii, size_of

__all__ = [
    "ascii",
    "bit_length",
    "char",
    "char_length",
    "character_length",
    "chr",
    "initcap",
    "lcase",
    "length",
    "lower",
    "octet_length",
    "reverse",
    "translate",
    "ucase",
    "upper",
]

# DuckDB maps one letter to one. These become several, or depend on their neighbours.
_SPECIAL_UPPER = r"[\x{149}\x{1F0}\x{390}\x{3B0}\x{587}\x{1E96}-\x{1E9A}\x{1F50}-\x{1FFC}\x{FB00}-\x{FB17}]"
_SPECIAL_LOWER = r"[\x{130}\x{3A3}]"


@scalar(
    takes=[TEXT_OR_BYTES],
    returns=t.INT,
    duckdb=lambda call, value: size_of(value, call.types[0]),
    aliases=["len", "char_length", "character_length"],
)
def length(col: ColumnOrName) -> Column:
    """The number of characters of a string, or of bytes of a binary value."""
    return call("length", col)


def char_length(str: ColumnOrName) -> Column:
    """The same as `length`."""
    return call("char_length", str)


def character_length(str: ColumnOrName) -> Column:
    """The same as `length`."""
    return call("character_length", str)


@scalar(
    takes=[TEXT_OR_BYTES],
    returns=t.INT,
    duckdb=lambda call, value: f"octet_length({value})" if call.types[0] == t.BINARY else f"strlen({value})",
)
def octet_length(col: ColumnOrName) -> Column:
    """The number of bytes, in UTF-8 for a string."""
    return call("octet_length", col)


@scalar(takes=[TEXT_OR_BYTES], formula="octet_length(_0) * 8")
def bit_length(col: ColumnOrName) -> Column:
    """The number of bits, in UTF-8 for a string."""
    return call("bit_length", col)


def _upper(call: Apply, text: str) -> str:
    return (
        f"CASE WHEN {is_ascii(text)} THEN upper({text}) "
        f"WHEN regexp_matches({text}, '{_SPECIAL_UPPER}') THEN {in_python(str.upper, call, text, raises=False)} "
        f"ELSE upper(replace({text}, 'ß', 'SS')) END"
    )


def _lower(call: Apply, text: str) -> str:
    return (
        f"CASE WHEN {is_ascii(text)} THEN lower({text}) "
        f"WHEN regexp_matches({text}, '{_SPECIAL_LOWER}') THEN {in_python(str.lower, call, text, raises=False)} "
        f"ELSE lower({text}) END"
    )


@scalar(takes=[t.STRING], returns=t.STRING, duckdb=_upper, aliases=["ucase"])
def upper(col: ColumnOrName) -> Column:
    """The string in upper case."""
    return call("upper", col)


def ucase(str: ColumnOrName) -> Column:
    """The same as `upper`."""
    return call("ucase", str)


@scalar(takes=[t.STRING], returns=t.STRING, duckdb=_lower, aliases=["lcase"])
def lower(col: ColumnOrName) -> Column:
    """The string in lower case."""
    return call("lower", col)


def lcase(str: ColumnOrName) -> Column:
    """The same as `lower`."""
    return call("lcase", str)


def _capitalize_words(text: str) -> str:
    return " ".join(map(str.capitalize, text.split(" ")))


def _initcap(call: Apply, text: str) -> str:
    words = each(f"string_split(lower({text}), ' ')", lambda word: f"upper(left({word}, 1)) || substr({word}, 2)")
    # Beyond these, a title-case letter may differ from the upper-case one.
    is_simple = rf"regexp_full_match({text}, '[\x00-\xDE\xE0-\x{{12F}}\x{{131}}-\x{{148}}\x{{14A}}-\x{{1C3}}]*')"
    exact = in_python(_capitalize_words, call, text, raises=False)
    return f"CASE WHEN {is_simple} THEN concat_ws(' ', {words}) ELSE {exact} END"


@scalar(takes=[t.STRING], returns=t.STRING, duckdb=_initcap)
def initcap(col: ColumnOrName) -> Column:
    """The string in lower case, with a capital at its start and after each blank."""
    return call("initcap", col)


def _backwards(value: str | bytes) -> str | bytes:
    return value[::-1]


def _reverse(call: Apply, value: str) -> str:
    exact = in_python(_backwards, call, value, raises=False)
    if call.type == t.BINARY:
        return exact
    # DuckDB keeps together what shows as one character, such as a letter and its accent.
    return f"CASE WHEN {is_ascii(value)} THEN reverse({value}) ELSE {exact} END"


@scalar(takes=[TEXT_OR_BYTES], returns=same_as(0), duckdb=_reverse)
def reverse(col: ColumnOrName) -> Column:
    """A string, a binary value or an array, backwards."""
    return call("reverse", col)


@scalar(takes=[t.STRING], returns=t.INT, duckdb="ascii({0})")
def ascii(col: ColumnOrName) -> Column:
    """The code point of the first character; 0 for an empty string."""
    return call("ascii", col)


@scalar(
    takes=[t.LONG],
    returns=t.STRING,
    duckdb="CASE WHEN {0} < 0 THEN '' ELSE chr(CAST({0} % 256 AS INTEGER)) END",
    aliases=["char"],
)
def chr(n: ColumnOrName) -> Column:
    """The character whose code is the number modulo 256; empty for a negative number."""
    return call("chr", n)


def char(col: ColumnOrName) -> Column:
    """The same as `chr`."""
    return call("char", col)


@scalar(takes=[t.STRING, t.STRING, t.STRING], returns=t.STRING, duckdb="translate({args})")
def translate(srcCol: ColumnOrName, matching: str, replace: str) -> Column:
    """Each character of `matching` becomes the one at the same place in `replace`, or goes if there is none."""
    return call("translate", srcCol, literal(matching), literal(replace))
