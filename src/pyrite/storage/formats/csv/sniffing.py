"""Fills in the parts of a dialect that the user left unset, and reads the header."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from pyrite.model.errors import PySparkException
from pyrite.model.tree import new_id
from pyrite.native.database import Database
from pyrite.native.sql import quote
from pyrite.storage.formats.base import unreadable
from pyrite.storage.formats.csv.dialect import Dialect
from pyrite.storage.formats.csv.records import all_records, with_file_escape
from pyrite.storage.formats.csv.tokens import Cells, split_record
from pyrite.storage.options import Options

SAMPLE_RECORDS = 100
_SAMPLE_LENGTH = 1 << 20

_OTHER_SEPARATORS = ";\t|"
_NUMBER = re.compile(r"[+-]?\d[\d.,]*")


def sniff(path: str | None, options: Options, width: int | None, is_strict: bool) -> Dialect:
    """`width` is the number of columns in the user's schema."""
    dialect = Dialect.of(options)
    if "escape" not in options and "unescapedQuoteHandling" not in options:
        dialect = dialect._replace(escapes=("\\", dialect.quote))
    sample = list(_first_records(path, dialect, SAMPLE_RECORDS)) if path else []
    if sample and options.find("sep", "delimiter") is None:
        dialect = _with_separator(dialect, sample, width)
    return dialect._replace(is_strict=is_strict)


def _with_separator(dialect: Dialect, sample: Sequence[str], width: int | None) -> Dialect:
    """The comma gives way only where a header or a schema shows that it is wrong."""
    if dialect.has_header and len(sample[0]) == 5 and sample[0].startswith("sep="):  # Excel's way to name it.
        return dialect._replace(separator=sample[0][4], skipped_lines=dialect.skipped_lines + 1)
    by_comma = len(split_record(dialect, sample[0]))
    is_wrong = (dialect.has_header and by_comma == 1) if width is None else by_comma != width and width > 1
    present = [separator for separator in _OTHER_SEPARATORS if separator in sample[0]]
    if not is_wrong or not present:
        return dialect
    sniffed = _sniffed_separator(sample, dialect.quote)
    for separator in sorted(present, key=lambda separator: separator != sniffed):
        other = dialect._replace(separator=separator)
        widths = [len(split_record(other, text)) for text in sample]
        if widths[0] == (width or Counter(widths).most_common(1)[0][0]) > 1:
            return other
    return dialect


def _sniffed_separator(sample: Sequence[str], mark: str) -> str | None:
    database = Database.current()
    path = os.path.join(database.engine.scratch.folder, f"sample-{new_id()}")
    with open(path, "w", encoding="utf-8", newline="") as file:
        file.writelines(text + "\n" for text in sample)
    try:
        return database.fetch(
            f"SELECT Delimiter FROM sniff_csv({quote(path)}, all_varchar = true, quote = {quote(mark)})"
        )[0][0]
    except PySparkException:
        return None
    finally:
        os.remove(path)


def first_rows(path: str, dialect: Dialect, count: int = SAMPLE_RECORDS) -> list[Cells]:
    dialect = with_file_escape(path, dialect, count)
    return [split_record(dialect, text) for text in _first_records(path, dialect, count)]


def _first_records(path: str, dialect: Dialect, count: int) -> Iterator[str]:
    """Fewer if they are long, but a header and a row at least."""
    length = 0
    for number, (_, text) in enumerate(islice(all_records(path, dialect), count)):
        yield text
        length += len(text)
        if number and length > _SAMPLE_LENGTH:
            return


def refuse_title(path: str, rows: Sequence[Cells], options: Options) -> None:
    """A title above the header, which a spreadsheet pads with empty cells, would pass for the header."""
    filled = [sum(map(bool, row)) for row in rows]
    is_title = rows[0][0] and filled[0] == 1 and max(filled) > 2
    is_empty = filled[0] == 0 and max(filled) > 1
    may_hide_table = len(rows[0]) == 1 and options.find("sep", "delimiter") is None
    if is_title or is_empty or _has_merged_headings(rows) or (may_hide_table and _hides_table(rows)):
        reason = "its first line looks like a title or an empty row, not like the header."
        advice = 'Set the option skipRows to the number of lines above the header, or mode to "PERMISSIVE".'
        raise unreadable(path, f"{reason} {advice}")


def _has_merged_headings(rows: Sequence[Cells]) -> bool:
    """Whether the first line has gaps, as merged cells leave, and the second has names for columns of numbers."""
    if len(rows) < 3 or not rows[0][0] or sum(not cell for cell in rows[0]) < 2 or len(rows[1]) != len(rows[0]):
        return False
    if not all(cell and not _NUMBER.fullmatch(cell) for cell in rows[1]):
        return False
    return any(all(_NUMBER.fullmatch(cell or "") for cell in column) for column in zip(*rows[2:], strict=False))


def _hides_table(rows: Sequence[Cells]) -> bool:
    """Whether most lines have as many of another separator, and the first has none."""
    for separator in _OTHER_SEPARATORS:
        first, *counts = [sum((cell or "").count(separator) for cell in row) for row in rows]
        for count, lines in Counter(counts).most_common(1):
            if not first and count > 1 and lines > max(len(counts) // 2, 2):
                return True
    return False


def column_names(first: Cells, dialect: Dialect, options: Options) -> list[str]:
    """As in Spark, a missing name is made up, and a repeated one gets its position appended."""
    fold = options.semantics.fold
    counts = Counter(fold(name) for name in first if name)
    names = []
    for n, name in enumerate(first):
        if not dialect.has_header or not name or name == options.find("nullValue"):
            names.append(f"_c{n}")
        else:
            names.append(f"{name}{n}" if counts[fold(name)] > 1 else name)
    return names
