"""Binary values written as text: base 64, base 32 and hexadecimal."""

from __future__ import annotations

import re

from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.settings import Setting, boolean
from pyrite.native.sql import fail, or_else
from pyrite.planner.functions import Apply, constant, define, mismatch, optional, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, given
from pyrite.sql.functions.strings.lowering import by_batch, in_python, in_python_unless_try

__all__ = ["base64", "from_base32", "to_base32", "to_binary", "try_to_binary", "unbase64"]

IN_LINES = Setting("spark.sql.chunkBase64String.enabled", "true", boolean)

_DIGIT = "[A-Za-z0-9+/]"
_BYTES_IN_A_LINE = 57


def _base64(call: Apply, data: str) -> str:
    if not IN_LINES.get(call.semantics.settings):
        return f"to_base64({data})"
    in_lines = rf"rtrim(regexp_replace(to_base64({data}), '.{{76}}', '\0' || e'\r\n', 'g'), e'\r\n')"
    return f"CASE WHEN octet_length({data}) > {_BYTES_IN_A_LINE} THEN {in_lines} ELSE to_base64({data}) END"


@scalar(takes=[t.BINARY], returns=t.STRING, duckdb=_base64)
def base64(col: ColumnOrName) -> Column:
    """The bytes in base 64, in lines of 76 characters."""
    return call("base64", col)


def _read_base64(text: str) -> bytes:
    """Other characters are skipped, and the padding may be missing."""
    from binascii import a2b_base64

    body, padding, rest = text.partition("=")
    digits = "".join(re.findall(_DIGIT + "+", body))
    left_over = len(digits) % 4
    is_padded_well = not padding or left_over == 3 or (left_over == 2 and rest.startswith("="))
    if left_over == 1 or not is_padded_well or re.search(_DIGIT, rest):
        raise IllegalArgumentException(f"{text!r} is not base 64: it ends in the wrong place.")
    return a2b_base64(digits + "==")


def _read_strict_base64(text: str) -> bytes:
    body, padding, rest = text.partition("=")
    unspaced = "".join(body.split()) + padding + rest
    if not re.fullmatch(f"(?:{_DIGIT}{{4}})*(?:{_DIGIT}{{2}}(?:==)?|{_DIGIT}{{3}}=?)?", unspaced):
        message = f"{text!r} is not base 64. `try_to_binary` gives NULL for such values."
        raise IllegalArgumentException(message, "CONVERSION_INVALID_INPUT")
    return _read_base64(text)


def _from_base64(text: str, exact: str) -> str:
    unbroken = rf"replace({text}, e'\r\n', '')"
    is_canonical = rf"regexp_full_match({text}, '(?:{_DIGIT}{{4}}(?:\r\n)?)*(?:{_DIGIT}{{2}}==|{_DIGIT}{{3}}=)?')"
    return f"CASE WHEN {is_canonical} THEN from_base64({unbroken}) ELSE {exact} END"


@scalar(
    takes=[t.STRING],
    returns=t.BINARY,
    duckdb=lambda call, text: _from_base64(text, in_python(_read_base64, call, text)),
)
def unbase64(col: ColumnOrName) -> Column:
    """The bytes that a string spells in base 64."""
    return call("unbase64", col)


@scalar(takes=[t.BINARY], returns=t.STRING, duckdb=by_batch("to_base32"))
def to_base32(col: ColumnOrName) -> Column:
    """The bytes in base 32."""
    return call("to_base32", col)


@scalar(takes=[t.STRING], returns=t.BINARY, duckdb=by_batch("from_base32"))
def from_base32(col: ColumnOrName) -> Column:
    """The bytes that a string spells in base 32."""
    return call("from_base32", col)


def _format_of(call: Apply) -> str | None:
    """None if the result is NULL."""
    written = call.value(1) if len(call.args) > 1 else "hex"
    name = written and written.lower()
    if name in (None, "hex", "base64", "utf-8", "utf8"):
        return name
    if call.is_try:
        return None
    raise mismatch("INVALID_ARG_VALUE", f"The format of `to_binary` is hex, base64 or utf-8, not {written!r}.")


def _to_binary(call: Apply, text: str, *_: str) -> str:
    match _format_of(call):
        case None:
            return "NULL"
        case "base64":
            return _from_base64(text, in_python_unless_try(_read_strict_base64, call, text))
        case "hex":
            data = f"CASE WHEN regexp_full_match({text}, '[0-9a-fA-F]*') THEN unhex({text}) END"
            advice = "' is not hexadecimal. `try_to_binary` gives NULL for such values.'"
            error = fail("CONVERSION_INVALID_INPUT@IllegalArgumentException", text, advice)
            return data if call.is_try else or_else(data, text, error)
    return f"encode({text})"


def _may_be_null(call: Apply) -> bool:
    return _format_of(call) != "base64" or call.is_try or call.args[0].nullable


for _name in ("to_binary", "try_to_binary"):
    define(
        _name,
        takes=[t.STRING, optional(constant(t.STRING))],
        returns=t.BINARY,
        duckdb=_to_binary,
        nullable=_may_be_null,
    )


def to_binary(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The bytes that a string spells in `hex` (the default), `base64` or `utf-8`."""
    return call("to_binary", col, *given(format))


def try_to_binary(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Like `to_binary`, but NULL where that would fail."""
    return call("try_to_binary", col, *given(format))
