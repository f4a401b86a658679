"""DuckDB's own reader, for the files on which it gives the same cells as `tokens`."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from pyrite.native.sql import quote
from pyrite.storage import lines
from pyrite.storage.formats.base import file_list
from pyrite.storage.formats.csv.dialect import Dialect
from pyrite.storage.formats.csv.tokens import split_record
from pyrite.storage.paths import File

_CHUNK_BYTES = 1 << 18


class Variant(NamedTuple):
    """What may differ between the files of one source."""

    escape: str
    has_windows_ends: bool


def candidates(file: File, dialect: Dialect, width: int) -> list[Variant]:
    """The ways in which DuckDB might read the file. Each still has to be tried on all of it."""
    is_plain = (
        width > 1  # With one column, DuckDB takes blank lines for rows.
        and dialect.encoding == "utf-8"
        and len(dialect.separator.encode()) == 1
        and dialect.separator != " "
        and " " < dialect.quote < "\x7f"
        and dialect.line_end is None
        and not dialect.keeps_empty
        and not (dialect.trims_start or dialect.trims_end or dialect.comment or dialect.skipped_lines)
        and not lines.compression_of(file.path)
    )
    if not is_plain:
        return []
    with open(file.path, "rb") as stream:
        start = stream.read(_CHUNK_BYTES)
        # DuckDB would take a blank line for the header, and a quote after a blank for an opening one.
        if re.match(rb"(\xef\xbb\xbf)? *[\r\n]", start) or _has_late_quote(start, dialect):
            return []
        stream.seek(0)
        escapes = _escapes(iter(partial(stream.read, _CHUNK_BYTES), b""), dialect)
    first_end = start.find(b"\n")
    return [Variant(escape, start[first_end - 1 : first_end] == b"\r") for escape in escapes]


def _has_late_quote(start: bytes, dialect: Dialect) -> bool:
    """Whether a cell in the first records starts with a blank and a quote."""
    if f"{dialect.separator} {dialect.quote}".encode() not in start:
        return False
    records = start.decode(errors="replace").splitlines()
    suspects = (record for record in records if f"{dialect.separator} {dialect.quote}" in record)
    cells = (cell for record in suspects for cell in split_record(dialect, record))
    return any(cell and cell.startswith(f" {dialect.quote}") for cell in cells)


def _escapes(chunks: Iterable[bytes], dialect: Dialect) -> list[str]:
    """DuckDB drops an escape character wherever it is in quotes; Spark only before a quote or another."""
    special = next((escape for escape in dialect.escapes if escape not in ("", dialect.quote)), "").encode()
    pairs = (2 * special, special + dialect.quote.encode())
    decoder = codecs.getincrementaldecoder("utf-8")()
    has_pairs = has_lone = False
    carried = b""
    try:
        for chunk in chunks:
            if not chunk.isascii() or decoder.getstate()[0]:
                decoder.decode(chunk)
            if special and (carried or special in chunk):
                rest = (carried + chunk).replace(pairs[0], b"  ").replace(pairs[1], b"  ")
                has_pairs = has_pairs or rest != carried + chunk
                carried = special if rest.endswith(special) else b""
                has_lone = has_lone or special in rest.removesuffix(special)
        decoder.decode(b"", final=True)
    except UnicodeError:
        return []
    if has_pairs:
        return [] if has_lone else list(dialect.escapes)
    return [dialect.quote if dialect.quote in dialect.escapes else ""]


def table_sql(
    files: Sequence[File], dialect: Dialect, variant: Variant, types: Sequence[str], keeps_quoted_empty: bool
) -> str:
    """Its columns, of DuckDB's `types`, are c0, c1, … It fails on a record of another width, or with a stray quote."""
    columns = ", ".join(f"c{n}: '{name}'" for n, name in enumerate(types))
    settings = [
        "auto_detect = false, strict_mode = true, hive_partitioning = false, compression = 'none'",
        f"allow_quoted_nulls = {not keeps_quoted_empty}, header = {dialect.has_header}",
        f"delim = {quote(dialect.separator)}, quote = {quote(dialect.quote)}, escape = {quote(variant.escape)}",
    ]
    return f"read_csv({file_list([file.path for file in files])}, {', '.join(settings)}, columns = {{{columns}}})"
