"""Linear regression, by least squares or by Huber's loss."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.core.builtin import HasTrainingSummary
from pyrite.ml.core.columns import column_of, number_column
from pyrite.ml.core.examples import Training
from pyrite.ml.core.linear import LinearLearner, PenalizedParams, SingleMargin, margin_shortcut, single
from pyrite.ml.core.prediction import RegressionModel, Regressor
from pyrite.ml.core.summaries import Summary, TrainingSummary
from pyrite.ml.core.vector_arrays import Matrix, compact
from pyrite.ml.metrics import inputs
from pyrite.ml.metrics.errors import Errors
from pyrite.ml.param.declaration import above, one_of, param
from pyrite.ml.param.shared import HasElasticNetParam
from pyrite.ml.regression.significance import Significance
from pyrite.ml.solvers import least_squares, losses
from pyrite.ml.solvers.linear import Fit, Problem
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import Vector
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F

_LEAST_SCALE = 1e-12


class _LinearParams(PenalizedParams, HasElasticNetParam):
    solver = param(str, "The method of fitting.", "auto", one_of("auto", "normal", "l-bfgs"))
    loss = param(str, "What is minimised.", "squaredError", one_of("squaredError", "huber"))
    epsilon = param(float, "The error, in units of the scale, past which Huber's loss is linear.", 1.35, above(1))


class LinearRegression(_LinearParams, LinearLearner[Any], Regressor[Any]):
    """Up to 4,096 features, least squares takes one pass over the data."""

    def _check(self) -> None:
        super()._check()
        if self._values.loss == "huber" and (self._values.solver == "normal" or self._values.elasticNetParam):
            raise IllegalArgumentException("Huber's loss goes neither with the normal solver nor with an L1 penalty.")

    def _is_direct(self, data: Training) -> bool:
        solver, fits = self._values.solver, data.size <= least_squares.MAX_FEATURES
        if solver == "normal" and not fits:
            raise IllegalArgumentException(f"The normal solver takes {least_squares.MAX_FEATURES} features at most.")
        return self._values.loss == "squaredError" and solver != "l-bfgs" and fits

    def _label_scale(self, data: Training) -> float:
        """The search is for a label of unit variance."""
        return float(data.label_moments.std[0] or abs(data.label_moments.mean[0]))

    def _problem(self, data: Training) -> Problem | Fit:
        values, penalty = self._values, self._penalty()
        if self._is_direct(data):
            sums = data.derived("scatter", lambda: least_squares.scatter(data.blocks))
            return least_squares.solve(sums, penalty, values.fitIntercept, True, values.maxIter, values.tol)
        mean, std = data.label_moments.mean, data.label_moments.std[0]
        if not std and (values.fitIntercept or not mean[0]):
            return Fit(np.zeros((1, data.size)), mean, np.empty(0), [0.0])
        if values.loss == "huber":
            low, high = (Fit(np.array([[end]]), np.array([end]), np.array([end]), []) for end in (-np.inf, np.inf))
            bounds = low._replace(own=np.array([_LEAST_SCALE])), high
            loss = partial(losses.huber, values.epsilon)
            return self._posed(data, loss, intercepts=mean * values.fitIntercept, own=[std or 1.0], bounds=bounds)
        if not std and penalty.weight:
            raise least_squares.constant_label()
        scale = self._label_scale(data)
        # With centred features, the best intercept is the label's mean whatever the coefficients are.
        fixed = {
            "intercepts": mean / scale * values.fitIntercept,
            "has_intercept": False,
            "is_centered": values.fitIntercept,
        }
        problem = self._posed(
            data, partial(losses.squared, scale), penalty=penalty._replace(weight=penalty.weight / scale), **fixed
        )
        problem.output_scale = scale
        return problem

    def _model(self, data: Training, fit: Fit) -> LinearRegressionModel:
        is_direct = self._is_direct(data)
        scale = float(fit.own[0]) if len(fit.own) and not is_direct else 1.0
        model = self._adopt(LinearRegressionModel(LinearRegressionModel.State(*single(fit), scale)))
        model._summary = LinearRegressionTrainingSummary(model, data.frame, fit.history)
        model._summary._variances = fit.own if is_direct else np.empty(0)
        return model


class LinearRegressionModel(_LinearParams, SingleMargin, RegressionModel, HasTrainingSummary[Any]):
    class State(NamedTuple):
        coefficients: np.ndarray
        intercept: float
        scale: float

    @property
    def coefficients(self) -> Vector:
        return compact(self._state.coefficients)

    @property
    def scale(self) -> float:
        """Of the errors, under Huber's loss. Otherwise 1."""
        return self._state.scale

    def evaluate(self, dataset: DataFrame) -> LinearRegressionSummary:
        return LinearRegressionSummary(self, dataset)

    def _predict(self, x: Matrix) -> np.ndarray:
        return self._margin(x)

    def _shortcut(self) -> Any:
        return margin_shortcut(self._state.coefficients, self.intercept)


def _of_errors(name: str) -> Any:
    return property(lambda self: getattr(self._errors, name))


class LinearRegressionSummary(Summary, Significance):
    @cached_property
    def _errors(self) -> Errors:
        return Errors(self.predictions, self.labelCol, self.predictionCol, self.weightCol)

    numInstances = _of_errors("count")
    explainedVariance = _of_errors("explained_variance")
    meanAbsoluteError = _of_errors("mean_absolute")
    meanSquaredError = _of_errors("mean_squared")
    rootMeanSquaredError = _of_errors("root_mean_squared")

    @property
    def degreesOfFreedom(self) -> int:
        return self.numInstances - self._model.numFeatures - self._model._values.fitIntercept

    @property
    def r2(self) -> float:
        return self._errors.r2(through_origin=not self._model._values.fitIntercept)

    @property
    def r2adj(self) -> float:
        with np.errstate(all="ignore"):
            return float(
                1 - np.divide((1 - self.r2) * (self.degreesOfFreedom + self._model.numFeatures), self.degreesOfFreedom)
            )

    @property
    def _residual(self) -> Column:
        return number_column(self.predictions, self.labelCol) - column_of(self.predictions, self.predictionCol)

    @property
    def residuals(self) -> DataFrame:
        return self.predictions.select(self._residual.alias("residuals"))

    @property
    def devianceResiduals(self) -> list[float]:
        """The least and the greatest residual, each times the root of its weight."""
        weighted = self._residual * F.sqrt(inputs.weight(self.predictions, self.weightCol))
        return list(self.predictions.agg(F.min(weighted), F.max(weighted)).collect()[0])

    def _noise(self) -> tuple[float, int]:
        with np.errstate(all="ignore"):
            return np.divide(self.meanSquaredError * self._errors.weight, self.degreesOfFreedom), self.degreesOfFreedom


class LinearRegressionTrainingSummary(LinearRegressionSummary, TrainingSummary):
    pass
