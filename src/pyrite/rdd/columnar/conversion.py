"""Makes columns of records, where that loses nothing: neither a value nor its exact class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.compiler import shapes
from pyrite.compiler.shapes import KINDS, Atom, Constant, Fields, Leaf, Many, Tensor
from pyrite.compiler.values import is_named_tuple
from pyrite.model import types as t
from pyrite.model.row import Row
from pyrite.native.arrow import arrow_type
from pyrite.native.buffers import as_arrow
from pyrite.native.convert.plain import plain_array
from pyrite.native.tensors import from_block
from pyrite.rdd.columnar.columns import Columns, Misfit, concatenated, lists_of
from pyrite.rdd.columnar.sources import BATCH_RECORDS, Convertible, batch_bytes, objects
from pyrite.rdd.groups import ResultIterable

_MAX_DEPTH = 6
_MAX_FIELDS = 256
_MAX_TEXT_BYTES = 1 << 30
_LIMIT = 1 << 62
_AT_HAND = (list, zip)
"""The batches of caches and shuffles. Reading them runs no function."""


def from_lines(data: bytes) -> Columns | None:
    if len(data) > _MAX_TEXT_BYTES:
        return None
    if not data.isascii() and not _is_utf8(data):
        data = data.decode(errors="replace").encode()
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    offsets = np.zeros(len(ends) + 1, "int32")
    offsets[1:] = ends - np.arange(len(ends))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data.replace(b"\n", b""))]
    return Columns(Atom(t.STRING), [pa.Array.from_buffers(pa.string(), len(ends), buffers)], len(ends))


def _is_utf8(data: bytes) -> bool:
    """Arrow tells several times as fast as decoding would."""
    buffers = [None, pa.py_buffer(np.array([0, len(data)], "int32")), pa.py_buffer(data)]
    try:
        pa.Array.from_buffers(pa.string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def from_range(values: range) -> Columns | None:
    if max(abs(values.start), abs(values.stop), abs(values.step)) >= _LIMIT:
        return None
    numbers = values.start + np.arange(len(values), dtype="int64") * values.step
    return Columns(Atom(t.LONG), [as_arrow(numbers)], len(values))


def from_rows(batch: pa.RecordBatch, schema: t.StructType) -> Columns:
    leaves = [_from_column(array, field.dataType) for array, field in zip(batch.columns, schema, strict=False)]
    shape = Fields(Row, tuple(schema.names), tuple(leaf for leaf, _ in leaves))
    return Columns(shape, [array for _, array in leaves], len(batch))


def _from_column(array: pa.Array, kind: t.DataType) -> tuple[Leaf, pa.Array]:
    is_optional = array.null_count > 0
    if isinstance(kind, t.ArrayType) and (item := shapes.python_type(kind.elementType)) in shapes.CLASSES:
        leaf = Many(Atom(item, array.values.null_count > 0), list, is_optional)
        return leaf, array.cast(arrow_type(t.ArrayType(item)))
    wide = shapes.python_type(kind)
    return Atom(wide, is_optional), array if wide == kind else array.cast(arrow_type(wide))


def from_records(records: Sequence[Any]) -> Columns | None:
    try:
        return _converted(records, _MAX_DEPTH)
    except Misfit:
        return None


def _converted(values: Sequence[Any], depth: int) -> Columns:
    classes = set(map(type, values))
    if classes == {type(None)}:
        return Columns(Constant.of(None), [], len(values))
    if len(present := classes - {type(None)}) != 1 or not depth:
        raise Misfit
    (kind,) = present
    if kind in KINDS and (array := plain_array(values, arrow_type(KINDS[kind]))) is not None:
        return Columns(Atom(KINDS[kind], len(classes) > 1), [array], len(values))
    if len(classes) > 1:
        raise Misfit
    if kind in (np.ndarray, np.float64, np.int64):
        return _tensors(values)
    if kind is list or (kind is ResultIterable and all(type(value.data) is list for value in values)):
        items = _converted(list(chain.from_iterable(values)), depth - 1)
        return lists_of(items, np.cumsum([0, *map(len, values)]), kind)
    return _fields(values, kind, depth)


def _tensors(values: Sequence[Any]) -> Columns:
    first = values[0]
    is_alike = all(value.dtype is first.dtype and value.shape == first.shape for value in values)
    is_array_of_none = type(first) is np.ndarray and not (first.ndim and first.size)
    if not is_alike or is_array_of_none or first.dtype not in (np.float64, np.int64):
        raise Misfit
    if first.ndim > 1 and not all(value.flags.c_contiguous for value in values):
        raise Misfit
    return Columns(Tensor(first.dtype.name, first.shape), [from_block(np.array(values))], len(values))


def _fields(values: Sequence[Any], kind: type, depth: int) -> Columns:
    if not (kind in (tuple, Row, dict) or is_named_tuple(kind)) or not all(map(shapes.is_container, values[:1])):
        raise Misfit
    if len(set(map(len, values))) > 1 or len(values[0]) > _MAX_FIELDS:
        raise Misfit
    names = shapes.names_of(values[0])
    if names is not None and not all(shapes.is_container(v) and shapes.names_of(v) == names for v in values):
        raise Misfit
    rows = [value.values() for value in values] if kind is dict else values
    parts = [_converted(column, depth - 1) for column in zip(*rows, strict=True)]
    shape = Fields(kind, names, tuple(part.shape for part in parts))
    return Columns(shape, [leaf for part in parts for leaf in part.leaves], len(values))


def as_columns(batches: Iterable[Iterable[Any]]) -> Iterator[Iterable[Any]]:
    """The batches as `Columns` where they fit, with small ones joined. A lazy batch is left as it is."""
    held: list[Columns] = []
    length = size = 0
    for batch in chain.from_iterable(objects(each) if type(each) in _AT_HAND else [each] for each in batches):
        batch = batch.columns or batch if isinstance(batch, Convertible) else batch
        if held and not (isinstance(batch, Columns) and batch.shape == held[0].shape):
            yield concatenated(held)
            held, length, size = [], 0, 0
        if not isinstance(batch, Columns):
            yield batch
        elif batch.length:
            held.append(batch)
            length, size = length + batch.length, size + batch.nbytes
            if length >= BATCH_RECORDS // 8 or size >= batch_bytes() // 2:
                yield concatenated(held)
                held, length, size = [], 0, 0
    if held:
        yield concatenated(held)
