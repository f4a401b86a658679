"""A DataFrame with grouping keys, waiting for its aggregates."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, UnsupportedOperationException
from pyrite.model.expressions import Expr, Literal
from pyrite.model.settings import Setting, positive_int
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.sql.arguments import ColumnOrName, column_expr, name_expr, value_expr, wrong_type
from pyrite.sql.column import Column
from pyrite.sql.dict_order import in_spark_order
from pyrite.sql.left_out import no_attribute
from pyrite.sql.pandas import group_ops

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame

__all__ = ["GroupedData"]

PIVOT_MAX_VALUES = Setting("spark.sql.pivotMaxValues", "10000", positive_int)
_SYNONYMS = {"mean": "avg", "average": "avg", "std": "stddev", "size": "count"}


def _of_numeric_columns(function: str) -> Callable[..., DataFrame]:
    def aggregate(self: GroupedData, *cols: str) -> DataFrame:
        """Apply the function to the given columns, or to all numeric ones."""
        columns: Sequence[Expr] = [c for c in self._df._plan.output if isinstance(c.type, t.NumericType)]
        if cols:
            columns = [name_expr(name) for name in cols]
            for field in self._df.select(*cols).schema:
                if not isinstance(field.dataType, t.NumericType):
                    raise AnalysisException(f"The column `{field.name}` is not numeric.", "NON_NUMERIC_COLUMN")
        return self._aggregate([s.call(function, column) for column in columns])

    return aggregate


class GroupedData:
    def __init__(self, df: DataFrame, keys: tuple[Expr, ...], sets: tuple[tuple[int, ...], ...] | None = None):
        self._df = df
        self._keys = keys
        self._sets = sets
        self._pivot: tuple[Expr, tuple[Expr, ...]] | None = None

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            no_attribute("GroupedData", name)

    def __repr__(self) -> str:
        keys = ", ".join(self._df._select(self._keys).columns)
        value = f"[{', '.join(map(': '.join, self._df.dtypes))}]"
        kind = "Pivot" if self._pivot else "GroupBy" if self._sets is None else "GroupingSets"
        return f"GroupedData[grouping expressions: [{keys}], value: {value}, type: {kind}]"

    def agg(self, *exprs: Column | dict[str, str]) -> DataFrame:
        """Compute aggregate Columns, or a dict from a column's name to a function's."""
        if len(exprs) == 1 and isinstance(exprs[0], dict):
            functions = {column: _SYNONYMS.get(name.lower(), name.lower()) for column, name in exprs[0].items()}
            return self._aggregate([s.call(functions[name], name_expr(name)) for name in in_spark_order(functions)])
        columns = [expr for expr in exprs if isinstance(expr, Column)]
        if not exprs or len(columns) < len(exprs):
            raise wrong_type("exprs", "one or more Columns, or a dict", exprs)
        return self._aggregate([column._expr for column in columns])

    def count(self) -> DataFrame:
        return self._aggregate([s.As(s.call("count", Literal(1, t.INT)), ("count",))])

    avg = mean = _of_numeric_columns("avg")
    max = _of_numeric_columns("max")
    min = _of_numeric_columns("min")
    sum = _of_numeric_columns("sum")

    apply = group_ops.apply
    applyInPandas = group_ops.apply_in_pandas
    applyInPandasWithState = group_ops.apply_in_pandas_with_state
    applyInArrow = group_ops.apply_in_arrow
    cogroup = group_ops.cogroup

    def pivot(self, pivot_col: ColumnOrName, values: Sequence[Any] | None = None) -> GroupedData:
        """Give each of `values` its own aggregate columns. Without them, a job finds the distinct values."""
        if self._pivot is not None or self._sets is not None:
            raise UnsupportedOperationException("pivot can only follow groupBy, and only once.", "REPEATED_CLAUSE")
        pivoted = copy.copy(self)
        literals = self._distinct_values(pivot_col) if values is None else tuple(map(value_expr, values))
        pivoted._pivot = column_expr(pivot_col), literals
        return pivoted

    def _distinct_values(self, column: ColumnOrName) -> tuple[Expr, ...]:
        limit = PIVOT_MAX_VALUES.get(self._df.sparkSession._semantics.settings)
        distinct = self._df.select(column).distinct().sort(1).limit(limit + 1)
        (values,) = distinct._internal_columns()
        if len(values) > limit:
            message = f"The pivot column has more than {limit} values. Give them, or raise {PIVOT_MAX_VALUES.key}."
            raise AnalysisException(message, "PIVOT_VALUES_LIMIT_EXCEEDED")
        return tuple(Literal(value, distinct.schema[0].dataType) for value in values)

    def _aggregate(self, aggregates: Sequence[Expr]) -> DataFrame:
        child = self._df._input
        if self._pivot is not None:
            return self._df._derive(q.Pivot(self._keys, *self._pivot, tuple(aggregates), child))
        # By position, so that a key such as rand() is the same expression in the keys and in the output.
        ordinals = tuple(s.Ordinal(n + 1) for n in range(len(self._keys)))
        return self._df._derive(q.Select((*self._keys, *aggregates), child, q.Grouping(ordinals, self._sets)))
