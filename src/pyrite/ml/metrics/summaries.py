"""How well a classifier does on a DataFrame."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from pyrite.arrays.frames import frame_of
from pyrite.ml.core.summaries import Summary
from pyrite.ml.metrics import inputs
from pyrite.ml.metrics.classes import Confusion
from pyrite.ml.metrics.curves import DEFAULT_BINS, Curves
from pyrite.sql import DataFrame


def _by_label(measure: str) -> Any:
    return property(lambda self: self._confusion.by_label(getattr(self._confusion, measure)))


def weighted_measure(measure: str) -> Any:
    """A property, for a class that has a `_confusion`."""
    return property(lambda self: self._confusion.weighted(getattr(self._confusion, measure)))


class ClassificationSummary(Summary):
    @cached_property
    def _confusion(self) -> Confusion:
        rows = self.predictions
        label, prediction = inputs.number(rows, self.labelCol), inputs.number(rows, self.predictionCol)
        return Confusion(rows, label, prediction, inputs.weight(rows, self.weightCol))

    @property
    def labels(self) -> list[float]:
        return self._confusion.labels

    @property
    def accuracy(self) -> float:
        return self._confusion.accuracy

    precisionByLabel, weightedPrecision = _by_label("precision"), weighted_measure("precision")
    recallByLabel = truePositiveRateByLabel = _by_label("recall")
    weightedRecall = weightedTruePositiveRate = weighted_measure("recall")
    falsePositiveRateByLabel = _by_label("false_positive_rate")
    weightedFalsePositiveRate = weighted_measure("false_positive_rate")

    def fMeasureByLabel(self, beta: float = 1.0) -> list[float]:
        return self._confusion.by_label(self._confusion.f_measure, beta)

    def weightedFMeasure(self, beta: float = 1.0) -> float:
        return self._confusion.weighted(self._confusion.f_measure, beta)


class BinaryClassificationSummary(ClassificationSummary):
    _NEEDS = ("predictionCol", "probabilityCol")

    @property
    def scoreCol(self) -> str:
        return getattr(self._model._values, self._NEEDS[1])

    @cached_property
    def _curves(self) -> Curves:
        rows = self.predictions
        label, score = inputs.number(rows, self.labelCol), inputs.score(rows, self.scoreCol)
        return Curves(rows, label, score, inputs.weight(rows, self.weightCol), DEFAULT_BINS)

    def _curve(self, x_name: str, y_name: str, x: np.ndarray, y: np.ndarray) -> DataFrame:
        return frame_of(self._frame.sparkSession, f"`{x_name}` double not null, `{y_name}` double not null", x, y)

    @property
    def areaUnderROC(self) -> float:
        return self._curves.area_under_roc

    @property
    def roc(self) -> DataFrame:
        return self._curve("FPR", "TPR", *self._curves.roc())

    @property
    def pr(self) -> DataFrame:
        return self._curve("recall", "precision", *self._curves.pr())

    @property
    def fMeasureByThreshold(self) -> DataFrame:
        return self._curve("threshold", "F-Measure", self._curves.thresholds, self._curves.f_measure())

    @property
    def precisionByThreshold(self) -> DataFrame:
        return self._curve("threshold", "precision", self._curves.thresholds, self._curves.precision)

    @property
    def recallByThreshold(self) -> DataFrame:
        return self._curve("threshold", "recall", self._curves.thresholds, self._curves.recall)
