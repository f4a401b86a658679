"""Turns functions and batches into bytes. A batch is a list of records, an Arrow record batch, or `Packed`."""

from __future__ import annotations

import pickle
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyrite.model.types import StructType

Batch = Any

# A pickle starts with this byte; an Arrow stream starts with 0xFF.
_PICKLE_MARK = 0x80
_TARGET_BATCH_BYTES = 1 << 18

_pickling = threading.local()


class Packed:
    """Python records in a form of their own, such as columns. No task can change them, and iterating unpacks them."""

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError

    def for_storage(self) -> Packed | None:
        """The form in which to cache them, if not as a list."""
        return self

    def as_rows(self, schema: StructType) -> Batch | None:
        """An internal Arrow batch, if the records are rows that need no conversion."""
        return None


class Batched(chain[Any]):
    """An iterator of records. A reader that can use their batches takes those instead, with `batches_of`."""

    _untouched: list[Iterator[Iterable[Any]]]

    @classmethod
    def of(cls, batches: Iterable[Iterable[Any]]) -> Batched:
        untouched = [iter(batches)]
        records: Any = cls.from_iterable(_taken_on_first_use(untouched))
        records._untouched = untouched
        return records


def _taken_on_first_use(holder: list[Iterator[Any]]) -> Iterator[Any]:
    yield from holder.pop()


def batches_of(records: Iterable[Any]) -> Iterator[Iterable[Any]]:
    """The batches of an iterator that nothing has read from; or else the records as one."""
    return records._untouched.pop() if type(records) is Batched and records._untouched else iter([records])


def peeked(batches: Iterator[Any]) -> tuple[Any, Iterator[Any]]:
    """The first batch, or None; and all of them."""
    first = next(batches, None)
    return first, batches if first is None else chain(iter([first]), batches)


def dumps(value: object) -> bytes:
    """Pickle a value, with the functions and classes that the user's script defines."""
    from pyrite.engine import pickling

    return pickling.dump_value(value)


def dumps_with_needs(value: object) -> tuple[bytes, list[object]]:
    """The pickle, and the objects that must stay alive for as long as it may be loaded."""
    outer, _pickling.needs = getattr(_pickling, "needs", None), []
    try:
        return dumps(value), _pickling.needs
    finally:
        _pickling.needs = outer


def declare_need(owner: object) -> bool:
    """Called while `owner` is pickled. Returns whether the pickle's holder will keep it alive."""
    needs = getattr(_pickling, "needs", None)
    if needs is not None:
        needs.append(owner)
    return needs is not None


def encode(batch: Batch) -> bytes:
    if isinstance(batch, list):
        from pyrite.engine import pickling

        return pickling.dump_batch(batch)
    if isinstance(batch, Packed):
        return dumps(batch)
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue().to_pybytes()


def decode(data: bytes | memoryview) -> Batch:
    if data[0] == _PICKLE_MARK:
        return pickle.loads(data)
    import pyarrow as pa

    return pa.ipc.open_stream(data).read_next_batch()


def encode_records(records: Iterable[Any], columnar: bool = False) -> Iterator[bytes]:
    """Encode a partition. Python records go in batches that grow to a convenient size, however large a record is."""
    if columnar:
        yield from (encode(batch) for batch in records)
        return
    records = iter(records)
    length = 2
    while batch := list(islice(records, length)):
        data = encode(batch)
        yield data
        fitting = length * _TARGET_BATCH_BYTES // len(data)
        length = max(1, min(fitting, length * 8))


def encode_block(records: Iterable[Any]) -> Iterator[bytes]:
    """Like `encode_records`, but packed batches stay packed."""
    batches = ((isinstance(batch, Packed) and batch.for_storage()) or batch for batch in batches_of(records))
    for is_packed, run in groupby(batches, lambda batch: isinstance(batch, Packed)):
        yield from (partial(map, encode) if is_packed else _encode_together)(run)


def _encode_together(batches: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    return encode_records(chain.from_iterable(batches))


def decode_records(encoded: Iterable[bytes | memoryview], columnar: bool = False) -> Iterator[Any]:
    """The reverse of `encode_records`."""
    batches = (decode(data) for data in encoded)
    return batches if columnar else Batched.of(batches)
