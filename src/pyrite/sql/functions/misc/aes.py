"""The kernels of the AES functions. An encrypted value starts with its initialisation vector, if it has one."""

from __future__ import annotations

import os

from pyrite.model.errors import PySparkImportError, SparkRuntimeException

try:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    from cryptography.hazmat.primitives.padding import PKCS7
except ImportError:
    _ADVICE = "The AES functions need the package `cryptography`, which Pyrite's extra `crypto` installs."
    raise PySparkImportError(_ADVICE, "PACKAGE_NOT_INSTALLED") from None

# For each mode: its padding, and the length of its initialisation vector.
_MODES = {"ECB": ("PKCS", 0), "CBC": ("PKCS", 16), "GCM": ("NONE", 12)}
_BLOCKS = PKCS7(128)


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


def _block_cipher(key: bytes, iv: bytes) -> Cipher[modes.CBC | modes.ECB]:
    return Cipher(algorithms.AES(key), modes.CBC(iv) if iv else modes.ECB())


def encrypt(data: bytes, key: bytes, mode: str, padding: str, iv: bytes, aad: bytes, _row: float) -> bytes:
    mode = _checked_mode(key, mode, padding, aad)
    size = _MODES[mode][1]
    if iv and len(iv) != size:
        condition = "INVALID_PARAMETER_VALUE.AES_IV_LENGTH" if size else "UNSUPPORTED_FEATURE.AES_MODE_IV"
        raise SparkRuntimeException(f"The initialisation vector of {mode} has {size} bytes, not {len(iv)}.", condition)
    iv = iv or os.urandom(size)
    if mode == "GCM":
        return iv + AESGCM(key).encrypt(iv, data, aad)
    padder, encryptor = _BLOCKS.padder(), _block_cipher(key, iv).encryptor()
    return iv + encryptor.update(padder.update(data) + padder.finalize()) + encryptor.finalize()


def decrypt(data: bytes, key: bytes, mode: str, padding: str, aad: bytes) -> bytes:
    mode = _checked_mode(key, mode, padding, aad)
    size = _MODES[mode][1]
    iv, body = data[:size], data[size:]
    try:
        if mode == "GCM":
            return AESGCM(key).decrypt(iv, body, aad)
        if len(data) == size:
            return b""
        decryptor, unpadder = _block_cipher(key, iv).decryptor(), _BLOCKS.unpadder()
        return unpadder.update(decryptor.update(body) + decryptor.finalize()) + unpadder.finalize()
    except (InvalidTag, ValueError):
        message = "A value can't be decrypted: it is damaged, or the key or the mode is wrong."
        raise SparkRuntimeException(message, "INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR") from None
