"""The source `kafka`."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from threading import Lock

import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.secrets import Secrets
from pyrite.model.settings import positive_int
from pyrite.planner import plans as p
from pyrite.sql.streaming.core.checkpoint import Checkpoint
from pyrite.sql.streaming.core.feed import Advance, Offset
from pyrite.sql.streaming.sources import durations
from pyrite.sql.streaming.sources.base import MAX_BATCH_ROWS, StreamSource, refuse_schema
from pyrite.sql.streaming.sources.scans import scan_splits
from pyrite.sql.streaming.step import Step
from pyrite.storage.options import Options
from pyrite.storage.stores.base import Splits, data_is_gone
from pyrite.storage.stores.kafka import columns, reading, settings
from pyrite.storage.stores.kafka.choices import Bound, Subscription, from_json, named, to_json
from pyrite.storage.stores.kafka.client import LATEST, Offsets
from pyrite.storage.stores.kafka.reading import Range, Reader, ranges_between, record_count

# A batch that is expected to be smaller is read into memory, on the connection that stays open.
_SMALL_BYTES = 32 << 20
_FIRST_GUESS_BYTES = 128 << 10


class Kafka(StreamSource):
    """An offset has, for each topic and partition, the offset of the next record."""

    kind = "kafka"

    def __init__(self, options: Options, schema: t.StructType | None) -> None:
        refuse_schema(self.kind, schema)
        settings.for_consumer(options)
        for name in ("endingOffsets", "endingOffsetsByTimestamp", "endingTimestamp"):
            if name in options:
                raise options.invalid(name, "a stream has no end.")
        self.schema = columns.schema_for(options)
        self._options = options
        self._subscription = Subscription(options)
        self._start = Bound(options, "starting", LATEST)
        self._most = options.parsed("maxOffsetsPerTrigger", positive_int, None)
        self._least = options.parsed("minOffsetsPerTrigger", positive_int, 0)
        self._max_delay = options.parsed("maxTriggerDelay", durations.fractional_seconds, 15 * 60.0)
        if self._most and self._least > self._most:
            raise options.invalid("minOffsetsPerTrigger", "it is above maxOffsetsPerTrigger.")
        self._guard = Secrets(options.values).guard(self.kind)
        self._reader: Reader

    def describe(self) -> str:
        return f"KafkaV2[{self._subscription}]"

    def open(self, checkpoint: Checkpoint, name: str) -> None:
        self._goal: Offsets | None = None
        """Where the backlog ends that is being taken in pieces."""
        self._is_final = False
        self._last_batch = time.monotonic()
        self._record_bytes = _FIRST_GUESS_BYTES
        self._in_use = Lock()
        """Held while a batch is read, which for one that is cancelled may be a moment longer than the query runs."""
        with self._guard:
            self._reader = Reader(self._options)

    def close(self) -> None:
        if hasattr(self, "_reader"):
            with self._in_use:
                self._reader.close()

    def first_offset(self) -> Offset:
        with self._guard:
            return to_json(self._start.offsets(self._reader, self._subscription.whole(self._reader)))

    def _latest(self, starts: Offsets) -> Offsets:
        latest = self._reader.latest(self._subscription.present(self._reader))
        for partition, start in starts.items():
            if partition not in latest:
                data_is_gone(
                    f"{named(partition)} was deleted, or is no longer among the topics to read.", self._options
                )
            elif latest[partition] < start:
                what = f"{named(partition)} ends at the offset {latest[partition]}, but the query had reached {start}."
                data_is_gone(f"{what} The topic may have been made anew.", self._options)
        return latest

    def end_at_present(self, start: Offset) -> None:
        with self._guard:
            self._goal, self._is_final = self._latest(from_json(start)), True

    def advance(self, start: Offset, heeds_limits: bool) -> Advance | None:
        starts = from_json(start)
        with self._guard:
            latest = self._latest(starts) if self._goal is None else self._goal
            if latest == starts or self._waits_for_more(starts, latest):
                return None
            limit = self._most if heeds_limits else None
            ends = self._within(limit or MAX_BATCH_ROWS, starts, latest)
        is_cut = limit is None and ends != latest
        self._goal = latest if is_cut or self._is_final else None
        self._last_batch = time.monotonic()
        return Advance(to_json(ends), is_cut)

    def _waits_for_more(self, starts: Offsets, latest: Offsets) -> bool:
        may_wait = self._goal is None and time.monotonic() - self._last_batch < self._max_delay
        return may_wait and record_count(ranges_between(starts, latest)) < self._least

    def _within(self, limit: int, starts: Offsets, latest: Offsets) -> Offsets:
        """As in Spark, each partition has a share by its backlog, and at least one record."""
        ranges = ranges_between(starts, latest)
        if record_count(ranges) <= limit:
            return latest
        # Offsets that are gone count for nothing. Reading the batch reports them.
        earliest = self._reader.earliest(each.partition for each in ranges)
        ranges = [each._replace(start=min(max(each.start, earliest[each.partition]), each.end)) for each in ranges]
        total = max(record_count(ranges), 1)
        return latest | {
            partition: min(end, start + max(1, (end - start) * limit // total)) for partition, start, end, _ in ranges
        }

    def rows(self, step: Step, start: Offset, end: Offset) -> p.Plan:
        ranges = ranges_between(from_json(start), from_json(end))
        size = record_count(ranges) * self._record_bytes
        is_small = size <= _SMALL_BYTES

        def splits(wanted: t.StructType) -> Splits:
            if is_small:
                found = Splits([ranges], partial(self._read_small, wanted.names))
            else:
                found = reading.splits_of(ranges, wanted.names, self._options)
            return found if found.in_workers else found._replace(read=lambda split: self._measured(found.read(split)))

        return scan_splits(self.describe(), self._options, self.schema, splits, size if is_small else None)

    def _read_small(self, names: Sequence[str], ranges: Sequence[Range]) -> list[pa.RecordBatch]:
        with self._in_use:
            return self._reader.read_whole(ranges, names)

    def _measured(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        size = count = 0
        for batch in batches:
            size, count = size + batch.nbytes, count + len(batch)
            yield batch
        if count:
            self._record_bytes = size // count + 1
