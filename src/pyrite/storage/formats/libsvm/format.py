"""LIBSVM files: on each line a label, then a vector's entries as `index:value`, counted from 1."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.vectors import DENSE, SPARSE, VectorUDT
from pyrite.native.arrow import arrow_type
from pyrite.native.buffers import as_arrow, slots
from pyrite.native.casts import to_text
from pyrite.native.sql import bound, fail, sql_lambda
from pyrite.native.types import field_of
from pyrite.storage import lines
from pyrite.storage.formats import arrays, decoding
from pyrite.storage.formats.base import Encoding, FileFormat, FileScan, unreadable
from pyrite.storage.formats.batches import stream_scan
from pyrite.storage.formats.line_sink import encode_lines
from pyrite.storage.formats.runs import Piece, in_runs, joined, line_pieces
from pyrite.storage.formats.threads import in_threads
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import Request

_KINDS = (t.DOUBLE, VectorUDT())
_MOST_FEATURES = 2**31 - 1
_TIDY = r"^(?:[-+.\deE]+(?: [1-9]\d*:[-+.\deE]+)*\n)*$"
_NUMBER = re.compile(rb"([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|NaN|Infinity))[dDfF]?")
# An entry on each line, with a label as the entry 0, is CSV.
_AS_CSV = (
    arrow_csv.ReadOptions(use_threads=False, column_names=["index", "value"]),
    arrow_csv.ParseOptions(delimiter=":"),
    arrow_csv.ConvertOptions(column_types={"index": pa.int32(), "value": pa.float64()}, null_values=[]),
)


class LibSvm(FileFormat):
    name = "libsvm"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._is_dense = options.choice("vectorType", ("sparse", "dense"), "sparse") == "dense"
        self._size = max(options.parsed("numFeatures", int, 0), 0)

    def infers_from_all(self) -> bool:
        return not self._size

    def infer_schema(self, files: Sequence[File]) -> t.StructType | None:
        if not self._size and not files:
            return None
        size = self._size or _size_in(files)
        metadata = {"numFeatures": size, "ml_attr": {"num_attrs": size}}
        return t.StructType([t.StructField("label", t.DOUBLE), t.StructField("features", VectorUDT(), True, metadata)])

    def check_types(self, schema: t.StructType) -> None:
        if tuple(field.dataType for field in schema) != _KINDS:
            message = f"A libsvm file holds a DOUBLE label and a vector, not {schema.simpleString()}."
            raise AnalysisException(message, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE")

    def scan(self, files: Sequence[File], schema: t.StructType, request: Request) -> FileScan:
        size = schema[1].metadata.get("numFeatures") or self._size
        if not size:
            raise AnalysisException("With a schema, libsvm needs the option numFeatures.", "INVALID_OPTIONS")
        scan = stream_scan(_KINDS, partial(_batches, files, size, self._is_dense), request)
        return scan._replace(columns=[scan.columns[position] for position in request.positions])

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        label, vector = values

        def number(value: str) -> str:
            """Most are whole, and DuckDB prints those far sooner as integers."""
            is_whole = f"abs({value}) < 1e7 AND {value} = trunc({value}) AND NOT ({value} = 0 AND signbit({value}))"
            return (
                f"CASE WHEN {is_whole} THEN CAST({value} AS INTEGER) || '.0' ELSE {to_text(value, t.DOUBLE, 'UTC')} END"
            )

        def entries(indices: str) -> str:
            entry = sql_lambda(
                lambda value, n: f"concat(' ', coalesce({indices}[{n}] + 1, {n}), ':', {number(value)})", 2
            )
            return f"list_aggregate(list_transform({field_of(vector, 3)}, {entry}), 'string_agg', '')"

        refusal = fail("TASK_WRITE_FAILED", "'A libsvm file can''t hold a NULL label or vector.'")
        line = f"concat({number(label)}, {bound(entries, field_of(vector, 2))})"
        line = f"CASE WHEN {label} IS NULL OR {vector} IS NULL THEN {refusal} ELSE {line} END"
        return encode_lines(line, ".libsvm", self.options)


class _Entries(NamedTuple):
    """Those of a run of lines. Each row starts with its label, whose index is 0."""

    indices: np.ndarray
    values: np.ndarray
    files: np.ndarray
    """For each row, the position of its file."""


def _size_in(files: Sequence[File]) -> int:
    runs = in_threads(partial(_entries, files, _MOST_FEATURES), in_runs(line_pieces(files)))
    return max((int(entries.indices.max(initial=1)) for entries in runs), default=1)


def _batches(files: Sequence[File], size: int, is_dense: bool) -> Iterator[pa.RecordBatch]:
    for entries in in_threads(partial(_entries, files, size), in_runs(line_pieces(files))):
        starts = np.flatnonzero(entries.indices == 0)
        # Dense rows take far more room than their lines.
        step = max((1 << 22) // size, 1) if is_dense else max(len(starts), 1)
        for first in range(0, len(starts), step):
            within = slice(starts[first], starts[first + step] if first + step < len(starts) else None)
            indices, values = entries.indices[within], entries.values[within]
            vectors = (_dense if is_dense else _sparse)(indices, values, size)
            columns = [as_arrow(values[indices == 0]), vectors, as_arrow(entries.files[first : first + step])]
            yield pa.record_batch(columns, ["label", "features", "file"])


def _sparse(indices: np.ndarray, values: np.ndarray, size: int) -> pa.Array:
    is_kept = (indices != 0) & (values != 0)
    offsets = np.append(np.cumsum(is_kept)[indices == 0], np.count_nonzero(is_kept))
    count = len(offsets) - 1
    sizes = as_arrow(np.full(count, size, np.int32))
    entries = (arrays.lists(offsets, as_arrow(part[is_kept])) for part in (indices - 1, values))
    return _vectors(SPARSE, sizes, *entries)


def _dense(indices: np.ndarray, values: np.ndarray, size: int) -> pa.Array:
    rows, is_entry = np.cumsum(indices == 0) - 1, indices != 0
    matrix = np.zeros((rows[-1] + 1, size))
    matrix[rows[is_entry], indices[is_entry] - 1] = values[is_entry]
    count, no_indices = len(matrix), arrow_type(t.ArrayType(t.INT))
    numbers = arrays.lists(np.arange(count + 1) * size, as_arrow(matrix.ravel()))
    return _vectors(DENSE, pa.nulls(count, pa.int32()), pa.nulls(count, no_indices), numbers)


def _vectors(form: int, *fields: pa.Array) -> pa.Array:
    count = len(fields[0])
    return arrays.structs([as_arrow(np.full(count, form, np.int8)), *fields], count)


def _entries(files: Sequence[File], size: int, run: list[Piece]) -> _Entries:
    try:
        run = [piece._replace(data=_tidied(piece.data)) for piece in run] if not _is_tidy(joined(run)) else run
        indices, values = _parsed(joined(run))
        if indices.max(initial=0) > size or ((indices[1:] <= indices[:-1]) & (indices[1:] != 0)).any():
            raise ValueError
    except ValueError:
        for number in dict.fromkeys(piece.file for piece in run):
            _refuse_first_fault(files[number].path, size)
        raise
    counts = [piece.data.count(b"\n") for piece in run]
    return _Entries(indices, values, np.repeat(np.array([piece.file for piece in run], np.int32), counts))


def _is_tidy(data: bytes) -> bool:
    return pc.match_substring_regex(decoding.strings([data]).view(pa.binary()), _TIDY)[0].as_py()


def _tidied(data: bytes) -> bytes:
    """Without comments, blank lines and spare blanks."""
    data = data.replace(b"\r\n", b"\n").replace(b" \n", b"\n")
    return data if _is_tidy(data) else b"".join(_tidy_line(line, _MOST_FEATURES) for line in data.splitlines())


def _tidy_line(line: bytes, size: int) -> bytes:
    """It raises ValueError with the reason."""

    def number(text: bytes) -> bytes:
        if not (match := _NUMBER.fullmatch(text)):
            raise ValueError(f"{text[:50].decode(errors='replace')!r} is not a number")
        return match[1]

    label, *items = line.split() or [b"#"]
    if label.startswith(b"#"):
        return b""
    entries = [item.partition(b":")[::2] for item in items]
    if not all(index.isdigit() and value for index, value in entries):
        raise ValueError("each entry after the label must be index:value")
    indices = [0, *[int(index) for index, _ in entries]]
    if any(later <= earlier for earlier, later in pairwise(indices)):
        raise ValueError("the indices must rise, and start from 1")
    if indices[-1] > size:
        raise ValueError(f"the index {indices[-1]} is greater than the number of features, {size}")
    return b" ".join([number(label), *[index + b":" + number(value) for index, value in entries]]) + b"\n"


def _parsed(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    if not data:
        return np.zeros(0, np.int32), np.zeros(0)
    text = b"0:" + data[:-1].replace(b"\n", b"\n0:").replace(b" ", b"\n")
    indices, values = (
        column.combine_chunks() for column in arrow_csv.read_csv(pa.BufferReader(text), *_AS_CSV).columns
    )
    return slots(indices, np.int32), slots(values, np.float64)


def _refuse_first_fault(path: str, size: int) -> None:
    chunks = lines.read_chunks(lines.LineSplit(path, 0, 2**62))
    for number, line in enumerate((line for chunk in chunks for line in chunk.splitlines()), 1):
        try:
            _tidy_line(line, size)
        except ValueError as error:
            raise unreadable(path, f"on line {number}, {error}.") from None
