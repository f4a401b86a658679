"""A source as something to sample: what it is, how it is read, and which version of its data is there now."""

from __future__ import annotations

import os
import weakref
from collections.abc import Collection, Hashable, Iterable
from hashlib import blake2b
from typing import Any

from pyrite.approx.bounds import NoEstimate
from pyrite.model import types as t
from pyrite.model.expressions import Attribute
from pyrite.model.masking import masked
from pyrite.model.tree import new_id
from pyrite.planner import plans as p
from pyrite.planner.cache import StoredRows
from pyrite.storage import paths
from pyrite.storage.files import FileSource, Listing
from pyrite.storage.memory import ArrowRows, InlineRows, Range
from pyrite.storage.paths import File
from pyrite.storage.source import Source
from pyrite.storage.stores.snapshots import SnapshotSource

# Far above the ids that are handed out, so that equal expressions of different queries can have equal keys.
_FIRST_ID = 10**15
_IDS_PER_INPUT = 10**6
# The settings that may change which values a file gives.
_READING = tuple(
    f"spark.sql.{name}" for name in ("avro", "columnNameOf", "csv", "files", "json", "legacy", "orc", "parquet", "xml")
)

_known: weakref.WeakKeyDictionary[Source, tuple[str, str]] = weakref.WeakKeyDictionary()


def fixed_column(field: t.StructField | Attribute, position: int, input: int = 0) -> Attribute:
    """A column whose id follows from its place. The table that is sampled is input 0."""
    kind = field.type if isinstance(field, Attribute) else field.dataType
    return Attribute(_FIRST_ID + input * _IDS_PER_INPUT + position, field.name, kind)


def position_of(id_: int) -> int | None:
    """That of a column of the table that is sampled."""
    return id_ - _FIRST_ID if 0 <= id_ - _FIRST_ID < _IDS_PER_INPUT else None


class Table:
    """A source as it is at this moment."""

    def __init__(self, source: Source) -> None:
        """It raises if there is no telling when the source changes."""
        self.source = source
        self._listing: Listing = {}
        self._files: dict[str, File] = {}
        if isinstance(source, FileSource):
            self._listing = source.with_files(source.listing).listing
            self._files = _stamped(source, self._listing)
        elif not isinstance(source, StoredRows | ArrowRows | InlineRows | Range):
            raise NoEstimate(f"nothing tells when {source.describe()} changes. Cache it, and it can be sampled")
        if source not in _known:
            _known[source] = _identified(source)
        self.place, self.reading = _known[source]
        """Equal for sources of the same data; and for those that read the same values from it."""
        self.parts = frozenset(self._files)
        """A digest of each file, which changes whenever the file does."""

    @property
    def version(self) -> Hashable:
        return self.place, self.reading, self.parts

    @property
    def is_in_memory(self) -> bool:
        return not isinstance(self.source, FileSource | Range)

    @property
    def roots(self) -> list[str]:
        return [masked(paths.real(root)) for root in self.source.roots] if isinstance(self.source, FileSource) else []

    def columns(self, positions: Iterable[int]) -> list[Attribute]:
        return [fixed_column(self.source.schema[n], n) for n in positions]

    def scan(self, positions: Collection[int], without: Collection[str] = ()) -> p.Scan:
        """Of exactly the files that it has now, `without` some parts."""
        source = self.source
        if isinstance(source, FileSource):
            files = [file for part, file in self._files.items() if part not in without]
            source = source.with_files({file: self._listing[file] for file in files})
        return p.Scan(source, self.columns(positions), tuple(positions))

    def check_unchanged(self) -> None:
        """After it has been read: a file must not have been rewritten meanwhile."""
        if isinstance(self.source, FileSource) and self.parts != set(_stamped(self.source, self._listing)):
            raise NoEstimate("the table's files changed while they were being read")


def _digest(*values: Any) -> str:
    return blake2b(repr(values).encode(), digest_size=16).hexdigest()


def _identified(source: Source) -> tuple[str, str]:
    """Options may hold secrets, so only digests are kept."""
    if isinstance(source, Range):
        return _digest(source.values), ""
    if not isinstance(source, FileSource):
        return f"memory {new_id()}", ""
    options = source.format.options
    semantics = options.semantics
    is_old_version = isinstance(source, SnapshotSource) and not source.store_table
    place = _digest(source.format.name, sorted(map(paths.real, source.roots)), is_old_version)
    settings = sorted(pair for pair in semantics.settings.items() if pair[0].startswith(_READING))
    given = sorted(pair for pair in options.values.items() if pair[0] != "path")
    modes = (semantics.zone, semantics.ansi, semantics.case_sensitive)
    return place, _digest(source.schema.json(), given, settings, modes)


def _stamped(source: FileSource, listing: Listing) -> dict[str, File]:
    files = [file for file in listing if file.size]
    stamps = _from_snapshot(files) if isinstance(source, SnapshotSource) else _from_file_systems(files)
    parts = {_digest(file.path, listing[file], stamp): file for file, stamp in zip(files, stamps, strict=True)}
    if len(parts) < len(files):
        raise NoEstimate("the table lists a file twice")
    return parts


def _from_snapshot(files: list[Any]) -> list[Any]:
    """The files of Delta and Iceberg never change, but a later version may delete some of their rows."""
    if not files:
        return []
    snapshot = files[0].snapshot
    deleted = {file: _digest(rows.to_numpy().tobytes()) for file, rows in snapshot.deleted_rows(files)}
    layout = snapshot.physical.json()
    return [(file.size, layout, deleted.get(file)) for file in files]


def _from_file_systems(files: list[File]) -> list[Any]:
    remote = [file for file in files if not file.fs.is_local]
    entries = remote[0].fs.each(lambda file: file.fs.stat(file.path), remote) if remote else []
    if not all(entry and entry.modified for entry in entries):
        raise NoEstimate("a file of the table is gone, or its store does not tell when it was written")
    found = dict(zip(remote, entries, strict=True))
    return [found.get(file) or _local_stamp(file.path) for file in files]


def _local_stamp(path: str) -> tuple[int, ...]:
    """A copy can be given the old file's size and time, but not the time of its last change of status."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        raise NoEstimate("a file of the table is gone") from None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
