"""A block as one Arrow row: its pickle, and the memory of each of its arrays. Neither way copies that memory."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.engine import pickling


def freeze(block: object) -> pa.RecordBatch:
    buffers: list[pickle.PickleBuffer] = []
    data = pickling.dump_value(block, buffers)
    columns = [_cell(pa.py_buffer(part)) for part in (data, *[buffer.raw() for buffer in buffers])]
    return pa.RecordBatch.from_arrays(columns, [""] * len(columns))


def _cell(memory: pa.Buffer) -> pa.Array:
    offsets = pa.py_buffer(np.array([0, memory.size], np.int64))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, memory])


def thaw(row: pa.RecordBatch) -> Any:
    """Its contiguous arrays are read-only."""
    data, *buffers = (memoryview(column[0].as_buffer()).toreadonly() for column in row.columns)
    return pickle.loads(data, buffers=buffers)


def gathered(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[list[pa.RecordBatch]]:
    """Runs of batches that have about `size` bytes. None is empty."""
    run: list[pa.RecordBatch] = []
    total = 0
    for batch in filter(len, batches):
        run.append(batch)
        total += batch.nbytes
        if total >= size:
            yield run
            run, total = [], 0
    if run:
        yield run


def joined(run: list[pa.RecordBatch]) -> list[pa.Array]:
    """The columns of a run of batches, in memory of their own."""
    return pa.concat_batches(run).columns
