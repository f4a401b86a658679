"""Partition folders, such as `year=2024/city=Oslo`: their names, and the columns that they stand for."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from functools import reduce
from typing import Any

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, SparkRuntimeException
from pyrite.model.numbers import fit_decimal
from pyrite.native.sql import quote
from pyrite.storage.paths import File

NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
# The percent sign comes first, so that the escapes are not escaped again.
_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in "%\"#'*/:=?\\{[]^\x7f"}
_ESCAPES |= {code: f"%{code:02X}" for code in range(32)}

Spec = tuple[tuple[str, str | None], ...]
"""Each partition column's name, and its value as text."""


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _unescape(text: str) -> str:
    return re.sub(r"%([0-9A-Fa-f]{2})", lambda match: chr(int(match[1], 16)), text)


def folder_of(spec: Spec) -> str:
    return "/".join(f"{escape(name)}={escape(value) if value else NULL_FOLDER}" for name, value in spec)


def folder_sql(name: str, text: str) -> str:
    """`folder_of` for one column, as SQL."""
    for code, escaped in _ESCAPES.items():
        text = f"replace({text}, chr({code}), '{escaped}')"
    return f"{quote(escape(name) + '=')} || coalesce({text}, '{NULL_FOLDER}')"


def parse_folder(folder: str, bases: frozenset[str]) -> tuple[Spec, str]:
    """The partition that a folder is in, and the table's root. Nothing at or above one of `bases` counts."""
    spec: Spec = ()
    current = folder
    while current not in bases and os.path.dirname(current) != current:
        name, equals, value = os.path.basename(current).partition("=")
        if equals and name and not value:
            raise AnalysisException(f"The partition folder {current} has no value.", "EMPTY_PARTITION_COLUMN_VALUE")
        if equals and name:
            spec = ((_unescape(name), None if value == NULL_FOLDER else _unescape(value)), *spec)
        elif spec:
            break
        current = os.path.dirname(current)
    return spec, current if spec else folder


def discover(files: Sequence[File], base: str | None) -> dict[File, Spec]:
    """The files that belong to the table, each with its partition. As in Spark, stray folders don't belong."""
    roots = {file.root if file.root != file.path else os.path.dirname(file.path) for file in files}
    bases = frozenset([base] if base else roots)
    parsed = {folder: parse_folder(folder, bases) for folder in {os.path.dirname(file.path) for file in files}}
    layouts = {tuple(name.lower() for name, _ in spec): folder for folder, (spec, _) in parsed.items() if spec}
    if not layouts:
        return {file: () for file in files if file.root in (file.path, os.path.dirname(file.path))}
    table_roots = sorted({root for _, root in parsed.values()})
    if len(table_roots) > 1:
        message = (
            f"The partition folders lie under different roots, such as {table_roots[0]} and {table_roots[1]}. "
            "Set the option basePath to the table's root, or read each root on its own."
        )
        raise SparkRuntimeException(message, "CONFLICTING_DIRECTORY_STRUCTURES")
    if len(layouts) > 1:
        message = f"These folders have different partition columns: {', '.join(sorted(layouts.values()))}."
        raise SparkRuntimeException(message, "CONFLICTING_PARTITION_COLUMN_NAMES")
    return {file: spec for file in files if (spec := parsed[os.path.dirname(file.path)][0])}


def infer_type(texts: set[str | None], zone: str) -> t.DataType:
    return reduce(_wider, [_type_of(text, zone) for text in texts if text is not None] or [t.VOID])


def _type_of(text: str, zone: str) -> t.DataType:
    if re.fullmatch(r"[+-]?[0-9]+", text):
        digits = len(text.lstrip("+-0"))
        if digits <= t.MAX_PRECISION:
            return next((kind for kind in (t.INT, t.LONG) if kind.holds(int(text))), t.DecimalType(digits, 0))
    if re.fullmatch(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|NaN|Infinity)", text):
        return t.DOUBLE
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text) and datetimes.parse_date(text) is not None:
        return t.DATE
    is_timestamp = re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d)?", text)
    return t.TIMESTAMP if is_timestamp and datetimes.parse_timestamp(text, zone) is not None else t.STRING


def _wider(a: t.DataType, b: t.DataType) -> t.DataType:
    """A type that loses nothing of either."""
    if a in (b, t.VOID):
        return b
    for narrow, wide in ((t.INT, t.LONG), (t.INT, t.DOUBLE), (t.DATE, t.TIMESTAMP)):
        if {a, b} == {narrow, wide}:
            return wide
    if all(isinstance(kind, t.IntegralType | t.DecimalType) for kind in (a, b)):
        return t.DecimalType(max(getattr(kind, "precision", 20 if kind == t.LONG else 10) for kind in (a, b)), 0)
    return t.STRING


def value_of(text: str | None, field: t.StructField, zone: str) -> Any:
    """A partition's value in its internal form."""
    if text is None or field.dataType == t.VOID:
        return None
    try:
        value = _parse(text, field.dataType, zone)
    except (ValueError, InvalidOperation):
        value = None
    if value is None:
        message = f"The partition value {text!r} of `{field.name}` is not {t.sql_name(field.dataType)}."
        raise SparkRuntimeException(message, "INVALID_PARTITION_VALUE")
    return value


def _parse(text: str, kind: t.DataType, zone: str) -> Any:
    match kind:
        case t.IntegralType():
            return int(text) if kind.holds(int(text)) else None
        case t.DecimalType():
            return fit_decimal(Decimal(text), kind)
        case t.FractionalType():
            return float(text)
        case t.BooleanType():
            return {"true": True, "false": False}.get(text.lower())
        case t.DateType():
            return datetimes.parse_date(text)
        case t.TimestampType() | t.TimestampNTZType():
            return datetimes.parse_timestamp(text, zone if kind == t.TIMESTAMP else None)
        case t.TimeType():
            return (micros := datetimes.parse_time(text)) and micros * 1000
        case t.BinaryType():
            return text.encode()
    return text if isinstance(kind, t.StringType) else None
