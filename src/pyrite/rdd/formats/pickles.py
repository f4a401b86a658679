"""Spark's pickle files: SequenceFiles whose values are Java's serialisation of an array of pickled lists."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain
from typing import Any, BinaryIO

from pyrite.engine import codec
from pyrite.engine.dataset import Partition
from pyrite.engine.memory import measured
from pyrite.model.batching import batched
from pyrite.model.errors import SparkRuntimeException
from pyrite.rdd.formats import sequence
from pyrite.rdd.formats.writables import BYTES, INT, NULL, read_exactly, read_int

# Java's stream header and the description of `byte[][]`; that of `byte[]`; and a reference back to the latter.
_OUTER = bytes.fromhex("aced0005 7572 0003 5b5b42 4bfd19156767db37 020000 7870")
_FIRST = bytes.fromhex("7572 0002 5b42 acf317f8060854e0 020000 7870")
_NEXT = bytes.fromhex("7571 007e0002")


class PickledRecords:
    def compute(self, partition: Partition) -> Iterator[Any]:
        values = (value for _, value in sequence.SequenceRecords().compute(partition))
        pickles = (data for value in values for data in _unwrap(value, partition.split.path))
        return chain.from_iterable(pickle.loads(data) for data in pickles)


def _unwrap(value: object, path: str) -> Iterator[bytes]:
    stream = BytesIO(value if isinstance(value, bytearray) else b"")
    _expect(stream, _OUTER, path)
    for position in range(read_int(stream)):
        _expect(stream, _NEXT if position else _FIRST, path)
        yield read_exactly(stream, read_int(stream))


def _expect(stream: BinaryIO, expected: bytes, path: str) -> None:
    if stream.read(len(expected)) != expected:
        raise SparkRuntimeException(f"The file {path} was not written by saveAsPickleFile.", "FAILED_READ_FILE.NO_HINT")


def write(batch_size: int, file: BinaryIO, records: Iterable[Any]) -> None:
    pickles = (codec.dumps(batch) for batch in _batches(iter(records), batch_size))
    values = (_OUTER + INT.pack(1) + _FIRST + INT.pack(len(data)) + data for data in pickles)
    sequence.write(sequence.Header(NULL.name, BYTES.name), file, ((None, value) for value in values))


def _batches(records: Iterator[Any], size: int) -> Iterator[list[Any]]:
    if size < 1:
        return (list(piece) for piece, _ in measured(records))
    return batched(records, size)
