"""Between strings and their bytes."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException, SparkRuntimeException
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting, boolean
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import fail, or_else, unless_null
from pyrite.planner.calls import Cast
from pyrite.planner.functions import ANY, Apply, define, repeated, scalar, wrong_count
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
from pyrite.sql.functions.strings.lowering import coerced, is_ascii

__all__ = ["decode", "encode", "is_valid_utf8", "make_valid_utf8", "try_validate_utf8", "validate_utf8"]

ANY_CHARSET = Setting("spark.sql.legacy.javaCharsets", "false", boolean)
REPLACE_MALFORMED = Setting("spark.sql.legacy.codingErrorAction", "false", boolean)

_CHARSETS = ("iso-8859-1", "us-ascii", "utf-16", "utf-16be", "utf-16le", "utf-32", "utf-8")
_MARKS = {"utf-16": (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE), "utf-32": (codecs.BOM_UTF32_BE, codecs.BOM_UTF32_LE)}


@lru_cache(maxsize=64)
def _codec(any_charset: bool, charset: str) -> str:
    if any_charset or charset.lower() in _CHARSETS:
        with suppress(LookupError):
            return codecs.lookup(charset).name
    message = f"The charset must be one of {', '.join(_CHARSETS)}, not {charset!r}."
    raise IllegalArgumentException(message, "INVALID_PARAMETER_VALUE.CHARSET")


def _convert(any_charset: bool, errors: str, value: str | bytes, charset: str) -> str | bytes:
    """Encodes a string, or decodes bytes. Without a byte order mark, Java's order is big-endian."""
    codec = _codec(any_charset, charset)
    big_endian = codec + "-be" * (codec in _MARKS)
    try:
        if isinstance(value, str):
            return ("\ufeff" + value if codec == "utf-16" and value else value).encode(big_endian, errors)
        return value.decode(codec if value.startswith(_MARKS.get(codec, ())) else big_endian, errors)
    except UnicodeError:
        message = f"A value can't be converted with the charset {charset}."
        raise SparkRuntimeException(message, "MALFORMED_CHARACTER_CODING") from None


def _conversion(call: Apply, value: str, charset: str) -> str:
    settings = call.semantics.settings
    constants = [ANY_CHARSET.get(settings), "replace" if REPLACE_MALFORMED.get(settings) else "strict"]
    exact = row_kernel(_convert, call.type, (value, call.types[0]), (charset, t.STRING), constants=constants)
    name = (call.known(1) or "").lower()
    if name in ("iso-8859-1", "us-ascii"):
        # As text, a byte that is not printable ASCII takes four characters.
        text = value if call.type == t.BINARY else f"CAST({value} AS VARCHAR)"
        is_same = is_ascii(value) if call.type == t.BINARY else f"strlen({text}) = octet_length({value})"
        return f"CASE WHEN {is_same} THEN {call.function.name}({value}) ELSE {exact} END"
    if name != "utf-8":
        return exact
    return f"encode({value})" if call.type == t.BINARY else or_else(f"TRY(decode({value}))", value, exact)


@scalar(takes=[t.STRING, t.STRING], returns=t.BINARY, duckdb=_conversion, nullable=True)
def encode(col: ColumnOrName, charset: str) -> Column:
    """The string's bytes in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32."""
    return call("encode", col, literal(charset))


@scalar(takes=[t.BINARY, t.STRING], returns=t.STRING, duckdb=_conversion, nullable=True)
def decode(col: ColumnOrName, charset: str) -> Column:
    """The string that the bytes spell in one of the charsets of `encode`."""
    return call("decode", col, literal(charset))


def _look_up(call: Apply) -> str:
    last = len(call.args) - 1
    branches = " ".join(f"WHEN _0 <=> _{search} THEN _{search + 1}" for search in range(1, last, 2))
    default = f"_{last}" if last % 2 else "CAST(NULL AS STRING)"
    return f"CASE {branches} ELSE {default} END"


# SQL's other `decode`: a value, pairs of what to look for and what to give, and perhaps a default.
define("decode", when=lambda *kinds: len(kinds) > 2, takes=[repeated(ANY)], formula=_look_up)


def _as_it_was_read(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    """A cast to string mends invalid bytes, so the checks look at the binary value under it."""
    if len(args) != 1:
        raise wrong_count("a UTF-8 check", "one string")
    [arg] = args
    source = arg.child if isinstance(arg, Cast) and arg.type == t.STRING else arg
    text = coerced("a UTF-8 check", arg, t.STRING, semantics)
    return [text, source if source.type == t.BINARY else text]


def _define_check(name: str, returns: t.DataType, lower: Callable[[str, str], str]) -> None:
    """`lower` gets the value, and the same as a string that is NULL if it is not valid."""

    def duckdb(call: Apply, _: str, value: str) -> str:
        return lower(value, f"TRY(decode({value}))" if call.types[1] == t.BINARY else value)

    define(name, takes=_as_it_was_read, returns=returns, duckdb=duckdb, nullable=True, shown=name + "({0})")


def _refuse(value: str) -> str:
    return fail("INVALID_UTF8_STRING@IllegalArgumentException", "'These bytes are not UTF-8: '", f"hex({value})")


_define_check("is_valid_utf8", t.BOOLEAN, lambda value, valid: unless_null([value], f"{valid} IS NOT NULL"))
_define_check("validate_utf8", t.STRING, lambda value, valid: or_else(valid, value, _refuse(value)))
_define_check("try_validate_utf8", t.STRING, lambda _, valid: valid)


def is_valid_utf8(str: ColumnOrName) -> Column:
    """Whether the value's bytes are valid UTF-8."""
    return call("is_valid_utf8", str)


def validate_utf8(str: ColumnOrName) -> Column:
    """The value as a string if it is valid UTF-8; else an error."""
    return call("validate_utf8", str)


def try_validate_utf8(str: ColumnOrName) -> Column:
    """The value as a string if it is valid UTF-8; else NULL."""
    return call("try_validate_utf8", str)


@scalar(takes=[t.STRING], formula="_0", nullable=True)
def make_valid_utf8(str: ColumnOrName) -> Column:
    """The value as a string, with U+FFFD in place of bytes that are not UTF-8."""
    return call("make_valid_utf8", str)
