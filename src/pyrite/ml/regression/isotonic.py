"""Isotonic regression: the best fit to one feature that never falls, or never rises."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.arrays.columns import computed
from pyrite.ml.base import _PredictorParams
from pyrite.ml.core.builtin import Builtin, BuiltinEstimator, BuiltinModel
from pyrite.ml.core.columns import appended, field_of, number_column, vector_column
from pyrite.ml.core.prediction import as_column
from pyrite.ml.core.vector_arrays import VectorArray, bad_column, dense, numbers_of
from pyrite.ml.metrics import inputs
from pyrite.ml.param.declaration import at_least, param
from pyrite.ml.param.shared import HasWeightCol
from pyrite.model import types as t
from pyrite.model.vectors import DenseVector, Vector
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F


class _IsotonicParams(Builtin, _PredictorParams, HasWeightCol):
    isotonic = param(bool, "Whether the prediction rises with the feature, and does not fall.", True)
    featureIndex = param(int, "Which feature to use, if the column has vectors.", 0, at_least(0))

    def _feature(self, dataset: DataFrame) -> Column:
        name, index = self._values.featuresCol, self._values.featureIndex
        if isinstance(field_of(dataset, name).dataType, t.NumericType):
            return number_column(dataset, name)

        def picked(vectors: pa.Array) -> pa.Array:
            if (x := VectorArray(vectors, name).matrix()).shape[1] <= index:
                raise bad_column(name, f"has no feature {index}")
            return as_column(dense(x[:, [index]]).ravel())

        return computed(picked, t.DOUBLE, vector_column(dataset, name))


class _Pools(NamedTuple):
    """Runs of neighbouring values of the feature that share a prediction."""

    first: np.ndarray
    last: np.ndarray
    mean: np.ndarray
    weight: np.ndarray

    def pooled(self, is_rising: bool) -> _Pools:
        from scipy.optimize import isotonic_regression

        fit = isotonic_regression(self.mean, weights=self.weight, increasing=is_rising)
        starts, ends = fit.blocks[:-1], fit.blocks[1:]
        return _Pools(self.first[starts], self.last[ends - 1], fit.x[starts], fit.weights)


def _block_pools(
    names: tuple[str, str], is_rising: bool, feature: pa.Array, mean: pa.Array, weight: pa.Array
) -> _Pools:
    x = numbers_of(feature, names[0])
    return _Pools(x, x, numbers_of(mean, names[1]), numbers_of(weight, names[1])).pooled(is_rising)


class IsotonicRegression(_IsotonicParams, BuiltinEstimator[Any]):
    def _fit(self, dataset: DataFrame) -> IsotonicRegressionModel:
        """Each block of the sorted rows pools its own violators, and the driver those between blocks."""
        values = self._values
        columns = (
            self._feature(dataset),
            inputs.number(dataset, values.labelCol),
            inputs.weight(dataset, values.weightCol),
        )
        rows = dataset.select(*columns).toDF("x", "y", "w").where("w > 0")
        points = rows.groupBy("x").agg(F.expr("sum(y * w) / sum(w)"), F.sum("w")).orderBy("x")
        with Blocks.of(points, partial(_block_pools, (values.featuresCol, values.labelCol), values.isotonic)) as blocks:
            if not (parts := blocks.each(lambda pools: pools)):
                raise bad_column(values.featuresCol, "has no rows to learn from")
        pools = _Pools(*map(np.concatenate, zip(*parts, strict=True))).pooled(values.isotonic)
        ends = np.stack([pools.first, pools.last], axis=1).ravel()
        is_new = np.r_[True, ends[1:] > ends[:-1]]
        return self._adopt(
            IsotonicRegressionModel(IsotonicRegressionModel.State(ends[is_new], pools.mean.repeat(2)[is_new]))
        )


class IsotonicRegressionModel(_IsotonicParams, BuiltinModel):
    """It is linear between its boundaries, and level beyond them."""

    class State(NamedTuple):
        boundaries: np.ndarray
        predictions: np.ndarray

    numFeatures = 1

    @property
    def boundaries(self) -> Vector:
        return DenseVector(self._state.boundaries.copy())

    @property
    def predictions(self) -> Vector:
        return DenseVector(self._state.predictions.copy())

    def predict(self, value: float) -> float:
        return float(np.interp(value, *self._state))

    def _facts(self) -> dict[str, Any]:
        return {"numFeatures": 1, "numBoundaries": len(self._state.boundaries)}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        (boundaries, predictions), name = self._state, self._values.featuresCol

        def predict(feature: pa.Array) -> pa.Array:
            return as_column(np.interp(numbers_of(feature, name), boundaries, predictions))

        return appended(dataset, {self._required("predictionCol"): computed(predict, t.DOUBLE, self._feature(dataset))})
