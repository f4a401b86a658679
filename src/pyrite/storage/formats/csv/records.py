"""Cuts a CSV file into records."""

from __future__ import annotations

import codecs
import io
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TextIO

from pyrite.model.errors import SparkRuntimeException
from pyrite.storage import lines
from pyrite.storage.formats.base import unreadable
from pyrite.storage.formats.csv.dialect import Dialect
from pyrite.storage.formats.csv.tokens import BLANKS, Grammar, grammars

# A quote that is still open after this many characters is taken never to close.
_MAX_RECORD_LENGTH = 64 << 20
_CHUNK_LENGTH = 1 << 18
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

Record = tuple[int, str]
"""The number of its first line, and its text."""


def data_records(path: str, dialect: Dialect) -> Iterator[Record]:
    return islice(all_records(path, dialect), dialect.has_header, None)


def all_records(path: str, dialect: Dialect) -> Iterator[Record]:
    """The header too, but no blank line or comment."""
    try:
        with _open_text(path, dialect) as file:
            yield from _Splitter(_lines(file, dialect.line_end), path, dialect).records()
    except UnicodeError:
        raise wrong_encoding(path, dialect.encoding) from None
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(path, error) from None


def with_file_escape(path: str, dialect: Dialect, limit: int | None = None) -> Dialect:
    """The dialect with the first of its escapes under which the file, or `limit` records of it, are well formed."""
    if len(dialect.escapes) == 1:
        return dialect
    if limit is None and not _has_backslash(path):
        return dialect._replace(escapes=(dialect.quote,))
    for escape in dialect.escapes:
        trial = dialect._replace(escapes=(escape,), is_strict=True)
        is_exact = grammars(trial)[0].is_exact
        with suppress(SparkRuntimeException):
            if all(trial.quote not in text or is_exact(text) for _, text in islice(all_records(path, trial), limit)):
                return dialect._replace(escapes=(escape,))
    return dialect


def _has_backslash(path: str) -> bool:
    return any(b"\\" in chunk for _, chunk in lines.raw_chunks(lines.LineSplit(path, 0, sys.maxsize)))


def wrong_encoding(path: str, encoding: str) -> Exception:
    advice = 'Set the option encoding to the one that it was saved in, such as "windows-1252" or "UTF-16".'
    return unreadable(path, f"it is not in {encoding.upper()}. {advice}")


def _open_text(path: str, dialect: Dialect) -> TextIO:
    encoding = "utf-8-sig" if dialect.encoding == "utf-8" else dialect.encoding
    file = io.TextIOWrapper(lines.open_input(path), encoding, "strict" if dialect.is_strict else "replace", newline="")
    start = file.buffer.peek(4)[:4]
    if dialect.encoding == "utf-8" and (start.startswith(_WIDE_MARKS) or start[1::2] == b"\0\0"):
        file.close()
        raise UnicodeError
    return file


def _lines(file: TextIO, end: str | None) -> Iterator[str]:
    """Each with its end."""
    if end is None:
        yield from file
        return
    pending = ""
    for chunk in iter(partial(file.read, _CHUNK_LENGTH), ""):
        *whole, pending = (pending + chunk).split(end)
        yield from (line + end for line in whole)
    yield pending


class _Splitter:
    def __init__(self, source: Iterator[str], path: str, dialect: Dialect) -> None:
        self._source = islice(source, dialect.skipped_lines, None)
        self._ahead: deque[str] = deque()
        self._path = path
        self._dialect = dialect

    def _without_end(self, line: str) -> str:
        end = self._dialect.line_end
        return line.rstrip("\r\n") if end is None else line.removesuffix(end)

    def records(self) -> Iterator[Record]:
        dialect, ahead = self._dialect, self._ahead
        mark = dialect.quote if dialect.multiline is not False else ""
        choices = grammars(dialect) if mark else []
        number = dialect.skipped_lines
        while (line := ahead.popleft() if ahead else next(self._source, None)) is not None:
            number += 1
            text = self._without_end(line)
            if not (dialect.keeps_empty or text.strip(BLANKS)) or (dialect.comment and text[0] == dialect.comment):
                continue
            if not mark or mark not in text or any(grammar.is_complete(text) for grammar in choices):
                yield number, text
                continue
            rest = [ahead.popleft() for _ in range(self._continuation(text, number, choices))]
            text = "".join([line, *rest])
            # In a file with Windows line ends, those inside cells are line breaks too.
            yield number, self._without_end(text.replace("\r\n", "\n") if rest and text.endswith("\r\n") else text)
            number += len(rest)

    def _continuation(self, text: str, number: int, choices: list[Grammar]) -> int:
        """How many more lines belong to the record that starts with `text`."""
        ends = [self._find_end(grammar) for grammar in choices if grammar.ends_in_quotes(text)]
        if not ends:
            return 0
        for count, is_well_formed in ends:
            if is_well_formed:
                return count
        if self._dialect.is_strict:
            reason = f"a quote that opens on line {number} is not closed at the end of a cell."
            advice = 'If the file is not cut short, and its quotes are plain text, set the option quote to "".'
            raise unreadable(self._path, f"{reason} {advice}")
        return ends[0][0] if self._dialect.multiline else 0

    def _find_end(self, grammar: Grammar) -> tuple[int, bool]:
        """After how many lines an open quote ends, and whether the record is then well formed."""
        mark, length, count = self._dialect.quote, 0, 0
        for count, line in enumerate(self._following(), 1):
            text = mark + self._without_end(line)
            length += len(line)
            if not grammar.ends_in_quotes(text):
                return count, grammar.is_complete(text) is not None
            if length > _MAX_RECORD_LENGTH:
                break
        return count, False

    def _following(self) -> Iterator[str]:
        """The next lines, which stay unread."""
        yield from list(self._ahead)
        for line in self._source:
            self._ahead.append(line)
            yield line
