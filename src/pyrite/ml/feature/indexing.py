"""Labels as numbers, and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core.attributes import NOMINAL, Attribute
from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel, BuiltinTransformer
from pyrite.ml.core.columns import appended
from pyrite.ml.core.expressions import lowered, refusal, stacked
from pyrite.ml.core.vector_arrays import bad_column, numbers_of
from pyrite.ml.feature.base import SKIP_OR_KEEP, HandlesInvalid, Input, OneColumn, OneOrMoreColumns, inputs_of
from pyrite.ml.feature.terms import Terms
from pyrite.ml.param.declaration import one_of, param
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.arrow import array_of
from pyrite.native.buffers import as_arrow
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as f

UNKNOWN = "__unknown"
ORDERS = one_of("frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc")


class _IndexerParams(OneOrMoreColumns, HandlesInvalid):
    stringOrderType = param(
        str, "The order of the labels. Those that tie are in ascending order.", "frequencyDesc", ORDERS
    )


def _as_text(column: Column, kind: t.DataType) -> Column:
    is_float = isinstance(kind, t.FloatType | t.DoubleType)
    return (f.when(~f.isnan(column), column) if is_float else column).cast(t.STRING)


class StringIndexer(_IndexerParams, BuiltinEstimator[Any]):
    """Numbers the distinct values of columns. Numbers are taken as their text."""

    def _fit(self, dataset: DataFrame) -> StringIndexerModel:
        inputs = self._inputs(dataset)
        counts: list[dict[str, int]] = [{} for _ in inputs]
        # The columns of one type share one cast, since DuckDB is slow to plan hundreds of those of doubles.
        for kind in dict.fromkeys(each.field.dataType for each in inputs):
            chosen = [n for n, each in enumerate(inputs) if each.field.dataType == kind]
            columns = [inputs[n].checked(t.StringType | t.NumericType, "strings or numbers") for n in chosen]
            groups = stacked(dataset, columns, kind).groupBy("position", _as_text(f.col("value"), kind))
            for position, label, count in groups.count().collect():
                if label is not None:
                    counts[chosen[position]][label] = count
        return self._adopt(StringIndexerModel(StringIndexerModel.State(list(map(self._ordered, counts)))))

    def _ordered(self, counts: dict[str, int]) -> list[str]:
        order = self._values.stringOrderType
        labels = sorted(counts, reverse=order == "alphabetDesc")
        if order.startswith("frequency"):
            labels.sort(key=counts.__getitem__, reverse=order == "frequencyDesc")
        return labels


class StringIndexerModel(_IndexerParams, BuiltinModel):
    """With `handleInvalid="keep"`, NULL and all unseen labels get the number after the last."""

    class State(NamedTuple):
        labels: list[list[str]]

    @classmethod
    def from_labels(
        cls, labels: Sequence[str], inputCol: str, outputCol: str | None = None, handleInvalid: str | None = None
    ) -> StringIndexerModel:
        return cls(cls.State([list(labels)]))._set(inputCol=inputCol, outputCol=outputCol, handleInvalid=handleInvalid)

    @classmethod
    def from_arrays_of_labels(
        cls,
        arrayOfLabels: Sequence[Sequence[str]],
        inputCols: list[str],
        outputCols: list[str] | None = None,
        handleInvalid: str | None = None,
    ) -> StringIndexerModel:
        model = cls(cls.State(list(map(list, arrayOfLabels))))
        return model._set(inputCols=inputCols, outputCols=outputCols, handleInvalid=handleInvalid)

    @property
    def labels(self) -> list[str]:
        """Those of its only column, in the order of their numbers."""
        if len(self._state.labels) != 1:
            raise IllegalArgumentException("This StringIndexerModel is for several columns. Use `labelsArray`.")
        return list(self._state.labels[0])

    @property
    def labelsArray(self) -> list[tuple[str, ...]]:
        return list(map(tuple, self._state.labels))

    def _facts(self) -> dict[str, Any]:
        return self._shown("handleInvalid") | self._column_counts()

    def _transform(self, dataset: DataFrame) -> DataFrame:
        self._check_fitted(len(self._state.labels))
        mode, columns, metadata = self._values.handleInvalid, {}, {}
        for source, output, labels in zip(self._present(dataset), self._output_names, self._state.labels, strict=True):
            if source is not None:
                columns[output] = self._index(source, labels)
                metadata[output] = Attribute(NOMINAL, output, labels + [UNKNOWN] * (mode == "keep")).metadata()
        result = appended(dataset, columns, metadata)
        if mode != "skip" or not columns:
            return result
        return result.where(f.least(f.lit(0.0), *[each.column for each in inputs_of(result, list(columns))]) >= 0)

    def _present(self, dataset: DataFrame) -> Sequence[Input | None]:
        """As in Spark, a column may be missing: new data has no label."""
        try:
            return self._inputs(dataset)
        except IllegalArgumentException:
            return [_if_present(dataset, name) for name in self._input_names]

    def _index(self, source: Input, labels: list[str]) -> Column:
        terms, is_double, mode = Terms(labels), source.holds(t.DoubleType), self._values.handleInvalid
        value = source.column if is_double else source.column.cast(t.STRING)

        def sql(position: str, label: str) -> str:
            if mode == "skip":
                return position
            otherwise = (
                len(labels) if mode == "keep" else refusal(source.name, "has the unseen label ", label, SKIP_OR_KEEP)
            )
            return f"CASE WHEN {position} >= 0 THEN {position} ELSE {otherwise} END"

        position = terms.position_of_double(value) if is_double else terms.position_of(value)
        return lowered(sql, t.DOUBLE, position, value, nullable=False)


def _if_present(frame: DataFrame, name: str) -> Input | None:
    try:
        return inputs_of(frame, [name])[0]
    except IllegalArgumentException:
        return None


class IndexToString(OneColumn, BuiltinTransformer):
    """The label that each number stands for."""

    labels = param(list[str], "By default, those in the column's metadata.")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = self._input(dataset)
        name, numbers = source.name, source.numbers
        if (listed := self._values.labels or (Attribute.of(source.field) or Attribute()).values) is None:
            raise bad_column(name, "has no labels in its metadata. Set `labels`")
        labels = array_of(listed, t.STRING)

        def labelled(array: pa.Array) -> pa.Array:
            indices = numbers_of(array, name)
            if (is_unknown := (indices <= -1) | (indices >= len(labels))).any():
                raise bad_column(name, f"has the index {indices[is_unknown][0]}, and there are {len(labels)} labels")
            return labels.take(as_arrow(indices.astype(np.int32)))

        return self._with_output(dataset, computed(labelled, t.STRING, numbers))
