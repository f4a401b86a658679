"""Summaries of a DataFrame's columns."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError
from pyrite.model.expressions import Attribute
from pyrite.sql import functions as f
from pyrite.sql.arguments import ColumnOrName, column_expr, flattened, wrong_type
from pyrite.sql.column import Column
from pyrite.sql.functions.build import call
from pyrite.sql.window import Window

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame

_OF_VALUES = {
    "count": f.count,
    "count_distinct": f.count_distinct,
    "approx_count_distinct": f.approx_count_distinct,
    "min": f.min,
    "max": f.max,
}
_OF_NUMBERS = {"mean": f.avg, "stddev": f.stddev}
_DEFAULT_STATISTICS = ("count", "mean", "stddev", "min", "25%", "50%", "75%", "max")
_FEW_COLUMNS = 50
_LEAST_SUPPORT = 1e-4
_FINEST_ACCURACY = 2**31 - 1


def _check(argument: str, value: Any, expected: str, *classes: type) -> None:
    if not isinstance(value, classes):
        raise wrong_type(argument, expected, value)


def describe(self: DataFrame, *cols: str | list[str]) -> DataFrame:
    """The count, mean, standard deviation, minimum and maximum of numeric and string columns, as text."""
    names = flattened(cols)
    return summary(self.select(*names) if names else self, "count", "mean", "stddev", "min", "max")


def summary(self: DataFrame, *statistics: str) -> DataFrame:
    """Statistics of the numeric and string columns, as text: those of `describe`, `count_distinct`,
    `approx_count_distinct`, and percentiles such as `75%`."""
    names = flattened(statistics) or _DEFAULT_STATISTICS
    shares = {name: _share(name) for name in names if name.lower() not in _OF_VALUES | _OF_NUMBERS}
    columns = [column for column in self._plan.output if isinstance(column.type, t.NumericType | t.StringType)]

    def cell(name: str, value: Column, is_text: bool) -> Column:
        number = value.try_cast(t.DOUBLE) if is_text else value
        if name in shares:
            return f.percentile_approx(number, list(shares.values()))[list(shares).index(name)]
        return _OF_VALUES[name.lower()](value) if name.lower() in _OF_VALUES else _OF_NUMBERS[name.lower()](number)

    if len(columns) > _FEW_COLUMNS:
        return _summary_by_type(self, columns, names, cell)
    cells = [cell(name, Column(column), column.type == t.STRING) for name in names for column in columns]
    # The count makes it one row even if there is no column to summarise.
    texts, places = _as_text_by_type(self.select(*cells, f.count("*")))
    width = len(columns)
    lines = [f.array(f.lit(name), *places[n * width : (n + 1) * width]) for n, name in enumerate(names)]
    rows = texts.select(f.explode(f.array(*lines)).alias("cells"))
    titles = ["summary", *[column.name for column in columns]]
    return rows.select(*[f.col("cells")[position].alias(title) for position, title in enumerate(titles)])


def _summary_by_type(
    frame: DataFrame, columns: Sequence[Attribute], names: Sequence[str], cell: Callable[[str, Column, bool], Column]
) -> DataFrame:
    """One set of aggregates serves all columns of a type, since each takes long to plan."""
    groups: dict[t.DataType, list[Column]] = {}
    cells = []
    # With no rows there are no groups.
    if_empty = f.when(f.lower("name").endswith("count") | f.lower("name").endswith("count_distinct"), "0")
    for column in columns:
        group = groups.setdefault(column.type, [])
        texts = f.get(f"_{list(groups).index(column.type)}", len(group))
        cells.append(f.coalesce(f.get(texts, f.col("line")), f.col("if_empty")).alias(column.name))
        group.append(Column(column))

    def texts_of(kind: t.DataType) -> DataFrame:
        texts = f.array(*[cell(name, f.col("col"), kind == t.STRING).cast(t.STRING) for name in names])
        rows = frame.select(f.posexplode(f.array(*groups[kind]))).groupBy("pos").agg(texts.alias("texts"))
        return rows.select(f.sort_array(f.collect_list(f.struct("pos", "texts")))["texts"])

    row = reduce(type(frame).crossJoin, map(texts_of, groups)).toDF(*[f"_{n}" for n in range(len(groups))])
    lines = row.select("*", f.posexplode_outer(f.lit(list(names))).alias("line", "name"))
    return lines.withColumn("if_empty", if_empty).sort("line").select(f.col("name").alias("summary"), *cells)


def _as_text_by_type(frame: DataFrame) -> tuple[DataFrame, list[Column]]:
    """A DataFrame with all values as text, and where each column's is in it.

    The values of a type are cast together, as one array: DuckDB is slow to plan hundreds of casts of floats.
    """
    groups: dict[t.DataType, list[Column]] = {}
    places = []
    for column in frame._plan.output:
        group = groups.setdefault(column.type, [])
        places.append(f.get(f"_{list(groups).index(column.type)}", len(group)))
        group.append(Column(column))
    arrays = [f.array(*group).cast(t.ArrayType(t.STRING)).alias(f"_{n}") for n, group in enumerate(groups.values())]
    return frame.select(*arrays), places


def _share(statistic: str) -> float:
    try:
        share = float(statistic[:-1] if statistic.endswith("%") else "") / 100
    except ValueError:
        known = ", ".join(_OF_VALUES | _OF_NUMBERS)
        message = f"There is no statistic {statistic!r}. Use {known} or a percentile such as 75%."
        raise IllegalArgumentException(message, "UNRECOGNIZED_STATISTIC") from None
    if not 0 <= share <= 1:
        raise IllegalArgumentException(f"A percentile is between 0% and 100%, not {statistic}.")
    return share


def _numbers(df: DataFrame, names: Sequence[str]) -> list[Column]:
    """Numeric columns, as doubles."""
    for name in names:
        _check("col", name, "a column's name", str)
        kind = df.select(name).schema[0].dataType
        if not isinstance(kind, t.NumericType):
            raise IllegalArgumentException(f"The column `{name}` is {t.sql_name(kind)}, not a number.")
    return [f.col(name).cast(t.DOUBLE) for name in names]


def approx_quantile(
    self: DataFrame,
    col: str | list[str] | tuple[str],
    probabilities: list[float] | tuple[float],
    relativeError: float,
) -> list[float] | list[list[float]]:
    """A column's values at shares from 0 to 1, without NULL and NaN; for several columns, a list for each."""
    _check("col", col, "a name or a list of names", str, list, tuple)
    _check("probabilities", probabilities, "a list", list, tuple)
    _check("relativeError", relativeError, "a number", float, int)
    for share in probabilities:
        if not isinstance(share, float | int) or not 0 <= share <= 1:
            raise wrong_type("probabilities", "numbers from 0 to 1", share)
    if relativeError < 0:
        raise PySparkValueError("`relativeError` can't be negative.", "NEGATIVE_VALUE")
    accuracy = math.ceil(1 / max(relativeError, 1 / _FINEST_ACCURACY) - 1e-6) or 1
    shares = [float(share) for share in probabilities]
    numbers = _numbers(self, [col] if isinstance(col, str) else col)
    # One aggregate serves all columns, since each takes long to plan.
    rows = self.select(f.posexplode(f.array(*numbers).cast(t.ArrayType(t.DOUBLE)))).where(~f.isnan("col"))
    found = dict(map(tuple, rows.groupBy("pos").agg(f.percentile_approx("col", shares, accuracy)).collect()))
    quantiles = [found.get(n) or [] for n in range(len(numbers))]
    return quantiles[0] if isinstance(col, str) else quantiles


def _of_pair(df: DataFrame, function: str, names: Sequence[str], if_undefined: float) -> float:
    """Unlike the aggregate function, this takes NULL for zero."""
    numbers = [f.coalesce(number, f.lit(0.0)) for number in _numbers(df, names)]
    ((result,),) = df.select(call(function, *numbers)).collect()
    return if_undefined if result is None else result


def corr(self: DataFrame, col1: str, col2: str, method: str | None = None) -> float:
    """Pearson's correlation coefficient of two columns. NULL counts as zero."""
    if method and method != "pearson":
        raise PySparkValueError("The only `method` is 'pearson'.", "VALUE_NOT_ALLOWED")
    return _of_pair(self, "corr", [col1, col2], math.nan)


def cov(self: DataFrame, col1: str, col2: str) -> float:
    """The sample covariance of two columns. NULL counts as zero."""
    return _of_pair(self, "covar_samp", [col1, col2], 0.0)


def crosstab(self: DataFrame, col1: str, col2: str) -> DataFrame:
    """The count of each pair of values: a row for each value of `col1`, and a column for each of `col2`."""
    _check("col1", col1, "a column's name", str)
    _check("col2", col2, "a column's name", str)
    down, across = (f.when(f.isnull(name), "null").otherwise(f.col(name).try_cast(t.STRING)) for name in (col1, col2))
    pairs = self.select(down.alias("down"), f.replace(across, f.lit("`")).alias("across"))
    counts = pairs.groupBy("down").pivot("across").count()
    label, *cells = counts._plan.output
    filled = [f.coalesce(Column(cell), f.lit(0)).alias(cell.name) for cell in cells]
    return counts.select(Column(label).alias(f"{col1}_{col2}"), *filled)


def freq_items(self: DataFrame, cols: list[str] | tuple[str], support: float | None = None) -> DataFrame:
    """For each column, an array with all values that fill more than the share `support` of the rows, 1% by default.

    It may have rarer values too.
    """
    _check("cols", cols, "a list of names", list, tuple)
    support = support or 0.01
    if not _LEAST_SUPPORT <= support <= 1:
        raise IllegalArgumentException(f"`support` must be between {_LEAST_SUPPORT} and 1, not {support}.")
    size = int(1 / support)
    by_count = Window.partitionBy("pos").orderBy(f.desc("count"))
    columns = self.select(*cols)
    alike: dict[tuple[t.DataType, bool], list[int]] = {}
    for position, column in enumerate(columns._plan.output):
        alike.setdefault((column.type, column.nullable), []).append(position)

    def frequent(positions: list[int], is_nullable: bool) -> DataFrame:
        """One pass serves all columns of a type."""
        counts = columns.select(f.posexplode(f.array(*[columns[n] for n in positions]))).groupBy("pos", "col").count()
        top = counts.withColumn("place", f.row_number().over(by_count)).filter(f.col("place") <= size + 1)
        # Values that tie with the first one left out are left out too.
        kept = top.withColumn("place", f.count("*").over(by_count)).filter(f.col("place") <= size)
        items = call("collect_list", "col", ignore_nulls=False if is_nullable else None)
        return kept.groupBy().pivot("pos", range(len(positions))).agg(items).toDF(*map(str, positions))

    found = reduce(type(self).crossJoin, [frequent(positions, nullable) for (_, nullable), positions in alike.items()])
    return found.select(*[f.col(str(n)).alias(f"{name}_freqItems") for n, name in enumerate(cols)])


def sample_by(self: DataFrame, col: ColumnOrName, fractions: Mapping[Any, float], seed: int | None = None) -> DataFrame:
    """Take each row with the probability that `fractions` has for its value of `col`, or else not at all."""
    stratum = Column(column_expr(col))
    _check("fractions", fractions, "a dict", dict)
    if not all(isinstance(key, float | int | str) for key in fractions):
        raise PySparkTypeError("The keys of `fractions` must be numbers or strings.", "DISALLOWED_TYPE_FOR_CONTAINER")
    if not all(0 <= fraction <= 1 for fraction in fractions.values()):
        raise IllegalArgumentException(f"Fractions must be between 0 and 1: {fractions}.")
    is_text = self.select(stratum).schema[0].dataType == t.STRING
    # A string never equals a number here.
    usable = {key: float(fraction) for key, fraction in fractions.items() if isinstance(key, str) == is_text}
    branches = [part for key, fraction in usable.items() for part in (stratum == key, fraction)]
    return self.filter(f.rand(seed) < (call("when", *branches) if branches else 0.0))


class DataFrameStatFunctions:
    """The methods of `DataFrame.stat`, which the DataFrame has too."""

    def __init__(self, df: DataFrame) -> None:
        self.df = df

    def approxQuantile(
        self, col: str | list[str] | tuple[str], probabilities: list[float] | tuple[float], relativeError: float
    ) -> list[float] | list[list[float]]:
        return approx_quantile(self.df, col, probabilities, relativeError)

    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        return corr(self.df, col1, col2, method)

    def cov(self, col1: str, col2: str) -> float:
        return cov(self.df, col1, col2)

    def crosstab(self, col1: str, col2: str) -> DataFrame:
        return crosstab(self.df, col1, col2)

    def freqItems(self, cols: list[str], support: float | None = None) -> DataFrame:
        return freq_items(self.df, cols, support)

    def sampleBy(self, col: str, fractions: dict[Any, float], seed: int | None = None) -> DataFrame:
        return sample_by(self.df, col, fractions, seed)
