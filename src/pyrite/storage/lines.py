"""Reads text files in splits that start and end on line boundaries."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from pyrite.storage.paths import File

_CHUNK_BYTES = 1 << 18
_MAX_SPLIT_BYTES = 32 << 20
# The last split of a file may be this much larger than the others, as in Hadoop.
_SPLIT_SLOP = 1.1
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4"}


class LineSplit(NamedTuple):
    """The lines of a file that begin after byte `start` and no later than byte `end`; from 0, the first too."""

    path: str
    start: int
    end: int


def compression_of(path: str) -> str | None:
    return _CODECS.get(os.path.splitext(path)[1])


def plan_splits(files: Sequence[File], min_splits: int) -> list[LineSplit]:
    """Cut files as Hadoop does, so that partitions hold the same lines as on Spark."""
    goal = sum(file.size for file in files) // max(min_splits, 1)
    step = max(1, min(goal, _MAX_SPLIT_BYTES))
    splits = []
    for file in files:
        start = 0
        while (file.size - start) / step > _SPLIT_SLOP and not compression_of(file.path):
            splits.append(LineSplit(file.path, start, start + step))
            start += step
        splits.append(LineSplit(file.path, start, file.size))
    return splits


def read_lines(split: LineSplit) -> Iterator[list[str]]:
    """The split's lines, in batches. A line ends at LF, CRLF or CR."""
    for chunk in read_chunks(split):
        lines = chunk.decode(errors="replace").split("\n")
        lines.pop()
        yield lines


def read_chunks(split: LineSplit) -> Iterator[bytes]:
    """The split as runs of whole lines, each line ended by one LF, without a byte order mark."""
    at_start = split.start == 0
    for chunk in _raw_chunks(split):
        if at_start:
            chunk, at_start = chunk.removeprefix(codecs.BOM_UTF8), False
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if chunk:
            yield chunk if chunk.endswith(b"\n") else chunk + b"\n"


def open_input(path: str) -> BinaryIO:
    """A file's bytes, decompressed if its name says so."""
    codec = compression_of(path)
    if codec is None:
        return open(path, "rb")
    import io

    import pyarrow as pa

    return io.BufferedReader(pa.CompressedInputStream(pa.OSFile(path), codec))


def _raw_chunks(split: LineSplit) -> Iterator[bytes]:
    with open_input(split.path) as file:
        if compression_of(split.path):
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk + file.readline()
            return
        if split.start:
            file.seek(split.start)
            file.readline()
        while (left := split.end - file.tell()) >= 0:
            chunk = file.read(min(left, _CHUNK_BYTES)) + file.readline()
            if not chunk:
                return
            yield chunk
