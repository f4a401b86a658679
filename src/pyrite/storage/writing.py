"""Writes the rows of a SELECT as the files of a table."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.settings import Setting
from pyrite.model.tree import new_id
from pyrite.native.casts import to_text
from pyrite.native.database import arrow_batches
from pyrite.native.sql import identifier, quote
from pyrite.storage import partitioning
from pyrite.storage.files import check_names
from pyrite.storage.formats import file_runs
from pyrite.storage.formats.base import FileFormat
from pyrite.storage.formats.threads import in_threads

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

MAX_RECORDS = Setting("spark.sql.files.maxRecordsPerFile", "0", int)

# Where the user has not chosen the files, the next one is begun at this size.
_FILE_BYTES = 512 << 20
_BATCH_ROWS = 16_384
# A batch holds at most 2 GB, and lines may be long.
_BATCH_LINES = 2048


class Arrangement(NamedTuple):
    """What the plan says about the files."""

    has_parts: bool = False
    """Whether the SELECT's last column, `part`, is the number of the row's file."""
    is_single: bool = False
    """Whether the user asked for one partition."""
    is_ordered: bool = False
    """Whether the order of the rows is kept even where that takes a sort: it was chosen, or the rows are few."""
    are_buckets: bool = False
    """Whether the parts are buckets, whose numbers Spark reads from the files' names."""
    is_repartitioned: bool = False
    """Whether the user said which rows belong together, though perhaps not in how many parts."""
    has_no_order: bool = False
    """Whether the rows come in no order to begin with."""


class _Written(NamedTuple):
    path: str
    folder: str
    part: int


def _placed(path: str, place: str) -> _Written:
    folder, part = os.path.split(place)
    return _Written(path, folder, int(part))


def _sorted_by(keys: dict[str, str], select: str) -> str:
    """The rows with the keys as columns. Those with equal keys keep their order."""
    if not keys:
        return select
    added = ", ".join(f"{sql} AS {key}" for key, sql in keys.items())
    return f"SELECT *, {added} FROM ({select}) ORDER BY {', '.join(keys)}, row_number() OVER ()"


class FileWriter:
    def __init__(self, format: FileFormat, schema: t.StructType, partition_by: Sequence[int]) -> None:
        """`partition_by` has the positions of the partition columns. It raises for what can't be written."""
        options = format.options
        check_names(schema.names, options)
        check_partition_columns(schema, partition_by)
        stored = [n for n in range(len(schema)) if n not in partition_by]
        if not stored:
            message = f"The format {format.name} can't hold rows that have no columns."
            raise AnalysisException(message, "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE")
        data_schema = t.StructType([schema[n] for n in stored])
        format.check_types(data_schema)
        self._encoding = format.encode(data_schema, [f"f{n}" for n in stored])
        self._max_records = max(options.parsed("maxRecordsPerFile", int, MAX_RECORDS.get(options.settings)), 0)
        # The keys' names must differ from the user's.
        self._prefix = f"key{os.urandom(4).hex()}_"
        self._keys: dict[str, str] = {}
        self._folders: list[str] = []
        for n in partition_by:
            key, kind = f"{self._prefix}{n}", schema[n].dataType
            is_plain = isinstance(kind, t.IntegralType)
            self._keys[key] = f"f{n}" if is_plain else f"nullif({to_text(f'f{n}', kind, options.zone)}, '')"
            self._folders.append(partitioning.folder_sql(schema[n].name, f"CAST({key} AS VARCHAR)"))

    @property
    def sql(self) -> str:
        """All the SQL that it adds to the SELECT, for the kernels in it to be found."""
        return " ".join([*[sql for _, sql in self._encoding.columns], *self._keys.values()])

    def keeps_order(self, arrangement: Arrangement) -> bool:
        """If not, the SELECT need not give its rows in any order."""
        return arrangement.is_ordered or not (self._keys or arrangement.has_parts)

    def write(
        self, cursor: Cursor, select: str, arrangement: Arrangement, root: str, task: int | None = None
    ) -> set[str]:
        """Fill the empty folder `root`. Returns the partitions' folders, relative to it.

        If several tasks write some rows each, the number of the `task` is that of its files.
        """
        if "\\" in root and os.sep == "/":
            import tempfile

            # DuckDB takes a backslash in a folder's name for a slash.
            with tempfile.TemporaryDirectory() as folder:
                os.symlink(root, link := os.path.join(folder, "root"))
                return self.write(cursor, select, arrangement, link, task)
        if self._prefers_python(arrangement):
            written = self._in_python(cursor, select, root, arrangement)
        elif not (self._keys or arrangement.has_parts or self._max_records):
            written = self._in_sequence(cursor, select, root, arrangement, keeps_empty=not task)
        elif arrangement.is_ordered or self._max_records:
            written = self._file_by_file(cursor, select, root, arrangement.has_parts)
        else:
            written = self._all_at_once(cursor, select, root, arrangement.has_parts)
        if not written and not self._keys and not task:
            # One file with no rows keeps the schema.
            written = self._empty_file(cursor, select, root)
        if task is not None:
            written = [file._replace(part=task) for file in written]
        self._name_files(written, root, arrangement.are_buckets)
        return {file.folder for file in written}

    def _prefers_python(self, arrangement: Arrangement) -> bool:
        encoding = self._encoding
        if encoding.write is None or encoding.copy_options is None:
            return encoding.write is not None
        # COPY writes text at half its speed when it must start a new file at some size.
        is_cut_by_size = not (self._keys or arrangement.has_parts or arrangement.is_single)
        return bool(self._max_records) or (is_cut_by_size and not encoding.is_slow and not arrangement.is_ordered)

    def _items(self) -> list[str]:
        return [f"{sql} AS {identifier(name)}" for name, sql in self._encoding.columns]

    def _copy(self, cursor: Cursor, select: str, path: str, *options: str, keeps_empty: bool = True) -> list[str]:
        assert self._encoding.copy_options is not None
        listed = ", ".join([self._encoding.copy_options, "RETURN_FILES true", *options])
        ((rows, paths),) = cursor.execute(f"COPY ({select}) TO {quote(path)} ({listed})").fetchall()
        while paths and not rows and not keeps_empty:
            os.remove(paths.pop())
        return paths

    def _in_sequence(
        self, cursor: Cursor, select: str, root: str, arrangement: Arrangement, keeps_empty: bool = True
    ) -> list[_Written]:
        rows = f"SELECT {', '.join(self._items())} FROM ({select})"
        if arrangement.is_single:
            paths = self._copy(cursor, rows, os.path.join(root, "rows"), keeps_empty=keeps_empty)
        else:
            # Asked to keep the order of a join or an aggregate, DuckDB would write on one core.
            options = f"FILE_SIZE_BYTES {_FILE_BYTES}", f"PRESERVE_ORDER {not arrangement.has_no_order}"
            paths = self._copy(cursor, rows, root, *options, keeps_empty=keeps_empty)
        # DuckDB numbers the files in their order.
        paths.sort(key=lambda path: (len(path), path))
        return [_Written(path, "", number) for number, path in enumerate(paths)]

    def _empty_file(self, cursor: Cursor, select: str, root: str) -> list[_Written]:
        if self._encoding.write is None:
            return self._in_sequence(cursor, f"SELECT * FROM ({select}) LIMIT 0", root, Arrangement(is_single=True))
        self._encoding.write([], path := os.path.join(root, "rows"))
        return [_Written(path, "", 0)]

    def _in_python(self, cursor: Cursor, select: str, root: str, arrangement: Arrangement) -> list[_Written]:
        """One stream, in which the rows of each file come together."""
        assert self._encoding.write is not None
        keys, place = self._keyed(arrangement.has_parts)
        items = ", ".join([*self._items(), place] if keys else self._items())
        count = _BATCH_LINES if len(self._encoding.columns) == 1 else _BATCH_ROWS
        batches = arrow_batches(cursor, f"SELECT {items} FROM ({_sorted_by(keys, select)})", count)
        rows = file_runs.by_place(batches) if keys else (("0", batch) for batch in batches)
        is_chosen = arrangement.has_parts or arrangement.is_single or self._max_records
        size = 0 if is_chosen else file_runs.WAITING_BYTES if self._encoding.is_slow else _FILE_BYTES
        files = file_runs.write_files(rows, self._encoding.write, root, self._max_records, size)
        return [_placed(path, where) for where, path in files]

    def _keyed(self, has_parts: bool) -> tuple[dict[str, str], str]:
        """The columns that tell files apart, and the SQL of `folder/part` in terms of them."""
        part = f"{self._prefix}part"
        keys = self._keys | ({part: "part"} if has_parts else {})
        return keys, " || '/' || ".join([*self._folders, f"CAST({part} AS VARCHAR)" if has_parts else "'0'"])

    def _all_at_once(self, cursor: Cursor, select: str, root: str, has_parts: bool) -> list[_Written]:
        """The fastest way to many files. Threads take turns at each file, so a large input's order is not kept."""
        keys, place = self._keyed(has_parts)
        items = [*self._items(), *[f"{sql} AS {key}" for key, sql in keys.items()]]
        options = f"PARTITION_BY ({', '.join(keys)})", f"PARTITION_PATH ({place})"
        paths = self._copy(cursor, f"SELECT {', '.join(items)} FROM ({select})", root, *options)
        return [_placed(path, os.path.relpath(os.path.dirname(path), root)) for path in paths]

    def _file_by_file(self, cursor: Cursor, select: str, root: str, has_parts: bool) -> list[_Written]:
        """Sort the rows by file into a table, and copy each file's range of it."""
        keys, place = self._keyed(has_parts)
        table = f"sorted{new_id()}"
        cursor.execute(f"CREATE TABLE {table} AS {_sorted_by(keys, select)}")
        items = ", ".join(self._items())

        def copy(where: str, start: int, end: int) -> _Written:
            within = f"{table}.rowid >= {start} AND {table}.rowid < {end}"
            with cursor.cursor() as own:
                (path,) = self._copy(own, f"SELECT {items} FROM {table} WHERE {within}", f"{root}/{start}")
            return _placed(path, where)

        try:
            grouping = f"GROUP BY {', '.join(keys)}" if keys else "HAVING count(*) > 0"
            ranges = cursor.execute(f"SELECT {place}, min(rowid), max(rowid) + 1 FROM {table} {grouping}").fetchall()
            return list(in_threads(lambda file: copy(*file), self._cut(ranges)))
        finally:
            cursor.execute(f"DROP TABLE {table}")

    def _cut(self, ranges: Sequence[tuple[str, int, int]]) -> Iterator[tuple[str, int, int]]:
        for where, first, end in ranges:
            step = self._max_records or end - first
            yield from ((where, start, min(start + step, end)) for start in range(first, end, step))

    def _name_files(self, written: Sequence[_Written], root: str, are_buckets: bool) -> None:
        import uuid

        job = uuid.uuid4()
        counts: dict[tuple[str, int], int] = {}
        targets: dict[str, str] = {}
        for path, folder, part in written:
            number = counts[folder, part] = counts.get((folder, part), -1) + 1
            bucket = f"_{part:05}" if are_buckets else ""
            name = f"part-{part:05}-{job}{bucket}{'.' if folder or bucket else '-'}c{number:03}"
            targets[path] = os.path.join(root, folder, name + self._encoding.extension)
        os.stat(root)  # It is gone if the job has failed meanwhile, and must not be made again.
        for folder in {file.folder for file in written} - {""}:
            os.makedirs(os.path.join(root, folder), exist_ok=True)
        for path, target in targets.items():
            os.rename(path, target)
        for emptied in {os.path.dirname(file.path) for file in written} - {root}:
            os.rmdir(emptied)


def check_partition_columns(schema: t.StructType, positions: Sequence[int]) -> None:
    for field in [schema[n] for n in positions]:
        if not isinstance(field.dataType, t.AtomicType) or field.dataType == t.VARIANT:
            message = f"`{field.name}` is {t.sql_name(field.dataType)}, which can't name a partition's folder."
            raise AnalysisException(message, "INVALID_PARTITION_COLUMN_DATA_TYPE")
    if positions and len(positions) == len(schema):
        message = "At least one column must be left for the files; all are partition columns."
        raise AnalysisException(message, "ALL_PARTITION_COLUMNS_NOT_ALLOWED")
