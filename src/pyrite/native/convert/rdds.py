"""The operators between an RDD's records and a DataFrame's batches."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from pyrite.engine.codec import Packed, batches_of
from pyrite.engine.dataset import Partition
from pyrite.model import types as t
from pyrite.model.batching import batched
from pyrite.model.row import Row
from pyrite.native.convert.values import convert_rows
from pyrite.native.rows import rows_of

_ROWS_PER_BATCH = 10_000


class RowsToArrow(NamedTuple):
    schema: t.StructType
    strict: bool

    def compute(self, partition: Partition) -> Iterator[Any]:
        for batch in batches_of(partition.inputs[0]()):
            direct = batch.as_rows(self.schema) if isinstance(batch, Packed) else None
            yield from self._converted(iter(batch)) if direct is None else [direct]

    def _converted(self, records: Iterator[Any]) -> Iterator[Any]:
        from pyrite.native.arrow import batch_of

        for rows in batched(records, _ROWS_PER_BATCH):
            yield batch_of(convert_rows(rows, self.schema, self.strict), len(rows), self.schema)


class ArrowToRows(NamedTuple):
    schema: t.StructType

    def compute(self, partition: Partition) -> Iterator[Row]:
        return chain.from_iterable(rows_of(batch, self.schema) for batch in partition.inputs[0]())
