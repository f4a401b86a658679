"""A Python data source as the source or the sink of a stream."""

from __future__ import annotations

import copy
import inspect
import json
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.secrets import Secrets
from pyrite.native.convert.results import bad_result
from pyrite.planner import plans as p
from pyrite.planner.python.function import Options as BatchOptions
from pyrite.sql.datasource.batch import InputPartition
from pyrite.sql.datasource.running import PythonSink, PythonStore, call, external_batches, instance_of, read_partition
from pyrite.sql.datasource.streams import DataSourceStreamReader, DataSourceStreamWriter, SimpleDataSourceStreamReader
from pyrite.sql.readwriter.sinks import run_sink
from pyrite.sql.streaming.core.checkpoint import Checkpoint
from pyrite.sql.streaming.core.feed import Advance, Offset
from pyrite.sql.streaming.datasource import ReadAllAvailable, SupportsTriggerAvailableNow
from pyrite.sql.streaming.sinks.base import StreamSink, Target
from pyrite.sql.streaming.sources.base import StreamSource
from pyrite.sql.streaming.sources.scans import scan_splits
from pyrite.sql.streaming.step import Mode, Step
from pyrite.storage.stores.base import Splits


def _as_offset(value: Any, method: str) -> Offset:
    """As it will come back from the checkpoint."""
    try:
        return json.loads(json.dumps(instance_of(value, dict, method)))
    except (TypeError, ValueError) as error:
        raise bad_result(
            f"`{method}` must give a dict that JSON can hold: {error}", "DATA_SOURCE_TYPE_MISMATCH"
        ) from None


class PythonStream(StreamSource):
    """Each run of a query has a reader of its own, in the driver. A copy of it reads each partition, in a worker."""

    def __init__(self, store: PythonStore, schema: t.StructType | None) -> None:
        self.kind = f"python {store.name.lower()}"
        self._store = store
        self._guard = Secrets(store.options.values).guard(store.name)
        with self._guard:
            self.schema = store.schema(schema)
        self._reader: Any = None

    def describe(self) -> str:
        return f"PythonMicroBatchStream[{self._store.name}]"

    def _call(self, method: Callable[..., Any], *offsets: Any) -> Any:
        """The user's code may change the offsets that it is given."""
        with self._guard:
            return call(method, *copy.deepcopy(offsets))

    def open(self, checkpoint: Checkpoint, name: str) -> None:
        self._batches_left: int | None = None
        self._fetched: list[pa.RecordBatch] | None = None
        self._reader = self._call(self._new_reader)
        self._is_simple = not isinstance(self._reader, DataSourceStreamReader)

    def _new_reader(self) -> Any:
        source = self._store.new_source()
        try:
            return instance_of(source.streamReader(self.schema), DataSourceStreamReader, "streamReader")
        except NotImplementedError:
            return instance_of(
                source.simpleStreamReader(self.schema), SimpleDataSourceStreamReader, "simpleStreamReader"
            )

    def first_offset(self) -> Offset:
        return _as_offset(self._call(self._reader.initialOffset), "initialOffset")

    def end_at_present(self, start: Offset) -> None:
        if isinstance(self._reader, SupportsTriggerAvailableNow):
            self._call(self._reader.prepareForTriggerAvailableNow)
        else:
            self._batches_left = 1  # As in Spark: nothing else tells where the present ends.

    def advance(self, start: Offset, heeds_limits: bool) -> Advance | None:
        if self._batches_left == 0:
            return None
        if self._batches_left:
            self._batches_left, heeds_limits = 0, False
        end = self._call(self._fetch, start) if self._is_simple else self._call(self._latest, start, heeds_limits)
        return None if end == start else Advance(end)

    def _latest(self, start: Offset, heeds_limits: bool) -> Offset:
        reader = self._reader
        if not inspect.signature(reader.latestOffset).parameters:  # Its form before Spark 4.2.
            return _as_offset(reader.latestOffset(), "latestOffset")
        limit = reader.getDefaultReadLimit() if heeds_limits else ReadAllAvailable()
        return _as_offset(reader.latestOffset(start, limit), "latestOffset")

    def _fetch(self, start: Offset) -> Offset:
        rows, end = self._reader.read(copy.deepcopy(start))
        self._fetched = list(external_batches(rows, self.schema))
        if (end := _as_offset(end, "read")) == start and any(map(len, self._fetched)):
            message = f"`read` gave rows, but its offset stayed at {start}."
            raise bad_result(message, "SIMPLE_STREAM_READER_OFFSET_DID_NOT_ADVANCE")
        return end

    def rows(self, step: Step, start: Offset, end: Offset) -> p.Plan:
        size = None
        if self._is_simple:
            batches = self._call(self._fetch_again, start, end) if self._fetched is None else self._fetched
            self._fetched, size = None, sum(batch.nbytes for batch in batches)
            splits = Splits([batches], iter)
        else:
            splits = Splits(
                self._call(self._partitions, start, end),
                partial(read_partition, self._reader, self.schema),
                in_workers=True,
            )
        return scan_splits(self._store.name, self._store.options, self.schema, splits, size)

    def _fetch_again(self, start: Offset, end: Offset) -> list[pa.RecordBatch]:
        return list(external_batches(self._reader.readBetweenOffsets(start, end), self.schema))

    def _partitions(self, start: Offset, end: Offset) -> list[InputPartition]:
        return [instance_of(each, InputPartition, "partitions") for each in self._reader.partitions(start, end)]

    def release(self, end: Offset) -> None:
        self._call(self._reader.commit, end)

    def close(self) -> None:
        if isinstance(self._reader, DataSourceStreamReader):
            self._call(self._reader.stop)


class PythonStreamSink(StreamSink):
    """As in Spark, each batch has a writer of its own."""

    def __init__(self, store: PythonStore, target: Target) -> None:
        if target.partition_by:
            raise AnalysisException(f"The data source {store.name} has no partitionBy.", "UNSUPPORTED_FEATURE")
        self._store = store
        self._target = target

    def describe(self) -> str:
        return f"PythonSink[{self._store.name}]"

    def _new_writer(self) -> DataSourceStreamWriter:
        writer = self._store.new_source().streamWriter(self._target.schema, self._target.mode is Mode.COMPLETE)
        return instance_of(writer, DataSourceStreamWriter, "streamWriter")

    def write(self, step: Step, rows: p.Plan) -> None:
        store = self._store
        with Secrets(store.options.values).guard(store.name):
            writer = call(self._new_writer)
        sink = PythonSink(
            writer, self._target.schema, BatchOptions.of(store.options.semantics).batch_rows, step.batch.id
        )
        run_sink(step.session, step.prepared(rows), store, sink)
