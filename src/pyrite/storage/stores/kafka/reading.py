"""Reads ranges of offsets. A range has gaps where records were compacted away or belong to transactions."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import compress
from threading import Event
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from confluent_kafka import KafkaError, Message, TopicPartition

from pyrite.engine.cancellation import on_cancel
from pyrite.model.errors import SparkRuntimeException
from pyrite.model.settings import positive_int
from pyrite.native.buffers import as_arrow
from pyrite.storage.formats.decoding import strings
from pyrite.storage.options import Options
from pyrite.storage.stores.base import Splits, data_is_gone
from pyrite.storage.stores.kafka import columns
from pyrite.storage.stores.kafka.choices import named
from pyrite.storage.stores.kafka.client import Cluster, Offsets, Partition

_CHUNK_RECORDS = 16_384
_POLL_SECONDS = 0.05
_REVIEW_SECONDS = 1
# Fewer records are read sooner than workers start.
_RECORDS_FOR_WORKERS = 500_000
_SPLIT_RECORDS = 100_000
_PASSING = (KafkaError.GROUP_AUTHORIZATION_FAILED, KafkaError._TRANSPORT, KafkaError._ALL_BROKERS_DOWN)
_OUT_OF_RANGE = (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION, KafkaError.OFFSET_OUT_OF_RANGE)
_UNKNOWN = (
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError._UNKNOWN_PARTITION,
    KafkaError._UNKNOWN_TOPIC,
    KafkaError.UNKNOWN_TOPIC_ID,
)


class Range(NamedTuple):
    partition: Partition
    start: int
    end: int
    may_be_trimmed: bool = False
    """Set if it starts at whatever is the earliest offset."""


def ranges_between(starts: Offsets, ends: Offsets) -> list[Range]:
    """A partition that is new starts at 0."""
    ranges = [Range(partition, starts.get(partition, 0), end) for partition, end in sorted(ends.items())]
    return [each for each in ranges if each.start < each.end]


def record_count(ranges: Iterable[Range]) -> int:
    """At most."""
    return sum(each.end - each.start for each in ranges)


def dropped(partition: Partition, start: int, end: int, options: Options) -> None:
    data_is_gone(f"Kafka no longer has the offsets {start} to {end - 1} of {named(partition)}.", options)


def splits_of(ranges: Sequence[Range], names: Sequence[str], options: Options) -> Splits:
    """Each split has a consumer of its own. Small ranges share a split."""
    total = record_count(ranges)
    most = options.parsed("maxRecordsPerPartition", positive_int, total)
    most = max(1, min(most, -(-total // options.parsed("minPartitions", positive_int, 1))))
    splits: list[list[Range]] = []
    room = 0
    for whole in ranges:
        for start in range(whole.start, whole.end, most):
            piece = Range(
                whole.partition, start, min(start + most, whole.end), whole.may_be_trimmed and start == whole.start
            )
            if piece.end - piece.start > room:
                splits.append([])
                room = min(most, _SPLIT_RECORDS)
            splits[-1].append(piece)
            room -= piece.end - piece.start
    return Splits(splits, partial(_read_split, options, names), in_workers=total >= _RECORDS_FOR_WORKERS)


def _read_split(options: Options, names: Sequence[str], ranges: Sequence[Range]) -> Iterator[pa.RecordBatch]:
    with closing(Reader(options)) as reader:
        for each in ranges:
            yield from (batch for batch, _ in reader.read([each], names))


class Reader(Cluster):
    """It reads for one caller at a time."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._left: dict[Partition, Range] = {}
        """What is yet to be read."""

    def _serve_callbacks(self) -> None:
        if not self._left:  # Else this would take a record.
            super()._serve_callbacks()

    def read_whole(self, ranges: Sequence[Range], names: Sequence[str]) -> list[pa.RecordBatch]:
        """Fetch all ranges at once, and give their records one range after the other."""
        found = list(self.read(ranges, names))
        if len(found) == 0 or len(ranges) == 1:
            return [batch for batch, _ in found]
        order = np.argsort(np.concatenate([numbers for _, numbers in found]), kind="stable")
        return pa.Table.from_batches([batch for batch, _ in found]).take(as_arrow(order)).to_batches()

    def read(self, ranges: Sequence[Range], names: Sequence[str]) -> Iterator[tuple[pa.RecordBatch, np.ndarray]]:
        """Batches as they arrive, with the number of each record's range. The ranges are of different partitions."""
        places = _Places(ranges)
        self._left = {each.partition: each for each in ranges}
        self._client.assign([TopicPartition(*each.partition, each.start) for each in ranges])
        try:
            for records, events in self._chunks():
                if records:
                    yield self._batch(records, names, places)
                for event in events:
                    self._heed(event)
        finally:
            self._left = {}
            self._client.unassign()

    def _chunks(self) -> Iterator[tuple[list[Message], list[Message]]]:
        """Records and events, until nothing is left."""
        is_cancelled = Event()
        moved = reviewed = time.monotonic()
        with on_cancel(is_cancelled.set):
            while self._left:
                if is_cancelled.is_set():
                    raise SparkRuntimeException("The job was cancelled.", "SPARK_JOB_CANCELLED")
                # With a timeout, `consume` would wait for the full count.
                messages = self._client.consume(_CHUNK_RECORDS, 0) or self._client.consume(1, _POLL_SECONDS)
                events = list(filter(Message.error, messages))
                records = [each for each in messages if each.error() is None] if events else messages
                yield records, events
                now = time.monotonic()
                if records:
                    moved = reviewed = now
                elif self._left and self.is_overdue(moved):
                    waiting = next(iter(self._left.values()))
                    raise self.failure(f"does not send the offset {waiting.start} of {named(waiting.partition)}")
                elif now - reviewed > _REVIEW_SECONDS:
                    self._review(list(self._left))
                    reviewed = time.monotonic()

    def _batch(
        self, records: list[Message], names: Sequence[str], places: _Places
    ) -> tuple[pa.RecordBatch, np.ndarray]:
        numbers, offsets = places.of(records), columns.numbers(Message.offset, records)
        reached = np.full(len(places.ranges), -1)
        np.maximum.at(reached, numbers, offsets)
        for number in np.flatnonzero(reached >= 0).tolist():
            self._move(places.ranges[number].partition, int(reached[number]) + 1)
        is_inside = offsets < places.ends[numbers]
        if not is_inside.all():
            records, numbers, offsets = (
                list(compress(records, is_inside.tolist())),
                numbers[is_inside],
                offsets[is_inside],
            )
        topics = places.topics.take(as_arrow(numbers)) if "topic" in names else None
        return columns.batch_of(records, names, topics, places.partitions[numbers], offsets), numbers

    def _move(self, partition: Partition, offset: int) -> None:
        if (rest := self._left.get(partition)) is None:
            return
        if offset < rest.end:
            self._left[partition] = Range(partition, offset, rest.end)
        else:
            del self._left[partition]
            self._client.incremental_unassign([TopicPartition(*partition)])

    def _heed(self, event: Message) -> None:
        error, partition = event.error(), (event.topic() or "", event.partition() or 0)
        assert error is not None
        if error.code() == KafkaError._PARTITION_EOF:
            # The last offsets of a range may have no records.
            if partition in self._left and (event.offset() or 0) > self._left[partition].start:
                self._move(partition, event.offset() or 0)
            self._review([partition])
        elif error.code() in _OUT_OF_RANGE:
            self._review([partition], has_stopped=True)
        elif error.code() in _UNKNOWN:
            self._review(list(self._left))
        elif error.code() not in _PASSING:  # The client would go on after a record that it can't decode.
            raise self.failure(f"can't give the records of {named(partition)}: {error.str()}")

    def _review(self, partitions: Sequence[Partition], has_stopped: bool = False) -> None:
        """Give up the offsets that Kafka no longer has. If the client `has_stopped` fetching, it is started again."""
        rests = [self._left[partition] for partition in partitions if partition in self._left]
        if not rests:
            return
        present = set(self.partitions({rest.partition[0] for rest in rests})) & set(partitions)
        earliest, latest = self.earliest(present), self.latest(present)
        for partition, start, end, may_be_trimmed in rests:
            if latest.get(partition, 0) <= start:
                dropped(partition, start, end, self._options)
                self._move(partition, end)
            elif has_stopped:
                if not may_be_trimmed or earliest[partition] <= start:
                    dropped(partition, start, min(end, max(start + 1, earliest[partition])), self._options)
                self._move(partition, resumed := max(start, earliest[partition]))
                if resumed < end:
                    self._left[partition] = Range(partition, resumed, end, may_be_trimmed)
                    self._client.incremental_unassign([TopicPartition(*partition)])
                    self._client.incremental_assign([TopicPartition(*partition, resumed)])


class _Places:
    """Finds the range of each record."""

    def __init__(self, ranges: Sequence[Range]) -> None:
        self.ranges = ranges
        self.ends = np.array([each.end for each in ranges])
        self.topics = strings([each.partition[0].encode() for each in ranges])
        self.partitions = np.array([each.partition[1] for each in ranges], np.int32)
        self._rows = {topic: row for row, topic in enumerate({each.partition[0] for each in ranges})}
        self._numbers = np.zeros((len(self._rows), self.partitions.max(initial=0) + 1), np.int64)
        for number, each in enumerate(ranges):
            self._numbers[self._rows[each.partition[0]], each.partition[1]] = number

    def of(self, records: Sequence[Message]) -> np.ndarray:
        if len(self.ranges) == 1:
            return np.zeros(len(records), np.int64)
        partitions = columns.numbers(Message.partition, records)
        if len(self._rows) == 1:
            return self._numbers[0, partitions]
        return self._numbers[np.array(list(map(self._rows.get, map(Message.topic, records)))), partitions]
