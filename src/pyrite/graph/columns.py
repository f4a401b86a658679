"""The columns that make DataFrames a graph."""

from __future__ import annotations

from collections.abc import Iterable

from pyrite.model.errors import PySparkTypeError, PySparkValueError
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F

ID, SRC, DST, EDGE = "id", "src", "dst", "edge"


def named(name: str) -> Column:
    """The column of just that name, even if it has a dot."""
    return F.col("`" + name.replace("`", "``") + "`")


def as_column(expression: Column | str) -> Column:
    if not isinstance(expression, Column | str):
        raise PySparkTypeError(f"Expected a Column or SQL text, not {type(expression).__name__}.")
    return F.expr(expression) if isinstance(expression, str) else expression


def packed(names: Iterable[str]) -> Column:
    return F.struct(*map(named, names))


def require_columns(frame: DataFrame, role: str, *names: str) -> None:
    if not isinstance(frame, DataFrame):
        raise PySparkTypeError(f"The {role} must be a DataFrame, not {type(frame).__name__}.")
    for name in names:
        if frame.columns.count(name) != 1:
            raise PySparkValueError(f"The {role} need one column called {name}, but have: {', '.join(frame.columns)}.")


def with_joined(frame: DataFrame, key: str, other: DataFrame, how: str = "inner") -> DataFrame:
    """`frame` with the columns of `other` at the end, in place of any that have their names."""
    added = [name for name in other.columns if name != key]
    kept = frame.drop(*added)
    return kept.join(other, key, how).select(*map(named, [*kept.columns, *added]))


def ending_in(edges: DataFrame, vertices: DataFrame) -> DataFrame:
    """The edges that have both ends among `vertices`."""
    for end in (SRC, DST):
        edges = edges.join(vertices.select(F.col(ID).alias("_end")), F.col(end) == F.col("_end"), "left_semi")
    return edges


def ends_of(edges: DataFrame) -> DataFrame:
    """An `id` for each end of each edge."""
    return edges.select(F.col(SRC).alias(ID)).union(edges.select(F.col(DST).alias(ID)))
