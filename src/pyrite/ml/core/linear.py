"""What the estimators and models with linear margins share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from pyrite.ml.core.builtin import Builtin
from pyrite.ml.core.examples import Training
from pyrite.ml.core.expressions import is_dense, values_of
from pyrite.ml.core.prediction import BuiltinPredictionModel, BuiltinPredictor
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.param import shared
from pyrite.ml.solvers import linear
from pyrite.ml.solvers.linear import Fit, Penalty, Problem
from pyrite.model.types import DOUBLE, ArrayType
from pyrite.model.vectors import DenseVector, Vector
from pyrite.native.literals import literal
from pyrite.planner.computations import Shortcut

M = TypeVar("M", bound=BuiltinPredictionModel)

_MOST_COEFFICIENTS_IN_SQL = 256


class IterativeParams(
    Builtin,
    shared.HasMaxIter,
    shared.HasTol,
    shared.HasFitIntercept,
    shared.HasAggregationDepth,
    defaults={"maxIter": 100, "tol": 1e-6},
):
    pass


class PenalizedParams(
    IterativeParams,
    shared.HasRegParam,
    shared.HasStandardization,
    shared.HasWeightCol,
    shared.HasMaxBlockSizeInMB,
    defaults={"regParam": 0.0},
):
    pass


class LinearLearner(BuiltinPredictor[M]):
    """A subclass states its problem, and makes a model of the solution."""

    @abstractmethod
    def _problem(self, data: Training) -> Problem | Fit:
        """Or the solution, if it takes no search."""

    @abstractmethod
    def _model(self, data: Training, fit: Fit) -> M: ...

    def _penalty(self) -> Penalty:
        values = self._values
        l1_share = values.elasticNetParam if self.hasParam("elasticNetParam") else 0.0
        return Penalty(values.regParam, l1_share, values.standardization)

    def _posed(self, data: Training, loss: linear.Loss, **details: Any) -> Problem:
        values = self._values
        given = {"has_intercept": values.fitIntercept, "max_iter": values.maxIter, "tol": values.tol} | details
        return Problem(data, loss, given.pop("penalty", None) or self._penalty(), **given)

    def _train(self, data: Training) -> M:
        return next(self._train_all([self], data))

    @staticmethod
    def _train_all(learners: Sequence[Any], data: Training) -> Iterator[M]:
        """They share each pass over the data."""
        posed = [learner._problem(data) for learner in learners]
        fits = iter(linear.solve([each for each in posed if isinstance(each, Problem)]))
        for learner, each in zip(learners, posed, strict=True):
            yield learner._model(data, next(fits) if isinstance(each, Problem) else each)


class SingleMargin(BuiltinPredictionModel):
    """For a model whose state has `coefficients` and an `intercept`."""

    @property
    def coefficients(self) -> Vector:
        return DenseVector(self._state.coefficients.copy())

    @property
    def intercept(self) -> float:
        return self._state.intercept

    @property
    def numFeatures(self) -> int:
        return len(self._state.coefficients)

    def _margin(self, x: Matrix) -> np.ndarray:
        return x @ self._state.coefficients + self._state.intercept


def margin_shortcut(coefficients: np.ndarray, intercept: float, above: float | None = None) -> Shortcut | None:
    """For dense vectors: their margin, or whether that is `above` a number. The kernel reports what is wrong."""
    if not 0 < len(coefficients) <= _MOST_COEFFICIENTS_IN_SQL:
        return None
    weights, shift = literal(coefficients.tolist(), ArrayType(DOUBLE)), literal(intercept, DOUBLE)

    def shortcut(vector: str) -> tuple[str, str]:
        margin = f"(list_dot_product({values_of(vector)}, {weights}) + {shift})"
        result = margin if above is None else f"CAST({margin} > {literal(above, DOUBLE)} AS DOUBLE)"
        return f"CASE WHEN {is_dense(vector, len(coefficients))} THEN isfinite({margin}) END", result

    return shortcut


def single(fit: Fit) -> tuple[np.ndarray, float]:
    """The coefficients and the intercept of a fit with one output."""
    return fit.coefficients[0], float(fit.intercepts[0])
