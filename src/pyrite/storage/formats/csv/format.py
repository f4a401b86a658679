"""Reading and writing CSV files."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Sequence
from functools import partial

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.native.database import Database
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import quote
from pyrite.native.types import typed
from pyrite.storage.formats import conform
from pyrite.storage.formats.base import Cutting, Encoding, FileScan, per_file, unreadable
from pyrite.storage.formats.csv import failures, regular, sniffing
from pyrite.storage.formats.csv.cells import CellReader, CellTable
from pyrite.storage.formats.csv.dialect import Dialect
from pyrite.storage.formats.csv.inference import infer_types
from pyrite.storage.formats.csv.printing import Printer
from pyrite.storage.formats.csv.rows import RowParser
from pyrite.storage.formats.csv.tokens import Cells
from pyrite.storage.formats.csv.values import Values
from pyrite.storage.formats.line_sink import encode_lines
from pyrite.storage.formats.passes import Passes, UntypedFormat
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import Request


class Csv(UntypedFormat):
    name = "csv"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        options.only("singleVariantColumn")
        options.only("maxCharsPerColumn", "-1")
        self._reader: CellReader | None = None
        self._plain: frozenset[int] = frozenset()
        self._inferred_from: frozenset[File] = frozenset()

    def supports(self, kind: t.DataType) -> bool:
        return isinstance(kind, t.AtomicType | t.NullType | t.UserDefinedType) and kind != t.VARIANT

    def infers_from_all(self) -> bool:
        return self.options.flag("inferSchema")

    def _start_of(self, file: File) -> tuple[Dialect, list[Cells]] | None:
        """The dialect and the first rows, if the file has any."""
        is_strict = "mode" not in self.options
        dialect = sniffing.sniff(file.path, self.options, None, is_strict)
        if not (rows := sniffing.first_rows(file.path, dialect)):
            return None
        if is_strict and dialect.has_header:
            sniffing.refuse_title(file.path, rows, self.options)
        return dialect, rows

    def infer_by(self, passes: Passes) -> t.StructType | None:
        options = self.options
        if (start := passes.first(self._start_of)) is None:
            return None
        dialect, rows = start
        names = sniffing.column_names(rows[0], dialect, options)
        self._reader = CellReader(dialect, len(names), Values(options), needs_records=False)
        kinds: list[t.DataType] = [t.STRING] * len(names)
        if options.flag("inferSchema"):
            sample = rows[dialect.has_header :]
            kinds, self._plain = infer_types(passes.cut(self), sample, self._reader, Values(options))
            self._inferred_from = frozenset(passes.files)
        return t.StructType([t.StructField(name, kind) for name, kind in zip(names, kinds, strict=True)])

    def prepare(self, files: Sequence[File], schema: t.StructType) -> None:
        self.check_types(schema)
        RowParser(schema, self.options)

    def settle(self, passes: Callable[[], Passes], schema: t.StructType) -> None:
        self._choose_reader(passes, RowParser(schema, self.options))

    def _choose_reader(self, passes: Callable[[], Passes], parser: RowParser) -> None:
        options, width, is_strict = self.options, parser.width, parser.mode is None
        if self._reader is not None and self._reader.width == width:
            return
        if dialect := passes().first(lambda file: sniffing.sniff(file.path, options, width, is_strict)):
            self._reader = CellReader(dialect, width, parser.values, needs_records=parser.corrupt is not None)

    def cutting(self) -> Cutting | None:
        from pyrite.storage.formats.csv.parsed import are_whole_records

        if self._reader is None or not regular.is_plain(dialect := self._reader.dialect, self._reader.width):
            return None
        lead = None if dialect.has_header else codecs.BOM_UTF8
        return Cutting(lead, partial(are_whole_records, dialect), self.options.flag("inferSchema"))

    def scan(self, files: Sequence[File], schema: t.StructType, request: Request) -> FileScan:
        parser = RowParser(schema, self.options)
        self._choose_reader(lambda: Passes(files), parser)
        assert self._reader is not None
        if list(request.positions) == [parser.corrupt]:
            message = "A query can't read only the corrupt records of files. Cache the DataFrame first."
            raise AnalysisException(message, "UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN")
        if self._reader.dialect.has_header and not self.options.flag("enforceSchema", True):
            self._check_headers(files, [name for n, name in enumerate(schema.names) if n != parser.corrupt])
        if not self._were_inferred_from(files) or parser.corrupt is not None:
            self._plain = frozenset()
        plain = {position: schema[position].dataType for position in self._plain}
        self._reader.parse_once(files, {n: field.dataType for n, field in enumerate(schema)})
        indexes = {file: index for index, file in enumerate(files)}
        scans = {
            tuple(indexes[file] for file in group): self._rows(group, table, parser, request)
            for group, table in self._reader.tables(files, request, plain)
        }
        return conform.unite(scans, request.alias)

    def _were_inferred_from(self, files: Sequence[File]) -> bool:
        """A copy of a part of a local file counts: it is made only of the version that was listed."""
        originals = {file.path for file in self._inferred_from if file.fs.is_local}
        return all(file in self._inferred_from or file.origin in originals for file in files)

    def _check_headers(self, files: Sequence[File], names: Sequence[str]) -> None:
        assert self._reader is not None
        fold = self.options.semantics.fold
        for file in files:
            for header in sniffing.first_rows(file.path, self._reader.dialect, 1):
                if [fold(name or "") for name in header] != list(map(fold, names)):
                    raise unreadable(file.path, f"its header has the columns {header}, but the schema has {names}.")

    def _rows(self, files: Sequence[File], table: CellTable, parser: RowParser, request: Request) -> FileScan:
        dialect, positions = table.dialect, request.positions
        path = (per_file([quote(file.path) for file in files], table.file_index), t.STRING)
        # As in Spark, the number of cells counts only for a query that reads all columns.
        prunes = self.options.settings.get("spark.sql.csv.parser.columnPruning.enabled", "true").lower() == "true"
        prunes = self.options.flag("columnPruning", prunes and not dialect.multiline)
        checked = positions if prunes else range(len(parser.schema))
        reads_all = len(set(checked) - {parser.corrupt}) == parser.width
        count = f"len({table.cells})" if table.cells and reads_all else None

        plain = self._plain.union(table.typed)
        checked = [position for position in checked if position not in plain]

        def refuse(position: int, text: str) -> str:
            field = parser.schema[position]
            constants = (dialect, parser.cell_number(position), field.name, field.dataType)
            return row_kernel(failures.refuse_value, field.dataType, path, (text, t.STRING), constants=constants)

        def column(position: int) -> str:
            if position == parser.corrupt:
                return f"CASE WHEN {parser.is_malformed(table.cell, checked, count)} THEN {table.record} END"
            cell = table.cell(parser.cell_number(position))
            if position in plain:
                return typed(cell, parser.schema[position].dataType)
            on_failure = partial(refuse, position) if parser.mode in (None, "failfast") else None
            return parser.value(cell, position, on_failure)

        columns = list(map(column, positions))
        if parser.mode == "dropmalformed":
            condition = f"NOT {parser.is_malformed(table.cell, checked, count)}"
        elif table.record and (parser.mode is None or (parser.mode == "failfast" and count)):
            # By default a record may be short, or end in empty cells: nothing is lost by that.
            extra = f"list_aggregate({table.cells}[{parser.width + 1}:], 'max') <> ''"
            is_wrong = f"{count} <> {parser.width}" if parser.mode else extra
            record, constants = (table.record, t.STRING), (dialect, parser.width)
            refusal = row_kernel(failures.refuse_width, t.BOOLEAN, path, record, constants=constants)
            condition = f"CASE WHEN {is_wrong} THEN {refusal} ELSE true END"
        else:
            return FileScan(table.table, columns, table.file_index)
        alias = request.alias
        items = ", ".join([*[f"{sql} AS f{n}" for n, sql in enumerate(columns)], table.file_index])
        filtered = f"(SELECT {items} FROM {table.table} WHERE {condition}) AS {alias}"
        return FileScan(filtered, [f"{alias}.f{n}" for n in range(len(columns))], table.file_index)

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        printer = Printer(self.options, trims=False)
        header = None
        if self.options.flag("header"):
            names = printer.line([t.STRING] * len(schema), list(map(quote, schema.names)))
            ((header,),) = Database.current().fetch(f"SELECT {names}")
        line = printer.line([field.dataType for field in schema], values)
        return encode_lines(line, "." + self.options.text("extension", "csv"), self.options, header)
