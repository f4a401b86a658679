"""Kinesis can't tell where a shard ends, so a batch is planned by reading it."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import StreamingQueryException, not_implemented
from pyrite.model.secrets import Secrets
from pyrite.model.settings import positive_int
from pyrite.planner import plans as p
from pyrite.sql.streaming.core.checkpoint import Checkpoint
from pyrite.sql.streaming.core.feed import Advance, Offset
from pyrite.sql.streaming.sources.base import MAX_BATCH_BYTES, StreamSource, refuse_schema
from pyrite.sql.streaming.sources.kinesis.aggregates import unpacked
from pyrite.sql.streaming.sources.kinesis.service import Cursor, Record, Service
from pyrite.sql.streaming.sources.scans import scan_splits
from pyrite.sql.streaming.step import Step
from pyrite.storage.options import Options
from pyrite.storage.stores.base import Splits, data_is_gone, required
from pyrite.storage.stores.rows import batches_of

_COLUMNS = {
    "partitionKey": t.STRING,
    "data": t.BINARY,
    "stream": t.STRING,
    "shardId": t.STRING,
    "sequenceNumber": t.STRING,
    "approximateArrivalTimestamp": t.TIMESTAMP,
}
_PAGE_RECORDS = 10_000
# A page has at most 10 MB.
_SHARDS_AT_ONCE = 8
_RECORD_OVERHEAD = 1000
_SUMMARY_SECONDS = 300
_CLOCK_ERROR_SECONDS = 2
# An idle query notes this often that it has missed nothing.
_IDLE_NOTE_SECONDS = 3600


class Place(NamedTuple):
    """How far a shard is read."""

    after: str | None = None
    """The sequence number of the last record."""
    taken: int = 0
    """How many records that makes."""
    known: float = 0
    """No record that arrived before this time is still wanted."""
    has_ended: bool = False


def _places(offset: Offset) -> dict[str, Place]:
    return {shard: Place(*fields) for shard, fields in offset["shards"].items()}


def _arrival(record: Record) -> float:
    return record["ApproximateArrivalTimestamp"].timestamp()


def _size(records: list[Record]) -> int:
    return sum(len(record["Data"]) + _RECORD_OVERHEAD for record in records)


class Kinesis(StreamSource):
    """An offset has when the stream was created, from when on its records are wanted, and each shard's `Place`."""

    kind = "kinesis"
    schema = t.StructType([t.StructField(name, kind) for name, kind in _COLUMNS.items()])

    def __init__(self, options: Options, schema: t.StructType | None) -> None:
        refuse_schema(self.kind, schema)
        options = Options(
            {name.removeprefix("kinesis."): text for name, text in options.values.items()}, options.semantics
        )
        self._options = options
        self._name = required(self.kind, options, "streamName", "streamARN", "path")
        if "," in self._name:
            raise not_implemented("several streams in the option streamName (use `union`)")
        for name in ("roleArn", "stsRoleArn", "serviceCredential"):
            options.only(name)
        options.only("consumerMode", "polling")
        options.only("consumerType", "GetRecords")
        name = "startingPosition" if "startingPosition" in options else "initialPosition"
        self._position = options.parsed(name, self._parse_position, self._parse_position("latest"))
        self._most = options.parsed("maxRecordsPerFetch", positive_int, None)
        self._guard = Secrets(options.values).guard(f"kinesis {self._name}")
        self._service: Service

    def _parse_position(self, text: str) -> str | float:
        word, _, moment = text.strip().partition(" ")
        if word.lower() in ("latest", "earliest", "trim_horizon") and not moment:
            return word.lower()
        if word.lower() != "at_timestamp":
            moment = ""
            with suppress(KeyError, TypeError, ValueError):
                moment = str(json.loads(text)["at_timestamp"])
        if (micros := datetimes.parse_timestamp(moment, self._options.zone)) is None:
            raise ValueError("it must be latest, trim_horizon, or such as `at_timestamp 2024-06-01T13:00:00Z`.")
        return micros / 1e6

    def describe(self) -> str:
        return f"KinesisV2[{self._name}]"

    def open(self, checkpoint: Checkpoint, name: str) -> None:
        self._cursors: dict[str, Cursor] = {}
        self._planned: dict[str, list[Record]] | None = None
        self._goal: float | None = None
        """Until when the records arrived that make up the backlog, while that is taken in pieces."""
        self._caught_up: set[str] = set()
        """The shards that have no more of the backlog."""
        self._is_final = False
        with self._guard:
            self._service = Service(self._name, self._options)
            self._summary, self._summary_time = self._service.summary(), time.monotonic()

    def close(self) -> None:
        if hasattr(self, "_service"):
            self._service.close()

    def _now(self) -> float:
        return self._summary.now + time.monotonic() - self._summary_time

    def first_offset(self) -> Offset:
        """LATEST would be another place after a restart, so a time stands for it."""
        now = self._summary.now
        since = now if self._position == "latest" else None
        if isinstance(self._position, float):
            if self._position > self._now() + _CLOCK_ERROR_SECONDS:
                raise StreamingQueryException("A stream of Kinesis can't start in the future.", "INVALID_OPTIONS")
            since = min(self._position, now)
        with self._guard:
            shards = {shard: list(Place(known=now)) for shard in self._service.shards()}
        return {"created": self._summary.created, "since": since, "shards": shards}

    def end_at_present(self, start: Offset) -> None:
        self._goal, self._is_final = self._now() + _CLOCK_ERROR_SECONDS, True

    def _check_stream(self, offset: Offset) -> None:
        if time.monotonic() - self._summary_time > _SUMMARY_SECONDS:
            self._summary, self._summary_time = self._service.summary(), time.monotonic()
        if self._summary.created != offset["created"]:
            message = f"The Kinesis stream {self._name} is not the one that the query has read. Use a new checkpoint."
            raise StreamingQueryException(message, "STREAMING_SOURCE_DATA_LOSS")

    def _present_places(self, start: Offset, shards: dict[str, Any]) -> dict[str, Place]:
        """With the shards that are new, and without those that have expired."""
        before = _places(start)
        for shard, place in before.items():
            if shard not in shards and not place.has_ended:
                data_is_gone(f"{shard} of the Kinesis stream {self._name} expired before it was read.", self._options)
        new = Place(known=min((place.known for place in before.values() if not place.has_ended), default=self._now()))
        return {shard: before.get(shard, new) for shard in shards}

    def advance(self, start: Offset, heeds_limits: bool) -> Advance | None:
        with self._guard:
            self._check_stream(start)
            shards = self._service.shards()
            places, goal = self._present_places(start, shards), self._goal or self._now()
            limit = self._most if heeds_limits else None
            found, has_more = self._fetch(shards, places, start["since"], goal, limit)
        is_cut = has_more and limit is None
        self._goal = goal if is_cut or self._is_final else None
        if self._goal is None:
            self._caught_up.clear()
        before = _places(start)
        has_moved = places.keys() != before.keys() or any(
            place.has_ended != before[shard].has_ended or place.known - before[shard].known > _IDLE_NOTE_SECONDS
            for shard, place in places.items()
        )
        if not any(found.values()) and not has_moved:
            return None
        self._planned = found
        return Advance(start | {"shards": {shard: list(place) for shard, place in places.items()}}, is_cut)

    def _fetch(
        self, shards: dict[str, Any], places: dict[str, Place], since: float | None, goal: float, limit: int | None
    ) -> tuple[dict[str, list[Record]], bool]:
        """Read what arrived until `goal`, and move the `places`. Also returns whether some of that is left."""
        found: dict[str, list[Record]] = {}
        size, is_full = 0, set[str]()

        def is_ready(shard: str) -> bool:
            """A key's records are in order only if a shard waits for those that it was split or merged from."""
            parents = [shards[shard].get(name) for name in ("ParentShardId", "AdjacentParentShardId")]
            is_next = all(places[parent].has_ended for parent in parents if parent in places)
            return is_next and not places[shard].has_ended and shard not in self._caught_up

        def read(shard: str) -> tuple[list[Record], Place, bool]:
            room = _PAGE_RECORDS if limit is None else min(_PAGE_RECORDS, limit - len(found.get(shard, ())))
            return self._read_page(shards[shard], places[shard], since, goal, room)

        with ThreadPoolExecutor(_SHARDS_AT_ONCE) as pool:
            while size < MAX_BATCH_BYTES and (
                ready := [each for each in shards if is_ready(each) and each not in is_full]
            ):
                turn = sorted(ready, key=lambda shard: places[shard].known)[:_SHARDS_AT_ONCE]
                for shard, (records, place, is_caught_up) in zip(turn, list(pool.map(read, turn)), strict=True):
                    found.setdefault(shard, []).extend(records)
                    places[shard], size = place, size + _size(records)
                    if is_caught_up:
                        self._caught_up.add(shard)
                    if len(found[shard]) == limit:
                        is_full.add(shard)
        return found, any(map(is_ready, shards))

    def _read_page(
        self, description: dict[str, Any], place: Place, since: float | None, goal: float, limit: int
    ) -> tuple[list[Record], Place, bool]:
        """The records, the place after them, and whether that is past `goal`."""
        shard, asked = description["ShardId"], self._now()
        self._check_retention(shard, place)
        if shard not in self._cursors:
            self._cursors[shard] = Cursor(self._service, shard, place.after, since)
        records, is_at_tip, has_ended = self._cursors[shard].read(limit)
        is_closed = "EndingSequenceNumber" in description["SequenceNumberRange"]
        place = place._replace(has_ended=has_ended)
        if records:
            place = Place(
                records[-1]["SequenceNumber"], place.taken + len(records), _arrival(records[-1]), place.has_ended
            )
        if is_at_tip:
            place = place._replace(known=asked)
        is_past = bool(records) and _arrival(records[-1]) > goal
        return records, place, is_past or (is_at_tip and not (is_closed and records))

    def _check_retention(self, shard: str, place: Place) -> None:
        """Kinesis silently goes on from its oldest record. While it has the last one that was read, none is lost."""
        if place.known >= self._now() - self._summary.retention:
            return
        if place.after is not None:
            probe = Cursor(self._service, shard, place.after, None, includes=True)
            while not (page := probe.read(1)).records and not page.is_at_tip:
                pass
            if page.records and page.records[0]["SequenceNumber"] == place.after:
                return
        hours = f"{self._summary.retention / 3600:g} hours"
        what = f"The query is behind in {shard} by more than the {hours} for which Kinesis keeps {self._name}."
        data_is_gone(f"{what} Records may have been trimmed unread.", self._options)

    def _read_again(self, start: Offset, end: Offset) -> dict[str, list[Record]]:
        self._check_stream(start)
        before, present, found = _places(start), self._service.shards(), {}
        for shard, place in _places(end).items():
            first = before.get(shard, Place())
            records: list[Record] = []
            cursor, wanted = Cursor(self._service, shard, first.after, start["since"]), place.taken - first.taken
            while shard in present and len(records) < wanted:
                page = cursor.read(min(_PAGE_RECORDS, wanted - len(records)))
                inside = [each for each in page.records if int(each["SequenceNumber"]) <= int(place.after or 0)]
                records += inside
                if page.has_ended or (page.is_at_tip and not page.records) or len(inside) < len(page.records):
                    break
            if len(records) < wanted:
                what = f"Kinesis has trimmed {wanted - len(records)} records of {shard} that a batch had begun with."
                data_is_gone(what, self._options)
            found[shard] = records
        return found

    def records(self, start: Offset, end: Offset) -> Iterator[tuple[Any, ...]]:
        """The rows between two offsets. Like `rows`, it is called once for a batch."""
        with self._guard:
            found, self._planned = self._read_again(start, end) if self._planned is None else self._planned, None
        # A shard's id is greater than those of its parents.
        return (
            (key, data, self._name, shard, record["SequenceNumber"], record["ApproximateArrivalTimestamp"])
            for shard in sorted(found)
            for record in found[shard]
            for key, data in unpacked(record.get("PartitionKey"), record["Data"])
        )

    def rows(self, step: Step, start: Offset, end: Offset) -> p.Plan:
        batches = list(batches_of(self.records(start, end), self.schema))
        size = sum(batch.nbytes for batch in batches)
        return scan_splits(self.describe(), self._options, self.schema, Splits([batches], iter), size)

    def shown(self, offset: Offset) -> Any:
        return {shard: place.after for shard, place in _places(offset).items()}
