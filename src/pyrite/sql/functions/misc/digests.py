"""Checksums and cryptographic hashes."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.model.errors import PySparkValueError, SparkRuntimeException
from pyrite.planner.functions import Apply, optional, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, given
from pyrite.sql.functions.strings.lowering import by_row, in_python, known

__all__ = ["crc32", "hmac", "md5", "sha", "sha1", "sha2"]

_SHA2_BITS = (0, 224, 256, 384, 512)
_HMAC_HASHES = ("MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512")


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


def _sha2_digest(data: bytes, bits: int) -> str | None:
    import hashlib

    return hashlib.new(f"sha{bits or 256}", data).hexdigest() if bits in _SHA2_BITS else None


def _sha2(call: Apply, data: str, bits: str) -> str:
    return f"sha256({data})" if known(call, 1) in (0, 256) else in_python(_sha2_digest, call, data, bits)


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


def _authentication_code(key: bytes, message: bytes, algorithm: str) -> bytes:
    from hmac import digest

    if not any(algorithm.upper() in (name, name.replace("-", "")) for name in _HMAC_HASHES):
        problem = f"The algorithm of `hmac` is one of {', '.join(_HMAC_HASHES)}, not {algorithm!r}."
        raise SparkRuntimeException(problem, "INVALID_PARAMETER_VALUE.HMAC_ALGORITHM")
    if not key:
        raise SparkRuntimeException("The key of `hmac` is empty.", "INVALID_PARAMETER_VALUE.HMAC_CRYPTO_ERROR")
    return digest(key, message, algorithm.lower().replace("-", ""))


@scalar(
    takes=[t.BINARY, t.BINARY, optional(t.STRING, "SHA-256")],
    returns=t.BINARY,
    duckdb=by_row(_authentication_code),
    nullable=True,
)
def hmac(key: ColumnOrName, message: ColumnOrName, algorithm: ColumnOrName | None = None) -> Column:
    """The message's authentication code under a secret key, by default with SHA-256."""
    return call("hmac", key, message, *given(algorithm))
