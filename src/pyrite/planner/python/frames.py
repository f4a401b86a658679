"""The operators for functions from tables to tables: `mapInPandas`, `applyInPandas`, and their Arrow forms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.engine.dataset import Partition
from pyrite.model import types as t
from pyrite.native.batches import groups, resized
from pyrite.native.buffers import flags
from pyrite.planner.python.function import Invocation
from pyrite.planner.python.libraries import Library, library_of


class MapPartition(NamedTuple):
    call: Invocation

    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        call, library = self.call, library_of(self.call)
        batches = resized(partition.inputs[0](), call.options.batch_rows)
        is_pandas = call.function.eval_type.has("PANDAS")
        for result in library.iterated(call.load()(library.batch(batch, call.schema) for batch in batches)):
            if (batch := library.from_table(result, by_name=is_pandas, allows_more=is_pandas)) is not None:
                yield batch


class Columns(NamedTuple):
    """Some of a batch's columns, as a table of their own."""

    positions: Sequence[int]
    schema: t.StructType


class MapGroups(NamedTuple):
    call: Invocation
    keys: Sequence[int]
    """The columns by which the rows are sorted."""
    key: Columns | None
    """Set if the function takes the group's key."""
    tables: Sequence[Columns]
    """Two for a cogroup. Its last column is then true in the rows of the second, which follow those of the first."""

    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        library = library_of(self.call)
        return library.from_tables(self._results(partition, library))

    def _results(self, partition: Partition, library: Library) -> Iterator[Any]:
        function = self.call.load()
        streams = self.call.function.eval_type.has("ITER")
        for group in groups(partition.inputs[0](), self.keys):
            first = next(group)
            key = [library.key(first.select(self.key.positions)[:1], self.key.schema)] if self.key else []
            rows = chain([first], group)
            if streams:
                yield from library.iterated(function(*key, self._stream(rows, library)))
            else:
                yield function(*key, *self._whole(list(rows), library))

    def _stream(self, rows: Iterator[pa.RecordBatch], library: Library) -> Iterator[Any]:
        positions, schema = self.tables[0]
        return (library.batch(batch.select(positions), schema) for batch in resized(rows, self.call.options.batch_rows))

    def _whole(self, rows: list[pa.RecordBatch], library: Library) -> Iterator[Any]:
        sides = [rows] if len(self.tables) == 1 else list(zip(*map(_split, rows), strict=True))
        for (positions, schema), side in zip(self.tables, sides, strict=True):
            yield library.table([batch.select(positions) for batch in side], schema)


def _split(batch: pa.RecordBatch) -> list[pa.RecordBatch]:
    count = len(batch) - int(np.count_nonzero(flags(batch.columns[-1])))
    return [batch[:count], batch[count:]]
