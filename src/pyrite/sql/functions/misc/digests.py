"""Checksums and cryptographic hashes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import PySparkValueError, SparkRuntimeException
from pyrite.native.kernels import row_kernel
from pyrite.native.literals import literal
from pyrite.planner import constants
from pyrite.planner.functions import Apply, optional, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, given
from pyrite.sql.functions.strings.lowering import in_python

__all__ = ["crc32", "hmac", "md5", "sha", "sha1", "sha2"]

_SHA2_BITS = (0, 224, 256, 384, 512)
_HMAC_HASHES = ("MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512")
_HMAC_NAMES = {each: name.replace("-", "").lower() for name in _HMAC_HASHES for each in (name, name.replace("-", ""))}
_BLOCK = 64


@scalar(takes=[t.BINARY], returns=t.STRING, duckdb="md5({0})")
def md5(col: ColumnOrName) -> Column:
    """The MD5 digest, as 32 hexadecimal digits."""
    return call("md5", col)


@scalar(takes=[t.BINARY], returns=t.STRING, duckdb="sha1({0})", aliases=["sha"])
def sha1(col: ColumnOrName) -> Column:
    """The SHA-1 digest, as 40 hexadecimal digits."""
    return call("sha1", col)


def sha(col: ColumnOrName) -> Column:
    """The same as `sha1`."""
    return call("sha", col)


def _sha2_digest(algorithms: tuple[Any, ...], data: bytes, bits: int) -> str | None:
    return algorithms[_SHA2_BITS.index(bits)](data).hexdigest() if bits in _SHA2_BITS else None


def _sha2(call: Apply, data: str, bits: str) -> str:
    if call.known(1) in (0, 256):
        return f"sha256({data})"
    import hashlib

    algorithms = tuple(getattr(hashlib, f"sha{size or 256}") for size in _SHA2_BITS)
    return row_kernel(_sha2_digest, t.STRING, (data, t.BINARY), (bits, t.INT), constants=[algorithms])


@scalar(takes=[t.BINARY, t.INT], returns=t.STRING, duckdb=_sha2, nullable=True)
def sha2(col: ColumnOrName, numBits: int) -> Column:
    """The SHA-2 digest of 224, 256 (also 0), 384 or 512 bits, in hexadecimal."""
    if numBits not in _SHA2_BITS:
        raise PySparkValueError(f"`numBits` must be one of {_SHA2_BITS}, not {numBits}.", "VALUE_NOT_ALLOWED")
    return call("sha2", col, numBits)


def _crc32(call: Apply, data: str) -> str:
    import zlib

    return in_python(zlib.crc32, call, data)


@scalar(takes=[t.BINARY], returns=t.LONG, duckdb=_crc32)
def crc32(col: ColumnOrName) -> Column:
    """The CRC-32 checksum."""
    return call("crc32", col)


def _authentication_code(digest: Callable[..., bytes], key: bytes, message: bytes, algorithm: str) -> bytes:
    if algorithm.upper() not in _HMAC_NAMES:
        problem = f"The algorithm of `hmac` is one of {', '.join(_HMAC_HASHES)}, not {algorithm!r}."
        raise SparkRuntimeException(problem, "INVALID_PARAMETER_VALUE.HMAC_ALGORITHM")
    if not key:
        raise SparkRuntimeException("The key of `hmac` is empty.", "INVALID_PARAMETER_VALUE.HMAC_CRYPTO_ERROR")
    return digest(key, message, _HMAC_NAMES[algorithm.upper()])


def _hmac(call: Apply, key: str, message: str, algorithm: str) -> str:
    """With a constant key it is two of DuckDB's hashes, as RFC 2104 defines it."""
    import hashlib
    from hmac import digest

    name = _HMAC_NAMES.get((call.known(2) or "").upper())
    secret = constants.evaluate(call.args[0]) if call.args[0].is_constant else None
    if not secret or name not in ("md5", "sha1", "sha256"):
        arguments = zip((key, message, algorithm), call.types, strict=True)
        return row_kernel(_authentication_code, t.BINARY, *arguments, constants=[digest])
    block = (hashlib.new(name, secret).digest() if len(secret) > _BLOCK else secret).ljust(_BLOCK, b"\0")
    for pad in (0x36, 0x5C):
        message = f"unhex({name}({literal(bytes(byte ^ pad for byte in block), t.BINARY)} || {message}))"
    return message


@scalar(
    takes=[t.BINARY, t.BINARY, optional(t.STRING, "SHA-256")],
    returns=t.BINARY,
    duckdb=_hmac,
    nullable=True,
)
def hmac(key: ColumnOrName, message: ColumnOrName, algorithm: ColumnOrName | None = None) -> Column:
    """The message's authentication code under a secret key, by default with SHA-256."""
    return call("hmac", key, message, *given(algorithm))
