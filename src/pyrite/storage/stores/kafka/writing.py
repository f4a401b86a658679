"""Writes rows as Kafka's records."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import repeat
from threading import Event
from typing import Any

import pyarrow as pa
from confluent_kafka import KafkaError, KafkaException, Producer

from pyrite.engine.cancellation import on_cancel
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, SparkRuntimeException
from pyrite.storage.options import Options
from pyrite.storage.stores.base import Sink
from pyrite.storage.stores.kafka.client import Client
from pyrite.storage.stores.kafka.columns import HEADERS
from pyrite.storage.stores.kafka.settings import for_producer

_TYPES = {
    "topic": ["string"],
    "value": ["string", "binary"],
    "key": ["string", "binary"],
    "partition": ["int"],
    "headers": [HEADERS.simpleString()],
}
_ANY_PARTITION = -1
_POLL_SECONDS = 0.01


class KafkaSink(Sink):
    """`write` returns once Kafka has acknowledged all rows."""

    def __init__(self, options: Options, schema: t.StructType, is_reused: bool = False) -> None:
        """If it `is_reused`, its connection serves further writes, until `close`."""
        self._is_reused = is_reused
        self._options = options
        self._schema = schema
        self._topic = options.text("topic", "").strip() or None
        self._properties = for_producer(options)
        self._positions = {name: n for n, name in enumerate(schema.names) if name in _TYPES}
        if self._topic:
            self._positions.pop("topic", None)
        elif "topic" not in self._positions:
            raise AnalysisException("Give Kafka the option topic, or a column of that name.", "KAFKA_MISSING_TOPIC")
        if "value" not in self._positions:
            raise AnalysisException("Rows that are written to Kafka need a column `value`.", "KAFKA_MISSING_VALUE")
        for name, position in self._positions.items():
            kind = schema[position].dataType
            if ("string" if isinstance(kind, t.StringType) else kind.simpleString()) not in _TYPES[name]:
                message = (
                    f"For Kafka, `{name}` must be of the type {' or '.join(_TYPES[name])}, not {kind.simpleString()}."
                )
                raise AnalysisException(message, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")
        self._writer: _Writer | None = None
        self.count = 0
        """The rows of the last write."""

    def write(self, batches: Iterator[pa.RecordBatch]) -> int:
        count = 0
        for batch in filter(len, batches):
            self._writer = self._writer or _Writer(self._properties, self._options)
            self._writer.send(self._records(batch), self._topics(batch))
            count += len(batch)
        if self._writer:
            self._writer.wait_until_fewer_than(1)
        return count

    def for_tasks(self) -> Sink:
        return _TaskSink(self._options, self._schema)

    def _topics(self, batch: pa.RecordBatch) -> list[str]:
        topics = [self._topic] if self._topic else batch.column(self._positions["topic"]).unique().to_pylist()
        if None in topics:
            raise SparkRuntimeException("A row's topic is NULL.", "KAFKA_NULL_TOPIC_IN_DATA")
        return topics

    def _records(self, batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
        """The values of the columns of `_TYPES`, in that order."""
        columns = {name: batch.column(position) for name, position in self._positions.items()}
        values: dict[str, Iterable[Any]] = {"topic": repeat(self._topic), "partition": repeat(_ANY_PARTITION)}
        for name, column in columns.items():
            if name == "headers":
                values[name] = [each and [(one["key"], one["value"]) for one in each] for each in column.to_pylist()]
            elif name == "partition":
                values[name] = [_ANY_PARTITION if number is None else _checked(number) for number in column.to_pylist()]
            else:
                values[name] = (column if name == "topic" else column.cast(pa.large_binary())).to_pylist()
        return zip(*(values.get(name, repeat(None)) for name in _TYPES), strict=False)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = None

    def commit(self, messages: Sequence[Any]) -> None:
        self.count = sum(messages)
        if not self._is_reused:
            self.close()

    def abort(self, messages: Sequence[Any]) -> None:
        self.close()


class _TaskSink(Sink):
    """Each task has a connection of its own."""

    def __init__(self, options: Options, schema: t.StructType) -> None:
        self._options = options
        self._schema = schema

    def write(self, batches: Iterator[pa.RecordBatch]) -> int:
        with closing(KafkaSink(self._options, self._schema)) as sink:
            return sink.write(batches)


def _checked(partition: int) -> int:
    if partition < 0:
        raise SparkRuntimeException(f"A row's partition is {partition}.", "INVALID_PARAMETER_VALUE")
    return partition


class _Writer(Client):
    def __init__(self, properties: dict[str, Any], options: Options) -> None:
        refusals: list[str] = []

        def note(error: KafkaError | None, record: Any) -> None:
            if error and not refusals:
                refusals.append(f"has not taken a record for {record.topic()}: {error.str()}")

        super().__init__(Producer, properties | {"on_delivery": note}, options)
        self._refusals = refusals
        self._reached: set[str] = set()

    def send(self, records: Iterable[tuple[Any, ...]], topics: Sequence[str]) -> None:
        # This tells of an absent cluster early, and spares the first records the wait for a periodic look-up.
        self.partitions(set(topics) - self._reached)
        self._reached.update(topics)
        produce = self._client.produce
        for topic, value, key, partition, headers in records:
            while True:
                try:
                    if headers:
                        produce(topic, value, key, partition, headers=headers)
                    else:
                        produce(topic, value, key, partition)
                    break
                except BufferError:
                    self.wait_until_fewer_than(max(1, len(self._client)))
                except KafkaException as error:
                    raise self.failure(f"can't take a record for {topic}: {error.args[0].str()}") from None
        self._client.poll(0)

    def wait_until_fewer_than(self, count: int) -> None:
        """Until so few records are unacknowledged. It raises if any was refused."""
        is_cancelled = Event()
        waiting, moved = len(self._client), time.monotonic()
        with on_cancel(is_cancelled.set):
            while waiting >= count and not self._refusals:
                if is_cancelled.is_set():
                    raise SparkRuntimeException("The job was cancelled.", "SPARK_JOB_CANCELLED")
                # Only `flush` sends at once what lingers.
                (self._client.flush if count == 1 else self._client.poll)(_POLL_SECONDS)
                if len(self._client) < waiting:
                    waiting, moved = len(self._client), time.monotonic()
                elif self.is_overdue(moved):
                    raise self.failure(f"has not acknowledged {waiting} records")
        if self._refusals:
            raise self.failure(self._refusals[0])

    def close(self) -> None:
        """What a failed write has left unsent is dropped."""
        self._client.purge(blocking=False)
        self._client.poll(0)
        self._client = None
