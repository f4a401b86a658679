"""Regular CSV files, parsed once by Arrow and kept in memory for as long as their DataFrame.

The pass that infers types, or proves the files regular, then serves the queries too. Arrow is more lenient than
Spark, so each run of lines is checked first. Anything unusual leaves the files to the other readers.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from pyrite.model import types as t
from pyrite.native.buffers import as_arrow
from pyrite.storage.formats import decoding
from pyrite.storage.formats.csv.dialect import Dialect
from pyrite.storage.formats.plain_casts import plain_cast
from pyrite.storage.formats.runs import Piece, in_runs, joined, line_pieces
from pyrite.storage.formats.threads import in_threads
from pyrite.storage.paths import File

_LF, _CR, _BLANK = b"\n\r "


class Parsed(NamedTuple):
    files: Sequence[File]
    kinds: dict[int, t.DataType]
    """The columns whose cells were all in the usual form of a type, and now have that type. The others are text."""
    table: pa.Table
    """Its columns are c0, c1, … and file_index."""


class _Irregular(Exception):
    pass


def parse(
    files: Sequence[File], dialect: Dialect, width: int, guesses: Mapping[int, t.DataType], keeps_quoted_empty: bool
) -> Parsed | None:
    read = partial(_batch, _Parser(dialect, width, keeps_quoted_empty))

    def batches(kinds: Mapping[int, t.DataType]) -> list[pa.RecordBatch]:
        return list(in_threads(partial(read, kinds), in_runs(_without_headers(files, dialect))))

    try:
        found = batches(guesses)
        kinds = {n: kind for n, kind in guesses.items() if all(b.schema.types[n] != pa.string() for b in found)}
        if any(batch.schema.types[n] != pa.string() for n in guesses.keys() - kinds.keys() for batch in found):
            found.clear()
            found = batches(kinds)
    except (_Irregular, pa.ArrowInvalid):
        return None
    return Parsed(list(files), kinds, pa.Table.from_batches(found)) if found else None


def _without_headers(files: Sequence[File], dialect: Dialect) -> Iterator[Piece]:
    plain_headers: set[bytes] = set()
    for piece in line_pieces(files):
        if piece.is_first and dialect.has_header:
            header, _, rest = piece.data.partition(b"\n")
            if header not in plain_headers:
                _check(header + b"\n", dialect)
                if not header.strip() or not decoding.is_utf8(header):
                    raise _Irregular
                plain_headers.add(header)
            piece = piece._replace(data=rest)
        if piece.data:
            yield piece


def are_whole_records(dialect: Dialect, data: bytes) -> bool:
    """Whether each line is a record, which has the same cells whatever the rest of its file is like."""
    try:
        if dialect.quote.encode() in data:
            _check(data.replace(b"\n\n", b"\n").lstrip(b"\n"), dialect)
    except _Irregular:
        return False
    return True


def _check(data: bytes, dialect: Dialect) -> np.ndarray:
    """Make sure that each line is one well-formed record. Returns the positions of their ends."""
    if data.startswith(b"\xef\xbb\xbf") or any(
        e not in ("", dialect.quote) and e.encode() in data for e in dialect.escapes
    ):
        raise _Irregular
    codes = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(codes == _LF)
    if b"\r" in data and np.count_nonzero(codes == _CR) != np.count_nonzero(codes[ends - 1] == _CR):
        raise _Irregular
    # Spark skips a line that has only blanks, even if they are separators.
    if ((codes[ends - 1] <= _BLANK) & (codes[np.append(0, ends[:-1] + 1)] <= _BLANK)).any():
        raise _Irregular
    if dialect.quote.encode() in data:
        quotes = np.flatnonzero(codes == ord(dialect.quote))
        beside_quote = np.zeros(256, bool)
        beside_quote[[_LF, _CR, ord(dialect.separator)]] = True
        beside_quote[ord(dialect.quote)] = dialect.quote in dialect.escapes
        are_placed = beside_quote[codes[quotes[::2] - 1]].all() and beside_quote[codes[quotes[1::2] + 1]].all()
        if not are_placed or (np.searchsorted(quotes, ends) & 1).any():
            raise _Irregular
    return ends


class _Parser:
    def __init__(self, dialect: Dialect, width: int, keeps_quoted_empty: bool) -> None:
        self.dialect = dialect
        self.names = [f"c{n}" for n in range(width)]
        self._parsing = arrow_csv.ParseOptions(delimiter=dialect.separator, quote_char=dialect.quote)
        self._converting = arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(self.names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=not keeps_quoted_empty,
        )

    def cells(self, data: bytes) -> list[pa.Array]:
        reading = arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=self.names)
        table = arrow_csv.read_csv(pa.BufferReader(data), reading, self._parsing, self._converting)
        return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]


def _batch(parser: _Parser, kinds: Mapping[int, t.DataType], run: list[Piece]) -> pa.RecordBatch:
    data = joined(run)
    ends = _check(data, parser.dialect)
    columns = [_typed(cells, kinds[n]) if n in kinds else cells for n, cells in enumerate(parser.cells(data))]
    counts = np.diff(np.searchsorted(ends, np.cumsum([len(piece.data) for piece in run])), prepend=0)
    indexes = np.repeat(np.array([piece.file for piece in run], np.int32), counts)
    return pa.record_batch([*columns, as_arrow(indexes)], [*parser.names, "file_index"])


def _typed(cells: pa.Array, kind: t.DataType) -> pa.Array:
    values = plain_cast(cells, kind)
    return cells if values is None else values
