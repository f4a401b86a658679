"""Reads text files in splits that start and end on line boundaries."""

from __future__ import annotations

import codecs
import importlib
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pyrite.model.errors import SparkRuntimeException
from pyrite.storage.filesystems import LOCAL, FileSystem
from pyrite.storage.paths import File

_CHUNK_BYTES = 1 << 18
_MAX_SPLIT_BYTES = 32 << 20
# The last split of a file may be this much larger than the others, as in Hadoop.
_SPLIT_SLOP = 1.1
_CODECS = {
    ".gz": "gzip",
    ".bz2": "bz2",
    ".zst": "zstd",
    ".zstd": "zstd",
    ".lz4": "lz4",
    ".deflate": "deflate",
    ".snappy": "snappy",
}
_LINE_END = re.compile(rb"[\r\n]")

offsets: dict[str, Callable[[], int]] = {}
"""For each copy of a part of a file, what to add to its lines' numbers to get those in the original."""


class LineSplit(NamedTuple):
    """The lines of a file that begin after byte `start` and no later than byte `end`; from 0, the first too."""

    path: str
    start: int
    end: int
    fs: FileSystem = LOCAL


def offset_of(path: str) -> int:
    return offsets[path]() if path in offsets else 0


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
            splits.append(LineSplit(file.path, start, start + step, file.fs))
            start += step
        splits.append(LineSplit(file.path, start, file.size, file.fs))
    return splits


def read_lines(split: LineSplit) -> Iterator[list[str]]:
    """The split's lines, in batches. A line ends at LF, CRLF or CR."""
    return map(decoded_lines, read_text_chunks(split))


def read_text_chunks(split: LineSplit) -> Iterator[bytes]:
    """`read_chunks`, for a file that must be UTF-8."""
    for number, chunk in enumerate(read_chunks(split)):
        if number == split.start == 0:
            check_encoding(chunk, split.path)
        yield chunk


def decoded_lines(chunk: bytes) -> list[str]:
    lines = chunk.decode(errors="replace").split("\n")
    lines.pop()
    return lines


def check_encoding(start: bytes, path: str) -> None:
    """Refuse a file that says that it is not UTF-8."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        message = f"The file {path} starts with the byte order mark of UTF-16 or UTF-32. Save it as UTF-8."
        raise SparkRuntimeException(message, "FAILED_READ_FILE.NO_HINT")


def read_chunks(split: LineSplit) -> Iterator[bytes]:
    """The split as runs of whole lines, each line ended by one LF, without a byte order mark."""
    for offset, chunk in raw_chunks(split):
        if offset == 0:
            chunk = chunk.removeprefix(codecs.BOM_UTF8)
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if chunk:
            yield chunk if chunk.endswith(b"\n") else chunk + b"\n"


def open_input(path: str, fs: FileSystem = LOCAL) -> io.BufferedReader:
    """A file's bytes, decompressed if its name says so."""
    codec = compression_of(path)
    file = fs.open(path)
    return file if codec is None else io.BufferedReader(_decompressed(file, codec))


def _decompressed(file: io.BufferedReader, codec: str) -> Any:
    """Closing the result closes the file."""
    from pyrite.storage import codecs as hadoop

    if codec == "deflate":
        return _Inflater(file)
    if codec in ("gzip", "bz2"):
        return _Closing(importlib.import_module(codec).open(file), file)
    if codec in hadoop.FRAMED and not file.peek(4).startswith(hadoop.LZ4_FRAME_MAGIC):
        return hadoop.BlockReader(file, codec)
    import pyarrow as pa

    return pa.CompressedInputStream(file, codec)


class _Closing(io.RawIOBase):
    """A stream that would leave the file beneath it open."""

    def __init__(self, stream: io.BufferedIOBase, file: io.BufferedReader) -> None:
        self._stream = stream
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


class _Inflater(io.RawIOBase):
    """A zlib stream, which is what Hadoop's default codec writes."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file
        self._zlib = zlib.decompressobj()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._zlib.eof:
            compressed = self._zlib.unconsumed_tail or self._file.read(_CHUNK_BYTES)
            if data := self._zlib.decompress(compressed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)
            if not compressed and not self._zlib.eof:
                raise EOFError("The compressed data is cut short.")
        return 0

    def close(self) -> None:
        self._file.close()
        super().close()


def raw_chunks(split: LineSplit) -> Iterator[tuple[int, bytes]]:
    """The split as runs of whole lines, as they are in the file, each after its offset there."""
    with open_input(split.path, split.fs) as file:
        if compression_of(split.path):
            offset = 0
            while chunk := _read_compressed(file, split.path):
                yield offset, chunk
                offset += len(chunk)
            return
        if split.start:
            file.seek(split.start)
            _rest_of_line(file)
        while (offset := file.tell()) <= split.end:
            chunk = file.read(min(split.end - offset, _CHUNK_BYTES)) + _rest_of_line(file)
            if not chunk:
                return
            yield offset, chunk


def _read_compressed(file: io.BufferedReader, path: str) -> bytes:
    try:
        return file.read(_CHUNK_BYTES) + _rest_of_line(file)
    except (OSError, EOFError, zlib.error) as error:
        message = f"The file {path} can't be read as {compression_of(path)}: {error}"
        raise SparkRuntimeException(message, "FAILED_READ_FILE.NO_HINT") from None


def _rest_of_line(file: io.BufferedReader) -> bytes:
    """Like `readline`, but a lone CR ends a line too."""
    parts = []
    while ahead := file.peek(1):
        end = _LINE_END.search(ahead)
        parts.append(file.read(end.end() if end else len(ahead)))
        if end:
            if end[0] == b"\r" and file.peek(1).startswith(b"\n"):
                parts.append(file.read(1))
            break
    return b"".join(parts)
