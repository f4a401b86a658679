"""The kernels of the AES functions. An encrypted value starts with its initialisation vector, if it has one."""

from __future__ import annotations

import os
import threading
from contextlib import suppress

from pyrite.model.errors import PySparkImportError, SparkRuntimeException

try:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM
except ImportError:
    _ADVICE = "The AES functions need the package `cryptography`, which Pyrite's extra `crypto` installs."
    raise PySparkImportError(_ADVICE, "PACKAGE_NOT_INSTALLED") from None

# For each mode: its padding, and the length of its initialisation vector.
_MODES = {"ECB": ("PKCS", 0), "CBC": ("PKCS", 16), "GCM": ("NONE", 12)}
_BLOCK = 16
_PADDINGS = [bytes([size] * size) for size in range(_BLOCK + 1)]


def _checked_mode(key: bytes, mode: str, padding: str, aad: bytes) -> str:
    if len(key) not in (16, 24, 32):
        message = f"An AES key has 16, 24 or 32 bytes, not {len(key)}."
        raise SparkRuntimeException(message, "INVALID_PARAMETER_VALUE.AES_KEY_LENGTH")
    mode = mode.upper()
    if mode not in _MODES or padding.upper() not in ("DEFAULT", _MODES[mode][0]):
        message = f"AES runs as ECB or CBC with the padding PKCS, or as GCM with NONE; not as {mode} with {padding}."
        raise SparkRuntimeException(message, "UNSUPPORTED_FEATURE.AES_MODE")
    if aad and mode != "GCM":
        raise SparkRuntimeException("Only GCM takes additional authenticated data.", "UNSUPPORTED_FEATURE.AES_MODE_AAD")
    return mode


class _Ciphers(threading.local):
    """Setting a cipher up takes longer than a value does, so a thread keeps those of its last key."""

    def __init__(self) -> None:
        self._settings: tuple[bytes, str, str, bool] | None = None

    def of(self, key: bytes, mode: str, padding: str, aad: bytes) -> _Ciphers:
        if (settings := (key, mode, padding, bool(aad))) != self._settings:
            self.mode = _checked_mode(key, mode, padding, aad)
            self.iv_size = _MODES[self.mode][1]
            self.gcm = AESGCM(key)
            cipher = Cipher(algorithms.AES(key), modes.CBC(bytes(_BLOCK)) if self.mode == "CBC" else modes.ECB())
            self.encrypt, self.decrypt = cipher.encryptor().update, cipher.decryptor().update
            self._settings = settings
        return self


_ciphers = _Ciphers()


def encrypt(data: bytes, key: bytes, mode: str, padding: str, iv: bytes, aad: bytes, _row: float) -> bytes:
    ciphers = _ciphers.of(key, mode, padding, aad)
    mode, size = ciphers.mode, ciphers.iv_size
    if iv and len(iv) != size:
        condition = "INVALID_PARAMETER_VALUE.AES_IV_LENGTH" if size else "UNSUPPORTED_FEATURE.AES_MODE_IV"
        raise SparkRuntimeException(f"The initialisation vector of {mode} has {size} bytes, not {len(iv)}.", condition)
    if mode == "GCM":
        iv = iv or os.urandom(size)
        return iv + ciphers.gcm.encrypt(iv, data, aad)
    padded = data + _PADDINGS[_BLOCK - len(data) % _BLOCK]
    if iv:
        return iv + Cipher(algorithms.AES(key), modes.CBC(iv)).encryptor().update(padded)
    # In CBC each encrypted block is the vector of the next. So a random block, encrypted, is a random vector.
    return ciphers.encrypt(os.urandom(size) + padded if size else padded)


def decrypt(data: bytes, key: bytes, mode: str, padding: str, aad: bytes) -> bytes:
    ciphers = _ciphers.of(key, mode, padding, aad)
    size = ciphers.iv_size
    if ciphers.mode == "GCM":
        with suppress(InvalidTag, ValueError):
            return ciphers.gcm.decrypt(data[:size], data[size:], aad)
    elif len(data) == size:
        return b""
    elif data and not len(data) % _BLOCK:
        padded = ciphers.decrypt(data)[size:]
        if 0 < padded[-1] <= _BLOCK and padded.endswith(_PADDINGS[padded[-1]]):
            return padded[: -padded[-1]]
    message = "A value can't be decrypted: it is damaged, or the key or the mode is wrong."
    raise SparkRuntimeException(message, "INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR")
