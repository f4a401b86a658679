"""Shifting and scaling each feature by what its values are."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel
from pyrite.ml.core.moments import ratios
from pyrite.ml.core.vector_arrays import VectorArray, bad_column, dense, dense_vectors
from pyrite.ml.feature.base import OneColumn
from pyrite.ml.feature.rows import Entries, compact_vectors
from pyrite.ml.param.declaration import between, param
from pyrite.ml.param.shared import HasRelativeError
from pyrite.ml.stat.features import extremes, quantiles
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import DenseVector, Vector
from pyrite.sql import DataFrame


def scaled(factors: np.ndarray, vectors: VectorArray) -> pa.Array:
    """Each vector keeps its form."""
    size = vectors.checked_size(len(factors))
    with np.errstate(all="ignore"):
        if len(vectors.values) == len(vectors) * size:
            return vectors.with_values((vectors.values.reshape(len(vectors), size) * factors).ravel())
        return vectors.with_values(vectors.values * factors[vectors.columns])


def _centered(centers: np.ndarray, factors: np.ndarray, vectors: VectorArray) -> pa.Array:
    with np.errstate(all="ignore"):
        matrix = vectors.dense(len(centers)) - centers
        matrix *= factors
    return dense_vectors(matrix)


def standardizer(centers: np.ndarray, spreads: np.ndarray, centering: bool, scaling: bool) -> partial[pa.Array]:
    """A feature that has no spread becomes 0."""
    factors = ratios(1.0, spreads) if scaling else np.ones(len(spreads))
    return partial(_centered, centers, factors) if centering else partial(scaled, factors)


class _StandardParams(OneColumn):
    withMean = param(bool, "Whether to subtract the mean, which makes the vectors dense.", False)
    withStd = param(bool, "Whether to divide by the standard deviation.", True)


class StandardScaler(_StandardParams, BuiltinEstimator[Any]):
    """Gives each feature a variance of 1, a mean of 0, or both."""

    def _fit(self, dataset: DataFrame) -> StandardScalerModel:
        with self._training(dataset) as data:
            return self._adopt(StandardScalerModel(StandardScalerModel.State(data.moments.mean, data.moments.std)))


class StandardScalerModel(_StandardParams, BuiltinModel):
    class State(NamedTuple):
        mean: np.ndarray
        std: np.ndarray

    @property
    def mean(self) -> Vector:
        return DenseVector(self._state.mean.copy())

    @property
    def std(self) -> Vector:
        return DenseVector(self._state.std.copy())

    def _facts(self) -> dict[str, Any]:
        return {"numFeatures": len(self._state.mean)} | self._shown("withMean", "withStd")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        mean, std = self._state
        return self._with_vectors(
            dataset, standardizer(mean, std, self._values.withMean, self._values.withStd), len(std)
        )


class _MinMaxParams(OneColumn):
    min = param(float, "What a feature's least value becomes.", 0.0)
    max = param(float, "What a feature's greatest value becomes.", 1.0)

    def _check(self) -> None:
        super()._check()
        if not self._values.min < self._values.max:
            raise IllegalArgumentException(f"`min` of {type(self).__name__} must be less than `max`.")


class MinMaxScaler(_MinMaxParams, BuiltinEstimator[Any]):
    """Maps each feature to a range. A constant one goes to its middle, and NaN stays."""

    def _fit(self, dataset: DataFrame) -> MinMaxScalerModel:
        with self._training(dataset) as data:
            return self._adopt(MinMaxScalerModel(MinMaxScalerModel.State(*extremes(data))))


class MinMaxScalerModel(_MinMaxParams, BuiltinModel):
    class State(NamedTuple):
        least: np.ndarray
        greatest: np.ndarray

    @property
    def originalMin(self) -> Vector:
        return DenseVector(self._state.least.copy())

    @property
    def originalMax(self) -> Vector:
        return DenseVector(self._state.greatest.copy())

    def _facts(self) -> dict[str, Any]:
        return {"numFeatures": len(self._state.least)} | self._shown("min", "max")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        (least, greatest), low, high = self._state, self._values.min, self._values.max
        factors = ratios(high - low, greatest - least)

        def rescaled(values: np.ndarray, features: Any) -> np.ndarray:
            with np.errstate(all="ignore"):
                result = (values - least[features]) * factors[features] + low
            is_constant = factors[features] == 0
            return np.where(is_constant & ~np.isnan(values), (low + high) / 2, result) if is_constant.any() else result

        of_zeros = rescaled(np.zeros(len(least)), slice(None))
        return self._with_vectors(dataset, partial(_mapped, rescaled, of_zeros), len(least))


def _mapped(function: Callable[[np.ndarray, Any], np.ndarray], of_zeros: np.ndarray, vectors: VectorArray) -> pa.Array:
    """`function` takes values and their features. Sparse vectors are filled only where it moves a zero."""
    if isinstance(x := vectors.matrix(len(of_zeros)), np.ndarray):
        return compact_vectors(function(x, slice(None)))
    stored, (moved,) = Entries.of(vectors), of_zeros.nonzero()
    others = stored.where(of_zeros[stored.columns] == 0)
    filled = Entries.of_matrix(function(dense(x[:, moved]), moved))
    others = others._replace(values=function(others.values, others.columns)).nonzero()
    return others.joined(filled._replace(columns=moved[filled.columns])).compact(len(of_zeros))


class MaxAbsScaler(OneColumn, BuiltinEstimator[Any]):
    """Divides each feature by its greatest absolute value."""

    def _fit(self, dataset: DataFrame) -> MaxAbsScalerModel:
        with self._training(dataset) as data:
            return self._adopt(MaxAbsScalerModel(MaxAbsScalerModel.State(np.abs(extremes(data)).max(axis=0))))


class MaxAbsScalerModel(OneColumn, BuiltinModel):
    class State(NamedTuple):
        greatest: np.ndarray

    @property
    def maxAbs(self) -> Vector:
        return DenseVector(self._state.greatest.copy())

    def _facts(self) -> dict[str, Any]:
        return {"numFeatures": len(self._state.greatest)}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        factors = ratios(1.0, self._state.greatest, of_zero=1.0)
        return self._with_vectors(dataset, partial(scaled, factors), len(factors))


class _RobustParams(OneColumn, HasRelativeError):
    lower = param(float, "The quantile at which the range starts.", 0.25, between(0, 1, "()"))
    upper = param(float, "The quantile at which the range ends.", 0.75, between(0, 1, "()"))
    withCentering = param(bool, "Whether to subtract the median, which makes the vectors dense.", False)
    withScaling = param(bool, "Whether to divide by the range.", True)

    def _check(self) -> None:
        super()._check()
        if not self._values.lower < self._values.upper:
            raise IllegalArgumentException(f"`lower` of {type(self).__name__} must be less than `upper`.")


class RobustScaler(_RobustParams, BuiltinEstimator[Any]):
    """Scales by quantiles, which outliers don't move. They are exact, and leave NaN out."""

    def _fit(self, dataset: DataFrame) -> RobustScalerModel:
        with self._training(dataset) as data:
            lower, median, upper = quantiles(data, [self._values.lower, 0.5, self._values.upper])
        if np.isnan(median).any():
            raise bad_column(self._values.inputCol, f"has only NaN at position {np.isnan(median).argmax()}")
        return self._adopt(RobustScalerModel(RobustScalerModel.State(median, upper - lower)))


class RobustScalerModel(_RobustParams, BuiltinModel):
    class State(NamedTuple):
        median: np.ndarray
        range: np.ndarray

    @property
    def median(self) -> Vector:
        return DenseVector(self._state.median.copy())

    @property
    def range(self) -> Vector:
        return DenseVector(self._state.range.copy())

    def _facts(self) -> dict[str, Any]:
        return {"numFeatures": len(self._state.median)} | self._shown("withCentering", "withScaling")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        median, spread = self._state
        function = standardizer(median, spread, self._values.withCentering, self._values.withScaling)
        return self._with_vectors(dataset, function, len(median))
