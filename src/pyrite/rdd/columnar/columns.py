"""A batch of records of one shape, as an Arrow array for each leaf."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, repeat
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.compiler import shapes
from pyrite.compiler.shapes import Atom, Constant, Fields, Many, Shape, Tensor
from pyrite.compiler.values import Unsupported
from pyrite.engine import codec
from pyrite.model import types as t
from pyrite.model.collector import collector_paused
from pyrite.model.row import Row, make_rows
from pyrite.native.arrow import array_of, with_nulls
from pyrite.native.batches import batch_from
from pyrite.native.buffers import as_arrow, slots
from pyrite.native.convert.objects import python_values
from pyrite.native.tensors import as_block

_CONVERTED_AT_ONCE = 4096
_MAX_ARRAY_BYTES = 1 << 30
"""Arrow's offsets have 32 bits."""


class Misfit(Exception):
    """These records must be handled by the interpreter."""


class Columns(codec.Packed):
    def __init__(self, shape: Shape, leaves: Sequence[pa.Array], length: int) -> None:
        self.shape = shape
        self.leaves = leaves
        self.length = length

    @property
    def nbytes(self) -> int:
        return sum(leaf.nbytes for leaf in self.leaves)

    def __iter__(self) -> Iterator[Any]:
        starts = range(0, self.length, _CONVERTED_AT_ONCE)
        return chain.from_iterable(self.slice(start, _CONVERTED_AT_ONCE).records() for start in starts)

    def __reduce__(self) -> tuple[Any, ...]:
        return _loaded, (self.shape, codec.encode(batch_from(self.leaves, self.length)), self.length)

    def as_rows(self, schema: t.StructType) -> pa.RecordBatch | None:
        shape = self.shape
        if not isinstance(shape, Fields) or shape.container not in (tuple, Row) or len(shape.parts) != len(schema):
            return None
        for part, field in zip(shape.parts, schema, strict=True):
            if part not in (Atom(field.dataType), Atom(field.dataType, field.nullable)):
                return None
        return batch_from(self.leaves, self.length) if shape.names in (None, tuple(schema.names)) else None

    def records(self) -> list[Any]:
        with collector_paused():
            return _values(self.shape, iter(self.leaves), self.length)

    def slice(self, start: int, length: int) -> Columns:
        length = min(length, self.length - start)
        return Columns(self.shape, [leaf.slice(start, length) for leaf in self.leaves], length)

    def take(self, positions: np.ndarray) -> Columns:
        indices = as_arrow(positions)
        return Columns(self.shape, [leaf.take(indices) for leaf in self.leaves], len(positions))

    def parts(self) -> list[Columns]:
        """The columns of each field."""
        assert isinstance(self.shape, Fields)
        leaves = iter(self.leaves)
        return [Columns(part, [next(leaves) for _ in shapes.leaves_of(part)], self.length) for part in self.shape.parts]

    def as_shape(self, shape: Shape) -> Columns:
        """The same records in a shape that was unified with their own."""
        if shape == self.shape:
            return self
        if isinstance(shape, Fields):
            parts = [part.as_shape(wanted) for part, wanted in zip(self.parts(), shape.parts, strict=True)]
            return Columns(shape, [leaf for part in parts for leaf in part.leaves], self.length)
        if isinstance(shape, Atom) and isinstance(self.shape, Constant):
            one = Columns(shape, [array_of([self.shape.value], shape.kind)], 1)
            return one.take(np.zeros(self.length, "int32"))
        if isinstance(shape, Atom) or (
            isinstance(self.shape, Many) and self.shape.item == getattr(shape, "item", None)
        ):
            return Columns(shape, self.leaves, self.length)
        raise Misfit


def _loaded(shape: Shape, data: bytes, length: int) -> Columns:
    return Columns(shape, codec.decode(data).columns, length)


def paired(keys: Columns, values: Columns) -> Columns:
    return Columns(shapes.pair(keys.shape, values.shape), [*keys.leaves, *values.leaves], keys.length)


def concatenated(pieces: Sequence[Columns]) -> Columns:
    if len(pieces) == 1:
        return pieces[0]
    try:
        shape = shapes.unify_all([piece.shape for piece in pieces])
    except Unsupported:
        raise Misfit from None
    if sum(piece.nbytes for piece in pieces) > _MAX_ARRAY_BYTES:
        raise Misfit
    leaves = zip(*[piece.as_shape(shape).leaves for piece in pieces], strict=True)
    return Columns(shape, [pa.concat_arrays(arrays) for arrays in leaves], sum(piece.length for piece in pieces))


def items_of(lists: pa.Array, item: Shape) -> tuple[Columns, np.ndarray]:
    """All the items of some lists, and where each list starts among them, and the last one ends."""
    offsets = slots(lists, "int32", extra=1) if len(lists) else np.zeros(1, "int32")
    flat = lists.values.slice(offsets[0], offsets[-1] - offsets[0])
    count = len(shapes.leaves_of(item))
    return Columns(item, flat.flatten() if count > 1 else [flat] * count, len(flat)), offsets - offsets[0]


def lists_of(items: Columns, offsets: np.ndarray, container: type) -> Columns:
    """The reverse of `items_of`."""
    leaves = items.leaves or Columns(Constant.of(True), [], items.length).as_shape(Atom(t.BOOLEAN)).leaves
    flat = leaves[0] if len(leaves) == 1 else pa.StructArray.from_arrays(leaves, [f"f{n}" for n in range(len(leaves))])
    kind = pa.list_(pa.field("element", flat.type))
    lists = pa.ListArray.from_arrays(as_arrow(offsets.astype("int32")), flat, kind)
    return Columns(Many(items.shape, container), [lists], len(lists))


def _values(shape: Shape, leaves: Iterator[pa.Array], length: int) -> list[Any]:
    match shape:
        case Constant():
            return [shape.value] * length
        case Fields():
            columns = [_values(part, leaves, length) for part in shape.parts]
            return _records(shape, zip(*columns, strict=True) if columns else repeat((), length))
        case Many():
            items, offsets = items_of(lists := next(leaves), shape.item)
            flat = items.records()
            values = [flat[start:end] for start, end in pairwise(offsets.tolist())]
            return with_nulls(values if shape.container is list else list(map(shape.container, values)), lists)
        case Tensor():
            block = as_block(next(leaves), shape.dimensions)
            return list(map(np.ndarray.copy, block) if shape.dimensions else block)
    array = next(leaves)
    if shape.kind in (t.LONG, t.DOUBLE) and length and not array.null_count:
        return as_block(array).tolist()
    return python_values(array, shape.kind)


def _records(shape: Fields, rows: Iterable[tuple[Any, ...]]) -> list[Any]:
    if shape.container is Row:
        return make_rows(shape.names or (), rows)
    return list(rows if shape.container is tuple else map(shape.make, rows))
