"""Tables whose versions are lists of Parquet files: what Delta and Iceberg have in common."""

from __future__ import annotations

import copy
import datetime as dt
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.native.literals import literal
from pyrite.native.types import inner_types, typed
from pyrite.storage import filesystems, paths
from pyrite.storage.files import FileSource, Listing
from pyrite.storage.formats.base import FileFormat, per_file
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import SMALL_BYTES, Reading, Request, Source
from pyrite.storage.stores.base import Store
from pyrite.storage.stores.filters import Filter

if TYPE_CHECKING:
    import pyarrow as pa

PLACE = (t.StructField("$file", t.LONG, False), t.StructField("$row", t.LONG, False))
"""The last two hidden fields: the number of the row's file, and its position there."""


class DataFile(File):
    snapshot: Snapshot
    number: int
    """It tells the file from the others of its snapshot."""


class Snapshot:
    """One version of a table."""

    columns: t.StructType
    """As queries see them."""
    physical: t.StructType
    """The same columns, with the names by which `format` finds them and their fields in a file."""
    partition_by: list[str]
    """The columns whose values are those of the listing."""
    size: int
    lists_cheaply = True
    """Whether it pays to list all files, so that any condition on `partition_by` can rule some out."""

    def __init__(self, root: str, options: Options) -> None:
        self.root = root
        self._options = options
        self._file_systems: dict[str, filesystems.FileSystem] = {}

    def listing(self, filters: Sequence[Filter] = ()) -> Listing:
        """The `DataFile`s that may hold a row which passes the filters."""
        raise NotImplementedError

    def format(self, options: Options) -> FileFormat:
        raise NotImplementedError

    def deleted_rows(self, files: Sequence[DataFile]) -> Iterator[tuple[DataFile, pa.Array]]:
        """For those of the files that have any, the positions of the rows that no longer count."""
        raise NotImplementedError

    def data_file(self, path: str, size: int, modified: int, number: int) -> DataFile:
        place = paths.top_of(path)
        if place not in self._file_systems:
            self._file_systems[place] = filesystems.at(path, self._options.settings, self._options.values)
        file = DataFile(path, size, self.root, modified, self._file_systems[place])
        file.snapshot, file.number = self, number
        return file

    @property
    def partition_positions(self) -> list[int]:
        return [self.columns.names.index(name) for name in self.partition_by]


def instant(micros: int) -> dt.datetime:
    return t.EPOCH_UTC + dt.timedelta(microseconds=micros)


def moment(options: Options, name: str) -> int | None:
    """An option that is a timestamp, in microseconds."""
    micros = datetimes.parse_timestamp(options.text(name, ""), options.zone)
    if micros is None and name in options:
        raise options.invalid(name, "it must be a time such as 2024-06-01 13:00:00.")
    return micros


def partition_text(value: Any) -> str | None:
    """A partition's value as Delta's log spells it, which a `Spec` takes too."""
    match value:
        case bool():
            return str(value).lower()
        case dt.datetime(tzinfo=None):
            return value.isoformat(" ")
        case dt.datetime():
            return value.astimezone(dt.UTC).replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"
        case bytes():
            return value.decode()
        case float() if not math.isfinite(value):
            return str(value).replace("inf", "Infinity").replace("nan", "NaN")
        case Decimal():
            return format(value, "f")
    return None if value is None else str(value)


class SnapshotSource(FileSource):
    takes_filters = True

    def __init__(self, store: Store, snapshot: Snapshot, latest: Callable[[], Snapshot] | None) -> None:
        """Each query reads the `latest` version; without that, `snapshot`."""
        columns = snapshot.columns
        partitions = t.StructType([columns[n] for n in snapshot.partition_positions if snapshot.lists_cheaply])
        version = snapshot if latest is None else None
        super().__init__(
            snapshot.format(store.options), [snapshot.root], {}, dict, columns, partitions, (store.table, version)
        )
        self.hidden_fields = [*self.hidden_fields, *PLACE]
        self.store_table = latest and store.table
        self.size, self.is_small = snapshot.size, snapshot.size <= SMALL_BYTES
        self.store = store
        self._first = snapshot
        self._latest = latest
        self._chosen: Listing | None = None

    def _snapshot(self) -> Snapshot:
        first, now = self._first, self._latest() if self._latest else self._first
        if now.partition_by != first.partition_by or not is_part(first.physical, now.physical):
            message = f"The columns of {self.store.describe()} have changed. Make the DataFrame again."
            raise AnalysisException(message, f"{self.store.name.upper()}_SCHEMA_CHANGE_SINCE_ANALYSIS")
        return now

    @property
    def listing(self) -> Listing:
        return self._snapshot().listing() if self._chosen is None else self._chosen

    def identity(self) -> Hashable:
        return super().identity(), None if self._chosen is None else frozenset(self._chosen)

    def describe(self) -> str:
        return self.store.describe() + ("" if self._chosen is None else f" ({len(self._chosen)} files)")

    def refresh_under(self, path: str) -> bool:
        return self._latest is not None and super().refresh_under(path)

    def with_files(self, listing: Listing) -> SnapshotSource:
        narrowed = copy.copy(self)
        narrowed._chosen, narrowed.size = listing, sum(file.size for file in listing)
        return narrowed

    def with_filters(self, filters: Sequence[Filter]) -> SnapshotSource:
        if self._chosen is None:
            return self.with_files(self._snapshot().listing(filters))
        files = _data_files(self._chosen)
        passing = files[0].snapshot.listing(filters) if files else {}
        return self.with_files({file: spec for file, spec in self._chosen.items() if file in passing})

    def settled(self) -> SnapshotSource:
        return self.with_files({file: spec for file, spec in self.listing.items() if file.size})

    def detached(self, positions: Sequence[int]) -> Source:
        return self._files(positions, lambda plain: plain.detached(positions))

    def read(self, request: Request) -> Reading:
        return self._files(request.positions, lambda plain: plain).read(request)

    def _files(self, positions: Sequence[int], wrap: Callable[[FileSource], Source]) -> _Files:
        listing = {file: spec for file, spec in self.listing.items() if file.size}
        files, physical = _data_files(listing), self._first.physical
        deleted = dict(files[0].snapshot.deleted_rows(files)) if files else {}
        file_format = self.format
        # Files are told by their position, so none may be skipped.
        if deleted or max(positions, default=0) > len(self.schema):
            strict = file_format.options.values | {"ignoreMissingFiles": "false", "ignoreCorruptFiles": "false"}
            file_format = self._first.format(Options(strict, file_format.options.semantics))
        partitions = t.StructType([physical[n] for n in self._first.partition_positions])
        plain = FileSource(file_format, self.roots, listing, lambda: listing, physical, partitions, None, self._access)
        gone = {n: deleted[file] for n, file in enumerate(files) if file in deleted}
        return _Files(wrap(plain), len(self.schema) + 1, [file.number for file in files], gone)


class _Files(Source):
    """Some files of a snapshot. `deleted` has the positions of the rows that no longer count, by their file's."""

    def __init__(self, plain: Source, width: int, numbers: list[int], deleted: dict[int, pa.Array]) -> None:
        self._plain = plain
        self.files = plain.files
        self._width = width
        self._numbers = numbers
        self._deleted = deleted

    def read(self, request: Request) -> Reading:
        width = self._width
        stored = [position for position in request.positions if position < width]
        reading = self._plain.read(request._replace(positions=stored))
        file_index, row_index = reading.order or ("0", "0")
        numbers = [literal(number, t.LONG) for number in self._numbers or [0]]
        columns = dict(zip(stored, reading.columns, strict=True))
        columns |= {width: per_file(numbers, file_index), width + 1: typed(row_index, t.LONG)}
        reading = reading._replace(columns=[columns[position] for position in request.positions])
        return _without(reading, self._deleted, request) if self._deleted else reading


def _data_files(listing: Listing) -> list[DataFile]:
    return [file for file in listing if isinstance(file, DataFile)]


def is_part(old: t.DataType, new: t.DataType) -> bool:
    """Whether `new` differs only by more fields."""
    if isinstance(old, t.StructType) and isinstance(new, t.StructType):
        kinds = {field.name: field.dataType for field in new}
        return all(field.name in kinds and is_part(field.dataType, kinds[field.name]) for field in old)
    parts = inner_types(old)
    return type(old) is type(new) and all(map(is_part, parts, inner_types(new))) if parts else old == new


def _without(reading: Reading, deleted: dict[int, pa.Array], request: Request) -> Reading:
    import pyarrow as pa

    pieces = [
        pa.table({"file": pa.repeat(n, len(rows)), "position": rows.cast("int64")}) for n, rows in deleted.items()
    ]
    gone, (file_index, row_index) = request.inputs.arrow(pa.concat_tables(pieces)), reading.order
    values = [*reading.columns, file_index, row_index]
    items = ", ".join(f"{value} AS f{n}" for n, value in enumerate(values))
    condition = f"{gone}.file = CAST({file_index} AS BIGINT) AND {gone}.position = {row_index}"
    table = f"(SELECT {items} FROM {reading.table} ANTI JOIN {gone} ON {condition}) AS {request.alias}"
    names = [f"{request.alias}.f{n}" for n in range(len(values))]
    return Reading(table, names[:-2], names[-2:])
