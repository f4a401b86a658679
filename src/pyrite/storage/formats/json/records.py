"""The kernels for documents that DuckDB can't vouch for: what each mode makes of them."""

from __future__ import annotations

import re
from functools import lru_cache
from json import JSONDecodeError
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import SparkRuntimeException
from pyrite.native.json import inference, syntax
from pyrite.native.json.options import JsonOptions
from pyrite.native.json.values import Parser, Problem, corrupt_position, with_corrupt_text
from pyrite.storage.formats.json.documents import Layout, line_of

_ANOTHER_RECORD = re.compile(r"[\s,]*[{\[]")


class RecordReader:
    """Reads some of a schema's columns. Readers with equal arguments are equal, so they share a kernel."""

    def __init__(self, columns: t.StructType, options: JsonOptions, layout: Layout, is_strict: bool) -> None:
        """A reader that `is_strict` refuses what does not fit, though the user chose no mode."""
        self._columns = columns
        self._options = options
        self._layout = layout
        self._is_strict = is_strict
        self._corrupt = corrupt_position(columns, options)
        whole = options.variant_column is not None
        self._parser = Parser(columns if whole else t.ArrayType(columns), options, record=columns)

    def rows(self, path: str, text: str) -> list[tuple[Any, ...]]:
        options = self._options
        if syntax.is_blank(text, options.dialect):
            return []
        rows, problems, end = self._parser.parse(text)
        if options.variant_column is not None:
            rows = rows and [rows]
        if rows and None in rows:
            rows, problems = None, [Problem("an array of records has a null in it")]
        if options.mode is None and _ANOTHER_RECORD.match(text, end):
            raise _unread_records(path, self._layout, text, end)
        if self._is_strict:
            # Inference takes an empty string for a missing value, so a column of any type may have one.
            problems = [problem for problem in problems if rows is None or problem.value != ""]
        if not problems:
            return rows
        if self._is_strict or options.mode == "failfast":
            raise refusal(path, self._layout, text, problems[0])
        if options.mode == "dropmalformed":
            return []
        return [with_corrupt_text(row, text, len(self._columns), self._corrupt) for row in rows or [None]]


_reader_of = lru_cache(maxsize=128)(RecordReader)


def read_rows(
    columns: t.StructType, options: JsonOptions, layout: Layout, is_strict: bool, path: str, text: str
) -> Any:
    return _reader_of(columns, options, layout, is_strict).rows(path, text)


def outline(options: JsonOptions, layout: Layout, path: str, text: str) -> str | None:
    """The types of a document's records, in the form that DuckDB gives for ordinary ones."""
    if syntax.is_blank(text, options.dialect):
        return None
    try:
        shape = inference.shape_of(syntax.first_value(text, options.dialect)[0], options)
        while isinstance(shape, list):
            shape = shape[0]
        if isinstance(shape, dict) or shape is t.VOID:
            return inference.outline_of(shape)
        problem = Problem("a record must be a JSON object")
    except JSONDecodeError as error:
        problem = Problem.of_syntax(error)
    if options.mode == "failfast":
        raise refusal(path, layout, text, problem)
    return None if options.mode == "dropmalformed" else inference.outline_of({options.corrupt_column: t.STRING})


def refusal(path: str, layout: Layout, text: str, problem: Problem) -> SparkRuntimeException:
    offset = max(text.find(syntax.quoted(problem.path[-1])), 0) if problem.path else problem.offset
    advice = 'With the option mode="PERMISSIVE" what does not fit becomes NULL.'
    if not problem.path and not layout.is_multiline:
        advice = f"If a record spans several lines, set the option multiLine. {advice}"
    return _malformed(path, line_of(path, layout, text, offset), f"{problem.describe()}. {advice}")


def _unread_records(path: str, layout: Layout, text: str, end: int) -> SparkRuntimeException:
    """Spark silently drops all but the first."""
    advice = "Leave the option multiLine off" if layout.is_multiline else "Put each on a line, or set lineSep"
    return _malformed(
        path,
        line_of(path, layout, text, end),
        f'more records follow the first. {advice}; with the option mode="PERMISSIVE" only the first is read.',
    )


def _malformed(path: str, line: int, reason: str) -> SparkRuntimeException:
    return SparkRuntimeException(f"In {path}, line {line}: {reason}", "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION")
