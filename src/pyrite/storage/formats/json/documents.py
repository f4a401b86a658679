"""Cuts a JSON file into documents: its lines, or with the option multiLine the whole of it."""

from __future__ import annotations

import io
import json
import re
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from pyrite.storage import lines
from pyrite.storage.formats import decoding
from pyrite.storage.formats.base import unreadable
from pyrite.storage.formats.csv.records import wrong_encoding

if TYPE_CHECKING:
    import pyarrow as pa

_VECTOR_ROWS = 2000
_SAMPLE_LENGTH = 1 << 16
_BATCH_RECORDS = 8192
_MAX_DOCUMENT_BYTES = 2**31 - 1
_BOM = "\ufeff"
_BEFORE_RECORD = re.compile(r"[ \t\r\n]*([\[,])[ \t\r\n]*(?={)")
_END_OF_ARRAY = re.compile(r"[ \t\r\n]*][ \t\r\n]*")


class Layout(NamedTuple):
    encoding: str | None
    """None if the user gave none: JSON's own rules then tell UTF-8 from UTF-16 and UTF-32."""
    is_strict: bool
    """Whether bytes that are not in the encoding are refused, rather than replaced."""
    is_multiline: bool
    line_end: str | None
    splits_arrays: bool
    """Whether each object of an array may count as a document of its own, which DuckDB can then read."""


def _runs(path: str, layout: Layout) -> Iterator[str]:
    """The text, in runs of whole documents."""
    encoding = layout.encoding
    try:
        with lines.open_input(path) as raw:
            encoding = encoding or json.detect_encoding(raw.peek(4)[:4]).removesuffix("-sig")
            keeps_ends = layout.is_multiline or layout.line_end
            errors = "strict" if layout.is_strict else "replace"
            file = io.TextIOWrapper(raw, encoding, errors, newline="" if keeps_ends else None)
            yield from [file.read()] if layout.is_multiline else _whole_lines(file, layout.line_end or "\n")
    except UnicodeError:
        raise wrong_encoding(path, encoding or "utf-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(path, error) from None


def _whole_lines(file: io.TextIOBase, end: str) -> Iterator[str]:
    """A run does not have the end of its last line."""
    pending: list[str] = []
    length = _SAMPLE_LENGTH
    while chunk := file.read(length):
        if length == _SAMPLE_LENGTH:
            # DuckDB's cost for a batch grows with the number of columns, so a batch of long lines must not be short.
            length = min(max(length * _VECTOR_ROWS // (chunk.count(end) + 1), 1 << 20), 1 << 24)
        whole, found, rest = chunk.rpartition(end)
        if found:
            yield "".join([*pending, whole])
            pending.clear()
        pending.append(rest)
    if last := "".join(pending):
        yield last


def document_arrays(path: str, layout: Layout) -> Iterator[pa.Array]:
    import pyarrow.compute as pc

    end = layout.line_end or "\n"
    for run in _runs(path, layout):
        if _BOM in run:
            # Files that were joined have a byte order mark at the start of each.
            run = run.removeprefix(_BOM).replace(end + _BOM, end)
        if not layout.is_multiline:
            documents = pc.split_pattern(_array([run], path), end).values
            if not pc.any(pc.starts_with(documents, "[")).as_py():
                yield documents
                continue
        texts = [run] if layout.is_multiline else run.split(end)
        records = [record for text in texts for record in _records_in(text, layout)]
        for start in range(0, len(records), _BATCH_RECORDS):
            yield _array(records[start : start + _BATCH_RECORDS], path)


def first_lines(path: str, layout: Layout) -> list[str]:
    """Some whole lines from the start of a file."""
    run = next(_runs(path, layout), "")
    return run.removeprefix(_BOM).split(layout.line_end or "\n") if len(run) <= _SAMPLE_LENGTH else []


def _array(texts: list[str], path: str) -> pa.Array:
    encoded = list(map(str.encode, texts))
    if sum(map(len, encoded)) > _MAX_DOCUMENT_BYTES:
        raise unreadable(path, "it has a document of more than 2 GB. Save it with one record on each line.")
    return decoding.strings(encoded)


def _records_in(text: str, layout: Layout) -> list[str]:
    """The objects of an array in standard JSON that has nothing else. Any other text stays whole."""
    records: list[str] = []
    position, scan = 0, json.JSONDecoder().raw_decode
    while layout.splits_arrays and (before := _BEFORE_RECORD.match(text, position)):
        if (before[1] == ",") != bool(records):
            return [text]
        try:
            position = scan(text, before.end())[1]
        except (ValueError, RecursionError):
            return [text]
        records.append(text[before.end() : position])
    return records if records and _END_OF_ARRAY.fullmatch(text, position) else [text]


def line_of(path: str, layout: Layout, document: str, offset: int) -> int:
    """The line of a character of a document. The scan has no line numbers, so this reads the file again."""
    end = layout.line_end or "\n"
    for wanted in (end + document + end, document):
        lines_before = lines.offset_of(path)
        for run in _runs(path, layout):
            text = end + run.removeprefix(_BOM) + end
            if (start := text.find(wanted)) >= 0:
                return lines_before + text.count(end, 0, start + wanted.index(document) + offset)
            lines_before += run.count(end) + 1
    return 1
