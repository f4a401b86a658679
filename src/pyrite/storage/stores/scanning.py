"""A store as a source."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from threading import Event
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.engine.cancellation import on_cancel
from pyrite.engine.dataset import Dataset, Partition
from pyrite.model import types as t
from pyrite.model.errors import PySparkException
from pyrite.model.secrets import Secrets
from pyrite.native import errors
from pyrite.native.arrow import arrow_schema
from pyrite.native.buffers import as_arrow
from pyrite.native.convert.arrays import to_internal
from pyrite.native.database import Database
from pyrite.native.streams import ReopenableStream
from pyrite.native.types import typed
from pyrite.storage.source import InDataset, Reading, Request, Source
from pyrite.storage.stores.base import Splits, Store
from pyrite.storage.stores.filters import Filter
from pyrite.storage.stores.read_ahead import ReadAhead


class ReadSplit(NamedTuple):
    """The operator that gives a split's rows as internal batches."""

    read: Callable[[Any], Iterable[pa.RecordBatch]]
    columns: t.StructType
    zone: str
    secrets: Secrets
    subject: str
    limit: int

    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        schema, room = arrow_schema(self.columns), self.limit
        with self.secrets.guard(self.subject):
            for batch in filter(len, self.read(partition.split)):
                arrays = [to_internal(batch.column(n), f.dataType, self.zone) for n, f in enumerate(self.columns)]
                yield pa.RecordBatch.from_arrays(arrays, schema=schema)
                if (room := room - len(batch)) <= 0:
                    break


class StoreSource(Source):
    takes_filters = True

    def __init__(self, store: Store, schema: t.StructType, filters: Sequence[Filter] = ()) -> None:
        self.store = store
        self.schema = schema
        self.store_table = store.table
        self._filters = tuple(filters)
        self._limit = sys.maxsize
        self._secrets = Secrets(store.options.values)

    @cached_property
    def num_partitions(self) -> int | None:  # type: ignore[override]
        with self._secrets.guard(self.store.describe()):
            return self.store.partition_count(self._filters)

    def with_filters(self, filters: Sequence[Filter]) -> StoreSource:
        return StoreSource(self.store, self.schema, filters)

    def with_limit(self, count: int) -> StoreSource:
        limited = copy.copy(self)
        limited._limit = min(count, self._limit)
        return limited

    def identity(self) -> Hashable:
        options = frozenset(self.store.options.values.items())
        return self.store_table, options, self.schema, self._filters, self._limit

    def describe(self) -> str:
        offered = f" filters: {list(self._filters)}" if self._filters else ""
        return self._secrets.hide(self.store.describe() + offered)

    def _reader(self, wanted: Sequence[int]) -> tuple[ReadSplit, Splits, list[int]]:
        """Also where each wanted field is among the columns that the operator gives."""
        store = self.store
        positions = list(wanted or [0]) if store.prunes_columns else list(range(len(self.schema)))
        columns = t.StructType([self.schema[position] for position in positions])
        with self._secrets.guard(store.describe()):
            splits = store.splits(columns, self._filters)
        zone = store.options.semantics.zone
        operator = ReadSplit(splits.read, columns, zone, self._secrets, store.describe(), self._limit)
        return operator, splits, [positions.index(n) for n in wanted]

    def as_dataset(self, positions: Sequence[int]) -> InDataset | None:
        operator, splits, places = self._reader(positions)
        return None if splits.stays_in_driver else InDataset(_dataset(operator, splits), operator.columns, places)

    def read(self, request: Request) -> Reading:
        alias = request.alias
        operator, splits, places = self._reader(request.positions)
        if splits.in_workers and splits.splits:
            table = request.inputs.dataset(_dataset(operator, splits), operator.columns)
        else:
            stream = _Stream(operator, splits.splits)
            request.inputs.before_running(stream.join_job)
            table = request.inputs.arrow(stream)
        values = [typed(f"{alias}.f{n}", operator.columns[n].dataType) for n in places]
        return Reading(f"{table} AS {alias}", values, (), f"{alias}.part")


def _dataset(operator: ReadSplit, splits: Splits) -> Dataset:
    return Dataset(operator, len(splits.splits), splits=splits.splits, locations=splits.locations, columnar=True)


class _Stream(ReopenableStream):
    """The rows of all splits in order, each with the number of its split."""

    def __init__(self, operator: ReadSplit, splits: Sequence[Any]) -> None:
        self._operator = operator
        self._partitions = [Partition(number, split, ()) for number, split in enumerate(splits)]
        self._schema = arrow_schema(operator.columns).append(pa.field("part", pa.int32()))
        self._engine = Database.current().engine
        self._is_cancelled = Event()

    def join_job(self) -> None:
        """Called in the job's thread, as DuckDB may read the stream in any other. The link lasts until the next job."""
        self._is_cancelled = Event()
        self._link = ExitStack()
        self._link.enter_context(on_cancel(self._is_cancelled.set))

    def _batches(self) -> Iterator[pa.RecordBatch]:
        reader = ReadAhead(self._engine, self._schema, self._is_cancelled)
        try:
            yield from reader.batches([partial(self._numbered, partition) for partition in self._partitions])
        except PySparkException as error:
            # Only the text of an error passes through DuckDB, with a traceback appended.
            raise RuntimeError(errors.tagged(error) + "\n\nAt:\n") from None

    def _numbered(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        for batch in self._operator.compute(partition):
            numbers = as_arrow(np.full(len(batch), partition.number, "int32"))
            yield pa.RecordBatch.from_arrays([*batch.columns, numbers], schema=self._schema)
