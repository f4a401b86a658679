"""How Avro lays out the values that have no parts.

A value's place is known only once all before it have been passed. So a coder can pass over one value or many, and
reads many at once from places that are known. Damaged data raises ValueError or IndexError.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyrite.model import types as t
from pyrite.native.arrow import array_of, arrow_type
from pyrite.native.buffers import as_arrow, flags, slots
from pyrite.storage.formats import decoding
from pyrite.storage.formats.avro import varints

_DECIMAL_BYTES = 16

Pieces = list[Any]
"""Arrays of bytes, or scalars, that give the values' encodings when they are joined row by row."""


class Data(NamedTuple):
    raw: bytes
    codes: np.ndarray
    """The same bytes."""


class Coder:
    """One type of a schema. Its `kind` is Spark's, and its arrays are internal ones."""

    kind: t.DataType
    width: int | None = None
    """In bytes, if all values have one."""

    def skip_one(self, data: Data, at: int) -> int:
        assert self.width is not None
        return at + self.width

    def skip(self, data: Data, at: np.ndarray) -> np.ndarray:
        assert self.width is not None
        return at + self.width

    def read(self, data: Data, at: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        """The values at rising positions, and the positions after them."""
        raise NotImplementedError

    def write(self, values: pa.Array) -> Pieces:
        """None of the values is NULL, unless this is a union or null."""
        raise NotImplementedError


class Constant(Coder):
    """It takes no bytes: null, or the default of a field that the file lacks."""

    width = 0

    def __init__(self, kind: t.DataType = t.VOID, value: Any = None) -> None:
        self.kind = kind
        self._value = array_of([value], kind)

    def read(self, data: Data, at: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        return self._value.take(as_arrow(np.zeros(len(at), np.int32))), at

    def write(self, values: pa.Array) -> Pieces:
        return []


class Boolean(Coder):
    kind, width = t.BOOLEAN, 1

    def read(self, data: Data, at: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        return as_arrow(data.codes[at] != 0), at + 1

    def write(self, values: pa.Array) -> Pieces:
        return [_rows_as_bytes(flags(values).view(np.uint8).reshape(-1, 1))]


class Floating(Coder):
    width: int

    def __init__(self, kind: t.DataType) -> None:
        self.kind, self.width = kind, 4 if kind == t.FLOAT else 8

    def read(self, data: Data, at: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        return as_arrow(_windows(data, at, self.width).view(f"<f{self.width}").ravel()), at + self.width

    def write(self, values: pa.Array) -> Pieces:
        return [_rows_as_bytes(slots(values, f"<f{self.width}").view(np.uint8).reshape(-1, self.width))]


class Integer(Coder):
    def __init__(self, kind: t.DataType, unit: int = 1) -> None:
        """`unit` is how many of Spark's units make one of the file's."""
        self.kind, self.unit = kind, unit
        self._dtype = f"int{arrow_type(kind).bit_width}"

    def skip_one(self, data: Data, at: int) -> int:
        raw = data.raw
        while raw[at] > 0x7F:
            at += 1
        return at + 1

    def skip(self, data: Data, at: np.ndarray) -> np.ndarray:
        return varints.skip(data.codes, at)

    def read(self, data: Data, at: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        numbers, at = varints.read(data.codes, at)
        limits = np.iinfo(self._dtype)
        if numbers.max(initial=0) > limits.max // self.unit or numbers.min(initial=0) < limits.min // self.unit:
            raise ValueError(f"a number is out of range for {t.sql_name(self.kind)}")
        return as_arrow((numbers * self.unit).astype(self._dtype)).view(arrow_type(self.kind)), at

    def write(self, values: pa.Array) -> Pieces:
        numbers = slots(values, self._dtype)
        return [varints.encode(numbers if self.unit == 1 else numbers // self.unit)]


class Enum(Integer):
    def __init__(self, symbols: Sequence[str]) -> None:
        self.kind = t.STRING
        self._symbols = decoding.strings([symbol.encode() for symbol in symbols])

    def read(self, data: Data, at: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        numbers, at = varints.read(data.codes, at)
        return self._symbols.take(as_arrow(numbers)), at

    def write(self, values: pa.Array) -> Pieces:
        numbers = pc.index_in(values, self._symbols)
        if numbers.null_count:
            raise ValueError(f"{values.filter(numbers.is_null())[0].as_py()!r} is not a symbol of the enum")
        return [varints.encode(slots(numbers, np.int32))]


class Bytes(Coder):
    """Text, bytes or a decimal: of a fixed width, or after its length."""

    def __init__(self, kind: t.DataType, width: int | None = None) -> None:
        self.kind, self.width = kind, width

    def skip_one(self, data: Data, at: int) -> int:
        length, at = varints.read_one(data.raw, at) if self.width is None else (self.width, at)
        if length < 0:
            raise ValueError("a length is negative")
        return at + length

    def _bounds(self, data: Data, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.width is not None:
            return at, at + self.width
        lengths, at = varints.read(data.codes, at)
        if lengths.view(np.uint64).max(initial=0) > len(data.raw):
            raise ValueError("a length is out of range")
        return at, at + lengths

    def skip(self, data: Data, at: np.ndarray) -> np.ndarray:
        return self._bounds(data, at)[1]

    def read(self, data: Data, at: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        starts, ends = self._bounds(data, at)
        if isinstance(self.kind, t.DecimalType):
            return _decimals(data, starts, ends, self.kind), ends
        # The values, and the gaps between them.
        bounds = np.append(np.stack([starts, ends], axis=1), len(data.raw))
        values = varints.binaries(bounds, data.raw).take(as_arrow(np.arange(0, 2 * len(at), 2)))
        return _as_text(values) if self.kind == t.STRING else values, ends

    def write(self, values: pa.Array) -> Pieces:
        if isinstance(self.kind, t.DecimalType):
            values = _decimal_bytes(values, self.width or decimal_width(self.kind))
        lengths = np.diff(slots(values, np.int32, extra=1))
        if self.width is not None and (lengths != self.width).any():
            raise ValueError(f"a value does not have the fixed size of {self.width} bytes")
        return [varints.encode(lengths)] * (self.width is None) + [values.view(pa.binary())]


def decimal_width(kind: t.DecimalType) -> int:
    return ((10**kind.precision).bit_length() + 8) // 8


def _windows(data: Data, at: np.ndarray, width: int) -> np.ndarray:
    """A row of bytes from each position."""
    return data.codes[at[:, None] + np.arange(width)]


def _rows_as_bytes(matrix: np.ndarray) -> pa.Array:
    return varints.binaries(np.arange(len(matrix) + 1) * matrix.shape[1], np.ascontiguousarray(matrix).ravel())


def _as_text(values: pa.Array) -> pa.Array:
    try:
        return values.cast(pa.string())
    except pa.ArrowInvalid:
        return decoding.strings([value.decode(errors="replace").encode() for value in values.to_pylist()])


def _decimals(data: Data, starts: np.ndarray, ends: np.ndarray, kind: t.DecimalType) -> pa.Array:
    """Avro has the highest byte first, and Arrow last."""
    lengths = ends - starts
    signs = (data.codes.take(starts, mode="clip").view(np.int8) >> 7).view(np.uint8) * (lengths > 0)
    matrix = np.repeat(signs, _DECIMAL_BYTES).reshape(-1, _DECIMAL_BYTES)
    for place in range(min(lengths.max(initial=0), _DECIMAL_BYTES)):
        matrix[:, place] = np.where(place < lengths, data.codes.take(ends - 1 - place, mode="clip"), signs)
    values = pa.Array.from_buffers(arrow_type(kind), len(starts), [None, pa.py_buffer(matrix.ravel())])
    values.validate(full=True)
    return values


def _decimal_bytes(values: pa.Array, width: int) -> pa.Array:
    matrix = slots(values, f"V{_DECIMAL_BYTES}").view(np.uint8).reshape(-1, _DECIMAL_BYTES)[:, ::-1]
    signs = (matrix[:, :1].view(np.int8) >> 7).view(np.uint8)
    padding = np.repeat(signs, max(width - _DECIMAL_BYTES, 0), axis=1)
    return _rows_as_bytes(np.concatenate([padding, matrix[:, -width:]], axis=1))
