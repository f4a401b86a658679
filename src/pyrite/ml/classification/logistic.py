"""Logistic regression, for two classes or more."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from pyrite.ml.core.builtin import HasTrainingSummary
from pyrite.ml.core.examples import Training
from pyrite.ml.core.linear import LinearLearner, PenalizedParams, margin_shortcut
from pyrite.ml.core.prediction import ProbabilisticClassificationModel, ProbabilisticClassifier, sigmoid, softmax
from pyrite.ml.core.summaries import TrainingSummary
from pyrite.ml.core.vector_arrays import Matrix, compact
from pyrite.ml.metrics.summaries import BinaryClassificationSummary, ClassificationSummary
from pyrite.ml.param.declaration import between, one_of, param
from pyrite.ml.param.shared import HasElasticNetParam, HasThresholds
from pyrite.ml.solvers import losses
from pyrite.ml.solvers.linear import Fit, Problem, margins
from pyrite.model import matrices
from pyrite.model.errors import IllegalArgumentException, SparkRuntimeException
from pyrite.model.vectors import Vector
from pyrite.sql import DataFrame

_BOUNDS = (
    "lowerBoundsOnCoefficients",
    "upperBoundsOnCoefficients",
    "lowerBoundsOnIntercepts",
    "upperBoundsOnIntercepts",
)


class _LogisticParams(PenalizedParams, HasElasticNetParam, HasThresholds):
    threshold = param(float, "The probability above which the class is 1.", 0.5, between(0, 1))
    family = param(str, "The kind of model.", "auto", one_of("auto", "binomial", "multinomial"))
    lowerBoundsOnCoefficients = param(matrices.Matrix, "With a row for each class, or one if it is binomial.")
    upperBoundsOnCoefficients = param(matrices.Matrix, "With a row for each class, or one if it is binomial.")
    lowerBoundsOnIntercepts = param(Vector, "One for each class, or one if it is binomial.")
    upperBoundsOnIntercepts = param(Vector, "One for each class, or one if it is binomial.")

    def setThreshold(self, value: float) -> Self:
        return self._set(threshold=value, thresholds=None)

    def setThresholds(self, value: list[float]) -> Self:
        return self._set(thresholds=value, threshold=None)

    def getThreshold(self) -> float:
        """It follows from `thresholds`, if those are set."""
        if not self.isSet("thresholds"):
            return self.getOrDefault("threshold")
        if len(both := self.getOrDefault("thresholds")) != 2:
            raise ValueError(f"One threshold can stand only for two classes, and `thresholds` is {both}.")
        implied = both[1] / sum(both)
        if self.isSet("threshold") and abs(implied - self.getOrDefault("threshold")) >= 1e-5:
            raise ValueError(f"`threshold` is {self.getOrDefault('threshold')}, but `thresholds` means {implied}.")
        return implied

    def getThresholds(self) -> list[float]:
        if self.isSet("threshold") and not self.isSet("thresholds"):
            return [1 - self.getThreshold(), self.getThreshold()]
        return self.getOrDefault("thresholds")

    def _check(self) -> None:
        super()._check()
        if self.isSet("threshold"):
            self.getThreshold()


class LogisticRegression(_LogisticParams, LinearLearner[Any], ProbabilisticClassifier[Any]):
    """With an elastic-net penalty, or with an L2 penalty and bounds."""

    def _is_multinomial(self, data: Training) -> bool:
        if self._values.family == "binomial":
            data.check_binary("the binomial family")
            return False
        return self._values.family == "multinomial" or len(data.class_weights) > 2

    @property
    def _is_bounded(self) -> bool:
        return any(map(self.isSet, _BOUNDS))

    def _problem(self, data: Training) -> Problem | Fit:
        weights, is_multinomial = data.class_weights, self._is_multinomial(data)
        outputs, loss = (len(weights), losses.multinomial) if is_multinomial else (1, losses.logistic)
        if self._is_bounded:
            low, high = self._bounds(outputs, data.size)
            is_centered = self._values.fitIntercept and not np.isfinite([low.intercepts, high.intercepts]).any()
            return self._posed(data, loss, intercepts=np.zeros(outputs), bounds=(low, high), is_centered=is_centered)
        if not self._values.fitIntercept:
            return self._posed(data, loss, intercepts=np.zeros(outputs))
        if np.count_nonzero(weights) == 1:
            certain = (
                np.where(weights > 0, np.inf, 0) if is_multinomial else np.array([-np.inf if weights[0] else np.inf])
            )
            return Fit(np.zeros((outputs, data.size)), certain, np.empty(0), [0.0])
        odds = np.log1p(weights) - np.log1p(weights).mean() if is_multinomial else np.log(weights[1:2] / weights[0])
        return self._posed(data, loss, intercepts=odds)

    def _bounds(self, outputs: int, size: int) -> tuple[Fit, Fit]:
        if self._values.elasticNetParam:
            raise IllegalArgumentException("Bounds go only with an L2 penalty: `elasticNetParam` must be 0.")
        if not self._values.fitIntercept and any(map(self.isSet, _BOUNDS[2:])):
            raise IllegalArgumentException("Bounds on intercepts need `fitIntercept`.")
        arrays = []
        for name in _BOUNDS:
            shape = (outputs, size) if name.endswith("Coefficients") else (outputs,)
            unbounded = np.full(shape, -np.inf if name.startswith("lower") else np.inf)
            arrays.append(self.getOrDefault(name).toArray() if self.isSet(name) else unbounded)
            if arrays[-1].shape != shape:
                raise IllegalArgumentException(f"`{name}` must have the shape {shape}, not {arrays[-1].shape}.")
        if (arrays[0] > arrays[1]).any() or (arrays[2] > arrays[3]).any():
            raise IllegalArgumentException("A lower bound is above its upper bound.")
        return Fit(arrays[0], arrays[2], np.empty(0), []), Fit(arrays[1], arrays[3], np.empty(0), [])

    def _model(self, data: Training, fit: Fit) -> LogisticRegressionModel:
        coefficients, intercepts, is_multinomial = fit.coefficients, fit.intercepts, self._is_multinomial(data)
        # The same could be added to each class's margin. Where nothing else settles that, they sum to 0.
        if is_multinomial and not self._is_bounded and np.isfinite(intercepts).all():
            intercepts = intercepts - intercepts.mean()
            coefficients = coefficients if self._values.regParam else coefficients - coefficients.mean(axis=0)
        classes = len(data.class_weights) if is_multinomial else min(len(data.class_weights), 2)
        state = LogisticRegressionModel.State(coefficients, intercepts, classes, is_multinomial)
        model = self._adopt(LogisticRegressionModel(state))
        model._check()
        kind = BinaryLogisticRegressionTrainingSummary if classes <= 2 else LogisticRegressionTrainingSummary
        model._summary = kind(model, data.frame, fit.history)
        return model


class LogisticRegressionModel(_LogisticParams, ProbabilisticClassificationModel, HasTrainingSummary[Any]):
    class State(NamedTuple):
        coefficients: np.ndarray
        intercepts: np.ndarray
        classes: int
        is_multinomial: bool

    _state: State

    @property
    def numFeatures(self) -> int:
        return self._state.coefficients.shape[1]

    @property
    def numClasses(self) -> int:
        return self._state.classes

    @property
    def coefficients(self) -> Vector:
        self._check_binomial("coefficientMatrix")
        return compact(self._state.coefficients[0])

    @property
    def intercept(self) -> float:
        self._check_binomial("interceptVector")
        return float(self._state.intercepts[0])

    def _check_binomial(self, instead: str) -> None:
        if self._state.is_multinomial:
            raise SparkRuntimeException(f"A multinomial model has a margin for each class. Use {instead}.")

    @property
    def coefficientMatrix(self) -> matrices.Matrix:
        return _compact_matrix(self._state.coefficients)

    @property
    def interceptVector(self) -> Vector:
        return compact(self._state.intercepts)

    def evaluate(self, dataset: DataFrame) -> LogisticRegressionSummary:
        return (BinaryLogisticRegressionSummary if self.numClasses <= 2 else LogisticRegressionSummary)(self, dataset)

    def _raw(self, x: Matrix) -> np.ndarray:
        scores = margins(x, self._state.coefficients, self._state.intercepts)
        return scores.T if self._state.is_multinomial else np.stack([-scores[0], scores[0]], axis=1)

    def _probability(self, raw: np.ndarray) -> np.ndarray:
        return softmax(np.nan_to_num(raw)) if self._state.is_multinomial else sigmoid(raw)

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        return super()._decide(raw) if self._state.is_multinomial else raw[:, 1] > self._least_margin

    @property
    def _least_margin(self) -> float:
        with np.errstate(divide="ignore"):
            return float(np.log(np.divide(threshold := self.getThreshold(), 1 - threshold)))

    def _shortcut(self) -> Any:
        coefficients, intercepts, _, is_multinomial = self._state
        return None if is_multinomial else margin_shortcut(coefficients[0], intercepts[0], self._least_margin)


def _compact_matrix(array: np.ndarray) -> matrices.Matrix:
    """In the form that Spark finds smallest."""
    rows, columns = array.shape
    if 8 * array.size < 12 * np.count_nonzero(array) + 4 * min(rows, columns) + 28:
        return matrices.matrix_of(array, by_rows=True)
    if columns <= rows:
        return matrices.matrix_of(array).toSparse()
    flipped = matrices.matrix_of(array.T).toSparse()
    return matrices.SparseMatrix(rows, columns, flipped.colPtrs, flipped.rowIndices, flipped.values, 1)


class LogisticRegressionSummary(ClassificationSummary):
    _NEEDS = BinaryClassificationSummary._NEEDS

    @property
    def probabilityCol(self) -> str:
        return self._model._values.probabilityCol


class LogisticRegressionTrainingSummary(LogisticRegressionSummary, TrainingSummary):
    pass


class BinaryLogisticRegressionSummary(BinaryClassificationSummary, LogisticRegressionSummary):
    pass


class BinaryLogisticRegressionTrainingSummary(BinaryLogisticRegressionSummary, LogisticRegressionTrainingSummary):
    pass
