"""Files of one format as a source: which files, their partition columns, and `_metadata`."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple, cast

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, IllegalArgumentException
from pyrite.model.masking import masked
from pyrite.model.settings import Setting, boolean
from pyrite.native.database import Database
from pyrite.native.footer_cache import watched_stat
from pyrite.native.literals import literal
from pyrite.native.sql import quote
from pyrite.native.types import struct_of, typed
from pyrite.storage import partitioning, paths, stream_logs
from pyrite.storage.formats.base import FileFormat, FileScan, per_file, unreadable
from pyrite.storage.formats.passes import Passes, R, UntypedFormat
from pyrite.storage.formats.typed import TypedFormat
from pyrite.storage.listing import files_by_root, list_files
from pyrite.storage.options import Options
from pyrite.storage.partitioning import Spec
from pyrite.storage.paths import File
from pyrite.storage.source import SMALL_BYTES, Reading, Request, Source
from pyrite.storage.staging import are_staged

if TYPE_CHECKING:
    from pyrite.storage.fetching import Fetcher
    from pyrite.storage.line_ranges import LineRange

INFER_PARTITION_TYPES = Setting("spark.sql.sources.partitionColumnTypeInference.enabled", "true", boolean)
IGNORE_MISSING = Setting("spark.sql.files.ignoreMissingFiles", "false", boolean)
IGNORE_CORRUPT = Setting("spark.sql.files.ignoreCorruptFiles", "false", boolean)

Listing = dict[File, Spec]

_MATCHED_BY_NAME = ("parquet", "orc", "avro", "json", "xml")

_METADATA = {
    "file_path": t.STRING,
    "file_name": t.STRING,
    "file_size": t.LONG,
    "file_block_start": t.LONG,
    "file_block_length": t.LONG,
    "file_modification_time": t.TIMESTAMP,
}


class Buckets(NamedTuple):
    """A table's rows are in the file that is named for Spark's hash of some columns."""

    total: int
    positions: Sequence[int]


class FileSource(Source):
    buckets: Buckets | None = None

    def __init__(
        self,
        format: FileFormat,
        roots: Sequence[str],
        listing: Listing,
        list_again: Callable[[], Listing],
        data_schema: t.StructType,
        partition_schema: t.StructType,
        table: Hashable = None,
        access: _Access | None = None,
    ) -> None:
        """A source that is a `table` lists its files for each query. Any other keeps those that it was opened with."""
        self.format = format
        self.roots = roots
        self.partition_schema = partition_schema
        self._data_schema = data_schema
        self._listing = listing
        self._list_again = list_again
        self._is_live = table is not None
        self._access = access or _Access(format)
        self._generation = self._access.generation
        fold = format.options.semantics.fold
        # A partition column that the files hold too keeps its place there, but its values are the folders'.
        partitions = {fold(field.name): field for field in partition_schema}
        fields = [partitions.pop(fold(field.name), field) for field in data_schema]
        self.schema = t.StructType([*fields, *partitions.values()])
        self.partition_positions = [self.schema.fields.index(field) for field in partition_schema]
        metadata = _METADATA | ({"row_index": t.LONG} if format.has_row_index else {})
        kind = t.StructType([t.StructField(name, kind, False) for name, kind in metadata.items()])
        self.hidden_fields = [t.StructField("_metadata", kind, False)]
        self.size = sum(file.size for file in listing)
        self.is_small = self.size <= SMALL_BYTES
        options = frozenset(format.options.values.items())
        self._identity: Hashable = (format.name, options, self.schema, table or frozenset(listing))

    @property
    def listing(self) -> Listing:
        return self._list_again() if self._is_live else self._listing

    @property
    def files(self) -> list[str]:  # type: ignore[override]
        return [file.path for file in self.listing]

    def identity(self) -> Hashable:
        return self._identity

    def describe(self) -> str:
        more = f" and {len(self.roots) - 1} more" if len(self.roots) > 1 else ""
        return f"{self.format.name} {masked(''.join(self.roots[:1]))}{more} ({len(self._listing)} files)"

    def refresh_under(self, path: str) -> bool:
        """If a change at `path` concerns this source, list its files again and say so."""
        changed = paths.real(path)
        roots = {paths.real(root) for root in (*self.roots, *{file.root for file in self._listing})}
        if not any(paths.is_within(changed, root) or paths.is_within(root, changed) for root in roots):
            return False
        if not self._is_live:
            self._listing = self._list_again()
        return True

    def with_files(self, listing: Listing) -> FileSource:
        narrowed = copy.copy(self)
        narrowed._listing, narrowed._is_live = listing, False
        narrowed._identity = (self._identity, frozenset(listing))
        narrowed.size = sum(file.size for file in listing)
        return narrowed

    def settled(self) -> FileSource:
        """With the files that it has now, ready to be divided among tasks. It fetches at most a small first one."""
        listing = {file: spec for file, spec in self.listing.items() if file.size}
        local = {file: spec for file, spec in listing.items() if file.fs.is_local}
        if len(local) == len(listing):
            listing = self._readable(local, skips_corrupt=False)
        singles = (list(self._readable({file: spec})) for file, spec in listing.items())

        def passes() -> Passes:
            return _in_tasks(self.format, list(listing)) or Passes(next(filter(None, singles), []))

        self.format.settle(passes, self._data_schema)
        return self.with_files(listing)

    def detached(self, positions: Sequence[int]) -> Source:
        """A source of its present files that can be pickled, for another process to read these fields of."""
        return _Detached(self.format, self.listing, self._data_schema, self.partition_schema)

    def partition_literals(self, specs: Sequence[Spec], number: int) -> list[str]:
        """The SQL of the values of one partition column."""
        field, zone = self.partition_schema[number], self.format.options.zone
        as_sql = cache(lambda text: literal(partitioning.value_of(text, field, zone), field.dataType))
        return [as_sql(spec[number][1]) for spec in specs]

    def read(self, request: Request) -> Reading:
        specs = self._readable(self.listing)
        files = list(specs)
        self._access.keep_for(request)
        fields = [*self.schema, *self.hidden_fields]
        if not files:
            nulls = [typed("NULL", fields[position].dataType) for position in request.positions]
            return Reading(f"(SELECT 1 WHERE false) AS {request.alias}", nulls)
        width = len(self._data_schema)
        stored = [n for n in request.positions if n < width and n not in self.partition_positions]
        scan = self.format.scan(files, self._data_schema, request._replace(positions=stored))
        columns = dict(zip(stored, scan.columns, strict=True))
        for number, position in enumerate(self.partition_positions):
            if position in request.positions:
                values = self.partition_literals(list(specs.values()), number)
                columns[position] = per_file(values, scan.file_index)
        if len(self.schema) in request.positions:
            columns[len(self.schema)] = self._metadata(files, scan)
        order = [scan.file_index, scan.row_index] if scan.row_index else []
        return Reading(scan.table, [columns[position] for position in request.positions], order)

    def _readable(self, listing: Listing, skips_corrupt: bool = True) -> Listing:
        """The files as the format is to read them now."""
        options, access = self.format.options, self._access
        current = access.current([file for file in listing if file.size])
        missing = [file for file, readable in current.items() if readable is None]
        if missing and not options.flag("ignoreMissingFiles", IGNORE_MISSING.get(options.settings)):
            reason = "it no longer exists. If the data was replaced, make the DataFrame again."
            raise unreadable(missing[0].path, reason, "FILE_NOT_EXIST")
        specs = {readable: listing[file] for file, readable in current.items() if readable and readable.size}
        if self._generation != access.generation:
            # A file was replaced, so what the format remembers of it no longer holds.
            self.format = type(self.format)(options)
            self.format.prepare(list(specs), self._data_schema)
            self._generation = access.generation
        return {file: specs[file] for file in _sound(self.format, list(specs))} if skips_corrupt else specs

    def _metadata(self, files: Sequence[File], scan: FileScan) -> str:
        from urllib.parse import quote as percent_encoded

        uris = [percent_encoded(file.url, safe="/=:@!$&'()*+,;") for file in files]
        sizes = [literal(file.size, t.LONG) for file in files]
        constants = [
            [quote(uri) for uri in uris],
            [quote(os.path.basename(uri)) for uri in uris],
            sizes,
            [literal(0, t.LONG)],
            sizes,
            [literal(modified_at(file), t.TIMESTAMP) for file in files],
        ]
        row_index = [f"CAST({scan.row_index} AS BIGINT)"] if self.format.has_row_index else []
        return struct_of([*[per_file(values, scan.file_index) for values in constants], *row_index])


class _Detached(Source):
    def __init__(self, format: FileFormat, listing: Listing, data: t.StructType, partitions: t.StructType) -> None:
        self._format = format
        self._listing = {File(*file): spec for file, spec in listing.items()}
        self._schemas = data, partitions
        self.files = [file.path for file in listing if file.fs.is_local]

    def read(self, request: Request) -> Reading:
        return FileSource(self._format, [], self._listing, dict, *self._schemas).read(request)


class _Access:
    """Gives a format the present version of each file, in a form that it can open."""

    def __init__(self, format: FileFormat) -> None:
        self._in_place = format.reads_in_place
        self._has_footers = isinstance(format, TypedFormat)
        self._fetcher: Fetcher | None = None
        self._copies: list[object] = []
        self._given: dict[str, File] = {}
        self.generation = 0
        """Goes up when a file is not the one that was given before."""

    def current(self, files: Sequence[File]) -> dict[File, File | None]:
        """None for a file that is gone."""
        copies = self._copy([file for file in files if file.fs.is_range])
        fetched = copies | self._fetch([file for file in files if not (file.fs.is_local or file.fs.is_range)])
        current = {file: _restated(file) if file.fs.is_local else fetched[file] for file in files}
        present = {file.path: readable for file, readable in current.items() if readable and not file.fs.is_range}
        if any(self._given.get(path, readable) != readable for path, readable in present.items()):
            self.generation += 1
        self._given |= present
        return current

    def keep_for(self, request: Request) -> None:
        """Keep what has been fetched until the statement has run, which may be after the DataFrame is gone."""
        if self._fetcher is not None:
            request.inputs.before_running(self._fetcher.holder())
        if self._copies:
            request.inputs.before_running(partial(lambda held: None, self._copies))

    def _copy(self, ranges: Sequence[File]) -> dict[File, File | None]:
        copies = {file: cast("LineRange", file.fs).copy(file) for file in ranges}
        self._copies += copies.values()
        return {file: copy.file if copy else None for file, copy in copies.items()}

    def _fetch(self, files: Sequence[File]) -> dict[File, File | None]:
        if not files:
            return {}
        from pyrite.storage.fetching import Fetcher

        self._fetcher = self._fetcher or Fetcher(self._in_place, self._has_footers)
        return self._fetcher.fetch(files)


def _restated(file: File) -> File | None:
    try:
        status = watched_stat(file.path)
    except FileNotFoundError:
        return None
    if (status.st_size, status.st_mtime_ns) == (file.size, file.modified):
        return file
    return file._replace(size=status.st_size, modified=status.st_mtime_ns)


def modified_at(file: File) -> int:
    """In microseconds, to the millisecond as Hadoop has it."""
    return file.modified // 1_000_000 * 1000


def _sound(format: FileFormat, files: list[File]) -> list[File]:
    options = format.options
    if options.flag("ignoreCorruptFiles", IGNORE_CORRUPT.get(options.settings)):
        return [file for file in files if not format.is_corrupt(file)]
    return files


def open_files(format: FileFormat, given: Sequence[paths.PathLike], schema: t.StructType | None) -> FileSource:
    """The files at some paths or globs. What `schema` does not tell is inferred."""
    roots = [paths.resolve(path) for path in given]
    listing = list_selected(roots, format.options)
    file, spec = next(iter(listing.items()), (None, ()))
    keeps_order = (
        bool(file and spec and schema and len(roots) == 1 and format.name in _MATCHED_BY_NAME)
        and stream_logs.is_output_of_stream(file.fs, roots[0], format.options.settings)  # type: ignore[union-attr]
    )
    return source_of(format, roots, listing, schema, keeps_order)


def source_of(
    format: FileFormat, roots: Sequence[str], listing: Listing, schema: t.StructType | None, keeps_order: bool = False
) -> FileSource:
    """Some files that were found under `roots`. Partition columns come last, unless it `keeps_order`."""
    options = format.options
    partition_schema = _partition_schema(listing, schema, options)
    files, access = [file for file in listing if file.size], _Access(format)
    if schema is None:
        data_schema = _infer_schema(format, files, access)
        if data_schema is None and listing and not isinstance(format, TypedFormat):
            data_schema = t.StructType()  # Empty text files have no columns.
        if data_schema is None:
            message = f"There is no {format.name} data at {', '.join(roots)} to take a schema from. Give a schema."
            raise AnalysisException(message, "UNABLE_TO_INFER_SCHEMA")
    else:
        partition_names = set(map(options.semantics.fold, partition_schema.names))
        data_schema = t.StructType([f for f in schema if options.semantics.fold(f.name) not in partition_names])
        data_schema = schema if keeps_order else data_schema
        format.prepare(files, data_schema)
    check_names(data_schema.names, options)

    def list_again() -> Listing:
        try:
            return list_selected(roots, options)
        except AnalysisException:  # The paths are gone, which the next read will report.
            return listing

    data_schema = t.StructType(list(map(_nullable, data_schema)))
    return FileSource(format, roots, listing, list_again, data_schema, partition_schema, access=access)


def _nullable(field: t.StructField) -> t.StructField:
    """It keeps the value that a table's column has in the files that lack it."""
    loose = copy.copy(field)
    loose.dataType, loose.nullable = field.dataType.toNullable(), True
    return loose


def _with_opened(
    format: FileFormat, access: _Access | None, function: Callable[[Sequence[File]], R], files: Sequence[File]
) -> R:
    """Call a function with the files that are to be read. With no `access`, what is fetched goes when it returns."""
    access = access or _Access(format)
    return function(_sound(format, [file for file in access.current(files).values() if file and file.size]))


def _in_tasks(format: FileFormat, files: Sequence[File]) -> Passes | None:
    """None if a query of these files would not be staged."""
    engine = Database.current().engine
    if not are_staged(files, format.options.settings, engine):
        return None
    from pyrite.storage.task_passes import TaskPasses

    return TaskPasses(files, partial(_with_opened, format, None), engine)


def _infer_schema(format: FileFormat, files: list[File], access: _Access) -> t.StructType | None:
    if isinstance(format, UntypedFormat) and (passes := _in_tasks(format, files)):
        access.current([file for file in files if file.fs.is_local])  # So that it notices when one is replaced.
        return format.infer_by(passes)
    inferred_from = partial(_with_opened, format, access, format.infer_schema)
    if not files or files[0].fs.is_local or format.infers_from_all():
        return inferred_from(files)
    first = min(files) if isinstance(format, TypedFormat) else files[0]
    return inferred_from([first]) or inferred_from(files)


def check_names(names: Sequence[str], options: Options) -> None:
    seen = set()
    for name in map(options.semantics.fold, names):
        if name in seen:
            raise AnalysisException(f"There is more than one column `{name}`. Rename one.", "COLUMN_ALREADY_EXISTS")
        seen.add(name)


def list_selected(roots: Sequence[str], options: Options) -> Listing:
    """The data files under `roots` that the options select."""
    files = list_files(roots, options.settings, options.values)
    # As in Spark, a stream's log counts only where its folder is read alone.
    if len(roots) == 1 and files and files[0].root == roots[0] != files[0].path:
        fs, folder = files[0].fs, roots[0]
        if stream_logs.has_spark_log(fs, folder, options.settings):
            files = stream_logs.committed(fs, folder, files)
    return _selected(files, options)


def list_partitions(specs: Mapping[str, Spec], options: Options) -> Listing:
    """The files of a table's partitions, by their locations, as of one moment. A location need not exist."""
    found = files_by_root(specs, options.settings, options.values)
    return {file: spec for place, spec in specs.items() for file in _selected(found.get(place, []), options)}


def _selected(files: list[File], options: Options) -> Listing:
    if pattern := options.find("pathGlobFilter"):
        files = [file for file in files if paths.matches_glob(os.path.basename(file.path), pattern)]
    for name, sign in (("modifiedAfter", 1), ("modifiedBefore", -1)):
        if name in options:
            limit = datetimes.parse_timestamp(options.text(name, ""), options.zone)
            if limit is None:
                raise options.invalid(name, "it must be a time such as 2020-06-01T13:00:00.")
            files = [file for file in files if (modified_at(file) - limit) * sign > 0]
    if options.flag("recursiveFileLookup"):
        return dict.fromkeys(files, ())
    base = paths.resolve(options.text("basePath", "")) if "basePath" in options else None
    if base and (outside := [file.root for file in files if not paths.is_within(file.root, base)]):
        raise IllegalArgumentException(f"The path {outside[0]} is not under the basePath {base}.")
    return partitioning.discover(files, base)


def _partition_schema(listing: Listing, given: t.StructType | None, options: Options) -> t.StructType:
    specs = set(listing.values())
    fold = options.semantics.fold
    known = {fold(field.name): field for field in given or ()}
    fields = []
    for number, (name, _) in enumerate(next(iter(listing.values()), ())):
        if fold(name) in known:
            fields.append(known[fold(name)])
        elif INFER_PARTITION_TYPES.get(options.settings):
            texts = {spec[number][1] for spec in specs}
            fields.append(t.StructField(name, partitioning.infer_type(texts, options.zone)))
        else:
            fields.append(t.StructField(name, t.STRING))
    return t.StructType(fields).toNullable()
