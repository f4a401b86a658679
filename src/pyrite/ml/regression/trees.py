"""Trees, random forests and gradient-boosted trees that predict a number."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from pyrite.ml.core.columns import Output
from pyrite.ml.core.moments import ratios
from pyrite.ml.core.prediction import RegressionModel, Regressor
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.param.declaration import one_of, param
from pyrite.ml.param.shared import HasVarianceCol
from pyrite.ml.trees.learners import BoostingLearner, ForestLearner, TreeLearner
from pyrite.ml.trees.losses import Loss
from pyrite.ml.trees.models import BoostedModel, EnsembleModel, TreeModel
from pyrite.ml.trees.params import BoostingParams, ForestParams, VarianceImpurity
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.sql import DataFrame


class _WithVariance(RegressionModel, HasVarianceCol):
    def _predict(self, x: Matrix) -> np.ndarray:
        return self._forest.predictions[self._forest.leaves(x)[:, 0]]

    def _outputs(self) -> list[Output]:
        return [*super()._outputs(), Output(self._values.varianceCol, t.DOUBLE)]

    def _compute(self, x: Matrix) -> list[np.ndarray]:
        _, weights, sums, squares = self._forest.trees.stats[self._forest.leaves(x)[:, 0]].T
        return [ratios(sums, weights), np.maximum(ratios(squares - ratios(sums * sums, weights), weights), 0)]


class DecisionTreeRegressionModel(VarianceImpurity, TreeModel, _WithVariance):
    """Predicts the mean label of a leaf."""


class DecisionTreeRegressor(VarianceImpurity, HasVarianceCol, TreeLearner, Regressor[Any]):
    """One tree, whose splits reduce the labels' variance."""

    _MODEL = DecisionTreeRegressionModel


class RandomForestRegressionModel(EnsembleModel, ForestParams, VarianceImpurity, RegressionModel):
    """Predicts the mean of its trees' predictions."""

    _TREE = DecisionTreeRegressionModel

    def _predict(self, x: Matrix) -> np.ndarray:
        return self._margins(x) / self.getNumTrees


class RandomForestRegressor(ForestLearner, VarianceImpurity, Regressor[Any]):
    """Trees that each learn from a sample of the rows, and whose nodes each see a sample of the features."""

    _MODEL = RandomForestRegressionModel


class _GBTRegressorParams(BoostingParams):
    supportedLossTypes: ClassVar = ["squared", "absolute"]
    lossType = param(str, "What is minimised.", "squared", one_of(*supportedLossTypes))


class GBTRegressionModel(_GBTRegressorParams, BoostedModel, RegressionModel):
    """Predicts the weighted sum of its trees' predictions."""

    _TREE = DecisionTreeRegressionModel

    def _predict(self, x: Matrix) -> np.ndarray:
        return self._margins(x)

    def evaluateEachIteration(self, dataset: DataFrame, loss: str) -> list[float]:
        """The mean loss after each tree."""
        if loss.lower() not in self.supportedLossTypes:
            raise IllegalArgumentException(f"`loss` must be squared or absolute, not {loss!r}.")
        return self._losses(dataset, Loss(loss.lower(), is_binary=False))


class GBTRegressor(_GBTRegressorParams, BoostingLearner, Regressor[Any]):
    """Trees that each learn what those before them have got wrong."""

    _MODEL = GBTRegressionModel
