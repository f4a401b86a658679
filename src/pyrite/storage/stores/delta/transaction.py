"""One commit to a Delta table.

The commit's file is written here, since deltalake can't commit files that it did not write together with a new
schema. It is created only if no other writer has taken its version.
"""

from __future__ import annotations

import datetime as dt
import json
import os
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any
from urllib.parse import quote

from pyrite.model import types as t
from pyrite.model.errors import PySparkException, SparkRuntimeException, UnsupportedOperationException, not_implemented
from pyrite.storage import partitioning, paths
from pyrite.storage.filesystems import LOCAL
from pyrite.storage.stores.delta import statistics
from pyrite.storage.stores.delta.metadata import Metadata, Protocol
from pyrite.storage.stores.delta.snapshot import DeltaSnapshot
from pyrite.storage.stores.delta.table import Delta
from pyrite.storage.stores.snapshots import DataFile, partition_text
from pyrite.storage.transaction import Transfer

_USER_METADATA = "spark.databricks.delta.commitInfo.userMetadata"
_STORES_WITH_CONDITIONAL_WRITES = ("s3", "abfs", "wasb", "gs:")
_CHANGE_FOLDER = "_change_data"


class Conflict(SparkRuntimeException):
    """Another writer changed what this transaction read. Nothing was committed."""


class Transaction:
    def __init__(self, table: Delta) -> None:
        if table.travels:
            raise UnsupportedOperationException("An earlier version can't be changed.", "DELTA_UNSUPPORTED_TIME_TRAVEL")
        if not table.fs.is_local and not table.path.startswith(_STORES_WITH_CONDITIONAL_WRITES):
            raise not_implemented(f"writing Delta tables on {paths.top_of(table.path)}")
        self.table = table
        self.snapshot = table.find()
        self._old = self.snapshot.metadata if self.snapshot else None
        self._new = self._old
        self.reads_rows = False
        """Whether what it writes depends on the table's rows."""
        self.is_replaced = False
        """Whether the table gets a definition that owes nothing to its old one."""
        self.changes_data = table.options.flag("dataChange", True)
        self.metrics = {"numFiles": 0, "numOutputRows": 0, "numOutputBytes": 0}
        self._actions: list[dict[str, Any]] = []
        self._written: list[str] = []
        if self.snapshot:
            self.snapshot.protocol.check_writable()

    @property
    def seen(self) -> DeltaSnapshot:
        """The version that it reads, of a table that must exist."""
        if self.snapshot is None:
            raise self.table.missing()
        return self.snapshot

    @property
    def metadata(self) -> Metadata:
        return self._new or self.seen.metadata

    @property
    def redefines(self) -> bool:
        return self._new != self._old

    def define(self, metadata: Metadata) -> None:
        self._new = metadata.completed(self._old)

    def _application(self) -> tuple[str, int] | None:
        options = self.table.options
        if "txnAppId" not in options and "txnVersion" not in options:
            return None
        self.table.required("txnVersion")
        return self.table.required("txnAppId"), options.parsed("txnVersion", int, 0)

    def is_repeated(self) -> bool:
        """Whether the options txnAppId and txnVersion name a write that was committed before."""
        if not (application := self._application()) or not self.snapshot:
            return False
        done = self.snapshot.log.transaction_version(application[0])
        return done is not None and done >= application[1]

    def remove(self, files: Iterable[DataFile]) -> None:
        self.reads_rows = True
        for file in files:
            if self.changes_data and self.seen.metadata.says("delta.appendOnly"):
                message = f"{self.table.describe()} has delta.appendOnly, so its rows can't be changed."
                raise UnsupportedOperationException(message, "DELTA_CANNOT_MODIFY_APPEND_ONLY")
            facts = {"deletionTimestamp": _now(), "dataChange": self.changes_data, "extendedFileMetadata": True}
            self._actions.append({"remove": self.seen.identity(file) | facts})

    def add_again(self, past: DeltaSnapshot, files: Iterable[DataFile]) -> None:
        for file in files:
            facts = {"modificationTime": file.modified // 10**6, "dataChange": True}
            rows = past.stored_rows(file)
            figures = {} if rows is None else {"stats": json.dumps({"numRecords": rows})}
            self._actions.append({"add": past.identity(file) | facts | figures})

    def _partition_columns(self) -> list[t.StructField]:
        metadata, physical = self.metadata, self.metadata.physical()
        return [physical[metadata.schema.names.index(name)] for name in metadata.partition_by]

    def describer(self) -> Callable[[str], statistics.FileFacts]:
        """Finds what `add_files` must know of a local file. It can be sent to the task that writes the file."""
        partitions = self._partition_columns()
        stored = t.StructType([column for column in self.metadata.physical() if column not in partitions])
        indexed = int(self.metadata.properties.get("delta.dataSkippingNumIndexedCols", 32))
        return partial(statistics.of_file, schema=stored, indexed=indexed if indexed >= 0 else len(stored))

    def add_files(
        self, transfers: Mapping[str, Transfer], facts: Mapping[str, statistics.FileFacts], are_changes: bool
    ) -> set[tuple[str | None, ...]]:
        """Put Parquet files into the table, by their relative names. Returns their partitions' values, as texts."""
        partitions = self._partition_columns()

        def add(name: str) -> dict[str, Any]:
            size, _, figures = facts[name]
            spec = partitioning.parse_folder(f"/{os.path.dirname(name)}", frozenset())[0]
            values = {column.name: _logged(text, column) for column, (_, text) in zip(partitions, spec, strict=True)}
            relative = os.path.join(_CHANGE_FOLDER, name) if are_changes else name
            self._written.append(target := os.path.join(self.table.path, relative))
            transfers[name](target)
            fields = {"path": quote(relative, safe="/="), "partitionValues": values, "size": size}
            if are_changes:
                return fields | {"dataChange": False}
            return fields | {"modificationTime": _now(), "dataChange": self.changes_data, "stats": figures}

        added = self.table.fs.each(add, sorted(name for name, file in facts.items() if file.rows))
        self._actions += [{"cdc" if are_changes else "add": fields} for fields in added]
        for fields in () if are_changes else added:
            self.metrics["numFiles"] += 1
            self.metrics["numOutputBytes"] += fields["size"]
            self.metrics["numOutputRows"] += json.loads(fields["stats"])["numRecords"]
        return {tuple(fields["partitionValues"].values()) for fields in added}

    def discard(self) -> None:
        """Delete the files that it wrote, unless they may have been committed."""
        self.table.fs.each(self.table.fs.delete_file, self._written)

    def commit(self, operation: str, parameters: Mapping[str, Any], metrics: Mapping[str, int] | None = None) -> None:
        identity = str(uuid.uuid4())
        actions = [self._information(operation, parameters, metrics, identity), *self._definition(), *self._actions]
        if application := self._application():
            actions.append({"txn": {"appId": application[0], "version": application[1], "lastUpdated": _now()}})
        text = "".join(json.dumps(action, separators=(",", ":")) + "\n" for action in actions)
        written = self._written
        for version in count(self.snapshot.version + 1 if self.snapshot else 0):
            self._written = []  # If the attempt fails, it may still have taken effect.
            if _create(self.table, self.table.commit_path(version), text.encode()):
                break
            rival = self.table.actions(version)
            if any(action.get("commitInfo", {}).get("txnId") == identity for action in rival):
                break  # The client sent it twice.
            self._written = written
            self._check_against(rival, version)
        self._maintain(version)

    def _definition(self) -> list[dict[str, Any]]:
        if self._new is None or not self.redefines:
            return []
        old = self.snapshot.protocol if self.snapshot else None
        protocol = (old or Protocol()).having(self._new.needed_features())
        return [self._new.action()] if protocol == old else [protocol.action(), self._new.action()]

    def _information(
        self, operation: str, parameters: Mapping[str, Any], metrics: Mapping[str, int] | None, identity: str
    ) -> dict[str, Any]:
        options = self.table.options
        fields = {
            "timestamp": _now(),
            "operation": operation,
            "operationParameters": {k: v if isinstance(v, str) else json.dumps(v) for k, v in parameters.items()},
            "readVersion": self.snapshot and self.snapshot.version,
            "isolationLevel": "Serializable" if self._is_serializable else "WriteSerializable",
            "isBlindAppend": not self.reads_rows,
            "operationMetrics": {key: str(value) for key, value in (self.metrics | dict(metrics or {})).items()},
            "userMetadata": options.find("userMetadata") or options.settings.get(_USER_METADATA),
            "engineInfo": "Pyrite",
            "txnId": identity,
        }
        return {"commitInfo": {key: value for key, value in fields.items() if value is not None}}

    @property
    def _is_serializable(self) -> bool:
        return self.metadata.properties.get("delta.isolationLevel") == "Serializable"

    def _check_against(self, rival: Sequence[dict[str, Any]], version: int) -> None:
        """Rows that were appended without a look at the table count as having come after this commit."""
        is_blind = any(action.get("commitInfo", {}).get("isBlindAppend") for action in rival)
        # A rival's files, written for the old definition, may not suit a new one.
        minds_new_rows = (
            self.reads_rows and self.changes_data and (self._is_serializable or self.redefines or not is_blind)
        )
        application = self._application()
        for kind, fields in [pair for action in rival for pair in action.items()]:
            if kind in ("metaData", "protocol"):
                condition = "METADATA_CHANGED"
            elif kind == "txn" and application and fields["appId"] == application[0]:
                condition = "CONCURRENT_TRANSACTION"
            elif kind == "remove" and self.reads_rows:
                condition = "CONCURRENT_DELETE_READ"
            elif kind == "add" and minds_new_rows:
                condition = "CONCURRENT_APPEND"
            else:
                continue
            message = f"Another writer has made version {version} of {self.table.describe()}. Try again."
            raise Conflict(message, f"DELTA_{condition}")

    def _maintain(self, version: int) -> None:
        """The commit stands whatever happens here: a later one will try again."""
        properties = self.metadata.properties
        with suppress(PySparkException, ValueError, ZeroDivisionError), self.table.client_errors():
            if version and version % int(properties.get("delta.checkpointInterval", 10)) == 0:
                log = self.table.open_log(version)
                log.create_checkpoint()
                if properties.get("delta.enableExpiredLogCleanup", "true").lower() == "true":
                    log.cleanup_metadata()


def _now() -> int:
    return time.time_ns() // 10**6


def _logged(text: str | None, column: t.StructField) -> str | None:
    """A value from a folder's name, which is in UTC, as `partition_text` spells it."""
    kind = column.dataType
    if text is None or not isinstance(kind, t.TimestampType | t.TimestampNTZType | t.FractionalType):
        return text
    if isinstance(kind, t.FractionalType):
        return partition_text(partitioning.value_of(text, column, "UTC"))
    return partition_text(dt.datetime.fromisoformat(text + "Z" * (kind == t.TIMESTAMP)))


def _create(table: Delta, path: str, data: bytes) -> bool:
    """Make a file appear whole. False if there is one already."""
    if not table.fs.is_local:
        from obstore.exceptions import AlreadyExistsError, BaseError
        from obstore.store import from_url

        store = from_url(table.fs.client_url(os.path.dirname(path)), **table.fs.obstore_arguments())
        with table.client_errors(BaseError), suppress(AlreadyExistsError):
            store.put(os.path.basename(path), data, mode="create")
            return True
        return False
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = os.path.join(os.path.dirname(path), f".{uuid.uuid4()}.tmp")
    try:
        with open(draft, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.link(draft, path)
            return True
        return False
    finally:
        LOCAL.delete_file(draft)
