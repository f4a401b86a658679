"""A Delta table at a path: its versions, and its log."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import deltalake
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, PySparkImportError, SparkRuntimeException, not_implemented
from pyrite.storage import filesystems, paths
from pyrite.storage.filesystems import Entry
from pyrite.storage.options import Options
from pyrite.storage.source import Source
from pyrite.storage.stores.base import Splits, Store
from pyrite.storage.stores.delta.snapshot import DeltaSnapshot
from pyrite.storage.stores.filters import Filter
from pyrite.storage.stores.snapshots import SnapshotSource, instant, moment

CHANGE_TYPE = "_change_type"

CHANGE_COLUMNS = (
    t.StructField(CHANGE_TYPE, t.STRING),
    t.StructField("_commit_version", t.LONG),
    t.StructField("_commit_timestamp", t.TIMESTAMP),
)
_REMEMBERED_TABLES = 32
# An older one does not list a file's deletion vector, so deleted rows would come back.
_OLDEST_CLIENT = (1, 7)


@lru_cache(_REMEMBERED_TABLES)
def _memory(path: str, credentials: Hashable) -> list[tuple[DeltaSnapshot, Entry | None]]:
    """A place for the version that was last read, and the file of its commit as that was then."""
    return []


class Delta(Store):
    name = "delta"
    takes_partition_by = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if tuple(map(int, deltalake.__version__.split(".")[:2])) < _OLDEST_CLIENT:
            message = f"deltalake {deltalake.__version__} is too old. Install Pyrite's extra `delta`."
            raise PySparkImportError(message, "UNSUPPORTED_PACKAGE_VERSION")
        given = self.required("path")
        suffix = re.fullmatch(r"(.*)@v(\d+)", given)
        self.path = paths.resolve(suffix[1] if suffix else given)
        if re.search(r"%[0-9A-Fa-f]{2}", self.path):  # deltalake would decode it, and read another folder.
            raise not_implemented(f"Delta tables whose path has a percent escape, such as {self.path}")
        self.fs = filesystems.at(self.path, options.settings, options.values)
        self._version = int(suffix[2]) if suffix else options.parsed("versionAsOf", int, None)

    @property
    def table(self) -> Hashable:
        return self.name, paths.real(self.path)

    def describe(self) -> str:
        return f"delta {self.path}"

    @contextmanager
    def client_errors(self, kind: type[Exception] = DeltaError) -> Iterator[None]:
        try:
            yield
        except (kind, OSError) as error:
            reason = re.split(r"\n +0: ", str(error))[0]  # Rust's backtrace follows.
            raise SparkRuntimeException(
                f"The log of {self.describe()} can't be used: {reason}", "DELTA_LOG_FAILURE"
            ) from None

    def commit_path(self, version: int) -> str:
        return os.path.join(self.path, "_delta_log", f"{version:020}.json")

    def actions(self, version: int) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.fs.read(self.commit_path(version)).splitlines() if line.strip()]

    def commit_times(self) -> dict[int, int]:
        """For each version that the log still has, its time in microseconds. Each is later than the one before."""
        entries = self._log_files()
        times, last = {}, 0
        for name in sorted(name for name in entries if re.fullmatch(r"\d{20}\.json", name)):
            times[int(name[:20])] = last = max(entries[name].modified // 10**6 * 1000, last + 1000)
        return times

    def exists(self) -> bool:
        return any(re.match(r"\d{20}\.", name) for name in self._log_files())

    def _log_files(self) -> dict[str, Entry]:
        return {
            os.path.basename(entry.path): entry for entry in self.fs.children(os.path.join(self.path, "_delta_log"))
        }

    def open_log(self, version: int | None = None) -> DeltaTable:
        with self.client_errors():
            url = Path(self.path).as_uri() if self.fs.is_local else self.fs.client_url(self.path)
            return DeltaTable(url, version, self.fs.delta_options() or None)

    def load(self, version: int | None) -> DeltaSnapshot:
        with self.client_errors():
            return DeltaSnapshot(self.open_log(version), self.path, self.options)

    def find(self) -> DeltaSnapshot | None:
        """The latest version. None if there is no table."""
        memory = _memory(self.path, self.fs)
        for snapshot, commit in memory[:]:
            is_same = commit is not None and self.fs.stat(commit.path) == commit
            if is_same and not self.fs.exists(self.commit_path(snapshot.version + 1)):
                return snapshot
        if not self.exists():
            return None
        snapshot = self.load(None)
        memory[:] = [(snapshot, self.fs.stat(self.commit_path(snapshot.version)))]
        return snapshot

    def snapshot(self) -> DeltaSnapshot:
        """The latest version."""
        found = self.find()
        if found is None:
            raise self.missing()
        return found

    def missing(self) -> AnalysisException:
        if self.fs.exists(self.path):
            return AnalysisException(f"{self.path} is not a Delta table.", "DELTA_MISSING_DELTA_TABLE")
        return AnalysisException(f"The path {self.path} does not exist.", "PATH_NOT_FOUND")

    @property
    def travels(self) -> bool:
        return self._version is not None or "timestampAsOf" in self.options

    def past(self) -> DeltaSnapshot:
        """The version that the options ask for."""
        latest, times = self.snapshot(), self.commit_times()
        version, micros = self._version, moment(self.options, "timestampAsOf")
        if micros is not None and version is not None:
            raise AnalysisException("Give a version or a timestamp, not both.", "INVALID_TIME_TRAVEL_SPEC")
        if micros is not None:
            if latest.metadata.says("delta.enableInCommitTimestamps"):
                raise not_implemented("travel to a timestamp in a Delta table with inCommitTimestamp")
            version = _version_at(micros, times)
        if version not in times:
            message = f"{self.describe()} has no version {version}. It has those from {min(times)} to {max(times)}."
            raise AnalysisException(message, "DELTA_VERSION_NOT_FOUND")
        return self.load(version)

    def source(self, given: t.StructType | None) -> Source:
        if given is not None:
            message = "A Delta table has its own schema; don't give one."
            raise AnalysisException(message, "DELTA_UNSUPPORTED_SCHEMA_DURING_READ")
        if self.options.flag("readChangeFeed") or self.options.flag("readChangeData"):
            return super().source(None)
        if self.travels:
            return SnapshotSource(self, self.past(), None)
        return SnapshotSource(self, self.snapshot(), self.snapshot)

    def schema(self, given: t.StructType | None) -> t.StructType:
        """That of the change feed."""
        self.required("startingVersion", "startingTimestamp")
        return t.StructType([*self.snapshot().columns, *CHANGE_COLUMNS])

    def splits(self, columns: t.StructType, filters: Sequence[Filter]) -> Splits:
        """The change feed."""
        import pyarrow as pa

        times = self.commit_times()
        start, end = (moment(self.options, name) for name in ("startingTimestamp", "endingTimestamp"))
        first = next((version for version, micros in times.items() if micros >= (start or 0)), max(times) + 1)
        last = max((version for version, micros in times.items() if end is None or micros <= end), default=-1)
        versions = self.options.parsed("startingVersion", int, first), self.options.parsed("endingVersion", int, last)

        def read(_: None) -> Iterator[pa.RecordBatch]:
            for batch in pa.RecordBatchReader.from_stream(self.open_log().load_cdf(*versions)):
                yield batch.select(columns.names)

        return Splits([None], read)


def _version_at(micros: int, times: dict[int, int]) -> int:
    def shown(micros: int) -> str:
        return f"{instant(micros):%Y-%m-%d %H:%M:%S.%f}"[:-3] + " UTC"

    first, last = min(times.values()), max(times.values())
    if first <= micros <= last:
        return max(version for version, committed in times.items() if committed <= micros)
    problem = "EARLIER_THAN_COMMIT_RETENTION" if micros < first else "GREATER_THAN_COMMIT"
    message = f"The table's versions are from {shown(first)} to {shown(last)}, and the timestamp is outside that."
    raise AnalysisException(message, f"DELTA_TIMESTAMP_{problem}")
