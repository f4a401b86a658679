"""The least and greatest values of a file's columns: how they are written, and which files they rule out."""

from __future__ import annotations

import datetime as dt
import json
import math
import os
import sys
from typing import Any, NamedTuple

from pyrite.model import types as t
from pyrite.native.types import inner_types
from pyrite.storage.stores import filters as f

_MILLISECOND = dt.timedelta(milliseconds=1)
_PREFIX_LENGTH = 32
_DIGITS_OF_A_DOUBLE = 15
_OPPOSITES: dict[type[f.Filter], Any] = {
    f.GreaterThan: f.LessThanOrEqual,
    f.GreaterThanOrEqual: f.LessThan,
    f.LessThan: f.GreaterThanOrEqual,
    f.LessThanOrEqual: f.GreaterThan,
}


class Bounds(NamedTuple):
    """What the log says of one column in one file. Any part may be None."""

    low: Any
    high: Any
    nulls: int | None
    rows: int | None


class FileFacts(NamedTuple):
    """What the log is to say of a new file."""

    size: int
    rows: int
    statistics: str
    """As JSON."""


def may_pass(filter: f.Filter, bounds: Bounds, kind: t.DataType) -> bool:
    """False only if no row of the file can pass."""
    match filter:
        case f.Not(f.IsNull(path)):
            return may_pass(f.IsNotNull(path), bounds, kind)
        case f.Not(f.Comparison(path, value) as child) if type(child) in _OPPOSITES:
            return may_pass(_OPPOSITES[type(child)](path, value), bounds, kind)
        case f.IsNull() | f.Not(f.IsNotNull()):
            return bounds.nulls != 0
        case f.Not():
            return True
    if bounds.nulls is not None and bounds.nulls == bounds.rows:
        return False
    low, high = _trusted(bounds, kind)

    def reaches(value: Any) -> bool:
        # Some writers cut a long maximum short.
        return high is None or high >= (value[: len(high)] if isinstance(value, str) else value)

    def holds(value: Any) -> bool:
        return (low is None or low <= value) and reaches(value)

    match filter:
        case f.EqualTo(_, value) | f.EqualNullSafe(_, value):
            return holds(value)
        case f.In(_, values):
            return any(map(holds, values))
        case f.LessThan(_, value):
            return low is None or low < value
        case f.LessThanOrEqual(_, value):
            return low is None or low <= value
        case f.GreaterThan(_, value) if kind != t.STRING:
            return high is None or high > value
        case f.GreaterThan(_, value) | f.GreaterThanOrEqual(_, value):
            return reaches(value)
        case f.StringStartsWith(_, prefix):
            return (low is None or low[: len(prefix)] <= prefix) and reaches(prefix)
    return True


def _trusted(bounds: Bounds, kind: t.DataType) -> tuple[Any, Any]:
    low, high = bounds.low, bounds.high
    match kind:
        case t.TimestampType() | t.TimestampNTZType():  # They are cut to milliseconds.
            return low, high + _MILLISECOND if high and high.year < dt.MAXYEAR else None
        case t.FloatType() | t.DoubleType():  # NaN is the greatest value, and writers leave it out.
            return low if low == low else None, None
        case t.DecimalType() if kind.precision > _DIGITS_OF_A_DOUBLE:  # Some writers round them to doubles.
            return None, None
        case t.NumericType() | t.DateType() | t.StringType() | t.VarcharType():
            return low, high
    return None, None


def of_file(path: str, schema: t.StructType, indexed: int) -> FileFacts:
    """Those of a local Parquet file, with the statistics of its first `indexed` columns."""
    from pyarrow.parquet import read_metadata

    footer = read_metadata(path)
    groups = [footer.row_group(n) for n in range(footer.num_row_groups)]
    lows, highs, nulls, leaf = {}, {}, {}, 0
    for column in schema:
        if leaf < indexed and not inner_types(column.dataType):
            found = [(group.column(leaf).statistics, group.num_rows) for group in groups]
            if all(part is not None and part.has_null_count for part, _ in found):
                nulls[column.name] = str(sum(part.null_count for part, _ in found))
                parts = [part for part, rows in found if part.null_count < rows]
                if texts := parts and all(part.has_min_max for part in parts) and _range(parts, column.dataType):
                    lows[column.name], highs[column.name] = texts
        leaf += _leaves(column.dataType)
    fields = {"minValues": _object(lows), "maxValues": _object(highs), "nullCount": _object(nulls)}
    return FileFacts(os.path.getsize(path), footer.num_rows, _object({"numRecords": str(footer.num_rows)} | fields))


def _leaves(kind: t.DataType) -> int:
    return sum(map(_leaves, inner_types(kind))) or 1


def _object(texts: dict[str, str]) -> str:
    """The values are JSON already, so that a decimal keeps its digits."""
    return "{" + ",".join(f"{json.dumps(key)}:{text}" for key, text in texts.items()) + "}"


def _range(parts: list[Any], kind: t.DataType) -> tuple[str, str] | None:
    """The JSON of the least and the greatest value of some row groups."""
    is_raw = isinstance(kind, t.DateType | t.TimestampType | t.TimestampNTZType)
    try:
        low = min(part.min_raw if is_raw else part.min for part in parts)
        high = max(part.max_raw if is_raw else part.max for part in parts)
        if is_raw:
            return _instant(low, kind), _instant(high, kind)
    except (OverflowError, UnicodeDecodeError):
        return None
    if kind == t.STRING:
        above = high if len(high) <= _PREFIX_LENGTH else high[:_PREFIX_LENGTH] + chr(sys.maxunicode)
        return json.dumps(low[:_PREFIX_LENGTH]), json.dumps(max(above, high))
    if isinstance(kind, t.DecimalType):
        return format(low, "f"), format(high, "f")
    is_number = isinstance(kind, t.NumericType) and math.isfinite(low) and math.isfinite(high)
    return (json.dumps(low), json.dumps(high)) if is_number else None


def _instant(raw: int, kind: t.DataType) -> str:
    if kind == t.DATE:
        return json.dumps((t.EPOCH + dt.timedelta(days=raw)).date().isoformat())
    text = (t.EPOCH + dt.timedelta(microseconds=raw)).isoformat(timespec="milliseconds")
    return json.dumps(text + "Z" * (kind == t.TIMESTAMP))
