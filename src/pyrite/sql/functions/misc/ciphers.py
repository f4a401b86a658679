"""Encryption with AES."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.native.kernels import row_kernel
from pyrite.planner.functions import Apply, define, optional, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call
from pyrite.sql.functions.strings.lowering import in_python_unless_try, or_defaults

__all__ = ["aes_decrypt", "aes_encrypt", "try_aes_decrypt"]

_DEFAULTS = ["GCM", "DEFAULT", ""]
_TAKES = [t.BINARY, t.BINARY, optional(t.STRING, "GCM"), optional(t.STRING, "DEFAULT"), optional(t.BINARY, "")]


def _encrypt(call: Apply, *args: str) -> str:
    from pyrite.sql.functions.misc.aes import encrypt

    # The last argument keeps DuckDB from reusing one result, and so one random vector, for equal rows.
    return row_kernel(encrypt, t.BINARY, *zip(args, call.types, strict=True), ("random()", t.DOUBLE))


@scalar(takes=[*_TAKES, optional(t.BINARY, "")], returns=t.BINARY, duckdb=_encrypt, nullable=True)
def aes_encrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    iv: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """The value, encrypted in the mode GCM (the default), CBC or ECB. It needs the extra `crypto`."""
    return call("aes_encrypt", input, key, *or_defaults([mode, padding, iv, aad], [*_DEFAULTS, ""]))


def _decrypt(call: Apply, *args: str) -> str:
    from pyrite.sql.functions.misc.aes import decrypt

    return in_python_unless_try(decrypt, call, *args)


for _name in ("aes_decrypt", "try_aes_decrypt"):
    define(_name, takes=_TAKES, returns=t.BINARY, duckdb=_decrypt, nullable=True)


def aes_decrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """The bytes that `aes_encrypt` was given."""
    return call("aes_decrypt", input, key, *or_defaults([mode, padding, aad], _DEFAULTS))


def try_aes_decrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """Like `aes_decrypt`, but NULL where that would fail."""
    return call("try_aes_decrypt", input, key, *or_defaults([mode, padding, aad], _DEFAULTS))
