"""Categories as the mean label of their rows."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel
from pyrite.ml.core.columns import appended, number_column
from pyrite.ml.core.expressions import stacked
from pyrite.ml.core.vector_arrays import bad_column, nulls_of
from pyrite.ml.feature.base import KEEP, OneOrMoreColumns
from pyrite.ml.feature.encoding import KeepsInvalid, category_of
from pyrite.ml.param.declaration import at_least, one_of, param
from pyrite.ml.param.shared import HasLabelCol
from pyrite.model import types as t
from pyrite.native.buffers import as_arrow, slots
from pyrite.sql import DataFrame
from pyrite.sql import functions as f

_NULL = -1.0


class _TargetParams(OneOrMoreColumns, KeepsInvalid, HasLabelCol):
    targetType = param(str, "What the label is.", "binary", one_of("binary", "continuous"))
    smoothing = param(float, "How many rows with the overall mean are added to each category.", 0.0, at_least(0))


class TargetEncoder(_TargetParams, BuiltinEstimator[Any]):
    """Categories are whole numbers from 0, and NULL is one too. Rows without a label are left out."""

    def _fit(self, dataset: DataFrame) -> TargetEncoderModel:
        name = self._required("labelCol")
        label, categories = number_column(dataset, name), list(map(category_of, self._inputs(dataset)))
        rows = stacked(dataset.where(label.isNotNull() & ~f.isnan(label)), categories, t.DOUBLE, label.alias("label"))
        totals = f.count("*"), f.sum("label"), f.count_if(~f.col("label").isin(0, 1))
        table = np.array(rows.groupBy("position", f.coalesce("value", f.lit(_NULL))).agg(*totals).collect(), float)
        if not len(table):
            raise bad_column(name, "has no labels to learn from")
        if self._values.targetType == "binary" and table[:, 4].any():
            raise bad_column(name, "has labels other than 0 and 1. Set `targetType` to continuous")
        table = table[np.argsort(table[:, 1])]
        state = TargetEncoderModel.State(
            *[[table[table[:, 0] == n, part] for n in range(len(categories))] for part in (1, 2, 3)]
        )
        return self._adopt(TargetEncoderModel(state))


class TargetEncoderModel(_TargetParams, BuiltinModel):
    """With `handleInvalid="keep"`, an unseen category gets the overall mean."""

    class State(NamedTuple):
        categories: list[np.ndarray]
        """For each column, in rising order. -1 stands for NULL."""
        counts: list[np.ndarray]
        sums: list[np.ndarray]

    def _facts(self) -> dict[str, Any]:
        return self._shown("handleInvalid", "targetType") | self._column_counts() | self._shown("smoothing")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        columns, smoothing = {}, self._values.smoothing
        for source, name, (categories, counts, sums) in self._fitted_columns(
            dataset, list(zip(*self._state, strict=True))
        ):
            overall = sums.sum() / counts.sum()
            means = (sums + smoothing * overall) / (counts + smoothing)
            unseen = overall if self._values.handleInvalid == "keep" else None
            columns[name] = computed(
                partial(_encoded, source.name, categories, means, unseen), t.DOUBLE, source.numbers
            )
        return appended(dataset, columns)


def _encoded(name: str, categories: np.ndarray, means: np.ndarray, unseen: float | None, array: pa.Array) -> pa.Array:
    is_null, numbers = nulls_of(array), slots(array, np.float64)
    values = np.where(is_null, _NULL, np.where(numbers < 0, np.nan, numbers))
    found = np.minimum(np.searchsorted(categories, values), len(categories) - 1)
    is_seen = categories[found] == values
    if unseen is None and not is_seen.all():
        shown = "NULL" if is_null[row := is_seen.argmin()] else numbers[row]
        raise bad_column(name, f"has the unseen category {shown}. {KEEP}")
    return as_arrow(np.where(is_seen, means[found], unseen or 0.0))
