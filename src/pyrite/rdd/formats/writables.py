"""Hadoop's `Writable` encodings of the types that Spark converts to and from Python's."""

from __future__ import annotations

import struct
from collections.abc import Callable
from io import BytesIO
from typing import Any, BinaryIO, NamedTuple

from pyrite.model.errors import PySparkTypeError, not_implemented

_PACKAGE = "org.apache.hadoop.io."
INT = struct.Struct(">i")


class Writable(NamedTuple):
    name: str
    holds: type | tuple[type, ...]
    write: Callable[[Any], bytes]
    read: Callable[[BinaryIO], Any]

    def encode(self, value: Any) -> bytes:
        try:
            if isinstance(value, self.holds):
                return self.write(value)
        except (struct.error, OverflowError):
            pass
        message = f"The value {value!r:.100} does not fit {self.name}, the one class that its column has in the file."
        raise PySparkTypeError(message)

    def decode(self, data: bytes) -> Any:
        return self.read(BytesIO(data))


def read_exactly(stream: BinaryIO, length: int) -> bytes:
    if length < 0 or len(data := stream.read(length)) != length:
        raise EOFError("it is cut short")
    return data


def read_int(stream: BinaryIO) -> int:
    return INT.unpack(read_exactly(stream, INT.size))[0]


def write_varint(number: int) -> bytes:
    """One byte if the number is small. Else a byte for its sign and length, and then its magnitude."""
    if -112 <= number <= 127:
        return number.to_bytes(1, signed=True)
    base, magnitude = (-112, number) if number >= 0 else (-120, ~number)
    if magnitude >> 63:
        raise OverflowError
    length = (magnitude.bit_length() + 7) // 8
    return (base - length).to_bytes(1, signed=True) + magnitude.to_bytes(length)


def read_varint(stream: BinaryIO) -> int:
    first = int.from_bytes(read_exactly(stream, 1), signed=True)
    if first >= -112:
        return first
    if first >= -120:
        return int.from_bytes(read_exactly(stream, -112 - first))
    return ~int.from_bytes(read_exactly(stream, -120 - first))


def write_sized(data: bytes) -> bytes:
    return write_varint(len(data)) + data


def read_sized(stream: BinaryIO) -> bytes:
    return read_exactly(stream, read_varint(stream))


def _fixed(name: str, holds: type | tuple[type, ...], layout: str) -> Writable:
    form = struct.Struct(layout)
    return Writable(_PACKAGE + name, holds, form.pack, lambda stream: form.unpack(read_exactly(stream, form.size))[0])


# The classes that every MapWritable knows by number. It declares any other itself.
_NUMBERED = {
    -126: "BooleanWritable",
    -125: "BytesWritable",
    -124: "FloatWritable",
    -123: "IntWritable",
    -122: "LongWritable",
    -121: "MapWritable",
    -119: "NullWritable",
    -116: "Text",
    -114: "VIntWritable",
    -113: "VLongWritable",
}


def _write_map(mapping: dict[Any, Any]) -> bytes:
    numbers = {_PACKAGE + name: number for number, name in _NUMBERED.items()}
    declared: list[bytes] = []
    entries = []
    for item in (item for pair in mapping.items() for item in pair):
        writable = writable_for(item)
        if writable.name not in numbers:
            numbers[writable.name] = len(declared) + 1
            declared.append(struct.pack(">bH", len(declared) + 1, len(writable.name)) + writable.name.encode())
        entries.append(numbers[writable.name].to_bytes(1, signed=True) + writable.encode(item))
    return b"".join([bytes([len(declared)]), *declared, INT.pack(len(mapping)), *entries])


def _read_map(stream: BinaryIO) -> dict[Any, Any]:
    names = {number: _PACKAGE + name for number, name in _NUMBERED.items()}
    for _ in range(read_exactly(stream, 1)[0]):
        number, length = struct.unpack(">bH", read_exactly(stream, 3))
        names[number] = read_exactly(stream, length).decode()

    def read_item() -> Any:
        number = int.from_bytes(read_exactly(stream, 1), signed=True)
        return named(names.get(number, f"number {number}")).read(stream)

    return {read_item(): read_item() for _ in range(read_int(stream))}


NULL = Writable(_PACKAGE + "NullWritable", type(None), lambda _: b"", lambda _: None)
BYTES = Writable(
    _PACKAGE + "BytesWritable",
    (bytes, bytearray),
    lambda data: INT.pack(len(data)) + data,
    lambda stream: bytearray(read_exactly(stream, read_int(stream))),
)
_INT = _fixed("IntWritable", int, ">i")
# In the order in which they are tried for a Python value.
_WRITABLES = [
    NULL,
    BYTES,
    _fixed("BooleanWritable", bool, ">?"),
    _fixed("LongWritable", int, ">q"),
    _fixed("DoubleWritable", float, ">d"),
    Writable(
        _PACKAGE + "Text", str, lambda s: write_sized(s.encode()), lambda f: read_sized(f).decode(errors="replace")
    ),
    Writable(_PACKAGE + "MapWritable", dict, _write_map, _read_map),
    _INT,
    _fixed("FloatWritable", float, ">f"),
    _fixed("ShortWritable", int, ">h"),
    _fixed("ByteWritable", int, ">b"),
    Writable(_PACKAGE + "VIntWritable", int, write_varint, read_varint),
    Writable(_PACKAGE + "VLongWritable", int, write_varint, read_varint),
]


def named(name: str) -> Writable:
    for writable in _WRITABLES:
        if writable.name == name:
            return writable
    raise not_implemented(f"the Writable class {name}")


def writable_for(value: Any) -> Writable:
    if type(value) is int and -(2**31) <= value < 2**31:
        return _INT
    for writable in _WRITABLES:
        if isinstance(value, writable.holds):
            return writable
    raise not_implemented(f"a Writable class for {type(value).__name__}; use saveAsPickleFile")
