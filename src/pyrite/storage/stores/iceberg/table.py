"""An Iceberg table, and which of its versions the options ask for."""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence
from typing import Any, cast

from pyiceberg.table import Table

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, IllegalArgumentException, not_implemented
from pyrite.model.secrets import Secrets
from pyrite.storage.catalog import CURRENT_CATALOG
from pyrite.storage.catalog.entries import CATALOG
from pyrite.storage.options import Options
from pyrite.storage.source import Source
from pyrite.storage.stores.base import Splits, Store
from pyrite.storage.stores.filters import Filter
from pyrite.storage.stores.iceberg import catalogs
from pyrite.storage.stores.iceberg.snapshot import IcebergSnapshot
from pyrite.storage.stores.snapshots import SnapshotSource, moment

_TRAVEL = ("snapshot-id", "versionAsOf", "tag", "as-of-timestamp", "timestampAsOf")
_METADATA_TABLES = {
    "history": "made_current_at timestamp, snapshot_id bigint, parent_id bigint, is_current_ancestor boolean",
    "snapshots": "committed_at timestamp, snapshot_id bigint, parent_id bigint, operation string, "
    "manifest_list string, summary map<string,string>",
    "refs": "name string, type string, snapshot_id bigint, max_reference_age_in_ms bigint, "
    "min_snapshots_to_keep int, max_snapshot_age_in_ms bigint",
}


class Iceberg(Store):
    name = "iceberg"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        for name in ("start-snapshot-id", "end-snapshot-id"):
            options.only(name)
        self._given = options.find("metadata_location") or self.required("path")
        self._path: list[str] | None = None
        self._part = ""
        """The metadata table that is read in place of the rows."""
        if "/" in self._given or os.path.exists(self._given):
            self._given, _, self._part = self._given.partition("#")
            return
        self._path = self._given.split(".")
        if f"spark.sql.catalog.{self._path[0]}" not in options.settings:
            self._path.insert(0, options.settings.get(CURRENT_CATALOG, CATALOG))
        if len(self._path) > 3 and self._path[-1].lower() in _METADATA_TABLES:
            self._part = self._path.pop().lower()

    @property
    def table(self) -> Hashable:
        return self.name, self._given

    def _load(self) -> Table:
        return catalogs.named(self._path, self.options) if self._path else catalogs.at_path(self._given, self.options)

    def source(self, given: t.StructType | None) -> Source:
        if given is not None:
            raise AnalysisException("An Iceberg table has its own schema; don't give one.", "UNSUPPORTED_FEATURE")
        if self._part:
            return super().source(None)
        ways = [name for name in (*_TRAVEL, "branch") if name in self.options]
        if len(ways) > 1:
            raise AnalysisException(f"Give only one of {', '.join(ways)}.", "INVALID_TIME_TRAVEL_SPEC")
        return SnapshotSource(self, self._snapshot(), None if ways else self._snapshot)

    def _snapshot(self) -> IcebergSnapshot:
        """A branch has the table's present schema. An earlier version has its own."""
        with Secrets(self.options.values).guard(self.describe()):
            table, options = self._load(), self.options
            reference = options.find("branch", *_TRAVEL[:3])
            micros = options.parsed("as-of-timestamp", lambda text: int(text) * 1000, moment(options, "timestampAsOf"))
            if reference is None and micros is None:
                return IcebergSnapshot(table, table.current_snapshot(), table.schema(), options)
            snapshot = _referred(table, reference) if micros is None else table.snapshot_as_of_timestamp(micros // 1000)
            if snapshot is None:
                message = f"{self.describe()} has no snapshot {reference or 'as early as that'}."
                raise IllegalArgumentException(message, "ICEBERG_SNAPSHOT_NOT_FOUND")
            is_branch = reference in table.refs() and table.refs()[reference].snapshot_ref_type == "branch"
            schema = table.schema() if is_branch else table.schemas().get(snapshot.schema_id, table.schema())
            return IcebergSnapshot(table, snapshot, schema, options)

    def schema(self, given: t.StructType | None) -> t.StructType:
        """That of a metadata table."""
        self._load()
        if self._part not in _METADATA_TABLES:
            raise not_implemented(f"Iceberg's metadata table {self._part}")
        return cast(t.StructType, t.StructType.fromDDL(_METADATA_TABLES[self._part]))

    def splits(self, columns: t.StructType, filters: Sequence[Filter]) -> Splits:
        rows = getattr(self._load().inspect, self._part)()
        return Splits([None], lambda _: rows.select(columns.names).to_batches())


def _referred(table: Table, reference: Any) -> Any:
    """The snapshot that has this id or name."""
    return (
        table.snapshot_by_id(int(reference)) if reference.lstrip("-").isdigit() else table.snapshot_by_name(reference)
    )
