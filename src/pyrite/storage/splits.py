"""Cuts sources into splits: consecutive parts that can be read apart, and that have the same rows each time."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from pyrite.engine.dataset import even_spans
from pyrite.model import types as t
from pyrite.model.errors import PySparkException
from pyrite.native.database import Database
from pyrite.native.footer_cache import watched_stat
from pyrite.native.literals import literal
from pyrite.storage import lines
from pyrite.storage.files import FileSource, Listing
from pyrite.storage.filesystems.base import Entry
from pyrite.storage.formats.base import changed, file_list
from pyrite.storage.memory import Range
from pyrite.storage.paths import File
from pyrite.storage.source import Reading, Request, Source

_ENDLESS = 2**61
_SAMPLE_BYTES = 1 << 18
_PLAIN_TEXT = ("csv", "json", "text")
_COMPRESSION = 3
_BUCKET = re.compile(r"part-.*_(\d{5})\.c\d+\b.*")

Stamps = dict[str, tuple[int, int] | None]
"""For some paths, something that changes when the file does."""


def can_split(source: Source) -> bool:
    if isinstance(source, FileSource):
        return source.size is not None and all(file.fs.is_local for file in source.listing)
    return isinstance(source, Range)


def splits_of(source: Source, count: int) -> Sequence[Source]:
    """The source's own partitions; or, if it has none, about `count` parts. Some files can't be cut."""
    if isinstance(source, FileSource):
        return list(_file_splits(source, count))
    assert isinstance(source, Range) and source.num_partitions
    values = source.values
    length = max(0, -((values.start - values.stop) // values.step))
    spans = even_spans(length, source.num_partitions)
    return [_RangeSplit(values, span, number) for number, span in enumerate(spans)]


def _open_spans(length: int, count: int) -> list[tuple[int, int]]:
    """The last has no end, so that nothing is lost of a file that has grown."""
    *spans, (start, _) = even_spans(length, count)
    return [*spans, (start, _ENDLESS)]


class _RangeSplit(Range):
    def __init__(self, values: range, span: tuple[int, int], number: int) -> None:
        # One step past the last value may not fit a BIGINT.
        clip = min if values.step > 0 else max
        start, stop = (clip(values.start + position * values.step, values.stop) for position in span)
        super().__init__(range(start, stop, values.step), 1)
        self._number = number

    def read(self, request: Request) -> Reading:
        return super().read(request)._replace(partition=literal(self._number, t.INT))


def _file_splits(source: FileSource, count: int) -> Iterator[Source]:
    for part, pieces in _divided(source, count):
        spans = []
        with suppress(PySparkException):  # The scan will report a damaged file, or skip it.
            spans = _open_spans(_row_count(part.files[0]), pieces) if pieces > 1 else []
        yield from (_Rows(part, *span) for span in spans) if spans else [part]


def detached_splits(source: FileSource, count: int, positions: Sequence[int]) -> list[Source]:
    """Like `splits_of`, for other processes to read the fields at `positions`. The driver opens none of the files."""
    splits: list[Source] = []
    for part, pieces in _divided(source, count):
        whole, (file, *_) = part.detached(positions), part.listing
        entry = file.fs.stat(file.path) if pieces > 1 else None
        splits += [whole] if entry is None else [_Share(whole, File(*file), entry, n, pieces) for n in range(pieces)]
    return splits or [source.detached(positions)]


def _divided(source: FileSource, count: int) -> Iterator[tuple[FileSource, int]]:
    """Runs of small files; and large files that can be cut, each with the number of its pieces."""
    listing = source.listing
    step = max(1, sum(file.size for file in listing) // count)
    group: list[File] = []
    size = 0
    for file in listing:
        can_cut = source.format.name == "parquet" and getattr(file.fs, "reads_ranges", True)
        pieces = round(file.size / step) if can_cut else 1
        if group and (pieces > 1 or size + file.size / 2 > step):
            yield source.with_files({member: listing[member] for member in group}), 1
            group, size = [], 0
        if pieces > 1:
            yield source.with_files({file: listing[file]}), pieces
        else:
            group.append(file)
            size += file.size
    if group:
        yield source.with_files({member: listing[member] for member in group}), 1


def _row_count(path: str) -> int:
    return Database.current().fetch(f"SELECT num_rows FROM parquet_file_metadata({file_list([path])})")[0][0]


@lru_cache(maxsize=1024)
def _known_row_count(path: str, *version: int) -> int:
    return _row_count(path)


def guess_rows(source: FileSource, row_bytes: int) -> float:
    """From the largest file's footer, if that is at hand; else from the size that a row has in memory."""
    size, largest = source.size or 0, max(source.listing, key=lambda file: file.size, default=None)
    if largest and largest.fs.is_local and source.format.name == "parquet":
        with suppress(PySparkException):
            return _known_row_count(largest.path, largest.size, largest.modified) * size / largest.size
    is_text = source.format.name in _PLAIN_TEXT and not (largest and lines.compression_of(largest.path))
    return size * (1 if is_text else _COMPRESSION) / row_bytes


def files_by_bucket(source: FileSource) -> list[Listing] | None:
    """None if some file's name does not tell its bucket."""
    assert source.buckets is not None
    buckets: list[Listing] = [{} for _ in range(source.buckets.total)]
    for file, spec in source.listing.items():
        match = _BUCKET.fullmatch(os.path.basename(file.path))
        if match is None or int(match[1]) >= len(buckets):
            return None
        buckets[int(match[1])][file] = spec
    return buckets


class _Share(Source):
    """One of some equal runs of the rows of a Parquet file, which must still be as `entry` describes it."""

    def __init__(self, whole: Source, file: File, entry: Entry, number: int, count: int) -> None:
        self._whole, self._file, self._entry = whole, file, entry
        self._number, self._count = number, count
        self.files = whole.files

    def read(self, request: Request) -> Reading:
        file = self._file
        reading = self._whole.read(request._replace(alias=f"{request.alias}_file"))
        try:
            length = _known_row_count(file.path, *self._entry[1:]) if file.fs.is_local else _remote_row_count(file)
        except PySparkException:
            if reading.order:
                raise
            length = 0  # The options say to skip this file, so it has no rows to divide.
        if (found := file.fs.stat(file.path)) != self._entry:
            raise changed(file.path, found is not None)
        start, end = _open_spans(length, self._count)[self._number]
        return _between(reading, start, end, request.alias)


def _remote_row_count(file: File) -> int:
    from pyrite.storage.fetching import Fetcher

    fetcher = Fetcher(in_place=True, has_footers=True)
    if (readable := fetcher.fetch([file])[file]) is None:
        raise changed(file.path, exists=False)
    return _row_count(readable.path)


def by_skipping(source: Source, count: int) -> Sequence[Source]:
    """Parts of plain text files, each of which reads past the rows before its own. There are none of other sources.

    The last part scans everything, so this pays only where the work on each row costs much more than that.
    """
    if not isinstance(source, FileSource) or source.format.name not in _PLAIN_TEXT:
        return []
    largest = max(source.listing, key=lambda file: file.size)
    if lines.compression_of(largest.path):
        return []
    with open(largest.path, "rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    length = (source.size or 0) * sample.count(b"\n") // (len(sample) or 1)
    fixed = source.with_files(source.listing)
    return [_Rows(fixed, *span, is_indexed=False) for span in _open_spans(length, count)]


class _Rows(Source):
    """Some consecutive rows. In a file that `is_indexed`, DuckDB skips the row groups that have none of them."""

    def __init__(self, file: FileSource, start: int, end: int, is_indexed: bool = True) -> None:
        self.schema, self.hidden_fields, self.files = file.schema, file.hidden_fields, file.files
        self._file = file
        self._start, self._end = start, end
        self._is_indexed = is_indexed

    def read(self, request: Request) -> Reading:
        whole = self._file.read(request._replace(alias=f"{request.alias}_file"))
        return _between(whole if self._is_indexed else whole._replace(order=()), self._start, self._end, request.alias)


def _between(whole: Reading, start: int, end: int, alias: str) -> Reading:
    if whole.order:
        tail = f"WHERE {whole.order[-1]} >= {start} AND {whole.order[-1]} < {end}"
    else:
        tail = f"LIMIT {end - start} OFFSET {start}"
    items = ", ".join(f"{sql} AS f{n}" for n, sql in enumerate(whole.columns)) or "NULL"
    columns = [f"{alias}.f{n}" for n in range(len(whole.columns))]
    return Reading(f"(SELECT {items} FROM {whole.table} {tail}) AS {alias}", columns)


def stamps_of(paths: Sequence[str]) -> Stamps:
    return {path: _stamp(path) for path in paths}


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = watched_stat(path)
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def check_unchanged(stamps: Stamps) -> None:
    """Splits of two versions of a file must never end up in one result."""
    for path, stamp in stamps.items():
        if (found := _stamp(path)) != stamp:
            raise changed(path, found is not None)
