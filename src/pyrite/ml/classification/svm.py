"""A linear support vector machine, for two classes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.core.builtin import HasTrainingSummary
from pyrite.ml.core.examples import Training
from pyrite.ml.core.linear import LinearLearner, PenalizedParams, SingleMargin, margin_shortcut, single
from pyrite.ml.core.prediction import ClassificationModel, Classifier
from pyrite.ml.core.summaries import TrainingSummary
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.metrics.summaries import BinaryClassificationSummary
from pyrite.ml.param.shared import HasThreshold
from pyrite.ml.solvers import losses
from pyrite.ml.solvers.linear import Fit, Problem
from pyrite.sql import DataFrame


class _SvmParams(PenalizedParams, HasThreshold, defaults={"threshold": 0.0}):
    pass


class LinearSVC(_SvmParams, LinearLearner[Any], Classifier[Any]):
    """Minimises the hinge loss, with an L2 penalty."""

    def _problem(self, data: Training) -> Problem:
        data.check_binary("LinearSVC")
        return self._posed(data, losses.hinge, is_smooth=False)

    def _model(self, data: Training, fit: Fit) -> LinearSVCModel:
        model = self._adopt(LinearSVCModel(LinearSVCModel.State(*single(fit))))
        model._summary = LinearSVCTrainingSummary(model, data.frame, fit.history)
        return model


class LinearSVCModel(_SvmParams, SingleMargin, ClassificationModel, HasTrainingSummary[Any]):
    class State(NamedTuple):
        coefficients: np.ndarray
        intercept: float

    numClasses = 2

    def evaluate(self, dataset: DataFrame) -> LinearSVCSummary:
        return LinearSVCSummary(self, dataset)

    def _raw(self, x: Matrix) -> np.ndarray:
        return np.outer(self._margin(x), [-1, 1])

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        return raw[:, 1] > self._values.threshold

    def _shortcut(self) -> Any:
        return margin_shortcut(self._state.coefficients, self.intercept, self._values.threshold)


class LinearSVCSummary(BinaryClassificationSummary):
    _NEEDS = ("predictionCol", "rawPredictionCol")


class LinearSVCTrainingSummary(LinearSVCSummary, TrainingSummary):
    pass
