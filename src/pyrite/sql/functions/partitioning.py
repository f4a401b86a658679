"""The transforms that say how a table is partitioned. They have no value of their own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import SparkRuntimeException
from pyrite.planner.functions import ANY, Apply, scalar
from pyrite.sql.arguments import wrong_type
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = ["bucket", "days", "hours", "months", "years"]


def _refuse(call: Apply, *_: str) -> str:
    message = f"`{call.name.lstrip('$')}` can be used only in `partitionedBy`."
    raise SparkRuntimeException(message, "PARTITION_TRANSFORM_EXPRESSION_NOT_IN_PARTITIONED_BY")


def _transform(name: str, count: int = 1) -> Callable[..., Any]:
    return scalar(
        f"${name}", takes=[ANY] * count, returns=t.INT, duckdb=_refuse, nullable=True, shown=name + "({args})"
    )


@_transform("years")
def years(col: ColumnOrName) -> Column:
    """For `partitionedBy`: a partition for each year."""
    return call("$years", col)


@_transform("months")
def months(col: ColumnOrName) -> Column:
    """For `partitionedBy`: a partition for each month."""
    return call("$months", col)


@_transform("days")
def days(col: ColumnOrName) -> Column:
    """For `partitionedBy`: a partition for each day."""
    return call("$days", col)


@_transform("hours")
def hours(col: ColumnOrName) -> Column:
    """For `partitionedBy`: a partition for each hour."""
    return call("$hours", col)


@_transform("bucket", 2)
def bucket(numBuckets: Column | int, col: ColumnOrName) -> Column:
    """For `partitionedBy`: so many partitions, chosen by a hash of the column."""
    if not isinstance(numBuckets, Column | int):
        raise wrong_type("numBuckets", "a Column or an int", numBuckets)
    return call("$bucket", numBuckets, col)
