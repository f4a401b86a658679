"""The files of a table."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.semantics import Semantics
from pyrite.storage import partitioning, paths
from pyrite.storage.catalog.entries import MANAGED, TableEntry
from pyrite.storage.files import FileSource, Listing, list_selected
from pyrite.storage.formats import open_format
from pyrite.storage.options import Options
from pyrite.storage.partitioning import Spec

if TYPE_CHECKING:
    from pyrite.storage.catalog.metastore import Metastore, Partitions


def table_source(store: Metastore, table: TableEntry, schema: t.StructType, semantics: Semantics) -> FileSource:
    """`schema` is the table's, as queries see it."""
    options = Options.for_reading(table.options, semantics)

    def list_files() -> Listing:
        current = store.table(table.database, table.name)
        if current is None or (current.provider, current.partition_by) != (table.provider, table.partition_by):
            message = f"The table {table.full_name} was dropped or replaced after this query was made."
            raise AnalysisException(message, "TABLE_OR_VIEW_NOT_FOUND")
        if not current.partition_by:
            return _files_at(current.location, options)
        return {
            file: spec_of(folder)
            for folder, location in store.partitions(current).items()
            for file in _files_at(location or os.path.join(current.location, folder), options)
        }

    width = len(schema) - len(table.partition_by)
    file_format, identity = open_format(table.provider, options), (table.path, table.created)
    listing = list_files()
    file_format.prepare([file for file in listing if file.size], schema[:width])
    return FileSource(file_format, [table.location], listing, list_files, schema[:width], schema[width:], identity)


def _files_at(location: str, options: Options) -> Listing:
    try:
        return dict.fromkeys(list_selected([location], options), ())
    except AnalysisException as error:
        if error.getCondition() != "PATH_NOT_FOUND":
            raise
        return {}


def spec_of(folder: str) -> Spec:
    return partitioning.parse_folder(f"/{folder}", frozenset())[0]


def partitions_on_disk(table: TableEntry) -> Partitions:
    """The folders under the table's that are named as its partitions."""

    def below(folder: str, spec: Spec) -> Iterator[tuple[str, Spec]]:
        if len(spec) == len(table.partition_by):
            yield folder, spec
            return
        column = table.partition_by[len(spec)]
        for entry in os.scandir(folder):
            found = spec_of(entry.name) if entry.is_dir() and not paths.is_hidden(entry.name) else ()
            if found and found[0][0].lower() == column.lower():
                yield from below(entry.path, (*spec, (column, found[0][1])))

    partitions: Partitions = {}
    for path, spec in below(table.location, ()) if os.path.isdir(table.location) else ():
        folder = partitioning.folder_of(spec)
        partitions[folder] = None if path == os.path.join(table.location, folder) else path
    return partitions


def is_within(path: str, folder: str) -> bool:
    path, folder = os.path.realpath(path), os.path.realpath(folder)
    return os.path.commonpath([path, folder]) == folder


def has_files(folder: str) -> bool:
    return os.path.isfile(folder) or any(names for _, _, names in os.walk(folder))


def refuse_foreign_data(store: Metastore, table: TableEntry) -> None:
    """Raise if deleting a managed table's folder would take another table's data with it."""
    if table.kind != MANAGED:
        return
    for other in [other for database in store.databases() for other in store.tables(database.name)]:
        if other.location and other.location != table.location and is_within(other.location, table.location):
            message = f"The folder of {table.full_name} holds that of {other.full_name}. Move or drop that table first."
            raise AnalysisException(message, "LOCATION_ALREADY_EXISTS")


def delete(folder: str) -> None:
    """Take a folder away at once, so that a crash leaves all of it or nothing. A link is not followed."""
    if os.path.islink(folder):
        os.remove(folder)
    elif os.path.isdir(folder):
        doomed = os.path.join(os.path.dirname(folder), f".deleted-{os.urandom(8).hex()}")
        os.rename(folder, doomed)
        shutil.rmtree(doomed)
