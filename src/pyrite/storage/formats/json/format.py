"""Reading and writing JSON files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from json import JSONDecodeError
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.native.json import inference, syntax, templates
from pyrite.native.json.inference import Shape
from pyrite.native.json.reading import is_plain, read_ordinary
from pyrite.native.json.values import corrupt_position
from pyrite.native.json.writing import record_json
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import bound, quote
from pyrite.native.types import field_of, inner_types, typed
from pyrite.storage.formats import conform
from pyrite.storage.formats.base import Cutting, Encoding, FileScan, per_file
from pyrite.storage.formats.batches import Tables, batch_scan
from pyrite.storage.formats.json import records
from pyrite.storage.formats.json.documents import Layout, document_arrays, first_lines
from pyrite.storage.formats.json.settings import check_corrupt_column, json_options
from pyrite.storage.formats.json.uniform import Checked, Uniform
from pyrite.storage.formats.line_sink import encode_lines, encoding_of
from pyrite.storage.formats.passes import Passes, UntypedFormat
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import Request

if TYPE_CHECKING:
    import pyarrow as pa

# Arrow can exchange no more than 64.
_MOST_LEVELS = 50
_FEW_LEAVES = 64
_TEMPLATE_BYTES = 1 << 18
# Checking more before a query would keep `show` waiting.
_MOST_CHECKED_BYTES = 1 << 30
# Stands in for the columns of a query that reads none.
_UNREAD = t.StructField("no column is read", t.VOID)


class Json(UntypedFormat):
    name = "json"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._json = json_options(options, for_files=True)
        is_multiline, line_end = options.flag("multiLine"), options.find("lineSep")
        if line_end == "":
            raise options.invalid("lineSep", "it must not be empty.")
        encoding = encoding_of(options) if options.find("encoding", "charset") else None
        self._layout = Layout(encoding, "mode" not in options, is_multiline, None if is_multiline else line_end, True)
        self._is_inferred = False
        self._sampled: Shape | None = None
        self._uniform: Uniform | None = None

    def supports(self, kind: t.DataType) -> bool:
        return True

    def infer_by(self, passes: Passes) -> t.StructType | None:
        options, self._is_inferred = self._json, True
        if options.variant_column is not None:
            return t.StructType([t.StructField(options.variant_column, t.VARIANT)])
        sample = {} if options.changes_inference else self._sample(passes)
        findings = passes.cut(self).each(partial(self._survey, sample))
        outlines = [inference.outline_of(sample), *[outline for _, some in findings for outline in some]]
        schema = inference.type_of(inference.merged_all(map(inference.shape_in_outline, outlines)), options)
        schema = schema if isinstance(schema, t.StructType) else t.StructType()
        check_readable(schema)
        if sample and self._is_plain and inference.type_of(sample, options) == schema:
            self._uniform = Uniform(sample, schema, options)
            listed = set(passes.files)
            for checked, _ in findings:
                self._uniform.adopt({file: length for file, length in checked.items() if file in listed})
        return schema

    def _survey(self, sample: Shape, files: Sequence[File]) -> tuple[Checked, list[str]]:
        """Which files are like the sample, and the outlines in the others."""
        alike = Uniform(sample if self._is_plain else {}, t.StructType(), self._json)
        alike.check(files)
        return alike.checked, self._outlines([file for file in files if file not in alike.longest_pieces], sample)

    @property
    def _is_plain(self) -> bool:
        """Whether the options leave records as lines of UTF-8."""
        layout = self._layout
        return layout.encoding in (None, "utf-8") and layout.line_end is None and self._json.variant_column is None

    def _sample(self, passes: Passes) -> Shape:
        """The shape of the first records, where the files are large enough for a template to pay."""
        if self._layout.is_multiline or sum(file.size for file in passes.files) < _TEMPLATE_BYTES:
            return {}
        if self._sampled is None:
            documents, layout = [], self._layout
            for line in passes.first(lambda file: first_lines(file.path, layout)) or ():
                with suppress(JSONDecodeError):
                    documents.append(syntax.first_value(line, self._json.dialect)[0])
            objects = [document for document in documents if isinstance(document, syntax.Members)]
            plainly = self._json._replace(primitives_as_strings=False, prefers_decimal=False, infers_timestamps=False)
            self._sampled = templates.sample_shape(objects or [syntax.Members()], plainly)
        return self._sampled

    def _outlines(self, files: Sequence[File], sample: Shape) -> list[str]:
        """The distinct outlines of all documents that are not like the sample."""
        if not files:
            return []
        tables = Tables()
        table, path, text = self._documents(files, self._layout, Request([], "documents", False, False, tables))
        constants = (self._json, self._layout)
        exact = row_kernel(records.outline, t.STRING, (path, t.STRING), (text, t.STRING), constants=constants)
        quick = f"CASE WHEN starts_with({text}, '{{') THEN {inference.outline_sql(text, self._json)} END"
        is_new = f"{text} <> '' AND NOT {templates.matches_sql(text, sample)}"
        query = f"SELECT DISTINCT coalesce({quick}, {exact}) FROM {table.table} WHERE {is_new}"
        return list(inference.new_parts(outline for (outline,) in tables.fetch(query) if outline))

    def prepare(self, files: Sequence[File], schema: t.StructType) -> None:
        check_corrupt_column(schema, self._json.corrupt_column)
        check_readable(schema)

    def cutting(self) -> Cutting | None:
        # The first four bytes tell the encoding.
        cutting = Cutting(b"\n" * 4, is_inferred=self._is_inferred)
        return cutting if self._is_plain and not self._layout.is_multiline else None

    def scan(self, files: Sequence[File], schema: t.StructType, request: Request) -> FileScan:
        if list(request.positions) == [corrupt_position(schema, self._json)]:
            raise _only_corrupt_records(schema, self._layout)
        columns = t.StructType([schema[position] for position in request.positions] or [_UNREAD])
        if self._uniform is None:
            self._uniform = Uniform(self._sample(Passes(files)) if self._is_plain else {}, schema, self._json)
        uniform = self._uniform
        if not uniform.reads(columns):
            return self._general_scan(files, schema, columns, request)
        if sum(file.size for file in files) <= _MOST_CHECKED_BYTES:
            uniform.check(files)
        scans = {}
        if alike := {n: file for n, file in enumerate(files) if file in uniform.longest_pieces}:
            scan = uniform.scan(list(alike.values()), columns, request.alias)
            scans[tuple(alike)] = scan._replace(columns=scan.columns[: len(request.positions)])
        if others := {n: file for n, file in enumerate(files) if n not in alike}:
            scans[tuple(others)] = self._general_scan(list(others.values()), schema, columns, request)
        return conform.unite(scans, request.alias)

    def _general_scan(
        self, files: Sequence[File], schema: t.StructType, columns: t.StructType, request: Request
    ) -> FileScan:
        options, alias = self._json, request.alias
        corrupt = corrupt_position(schema, options)
        is_strict = options.mode is None and corrupt is None
        # Spark drops an array whole, and shows it whole as the corrupt record.
        splits = options.mode != "dropmalformed" and corrupt not in request.positions and not options.variant_column
        layout = self._layout._replace(splits_arrays=splits)
        if _leaves(columns) > _FEW_LEAVES and is_plain(columns) and corrupt not in request.positions:
            from pyrite.storage.formats.json.wide import read_batches

            reader = records.RecordReader(columns, options, layout, is_strict)
            read = partial(read_batches, columns, layout, reader.rows)
            return batch_scan(files, [field.dataType for field in columns], read, request)
        table, path, text = self._documents(files, layout, request)
        arguments, constants = ((path, t.STRING), (text, t.STRING)), (columns, options, layout, is_strict)
        exact = row_kernel(records.read_rows, t.ArrayType(columns), *arguments, constants=constants)
        fits_template = templates.matches_sql(text, templates.with_types(self._sample(Passes(files)), columns))
        ordinary = typed(read_ordinary(text, columns, options, fits_template), columns)
        rows = bound(lambda row: f"CASE WHEN {row} IS NOT NULL THEN [{row}] ELSE {exact} END", ordinary)
        query = f"SELECT unnest({rows}) AS record, {table.file_index} FROM {table.table} WHERE {text} <> ''"
        values = [field_of(f"{alias}.record", n) for n in range(len(request.positions))]
        return FileScan(f"({query}) AS {alias}", values, table.file_index)

    def _documents(self, files: Sequence[File], layout: Layout, request: Request) -> tuple[FileScan, str, str]:
        """A table of documents, and the SQL of each one's path and text."""
        table = batch_scan(files, [t.STRING], partial(_batches, layout), request)
        return table, per_file([quote(file.path) for file in files], table.file_index), table.columns[0]

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        return encode_lines(record_json(list(values), schema, self._json), ".json", self.options)


def _batches(layout: Layout, file: File) -> Iterator[pa.RecordBatch]:
    import pyarrow as pa

    return (pa.record_batch([documents], ["document"]) for documents in document_arrays(file.path, layout))


def _leaves(kind: t.DataType) -> int:
    return sum(map(_leaves, inner_types(kind))) or 1


def check_readable(kind: t.DataType, depth: int = 0) -> None:
    if depth > _MOST_LEVELS:
        message = f"A schema for JSON may nest {_MOST_LEVELS} levels deep. Give one that has STRING for deeper parts."
        raise AnalysisException(message, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE")
    if isinstance(kind, t.MapType) and not isinstance(kind.keyType, t.StringType):
        message = f"The keys of a JSON object are strings, so it can't be read as {t.sql_name(kind)}."
        raise AnalysisException(message, "DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE")
    for part in inner_types(kind):
        check_readable(part, depth + 1 + isinstance(kind, t.MapType))


def _only_corrupt_records(schema: t.StructType, layout: Layout) -> AnalysisException:
    message = "A query can't read only the corrupt records of files. Cache the DataFrame first."
    if len(schema) == 1:
        cause = "" if layout.is_multiline else " If a record spans several lines, set the option multiLine."
        message = f"The files have no valid JSON record.{cause}"
    return AnalysisException(message, "UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN")
