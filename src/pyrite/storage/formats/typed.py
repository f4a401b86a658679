"""Formats whose files say what their columns are."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import ClassVar, NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, IllegalArgumentException, SparkRuntimeException, not_implemented
from pyrite.model.settings import Setting
from pyrite.native.sql import fail, quote
from pyrite.native.types import inner_types, renamed_fields
from pyrite.storage.formats import conform
from pyrite.storage.formats.base import FileFormat, FileScan, unreadable
from pyrite.storage.options import Options
from pyrite.storage.paths import File
from pyrite.storage.source import Request

_JULIAN_BEFORE: dict[t.DataType, str] = {t.DATE: "DATE '1582-10-15'", t.TIMESTAMP: "TIMESTAMPTZ '1900-01-01'"}


class Layout(NamedTuple):
    physical: t.StructType
    """The columns as the format's own scan gives them."""
    declared: t.StructType | None = None
    """The schema that Spark or Pyrite wrote, which also has intervals, users' types and comments."""
    is_julian: bool = False
    """Whether early dates are in the calendar of Spark 2."""


class TypedFormat(FileFormat):
    merge_setting: ClassVar[Setting[bool] | None] = None

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._layouts: list[Layout] = []
        self._layout_numbers: dict[File, int] = {}

    def read_layout(self, path: str) -> Layout:
        """It raises `unreadable` for a file that is not of this format."""
        raise NotImplementedError

    def alike(self, paths: list[str]) -> list[list[str]]:
        """Groups of files that are known to have the same layout."""
        return [[path] for path in paths]

    def scan_alike(self, files: Sequence[File], layout: Layout, positions: list[int], request: Request) -> FileScan:
        """Read some columns of the layout's `physical` schema."""
        raise NotImplementedError

    def _grouped(self, files: Sequence[File]) -> dict[int, list[int]]:
        """For the number of each layout, the positions of the files that have it."""
        unread = {file.path: file for file in files if file not in self._layout_numbers}
        for paths in self.alike(list(unread)) if unread else ():
            layout = self.read_layout(min(paths))
            if layout not in self._layouts:
                self._layouts.append(layout)
            self._layout_numbers.update(dict.fromkeys(map(unread.__getitem__, paths), self._layouts.index(layout)))
        groups: dict[int, list[int]] = {}
        for position, file in enumerate(files):
            groups.setdefault(self._layout_numbers[file], []).append(position)
        return groups

    def is_corrupt(self, file: File) -> bool:
        try:
            self._grouped([file])
        except SparkRuntimeException:
            return True
        return False

    def infers_from_all(self) -> bool:
        setting = self.merge_setting
        return setting is not None and self.options.flag("mergeSchema", setting.get(self.options.settings))

    def infer_schema(self, files: Sequence[File]) -> t.StructType | None:
        if not files:
            return None
        read = sorted(files) if self.infers_from_all() else [min(files)]
        layouts = [self._layouts[number] for number in self._grouped(read)]
        schemas = [layout.declared or layout.physical for layout in layouts]
        return reduce(lambda a, b: conform.merge_schemas(a, b, self.options.semantics.fold), schemas)

    def scan(self, files: Sequence[File], schema: t.StructType, request: Request) -> FileScan:
        fields, scans = [schema[position] for position in request.positions], {}
        for number, positions in self._grouped(files).items():
            group = [files[position] for position in positions]
            try:
                scans[tuple(positions)] = self._conformed(group, self._layouts[number], fields, request)
            except conform.Mismatch as mismatch:
                raise unreadable(group[0].path, f"{mismatch}.", "PARQUET_COLUMN_DATA_TYPE_MISMATCH") from None
        return conform.unite(scans, request.alias)

    def _conformed(self, files: list[File], layout: Layout, fields: list[t.StructField], request: Request) -> FileScan:
        given = conform.Fields(layout.physical, self.options.semantics.fold)
        found = {given.find(field.name) for field in fields}
        positions = sorted(position for position in found if position is not None)
        scan = self.scan_alike(files, layout, positions, request)
        values = dict(zip(positions, scan.columns, strict=True))
        return scan._replace(columns=[given.conformed(values.__getitem__, field) for field in fields])

    def codec(self, option: str, setting: Setting[str], known: Sequence[str]) -> str:
        codec = (self.options.find("compression", option) or setting.get(self.options.settings)).lower()
        if codec not in known:
            message = f"The format {self.name} has no codec {codec} here. Its codecs are {', '.join(known)}."
            raise IllegalArgumentException(message, "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION")
        return codec

    def supports(self, kind: t.DataType) -> bool:
        if kind == t.VARIANT:
            raise not_implemented(f"VARIANT columns in the format {self.name}")
        return super().supports(kind)


def without_early_dates(scan: FileScan, kinds: Sequence[t.DataType], path: str) -> FileScan:
    """For files of Spark 2, whose calendar differs from today's only for those."""
    message = f"Pyrite does not implement the calendar in which Spark 2 wrote early dates to {path}."
    refusal = fail("NOT_IMPLEMENTED@PySparkNotImplementedError", quote(message))

    def checked(value: str, kind: t.DataType) -> str:
        if kind not in _JULIAN_BEFORE:
            return value
        return f"CASE WHEN {value} < {_JULIAN_BEFORE[kind]} THEN {refusal} ELSE {value} END"

    pairs = zip(scan.columns, kinds, strict=True)
    return scan._replace(columns=[conform.map_leaves(sql, kind, checked) for sql, kind in pairs])


def named_columns(schema: t.StructType, values: Sequence[str]) -> list[tuple[str, str]]:
    """The columns, with the names that they and their fields have in a file."""
    check_field_names(schema)
    pairs = zip(schema, values, strict=True)
    return [
        (f.name, value if f.dataType == t.VOID else renamed_fields(value, f.dataType, "named")) for f, value in pairs
    ]


def check_field_names(kind: t.DataType) -> None:
    if isinstance(kind, t.StructType):
        if not kind.fields:
            message = "A file can't hold a struct that has no fields."
            raise AnalysisException(message, "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE")
        if len(set(kind.names)) < len(kind):
            raise AnalysisException(f"{t.sql_name(kind)} has two fields of one name.", "COLUMN_ALREADY_EXISTS")
        if "" in kind.names or len(set(map(str.lower, kind.names))) < len(kind):
            raise not_implemented("writing fields whose names are empty, or differ only in case")
    for inner in inner_types(kind):
        check_field_names(inner)
