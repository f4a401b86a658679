"""Finds the records of XML files: the elements with the row tag, at any depth.

Files are cut into pieces that probably hold whole records. `Forest` reads a run of those at once if they are
ordinary. Expat reads all else in order, and so knows whether a piece really starts between records.
"""

from __future__ import annotations

import codecs
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar
from xml.parsers import expat

from pyrite.native.xml import tree
from pyrite.native.xml.options import XmlOptions
from pyrite.native.xml.tree import DOCTYPE, Element
from pyrite.storage import lines
from pyrite.storage.formats.base import unreadable
from pyrite.storage.formats.csv.records import wrong_encoding
from pyrite.storage.formats.runs import RUN_BYTES, Piece, in_runs, joined
from pyrite.storage.formats.threads import in_threads
from pyrite.storage.formats.xml.forest import Forest, Unusual
from pyrite.storage.paths import File

T = TypeVar("T")

_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_DECLARATION = re.compile(rb"<\?xml\s[^>]*\?>")
# It is skipped, so no entity is ever defined.
_DOCTYPE = re.compile(DOCTYPE.pattern.encode(), re.DOTALL)
# An element of this name holds the whole file, which may then have several roots. An empty one is a probe.
_OURS = "pyrite-own-element"


class Bulk(NamedTuple, Generic[T]):
    """Some of the records that were read at once, as `result`."""

    file: int
    result: T
    start: int
    end: int


class Singles(NamedTuple):
    file: int
    records: list[tuple[int, Element]]
    """Each after its line."""
    fault: tuple[int, str] | None
    """The line from which the file is not XML, and why."""


def find_records(
    files: Sequence[File], options: XmlOptions, encoding: str | None, read: Callable[[Forest], T]
) -> Iterator[Bulk[T] | Singles]:
    """In the order of the files. `read` may raise `Unusual`."""
    pieces = (piece for n, file in enumerate(files) for piece in _pieces(n, file, options.row_tag, encoding))
    parser: _Parser | None = None
    for run, result, ends in in_threads(partial(_read_run, options, read), in_runs(pieces)):
        start = 0
        for piece, end in zip(run, ends, strict=True):
            if parser is None or piece.is_first:
                yield from parser.finish() if parser else ()
                parser = _Parser(piece.file, options)
            if result is not None and end > start and parser.skip(piece.data):
                yield Bulk(piece.file, result, start, end)
            else:
                yield from parser.feed(piece.data)
            start = end
    yield from parser.finish() if parser else ()


def _read_run(
    options: XmlOptions, read: Callable[[Forest], T], run: list[Piece]
) -> tuple[list[Piece], T | None, list[int]]:
    """The run, the result for its records, and how many of those there are up to the end of each piece."""
    closing = f"</{options.row_tag}>".encode()
    bodies = [p if not p.is_first and p.data.endswith(closing) else p._replace(data=b"") for p in run]
    try:
        forest = Forest(joined(bodies), options)
        forest.require_roots(options.row_tag)
        ends = forest.records_in([len(piece.data) for piece in bodies])
        return run, read(forest), ends
    except Unusual:
        return run, None, [0] * len(run)


def _pieces(index: int, file: File, tag: str, encoding: str | None) -> Iterator[Piece]:
    """What comes before the first record, then runs that end with a record, then the rest."""
    chunks = _utf8_chunks(file, encoding)
    pending = _without_prolog(next(chunks, b""))
    first = re.search(b"<" + re.escape(tag.encode()) + rb"[\s/>]", pending)
    start = first.start() if first else 0
    yield Piece(index, pending[:start], True)
    pending, closing = pending[start:], f"</{tag}>".encode()
    while True:
        whole, found, pending = pending.rpartition(closing)
        if found:
            yield Piece(index, whole + found, False)
        chunk = next(chunks, None)
        if chunk is None or len(pending) > RUN_BYTES:
            yield Piece(index, pending, False)
            pending = b""
        if chunk is None:
            return
        pending += chunk


def _without_prolog(start: bytes) -> bytes:
    """Its lines still count."""
    for pattern in (_DECLARATION, _DOCTYPE):
        if match := pattern.match(start):
            start = b"\n" * match[0].count(b"\n") + start[match.end() :]
    return start


def _utf8_chunks(file: File, encoding: str | None) -> Iterator[bytes]:
    """With no `encoding`, XML's own rules tell it."""
    try:
        with lines.open_input(file.path) as stream:
            start = stream.peek(200)
            if encoding is None:
                declared = _DECLARED.match(start)
                is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
                encoding = "utf-16" if is_wide else declared[1].decode() if declared else "utf-8"
            is_plain = lines.compression_of(file.path) is None
            chunks = iter(partial(stream.read, min(file.size, RUN_BYTES) if is_plain else RUN_BYTES), b"")
            if codecs.lookup(encoding).name != "utf-8":
                chunks = map(str.encode, codecs.iterdecode(chunks, encoding))
            yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
            yield from chunks
    except (UnicodeError, LookupError):
        raise wrong_encoding(file.path, encoding or "utf-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(file.path, error) from None


class _Parser:
    """Reads one file, piece by piece. It reads no further after a fault."""

    def __init__(self, file: int, options: XmlOptions) -> None:
        self._file = file
        self._options = options
        self._open: list[Element] = []
        """The record that is being read, and the open elements in it."""
        self._records: list[tuple[int, Element]] = []
        self._line = 0
        self._skipped_lines = 0
        self._saw_probe = False
        self._has_failed = False
        self._expat = parser = expat.ParserCreate("utf-8")
        if hasattr(parser, "SetReparseDeferralEnabled"):
            parser.SetReparseDeferralEnabled(False)
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.Parse(f"<{_OURS}>".encode())

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        element = Element(name, attributes, [])
        if self._open:
            if len(self._open) > tree.MAX_DEPTH:
                raise ValueError(f"a record is nested more than {tree.MAX_DEPTH} levels deep")
            self._open[-1].content.append(element)
            self._open.append(element)
        elif name == _OURS:
            self._saw_probe = True
        elif self._options.row_tag in (name, tree.field_name(name, self._options)):
            self._line = self._expat.CurrentLineNumber + self._skipped_lines
            self._open.append(element)

    def _end(self, name: str) -> None:
        if self._open:
            element = self._open.pop()
            if not self._open:
                self._records.append((self._line, element))

    def _text(self, text: str) -> None:
        if self._open:
            content = self._open[-1].content
            if content and isinstance(content[-1], str):
                content[-1] += text
            else:
                content.append(text)

    def skip(self, data: bytes) -> bool:
        """Pass over whole records, unless they are inside another, a comment or the like."""
        if self._open or self._has_failed:
            return False
        self._saw_probe = False
        try:
            self._expat.Parse(f"<{_OURS}/>".encode())
        except expat.ExpatError:
            return False  # Expat repeats the error when it is fed.
        self._skipped_lines += data.count(b"\n") * self._saw_probe
        return self._saw_probe

    def feed(self, data: bytes, is_last: bool = False) -> Iterator[Singles]:
        if self._has_failed:
            return
        fault = None
        try:
            self._expat.Parse(data, is_last)
        except (expat.ExpatError, ValueError) as error:
            reason = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else str(error)
            fault = self._expat.CurrentLineNumber + self._skipped_lines, "it is cut short" if is_last else reason
            self._has_failed = True
        records, self._records = self._records, []
        if records or fault:
            yield Singles(self._file, records, fault)

    def finish(self) -> Iterator[Singles]:
        return self.feed(f"</{_OURS}>".encode(), True)
