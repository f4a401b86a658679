"""Filling in missing values."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel
from pyrite.ml.core.expressions import lowered, stacked
from pyrite.ml.core.vector_arrays import bad_column
from pyrite.ml.feature.base import OneOrMoreColumns, quantiles_of
from pyrite.ml.param.declaration import one_of, param
from pyrite.ml.param.shared import HasRelativeError
from pyrite.model import types as t
from pyrite.native.literals import literal
from pyrite.sql import DataFrame, SparkSession
from pyrite.sql import functions as f


class _ImputerParams(OneOrMoreColumns, HasRelativeError):
    strategy = param(str, "What stands in. Of several modes it is the least.", "mean", one_of("mean", "median", "mode"))
    missingValue = param(float, "The value that is missing, as NULL always is.", math.nan)


class Imputer(_ImputerParams, BuiltinEstimator[Any]):
    """Finds a value for each column from those that are neither missing nor NaN."""

    def _fit(self, dataset: DataFrame) -> ImputerModel:
        missing, strategy, numbers = self._values.missingValue, self._values.strategy, self._inputs(dataset)

        def unless_missing(number: str) -> str:
            return f"CASE WHEN NOT isnan({number}) AND {number} <> {literal(missing, t.DOUBLE)} THEN {number} END"

        known = [lowered(unless_missing, t.DOUBLE, each.numbers, nullable=True) for each in numbers]
        if strategy == "median":
            medians = quantiles_of(dataset, known, [0.5], self._values.relativeError)
            found: Any = [next(iter(each), None) for each in medians]
        elif strategy == "mode":
            modes = stacked(dataset, known, t.DOUBLE).groupBy("position").agg(f.mode("value", True))
            found = list(map(dict(map(tuple, modes.collect())).get, range(len(known))))
        else:
            (found,) = dataset.select(*map(f.avg, known)).collect()
        if None in found:
            raise bad_column(numbers[found.index(None)].name, "has no value that is not missing")
        return self._adopt(ImputerModel(ImputerModel.State(dict(zip(self._input_names, found, strict=True)))))


class ImputerModel(_ImputerParams, BuiltinModel):
    """The result has the type of the input, and may replace it."""

    class State(NamedTuple):
        surrogates: dict[str, float]

    @property
    def surrogateDF(self) -> DataFrame:
        """One row, with what stands in for each column."""
        surrogates = self._state.surrogates
        schema = t.StructType([t.StructField(name, t.DOUBLE, False) for name in surrogates])
        return SparkSession.active().createDataFrame([tuple(surrogates.values())], schema)

    def _facts(self) -> dict[str, Any]:
        return self._shown("strategy", "missingValue") | self._column_counts()

    def _transform(self, dataset: DataFrame) -> DataFrame:
        filled = {}
        for source, output in zip(self._inputs(dataset), self._output_names, strict=True):
            if source.name not in self._state.surrogates:
                raise bad_column(source.name, "is not one that this ImputerModel was fitted on")
            surrogate = f.lit(self._state.surrogates[source.name]).cast(source.field.dataType)
            filled[output] = f.when(source.numbers != self._values.missingValue, source.column).otherwise(surrogate)
        return dataset.withColumns(filled)
