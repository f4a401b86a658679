"""The Kinesis Producer Library packs many of a user's records into one: a mark, a Protobuf message, and its MD5."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import md5
from typing import Any

_MARK = b"\xf3\x89\x9a\xc2"
_DIGEST_BYTES = 16
# The numbers of the message's fields, and those of a record's.
_KEYS, _RECORDS = 1, 3
_KEY_INDEX, _DATA = 1, 3


def unpacked(key: str | None, data: bytes) -> list[tuple[str | None, bytes]]:
    """The partition key and the data of each of the user's records in one of Kinesis's."""
    if not data.startswith(_MARK):
        return [(key, data)]
    message = data[len(_MARK) : -_DIGEST_BYTES]
    if md5(message, usedforsecurity=False).digest() != data[-_DIGEST_BYTES:]:
        return [(key, data)]
    fields = list(_fields(message))
    keys = [value.decode() for number, value in fields if number == _KEYS]
    records = [dict(_fields(value)) for number, value in fields if number == _RECORDS]
    return [(keys[record.get(_KEY_INDEX, 0)], record.get(_DATA, b"")) for record in records]


def _fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """These messages have only whole numbers and byte strings."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        number, position = _varint(message, position)
        if tag & 7:
            yield tag >> 3, message[position : position + number]
            position += number
        else:
            yield tag >> 3, number


def _varint(message: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    while message[position] & 0x80:
        value |= (message[position] & 0x7F) << shift
        position, shift = position + 1, shift + 7
    return value | message[position] << shift, position + 1
