"""Principal component analysis."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel
from pyrite.ml.core.vector_arrays import dense_vectors
from pyrite.ml.feature.base import OneColumn
from pyrite.ml.param.declaration import above, param
from pyrite.ml.stat.spectra import principal_components
from pyrite.model.matrices import DenseMatrix, matrix_of
from pyrite.model.vectors import DenseVector
from pyrite.sql import DataFrame


class _PCAParams(OneColumn):
    k = param(int, "How many components.", None, above(0))


class PCA(_PCAParams, BuiltinEstimator[Any]):
    """Finds the directions in which the vectors vary most."""

    def _fit(self, dataset: DataFrame) -> PCAModel:
        with self._training(dataset, any_values=False) as data:
            return self._adopt(PCAModel(PCAModel.State(*principal_components(data, self._required("k")))))


class PCAModel(_PCAParams, BuiltinModel):
    """As in Spark, it projects the vectors as they are, without subtracting their mean."""

    class State(NamedTuple):
        components: np.ndarray
        shares: np.ndarray

    @property
    def pc(self) -> DenseMatrix:
        """A column for each component."""
        return matrix_of(self._state.components)

    @property
    def explainedVariance(self) -> DenseVector:
        """Each component's share of the variance."""
        return DenseVector(self._state.shares.copy())

    def _facts(self) -> dict[str, Any]:
        return {"k": len(self._state.shares)}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        components = np.ascontiguousarray(self._state.components)
        count = components.shape[1]
        return self._with_vectors(dataset, lambda vectors: dense_vectors(vectors.times(components)), count)
