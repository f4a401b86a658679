"""Turns the cells of a record into a row, and deals with those that don't fit, as the option `mode` says."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.native.sql import or_else
from pyrite.native.types import stored
from pyrite.storage.formats.csv.values import Values
from pyrite.storage.options import Options

MODES = ("permissive", "dropmalformed", "failfast")


class RowParser:
    def __init__(self, schema: t.StructType, options: Options) -> None:
        self.schema = schema
        self.values = Values(options)
        default = options.settings.get("spark.sql.columnNameOfCorruptRecord", "_corrupt_record")
        name = options.text("columnNameOfCorruptRecord", default)
        self.corrupt = schema.names.index(name) if name in schema.names else None
        """The position of the column that keeps the text of a malformed record."""
        if self.corrupt is not None and schema[self.corrupt].dataType != t.STRING:
            raise AnalysisException(f"The column `{name}` must be a string.", "INVALID_CORRUPT_RECORD_TYPE")
        self.width = len(schema) - (self.corrupt is not None)
        given = options.choice("mode", MODES, "permissive")
        self.mode = given if "mode" in options or self.corrupt is not None else None
        """None where the user has said nothing about bad records."""

    def cell_number(self, position: int) -> int:
        return position - (self.corrupt is not None and position > self.corrupt)

    def value(self, text: str, position: int, on_failure: Callable[[str], str] | None = None) -> str:
        """`on_failure` gives the SQL for a text that does not fit. By default that is NULL."""
        kind = stored(self.schema[position].dataType)
        converted = self.values.convert(text, kind)
        if on_failure is None or kind in (t.STRING, t.VOID):
            return converted
        return or_else(converted, text, on_failure(text))

    def is_malformed(self, cells: Callable[[int], str], positions: Sequence[int], count: str | None) -> str:
        """Whether one of these columns does not fit; or the `count` of cells, if it is given, is wrong."""
        tests = [f"{count} <> {self.width}"] if count else []
        for position in positions:
            if position != self.corrupt and self.schema[position].dataType not in (t.STRING, t.VOID):
                cell = cells(self.cell_number(position))
                tests.append(f"({cell} IS NOT NULL AND {self.value(cell, position)} IS NULL)")
        return f"({' OR '.join(tests) or 'false'})"
