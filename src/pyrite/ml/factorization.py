"""Factorisation machines: a linear model, with a term for each pair of features that is the product of two vectors."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.core import draws, prediction
from pyrite.ml.core.builtin import Builtin, HasTrainingSummary
from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.summaries import TrainingSummary
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.metrics.summaries import BinaryClassificationSummary
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import above, between, one_of, param
from pyrite.ml.solvers import descent, losses
from pyrite.ml.solvers.linear import Loss
from pyrite.model.matrices import DenseMatrix, matrix_of
from pyrite.model.vectors import DenseVector, Vector
from pyrite.sql import DataFrame


class Machine(NamedTuple):
    factors: np.ndarray
    """A row for each feature."""
    linear: np.ndarray
    intercept: float

    @classmethod
    def at(cls, point: np.ndarray, size: int) -> Machine:
        return cls(point[: -size - 1].reshape(size, -1), point[-size - 1 : -1], float(point[-1]))

    def scores(self, x: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """Each row's score, and its sum of factors. That gives all pairs' terms in linear time (Rendle, 2010)."""
        sums = x @ self.factors
        pairs = np.square(sums).sum(axis=1) - (x * x) @ np.square(self.factors).sum(axis=1)
        return self.intercept + x @ self.linear + pairs / 2, sums


def _loss(loss: Loss, has_linear: bool, has_intercept: bool, block: Examples, point: np.ndarray) -> Any:
    x, machine = block.x, Machine.at(point, block.x.shape[1])
    scores, sums = machine.scores(x)
    total, slopes, _ = loss(scores[None, :], block, np.empty(0))
    by_factor = x.T @ (sums * slopes[:, None]) - machine.factors * (slopes @ (x * x))[:, None]
    return total, np.r_[by_factor.ravel(), slopes @ x * has_linear, slopes.sum() * has_intercept]


def _squared_error(margins: np.ndarray, block: Examples, own: np.ndarray) -> losses.Result:
    total, slopes, _ = losses.squared(1.0, margins, block, own)
    return 2 * total, 2 * slopes, ()


class _MachineParams(
    Builtin,
    shared.HasMaxIter,
    shared.HasStepSize,
    shared.HasTol,
    shared.HasSeed,
    shared.HasFitIntercept,
    shared.HasRegParam,
    shared.HasWeightCol,
    defaults={"maxIter": 100, "stepSize": 1.0, "tol": 1e-6, "regParam": 0.0},
):
    factorSize = param(int, "The size of each feature's vector.", 8, above(0))
    fitLinear = param(bool, "Whether the model has linear terms.", True)
    miniBatchFraction = param(float, "The share of the rows that each step sees.", 1.0, between(0, 1, "(]"))
    initStd = param(float, "The standard deviation of the factors at the start.", 0.01, above(0))
    solver = param(str, "The method of fitting.", "adamW", one_of("adamW", "gd"))

    def _machine(self, data: Training, loss: Loss) -> tuple[Machine, list[float]]:
        values = self._values
        factors = draws.generator(values.seed).normal(0, values.initStd, data.size * values.factorSize)
        update = (descent.adam if values.solver == "adamW" else descent.decaying)(values.stepSize, values.regParam)
        start, sample = np.r_[factors, np.zeros(data.size + 1)], descent.Sample(values.miniBatchFraction, values.seed)
        block_loss = partial(_loss, loss, values.fitLinear, values.fitIntercept)
        point, history = descent.descend(data.blocks, block_loss, start, update, values.maxIter, values.tol, sample)
        return Machine.at(point, data.size), history


class _MachineModel(_MachineParams, prediction.BuiltinPredictionModel):
    State = Machine
    _state: Machine

    @property
    def factors(self) -> DenseMatrix:
        return matrix_of(self._state.factors, by_rows=True)

    @property
    def linear(self) -> Vector:
        return DenseVector(self._state.linear.copy())

    @property
    def intercept(self) -> float:
        return self._state.intercept

    @property
    def numFeatures(self) -> int:
        return len(self._state.linear)


class FMRegressor(_MachineParams, prediction.Regressor[Any]):
    def _train(self, data: Training) -> FMRegressionModel:
        return self._adopt(FMRegressionModel(self._machine(data, _squared_error)[0]))


class FMRegressionModel(_MachineModel, prediction.RegressionModel):
    def _predict(self, x: Matrix) -> np.ndarray:
        return self._state.scores(x)[0]


class FMClassifier(_MachineParams, prediction.ProbabilisticClassifier[Any]):
    """For two classes."""

    def _train(self, data: Training) -> FMClassificationModel:
        data.check_binary("FMClassifier")
        machine, history = self._machine(data, losses.logistic)
        model = self._adopt(FMClassificationModel(machine))
        model._summary = FMClassificationTrainingSummary(model, data.frame, history)
        return model


class FMClassificationModel(_MachineModel, prediction.ProbabilisticClassificationModel, HasTrainingSummary[Any]):
    numClasses = 2

    def evaluate(self, dataset: DataFrame) -> FMClassificationSummary:
        return FMClassificationSummary(self, dataset)

    def _raw(self, x: Matrix) -> np.ndarray:
        return np.outer(self._state.scores(x)[0], [-1, 1])

    def _probability(self, raw: np.ndarray) -> np.ndarray:
        return prediction.sigmoid(raw)


class FMClassificationSummary(BinaryClassificationSummary):
    pass


class FMClassificationTrainingSummary(FMClassificationSummary, TrainingSummary):
    pass
