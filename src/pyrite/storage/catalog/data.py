"""The files of a table."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.model.masking import masked
from pyrite.storage import filesystems, partitioning, paths, stream_logs
from pyrite.storage.catalog.entries import MANAGED, Partitions, TableEntry
from pyrite.storage.files import Buckets, FileSource, Listing, list_partitions, list_selected
from pyrite.storage.filesystems import FileSystem
from pyrite.storage.formats import open_format
from pyrite.storage.options import Options
from pyrite.storage.partitioning import Spec
from pyrite.storage.paths import File
from pyrite.storage.source import Reading, Request

if TYPE_CHECKING:
    from pyrite.storage.catalog.metastore import Metastore

_FEW_PARTITIONS = 32


def format_options(table: TableEntry) -> dict[str, str]:
    """Hive's formats also take options from the table's properties."""
    if table.refusal:
        raise not_implemented(f"{table.refusal}, as {table.full_name} needs")
    return table.options | table.properties if table.provider.lower() == "hive" else table.options


def partition_location(table: TableEntry, folder: str, recorded: str | None = None) -> str:
    return recorded or os.path.join(table.location, folder)


def table_source(store: Metastore, table: TableEntry, schema: t.StructType, options: Options) -> FileSource:
    """`schema` is the table's, as queries see it."""

    def locations() -> dict[str, Spec]:
        current = store.table(table.database, table.name)
        if current is None or (current.provider, current.partition_by) != (table.provider, table.partition_by):
            message = f"The table {table.full_name} was dropped or replaced after this query was made."
            raise AnalysisException(message, "TABLE_OR_VIEW_NOT_FOUND")
        if not current.partition_by:
            return {current.location: ()}
        partitions = store.partitions(current)
        specs = {partition_location(current, folder, place): spec_of(folder) for folder, place in partitions.items()}
        if len(specs) < len(partitions):
            raise not_implemented(f"reading {table.full_name}, two of whose partitions have the same location")
        return specs

    # Apache Spark's streams tell only their log of files and partitions.
    fs = filesystems.at(table.location, options.settings, options.values)
    has_log = stream_logs.has_spark_log(fs, table.location, options.settings)

    def listed(specs: dict[str, Spec]) -> Listing:
        return list_selected([table.location], options) if has_log else list_partitions(specs, options)

    def list_files() -> Listing:
        return listed(locations())

    width = len(schema) - len(table.partition_by)
    file_format, identity = open_format(table.provider, options), (table.path, table.created)
    specs = locations()
    lists_all = has_log or len(specs) <= _FEW_PARTITIONS
    listing = listed(specs) if lists_all else {}
    file_format.prepare([file for file in listing if file.size], schema[:width])
    source = FileSource(file_format, [table.location], listing, list_files, schema[:width], schema[width:], identity)
    if table.bucket_count and not table.is_hive:
        names = [name.lower() for name in schema.names]
        source.buckets = Buckets(table.bucket_count, [names.index(name.lower()) for name in table.bucket_by])
    return source if lists_all else _ManyPartitions(source, locations)


class _ManyPartitions(FileSource):
    """Lists only the partitions that a query's filter leaves. Until then each stands in the listing as one file."""

    def __init__(self, source: FileSource, locations: Callable[[], dict[str, Spec]]) -> None:
        vars(self).update(vars(source), size=None, is_small=False)
        self._source = source
        self._locations = locations

    @property
    def listing(self) -> Listing:
        return {File(location, 0, location): spec for location, spec in self._locations().items()}

    @property
    def files(self) -> list[str]:  # type: ignore[override]
        return self._source.files

    def describe(self) -> str:
        return f"{self.format.name} {masked(self.roots[0])} (all partitions)"

    def with_files(self, listing: Listing) -> FileSource:
        specs = {partition.path: spec for partition, spec in listing.items()}
        return self._source.with_files(list_partitions(specs, self.format.options))

    def settled(self) -> FileSource:
        return self._source.settled()

    def read(self, request: Request) -> Reading:
        return self._source.read(request)


def spec_of(folder: str) -> Spec:
    return partitioning.parse_folder(f"/{folder}", frozenset())[0]


def partitions_on_disk(table: TableEntry, settings: Mapping[str, str]) -> Partitions:
    """The folders under the table's that are named as its partitions."""
    fs = filesystems.at(table.location, settings, table.options)
    level: dict[str, Spec] = {table.location: ()}
    for column in table.partition_by:
        above, level = level, {}
        for spec, children in zip(above.values(), fs.each(fs.children, above), strict=True):
            for entry in children:
                name = os.path.basename(entry.path)
                found = spec_of(name) if entry.is_folder and not paths.is_hidden(name) else ()
                if found and found[0][0].lower() == column.lower():
                    level[entry.path] = (*spec, (column, found[0][1]))
    places = {partitioning.folder_of(spec): path for path, spec in level.items()}
    return {folder: None if path == partition_location(table, folder) else path for folder, path in places.items()}


def is_within(path: str, folder: str) -> bool:
    return paths.is_within(paths.real(path), paths.real(folder))


def has_files(folder: str, fs: FileSystem) -> bool:
    entry = fs.stat(folder)
    return entry is not None and (not entry.is_folder or bool(fs.walk(folder)))


def refuse_foreign_data(store: Metastore, *tables: TableEntry) -> None:
    """Raise if deleting the folders of managed tables, all of one database, would take another's data with it."""
    owners = {paths.real(table.location): table for table in tables if table.kind == MANAGED and table.location}
    own = {table.location for table in owners.values()}
    for other in store.neighbours(tables[0]) if owners else ():
        if not other.location or other.location in own:
            continue
        folder = paths.real(other.location)
        while folder not in owners and folder != (above := os.path.dirname(folder)):
            folder = above
        if table := owners.get(folder):
            message = f"The folder of {table.full_name} holds that of {other.full_name}. Move or drop that table first."
            raise AnalysisException(message, "LOCATION_ALREADY_EXISTS")
