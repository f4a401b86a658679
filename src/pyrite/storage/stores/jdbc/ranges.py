"""Divides a table by ranges of a column, at the bounds that Spark chooses."""

from __future__ import annotations

import datetime as dt
import math
from fractions import Fraction
from itertools import pairwise

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, IllegalArgumentException
from pyrite.storage.options import Options


def boundaries(lower: int, upper: int, count: int) -> list[int]:
    """Where each partition but the first starts. What the equal strides leave over is shared by the two ends."""
    count = min(count, upper - lower)
    if count <= 1:
        return []
    stride, rest = divmod(upper - lower, count)
    first = lower + math.floor(Fraction(rest + 1, 2))
    return [first + stride * n for n in range(1, count)]


def range_conditions(column: str, field: t.StructField, options: Options) -> list[str]:
    """One for each partition. Together they hold every row once, also those outside the bounds."""
    kind = field.dataType
    if not isinstance(kind, t.NumericType | t.DateType | t.TimestampType | t.TimestampNTZType):
        message = f"The partitionColumn must be a number, a date or a timestamp. `{field.name}` is {t.sql_name(kind)}."
        raise AnalysisException(message)
    lower, upper = (
        options.parsed(name, lambda text: _parse(text, kind, options), 0) for name in ("lowerBound", "upperBound")
    )
    if lower > upper:
        raise IllegalArgumentException("The option lowerBound must not be greater than upperBound.")
    bounds = [_literal(bound, kind) for bound in boundaries(lower, upper, options.parsed("numPartitions", int, 1))]
    if not bounds:
        return ["true"]
    between = [f"{column} >= {low} AND {column} < {high}" for low, high in pairwise(bounds)]
    return [f"{column} < {bounds[0]} OR {column} IS NULL", *between, f"{column} >= {bounds[-1]}"]


def _parse(text: str, kind: t.DataType, options: Options) -> int:
    if isinstance(kind, t.NumericType):
        return int(text)
    zone = options.semantics.zone if kind == t.TIMESTAMP else "UTC"
    micros = datetimes.parse_timestamp(text, zone)
    if micros is None:
        raise ValueError(f"it must be a {t.sql_name(kind)}.")
    return micros // 86_400_000_000 if kind == t.DATE else micros


def _literal(bound: int, kind: t.DataType) -> str:
    if isinstance(kind, t.NumericType):
        return str(bound)
    if kind == t.DATE:
        return f"'{t.EPOCH.date() + dt.timedelta(days=bound)}'"
    return f"'{t.EPOCH + dt.timedelta(microseconds=bound)}{'+00:00' * (kind == t.TIMESTAMP)}'"
