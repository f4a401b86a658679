"""The operators for vectorised aggregate functions, over groups and over windows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.engine.dataset import Partition
from pyrite.model.batching import batched
from pyrite.native.batches import batch_from, groups, joined, resized
from pyrite.native.buffers import as_arrow
from pyrite.planner.python.function import Invocation
from pyrite.planner.python.libraries import library_of

_GROUPS_PER_BATCH = 256


class _Aggregator:
    def __init__(self, call: Invocation) -> None:
        self._call = call
        self._function = call.load()
        self.library = library_of(call)

    def columns(self, rows: pa.RecordBatch) -> list[Any]:
        return self.library.columns(rows.select(self._call.positions))

    def of_columns(self, columns: list[Any]) -> Any:
        if self._call.function.eval_type.has("ITER"):
            return self._function(iter([_one_or_tuple(columns)]))
        return self._function(*columns)

    def of_batches(self, batches: Iterator[pa.RecordBatch]) -> Any:
        if self._call.function.eval_type.has("ITER"):
            batches = resized(batches, self._call.options.batch_rows)
            return self._function(_one_or_tuple(self.columns(batch)) for batch in batches)
        return self.of_columns(self.columns(joined(list(batches))))


def _one_or_tuple(columns: list[Any]) -> Any:
    return columns[0] if len(columns) == 1 else tuple(columns)


class AggregateGroups(NamedTuple):
    calls: Sequence[Invocation]
    keys: Sequence[int]
    """The columns by which the rows are sorted."""
    kept: Sequence[int]
    """The columns of a group's first row that come before its results."""

    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        aggregators = list(map(_Aggregator, self.calls))
        results = (self._reduce(group, aggregators) for group in groups(partition.inputs[0](), self.keys))
        for some in batched(results, _GROUPS_PER_BATCH):
            keys, *columns = map(list, zip(*some, strict=True))
            arrays = [each.library.from_values(values) for each, values in zip(aggregators, columns, strict=True)]
            yield batch_from([*joined(keys).columns, *arrays], len(some))

    def _reduce(self, group: Iterator[pa.RecordBatch], aggregators: list[_Aggregator]) -> tuple[Any, ...]:
        first = next(group)
        # A copy, so that the key does not keep its whole batch in memory.
        key = pa.concat_batches([first.select(self.kept)[:1]])
        if len(aggregators) == 1:
            return key, aggregators[0].of_batches(chain([first], group))
        rows = [first, *group]
        return key, *[aggregator.of_batches(iter(rows)) for aggregator in aggregators]


class AggregateWindows(NamedTuple):
    """Adds a column to rows that are sorted as their window is."""

    call: Invocation
    keys: Sequence[int]
    kept: Sequence[int]
    frame: Sequence[int]
    """The columns with the number, from 1, of the frame's first row and its length. Empty for a whole partition."""

    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        aggregator = _Aggregator(self.call)
        partitions = (joined(list(group)) for group in groups(partition.inputs[0](), self.keys))
        return (self._extended(rows, aggregator) for rows in partitions)

    def _extended(self, rows: pa.RecordBatch, aggregator: _Aggregator) -> pa.RecordBatch:
        columns = aggregator.columns(rows)
        if self.frame:
            firsts, lengths = (rows.column(position).to_pylist() for position in self.frame)
            frames = [slice(a - 1, a - 1 + n) if n else slice(0) for a, n in zip(firsts, lengths, strict=True)]
            rows_of = [getattr(column, "iloc", column) for column in columns]
            values = [aggregator.of_columns([column[frame] for column in rows_of]) for frame in frames]
            results = aggregator.library.from_values(values)
        else:
            value = aggregator.library.from_values([aggregator.of_columns(columns)])
            results = value.take(as_arrow(np.zeros(len(rows), "int32")))
        return batch_from([*rows.select(self.kept).columns, results], len(rows))
