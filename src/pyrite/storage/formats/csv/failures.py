"""Kernels that say where a record does not fit. The scan has no line numbers, so they read the file again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NoReturn

from pyrite.model import types as t
from pyrite.model.errors import SparkRuntimeException
from pyrite.storage import lines
from pyrite.storage.formats.csv.dialect import Dialect
from pyrite.storage.formats.csv.records import Record, data_records
from pyrite.storage.formats.csv.tokens import split_record

CONDITION = "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION"

_SHOWN_LENGTH = 200


def _numbered(path: str, dialect: Dialect) -> Iterator[Record]:
    offset = lines.offset_of(path)
    return ((offset + line, text) for line, text in data_records(path, dialect))


def refuse_value(dialect: Dialect, number: int, name: str, kind: t.DataType, path: str, value: str) -> NoReturn:
    start = value.split(dialect.quote)[0].split("\\")[0]
    records = ((line, text) for line, text in _numbered(path, dialect) if start in text)
    line = next((line for line, text in records if split_record(dialect, text)[number : number + 1] == [value]), "?")
    advice = "If that line is the header, set the option header. " if line == 1 else ""
    raise SparkRuntimeException(
        f"In {path}, line {line}, column `{name}`: {value[:_SHOWN_LENGTH]!r} is not {t.sql_name(kind)}. "
        f'{advice}With the option mode="PERMISSIVE" such values become NULL.',
        CONDITION,
    )


def refuse_width(dialect: Dialect, width: int, path: str, record: str) -> NoReturn:
    line = next(line for line, text in _numbered(path, dialect) if text == record)
    count = len(split_record(dialect, record))
    raise SparkRuntimeException(
        f"In {path}, line {line} has {count} cells, but there are {width} columns: {record[:_SHOWN_LENGTH]!r}. "
        "If a title stands above the header, set the option skipRows; if the separator is another, set sep. "
        'With the option mode="PERMISSIVE" extra cells are dropped.',
        CONDITION,
    )
