"""Survival regression: accelerated failure times with a Weibull distribution."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.core.columns import Output
from pyrite.ml.core.examples import Columns, Examples, Training
from pyrite.ml.core.linear import IterativeParams, LinearLearner, SingleMargin, single
from pyrite.ml.core.prediction import RegressionModel, Regressor
from pyrite.ml.core.vector_arrays import Matrix, bad_column
from pyrite.ml.param.declaration import between, each, param
from pyrite.ml.param.shared import HasMaxBlockSizeInMB
from pyrite.ml.solvers import losses
from pyrite.ml.solvers.linear import Fit, Penalty, Problem
from pyrite.model.vectors import DenseVector, Vector

_QUANTILES = [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99]


class _SurvivalParams(IterativeParams, HasMaxBlockSizeInMB):
    censorCol = param(str, "The column that is 1 where the end was observed, and 0 where it was not.", "censor")
    quantileProbabilities = param(list[float], "Which quantiles to predict.", _QUANTILES, each(between(0, 1, "()")))
    quantilesCol = param(str, "The column for the quantiles.")


def _check_times(block: Examples, columns: Columns) -> None:
    if (block.y <= 0).any():
        raise bad_column(str(columns.label), "must have times above 0")
    if not np.isin(block.extra[0], (0, 1)).all():
        raise bad_column(columns.extra[0], "must have only 0 and 1")


class AFTSurvivalRegression(_SurvivalParams, LinearLearner[Any], Regressor[Any]):
    def _columns(self) -> Columns:
        return Columns.of(self, extra=[self._required("censorCol")])

    def _problem(self, data: Training) -> Problem:
        data.blocks.each(_check_times, data.columns)
        return self._posed(data, losses.weibull, penalty=Penalty(), own=[0.0])

    def _model(self, data: Training, fit: Fit) -> AFTSurvivalRegressionModel:
        state = AFTSurvivalRegressionModel.State(*single(fit), float(np.exp(fit.own[0])))
        return self._adopt(AFTSurvivalRegressionModel(state))


class AFTSurvivalRegressionModel(_SurvivalParams, SingleMargin, RegressionModel):
    class State(NamedTuple):
        coefficients: np.ndarray
        intercept: float
        scale: float

    @property
    def scale(self) -> float:
        return self._state.scale

    def predictQuantiles(self, features: Vector) -> Vector:
        return DenseVector(self._compute(self._row(features))[1][0])

    def _predict(self, x: Matrix) -> np.ndarray:
        return np.exp(self._margin(x))

    def _outputs(self) -> list[Output]:
        return [*super()._outputs(), Output(self._values.quantilesCol)]

    def _compute(self, x: Matrix) -> list[np.ndarray]:
        stretches = (-np.log1p(-np.array(self._values.quantileProbabilities))) ** self.scale
        return [times := self._predict(x), np.outer(times, stretches)]
