"""The metastore's operations, as Thrift calls. They are those that Hive 2.3 to 4 all have."""

from __future__ import annotations

import copy
import getpass
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from hive_metastore import ttypes as hive
from hive_metastore.ThriftHiveMetastore import Client
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.Thrift import TException
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TTransportException

from pyrite.model.errors import AnalysisException, IllegalArgumentException, not_implemented
from pyrite.storage import partitioning, paths
from pyrite.storage.catalog import data
from pyrite.storage.catalog.entries import DatabaseEntry, Partitions, TableEntry, already_exists
from pyrite.storage.catalog.hive import records
from pyrite.storage.catalog.metastore import Metastore
from pyrite.storage.filesystems import LOCAL

_DEFAULT_PORT = 9083
_TIMEOUT_MILLISECONDS = 600_000
_BATCH = 300
# Without it, Hive 3 refuses any request that touches such a table, and so a list of all. Reading one is refused here.
_CAPABILITIES = hive.ClientCapabilities([hive.ClientCapability.INSERT_ONLY_TABLES])
_SECURITY = ("hive.metastore.sasl.enabled", "hive.metastore.use.SSL", "hive.metastore.thrift.framed.transport.enabled")


def _batches(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


class HiveMetastore(Metastore):
    """The server is never asked to delete or move files."""

    is_persistent = is_hive = True

    def __init__(self, hive_settings: Mapping[str, str], warehouse: str | None) -> None:
        for key in _SECURITY:
            if hive_settings.get(key, "").lower() == "true":
                raise not_implemented(f"a Hive metastore with {key}")
        self._servers = [urlsplit(uri.strip()) for uri in hive_settings["hive.metastore.uris"].split(",")]
        if not all(server.scheme == "thrift" and server.hostname for server in self._servers):
            raise IllegalArgumentException("hive.metastore.uris must list addresses such as thrift://host:9083.")
        self._settings = hive_settings
        self._warehouse = warehouse
        self._lock = threading.RLock()
        self._client: Client | None = None

    @property
    def warehouse(self) -> str:
        return self._warehouse or super().warehouse

    def _connect(self) -> Client:
        for server in self._servers:
            socket = TSocket(server.hostname, server.port or _DEFAULT_PORT)
            socket.setTimeout(_TIMEOUT_MILLISECONDS)
            with suppress(TTransportException):
                socket.open()
                client = Client(TBinaryProtocolAccelerated(TBufferedTransport(socket)))
                client.set_ugi(getpass.getuser(), [])
                return client
        addresses = ", ".join(f"{server.hostname}:{server.port or _DEFAULT_PORT}" for server in self._servers)
        raise AnalysisException(f"No Hive metastore answers at {addresses}.", "CATALOG_FAILURE")

    def _call(self, method: str, *arguments: Any, expected: tuple[type[TException], ...] = ()) -> Any:
        """An `expected` error gives None. A question is asked again if the connection had gone stale."""
        with self._lock:
            client, self._client = self._client, None  # One that is interrupted in a call is never used again.
            may_retry = client is not None and method.startswith("get_")
            client = client or self._connect()
            try:
                result = getattr(client, method)(*arguments)
            except expected:
                result = None
            except (TException, OSError) as error:
                if may_retry and isinstance(error, TTransportException | OSError):
                    return self._call(method, *arguments, expected=expected)
                reason = getattr(error, "message", None) or error
                raise AnalysisException(f"The Hive metastore failed to {method}: {reason}", "CATALOG_FAILURE") from None
            self._client = client
            return result

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """The server has none that spans calls. This keeps out the other threads."""
        with self._lock:
            yield

    def databases(self) -> list[DatabaseEntry]:
        return [database for name in sorted(self._call("get_all_databases")) if (database := self.database(name))]

    def _database(self, name: str) -> hive.Database | None:
        return self._call("get_database", name, expected=(hive.NoSuchObjectException,))

    def database(self, name: str) -> DatabaseEntry | None:
        found = self._database(name)
        if found is None:
            return None
        return DatabaseEntry(name, paths.resolve(found.locationUri), found.description or "", found.parameters or {})

    def put_database(self, database: DatabaseEntry) -> None:
        old = self._database(database.name)
        record = old or hive.Database(database.name, ownerName=getpass.getuser(), ownerType=hive.PrincipalType.USER)
        record.description, record.parameters = database.comment, database.properties
        record.locationUri = paths.as_url(database.location)
        if old is None:
            self._call("create_database", record)
            return
        self._call("alter_database", database.name, record)
        if self._location_of(database.name) != database.location:
            message = "This version of the Hive metastore can't change a database's location."
            raise AnalysisException(message, "UNSUPPORTED_FEATURE.ALTER_DATABASE_LOCATION")

    def remove_database(self, name: str) -> None:
        self._call("drop_database", name, False, False)

    def _location_of(self, database: str) -> str:
        return paths.resolve(self._call("get_database", database).locationUri)

    def tables(self, database: str) -> list[TableEntry]:
        names = self._call("get_all_tables", database)
        requests = [
            hive.GetTablesRequest(dbName=database, tblNames=batch, capabilities=_CAPABILITIES)
            for batch in _batches(names)
        ]
        found = [table for request in requests for table in self._call("get_table_objects_by_name_req", request).tables]
        return sorted(map(records.to_entry, found), key=lambda table: table.name)

    def neighbours(self, table: TableEntry) -> list[TableEntry]:
        """A server may have more tables than can be looked through for each statement."""
        return self.tables(table.database)

    def _table(self, database: str, name: str) -> hive.Table | None:
        request = hive.GetTableRequest(dbName=database, tblName=name, capabilities=_CAPABILITIES)
        result = self._call("get_table_req", request, expected=(hive.NoSuchObjectException,))
        return result and result.table

    def _record_of(self, table: TableEntry) -> hive.Table:
        record = self._table(table.database, table.name)
        if record is None:
            raise AnalysisException(f"The table {table.full_name} was dropped.", "TABLE_OR_VIEW_NOT_FOUND")
        return record

    def table(self, database: str, name: str) -> TableEntry | None:
        found = self._table(database, name)
        return found and records.to_entry(found)

    def add_table(self, table: TableEntry, replaces: bool) -> None:
        database_location = self._location_of(table.database)
        record = records.to_table(table, database_location)
        old = self._table(table.database, table.name) if replaces else None
        old_partitions = self._call("get_partitions", table.database, table.name, -1) if old else []
        if old:
            self.remove_table(table)
        try:
            self._call("create_table", record)
        except AnalysisException:
            if self._table(table.database, table.name):
                raise already_exists(table) from None
            if old:
                self._call("create_table", old)
                self._call("add_partitions", old_partitions)
            raise
        LOCAL.delete_if_empty(records.placeholder(table, database_location))

    def put_table(self, table: TableEntry) -> None:
        self._alter(table, table)

    def _alter(self, old: TableEntry, new: TableEntry) -> None:
        record = self._record_of(old)
        records.apply_changes(record, new, self._location_of(new.database))
        self._call("alter_table", old.database, old.name, record)

    def rename_table(self, old: TableEntry, new: TableEntry, partitions: Partitions) -> None:
        self._alter(old, new)
        self.put_partitions(new, partitions)

    def remove_table(self, table: TableEntry) -> None:
        self._call("drop_table", table.database, table.name, False)

    def _partitions(self, table: TableEntry) -> dict[str, hive.Partition]:
        found = self._call("get_partitions", table.database, table.name, -1) if table.partition_by else []
        by_folder = {}
        for partition in found:
            values = [None if value == partitioning.NULL_FOLDER else value for value in partition.values]
            by_folder[partitioning.folder_of(tuple(zip(table.partition_by, values, strict=True)))] = partition
        return dict(sorted(by_folder.items()))

    def partitions(self, table: TableEntry) -> Partitions:
        if not table.partition_by:
            return {}
        record = self._record_of(table)
        if not records.lists_partitions(record):
            return data.partitions_on_disk(table, self._settings)
        partitions: Partitions = {}
        for folder, partition in self._partitions(table).items():
            if table.is_hive and _layout(partition.sd) != _layout(record.sd):
                raise not_implemented(f"a partition, {folder}, whose format is not that of its table {table.full_name}")
            location = paths.resolve(partition.sd.location)
            partitions[folder] = None if location == data.partition_location(table, folder) else location
        return partitions

    def put_partitions(self, table: TableEntry, partitions: Partitions) -> None:
        record, known = self._record_of(table), self._partitions(table)
        added, moved = [], []
        for folder, location in partitions.items() if records.lists_partitions(record) else ():
            location = data.partition_location(table, folder, location)
            if folder not in known:
                values = [value or partitioning.NULL_FOLDER for _, value in data.spec_of(folder)]
                partition = hive.Partition(values, table.database, table.name, 0, 0, copy.copy(record.sd), {})
                added.append(partition)
            elif paths.resolve((partition := known[folder]).sd.location) != location:
                moved.append(partition)
            else:
                continue
            partition.sd.location = paths.as_url(location)
        for batch in _batches(added):
            request = hive.AddPartitionsRequest(table.database, table.name, batch, ifNotExists=True, needResult=False)
            self._call("add_partitions_req", request)
        for batch in _batches(moved):
            self._call("alter_partitions", table.database, table.name, batch)

    def remove_partitions(self, table: TableEntry, folders: Iterable[str]) -> None:
        known = self._partitions(table)
        for folder in known.keys() & set(folders):
            self._call("drop_partition", table.database, table.name, known[folder].values, False)


def _layout(storage: hive.StorageDescriptor) -> tuple[str | None, ...]:
    serde = storage.serdeInfo
    return serde.serializationLib, storage.inputFormat, (serde.parameters or {}).get("field.delim")
