"""Arrow's reader, for records of many fields, on which DuckDB's work would grow with the square of their number.

It refuses a value that is not of its column's type, and a repeated key. Lines that it refuses go to Python.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from pyrite.model import types as t
from pyrite.native.arrow import arrow_type, batch_of, in_one_piece
from pyrite.native.convert.arrays import viewed
from pyrite.storage.formats import decoding
from pyrite.storage.formats.json.documents import Layout, document_arrays
from pyrite.storage.paths import File

# Arrow takes these for numbers that Spark may not.
_ODD_NUMBER = r"[:,\[]\s*(?:-?(?:NaN|Inf)|-0[\s,\]}])"
_FEW_DOCUMENTS = 8

ExactReader = Callable[[str, str], list[tuple[Any, ...]]]
"""The rows of a document, given its file's path and its text."""


def read_batches(columns: t.StructType, layout: Layout, exact: ExactReader, file: File) -> Iterator[pa.RecordBatch]:
    """The columns must be plain."""
    named = pa.schema([(field.name, arrow_type(field.dataType.toNullable(), external=True)) for field in columns])
    options = pyarrow.json.ParseOptions(named, newlines_in_values=True, unexpected_field_behavior="ignore")

    def read(documents: pa.Array) -> Iterator[pa.RecordBatch]:
        if (table := _parsed(documents, options)) is not None:
            arrays = [viewed(in_one_piece(table[n]), arrow_type(field.dataType)) for n, field in enumerate(columns)]
            yield pa.record_batch(arrays, [f"f{n}" for n in range(len(arrays))])
        elif (half := len(documents) // 2) >= _FEW_DOCUMENTS:
            yield from read(documents[:half])
            yield from read(documents[half:])
        elif rows := [row for text in documents.to_pylist() for row in exact(file.path, text)]:
            yield batch_of(list(zip(*rows, strict=True)), len(rows), columns)

    for documents in document_arrays(file.path, layout):
        yield from read(documents)


def _parsed(documents: pa.Array, options: pyarrow.json.ParseOptions) -> pa.Table | None:
    """None unless each is one object that fits."""
    documents = pc.ascii_trim(documents, " \t\r\n")
    # No object can go on from one such line into the next, so the count of rows shows that each has one.
    are_braced = pc.and_(pc.starts_with(documents, "{"), pc.ends_with(documents, "}"))
    if not pc.all(are_braced).as_py() or pc.any(pc.match_substring_regex(documents, _ODD_NUMBER)).as_py():
        return None
    data = pa.py_buffer(decoding.bytes_in(pc.binary_join_element_wise(documents, *decoding.strings([b"", b"\n"]))))
    try:
        table = pyarrow.json.read_json(pa.BufferReader(data), pyarrow.json.ReadOptions(False, len(data) + 1), options)
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    return table if len(table) == len(documents) else None
