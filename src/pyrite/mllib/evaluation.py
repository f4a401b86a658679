"""Measures of predictions that are in an RDD."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from pyrite.ml.metrics import inputs
from pyrite.ml.metrics.classes import Confusion, log_loss
from pyrite.ml.metrics.curves import Curves
from pyrite.ml.metrics.errors import Errors
from pyrite.ml.metrics.lists import LabelSets, Rankings
from pyrite.ml.metrics.summaries import weighted_measure
from pyrite.ml.saving.readwrite import active_session
from pyrite.mllib import common
from pyrite.mllib.linalg import DenseMatrix
from pyrite.model import types as t
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame

__all__ = [
    "BinaryClassificationMetrics",
    "MulticlassMetrics",
    "MultilabelMetrics",
    "RankingMetrics",
    "RegressionMetrics",
]

_NAMES = ("prediction", "label", "weight")


def _of(part: str, name: str) -> Any:
    return property(lambda self: getattr(getattr(self, part), name))


class BinaryClassificationMetrics:
    """From a score, a label and perhaps a weight for each row."""

    def __init__(self, scoreAndLabels: RDD[Any]) -> None:
        self._rows = common.numbers_frame(scoreAndLabels, *_NAMES)

    @cached_property
    def _curves(self) -> Curves:
        rows = self._rows
        return Curves(rows, rows["label"], rows["prediction"], inputs.weight(rows, "weight"), bins=1000)

    areaUnderROC = _of("_curves", "area_under_roc")
    areaUnderPR = _of("_curves", "area_under_pr")

    def unpersist(self) -> None:
        vars(self).pop("_curves", None)


class RegressionMetrics:
    """From a prediction, an observation and perhaps a weight for each row."""

    def __init__(self, predictionAndObservations: RDD[Any]) -> None:
        self._errors = Errors(common.numbers_frame(predictionAndObservations, *_NAMES), "label", "prediction", "weight")

    explainedVariance = _of("_errors", "explained_variance")
    meanAbsoluteError = _of("_errors", "mean_absolute")
    meanSquaredError = _of("_errors", "mean_squared")
    rootMeanSquaredError = _of("_errors", "root_mean_squared")

    @property
    def r2(self) -> float:
        return self._errors.r2()


class MulticlassMetrics:
    """From a prediction and a label for each row; then perhaps a weight, and the classes' probabilities."""

    def __init__(self, predictionAndLabels: RDD[Any]) -> None:
        self._given = predictionAndLabels
        rows = common.numbers_frame(predictionAndLabels.map(lambda row: row[:3]), *_NAMES)
        self._confusion = Confusion(rows, rows["label"], rows["prediction"], inputs.weight(rows, "weight"))

    accuracy = _of("_confusion", "accuracy")
    weightedPrecision = weighted_measure("precision")
    weightedRecall = weightedTruePositiveRate = weighted_measure("recall")
    weightedFalsePositiveRate = weighted_measure("false_positive_rate")

    def confusionMatrix(self) -> DenseMatrix:
        """A row for each label, in rising order, and a column for each as a prediction."""
        counts = self._confusion.matrix()
        return DenseMatrix(len(counts), len(counts), counts.ravel("F"))

    def precision(self, label: float) -> float:
        return self._confusion.precision(label)

    def recall(self, label: float) -> float:
        return self._confusion.recall(label)

    truePositiveRate = recall

    def falsePositiveRate(self, label: float) -> float:
        return self._confusion.false_positive_rate(label)

    def fMeasure(self, label: float, beta: float | None = None) -> float:
        return self._confusion.f_measure(label, 1.0 if beta is None else beta)

    def weightedFMeasure(self, beta: float | None = None) -> float:
        return self._confusion.weighted(self._confusion.f_measure, 1.0 if beta is None else beta)

    def logLoss(self, eps: float = 1e-15) -> float:
        given = self._given.map(lambda row: (float(row[1]), float(row[2]), list(map(float, row[3]))))
        rows = common.rows_frame(given, label=t.DOUBLE, weight=t.DOUBLE, probability=t.ArrayType(t.DOUBLE))
        return log_loss(rows, "label", rows["probability"], "probability", inputs.weight(rows, "weight"), eps)


def _lists_frame(rows: RDD[Any]) -> DataFrame:
    """The items may have any type, which the first rows show."""
    frame = active_session().createDataFrame(
        rows.map(lambda row: (list(row[0]), list(row[1]))), ["prediction", "label"]
    )
    return frame.localCheckpoint(eager=False)


class RankingMetrics:
    """From the ranked items and the relevant items for each row. As in PySpark, grades after those are not read."""

    def __init__(self, predictionAndLabels: RDD[Any]) -> None:
        self._rankings = Rankings(_lists_frame(predictionAndLabels), "prediction", "label")

    @property
    def meanAveragePrecision(self) -> float:
        return self._rankings.average_precision()

    def meanAveragePrecisionAt(self, k: int) -> float:
        return self._rankings.average_precision(k)

    def precisionAt(self, k: int) -> float:
        return self._rankings.precision(k)

    def recallAt(self, k: int) -> float:
        return self._rankings.recall(k)

    def ndcgAt(self, k: int) -> float:
        return self._rankings.ndcg(k)


def _by_row(name: str) -> Any:
    return property(lambda self: self._sets.by_row(name))


def _micro(position: int) -> Any:
    return property(lambda self: self._sets.scores()[position])


class MultilabelMetrics:
    """From the predicted labels and the true labels for each row. Without a label, a measure is the rows' mean."""

    def __init__(self, predictionAndLabels: RDD[Any]) -> None:
        self._sets = LabelSets(_lists_frame(predictionAndLabels), "prediction", "label")

    accuracy, subsetAccuracy = _by_row("accuracy"), _by_row("subsetAccuracy")
    microPrecision, microRecall, microF1Measure = _micro(0), _micro(1), _micro(2)
    hammingLoss = _of("_sets", "hamming_loss")

    def precision(self, label: float | None = None) -> float:
        return self._sets.by_row("precision") if label is None else self._sets.scores(label)[0]

    def recall(self, label: float | None = None) -> float:
        return self._sets.by_row("recall") if label is None else self._sets.scores(label)[1]

    def f1Measure(self, label: float | None = None) -> float:
        return self._sets.by_row("f1Measure") if label is None else self._sets.scores(label)[2]
