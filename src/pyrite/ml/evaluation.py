"""Measures of a model's quality, as one number."""

from __future__ import annotations

from abc import abstractmethod

from pyrite.ml.base import with_values
from pyrite.ml.core.builtin import Builtin
from pyrite.ml.core.columns import vector_column
from pyrite.ml.metrics import inputs
from pyrite.ml.metrics.classes import Confusion, log_loss
from pyrite.ml.metrics.curves import DEFAULT_BINS, Curves
from pyrite.ml.metrics.errors import Errors
from pyrite.ml.metrics.lists import LabelSets, Rankings
from pyrite.ml.param.declaration import above, at_least, between, one_of, param
from pyrite.ml.param.params import ParamMap, Params
from pyrite.ml.param.shared import (
    HasFeaturesCol,
    HasLabelCol,
    HasPredictionCol,
    HasProbabilityCol,
    HasRawPredictionCol,
    HasWeightCol,
)
from pyrite.sql import DataFrame

__all__ = [
    "BinaryClassificationEvaluator",
    "ClusteringEvaluator",
    "Evaluator",
    "MulticlassClassificationEvaluator",
    "MultilabelClassificationEvaluator",
    "RankingEvaluator",
    "RegressionEvaluator",
]


class Evaluator(Params):
    """A subclass defines `_evaluate`."""

    @abstractmethod
    def _evaluate(self, dataset: DataFrame) -> float: ...

    def evaluate(self, dataset: DataFrame, params: ParamMap | None = None) -> float:
        return with_values(self, params)._evaluate(dataset)

    def isLargerBetter(self) -> bool:
        return True


class _BuiltinEvaluator(Builtin, Evaluator):
    _LOSSES: tuple[str, ...] = ()
    """The metrics of which less is better."""

    def evaluate(self, dataset: DataFrame, params: ParamMap | None = None) -> float:
        return float(self._ready(dataset, params)._evaluate(dataset))

    def isLargerBetter(self) -> bool:
        return self._values.metricName not in self._LOSSES


def _metric(*names: str) -> object:
    return param(str, "The measure.", names[0], one_of(*names))


class BinaryClassificationEvaluator(_BuiltinEvaluator, HasLabelCol, HasRawPredictionCol, HasWeightCol):
    """The area under a curve over all thresholds. The scores may be numbers, or vectors of two."""

    metricName = _metric("areaUnderROC", "areaUnderPR")
    numBins = param(int, "About how many points the curve has. 0 means one for each score.", DEFAULT_BINS, at_least(0))

    def _evaluate(self, dataset: DataFrame) -> float:
        values = self._values
        label, score = inputs.number(dataset, values.labelCol), inputs.score(dataset, values.rawPredictionCol)
        curves = Curves(dataset, label, score, inputs.weight(dataset, values.weightCol), values.numBins)
        return curves.area_under_roc if values.metricName == "areaUnderROC" else curves.area_under_pr


class RegressionEvaluator(_BuiltinEvaluator, HasLabelCol, HasPredictionCol, HasWeightCol):
    metricName = _metric("rmse", "mse", "r2", "mae", "var")
    throughOrigin = param(bool, "Whether r2 compares with predicting 0, and not the mean.", False)
    _LOSSES = ("rmse", "mse", "mae")

    def _evaluate(self, dataset: DataFrame) -> float:
        values = self._values
        errors = Errors(dataset, values.labelCol, values.predictionCol, values.weightCol)
        return {
            "rmse": errors.root_mean_squared,
            "mse": errors.mean_squared,
            "r2": errors.r2(values.throughOrigin),
            "mae": errors.mean_absolute,
            "var": errors.explained_variance,
        }[values.metricName]


_BY_CLASS = {
    "Precision": "precision",
    "Recall": "recall",
    "TruePositiveRate": "recall",
    "FalsePositiveRate": "false_positive_rate",
    "FMeasure": "f_measure",
}
_WEIGHTED = {f"weighted{name}": measure for name, measure in _BY_CLASS.items()}
_OF_ONE = {f"{name[0].lower()}{name[1:]}ByLabel": measure for name, measure in _BY_CLASS.items()}


class MulticlassClassificationEvaluator(
    _BuiltinEvaluator, HasLabelCol, HasPredictionCol, HasWeightCol, HasProbabilityCol
):
    metricName = _metric("f1", "accuracy", *_WEIGHTED, *_OF_ONE, "logLoss", "hammingLoss")
    metricLabel = param(float, "The class that a measure by label is of.", 0.0, at_least(0))
    beta = param(float, "How much more recall counts than precision, in an F-measure.", 1.0, above(0))
    eps = param(float, "How near to 0 and 1 logLoss lets a probability come.", 1e-15, between(0, 0.5, "()"))
    _LOSSES = ("weightedFalsePositiveRate", "falsePositiveRateByLabel", "logLoss", "hammingLoss")

    def _evaluate(self, dataset: DataFrame) -> float:
        values, name = self._values, self._values.metricName
        weight = inputs.weight(dataset, values.weightCol)
        if name == "logLoss":
            probabilities = vector_column(dataset, values.probabilityCol, or_arrays=True)
            return log_loss(dataset, values.labelCol, probabilities, values.probabilityCol, weight, values.eps)
        label, prediction = (inputs.number(dataset, column) for column in (values.labelCol, values.predictionCol))
        confusion = Confusion(dataset, label, prediction, weight)
        beta = [values.beta] if "measure" in name.lower() else []
        if name in _OF_ONE:
            return getattr(confusion, _OF_ONE[name])(values.metricLabel, *beta)
        if name in ("accuracy", "hammingLoss"):
            return confusion.accuracy if name == "accuracy" else 1 - confusion.accuracy
        return confusion.weighted(getattr(confusion, _WEIGHTED.get(name, "f_measure")), *beta)


_SCORES_OF_ONE = ("precisionByLabel", "recallByLabel", "f1MeasureByLabel")
_SCORES_OF_ALL = ("microPrecision", "microRecall", "microF1Measure")


class MultilabelClassificationEvaluator(_BuiltinEvaluator, HasLabelCol, HasPredictionCol):
    """For columns of arrays of labels."""

    metricName = _metric(
        "f1Measure",
        "subsetAccuracy",
        "accuracy",
        "hammingLoss",
        "precision",
        "recall",
        *_SCORES_OF_ONE,
        *_SCORES_OF_ALL,
    )
    metricLabel = param(float, "The class that a measure by label is of.", 0.0, at_least(0))
    _LOSSES = ("hammingLoss",)

    def _evaluate(self, dataset: DataFrame) -> float:
        values, name = self._values, self._values.metricName
        sets = LabelSets(dataset, values.predictionCol, values.labelCol)
        if name in _SCORES_OF_ONE:
            return sets.scores(values.metricLabel)[_SCORES_OF_ONE.index(name)]
        if name in _SCORES_OF_ALL:
            return sets.scores()[_SCORES_OF_ALL.index(name)]
        return sets.hamming_loss if name == "hammingLoss" else sets.by_row(name)


_AT_K = {
    "meanAveragePrecisionAtK": Rankings.average_precision,
    "precisionAtK": Rankings.precision,
    "ndcgAtK": Rankings.ndcg,
    "recallAtK": Rankings.recall,
}


class RankingEvaluator(_BuiltinEvaluator, HasLabelCol, HasPredictionCol):
    """For a column of ranked items, and one of the relevant items."""

    metricName = _metric("meanAveragePrecision", *_AT_K)
    k = param(int, "How many of the first items count.", 10, above(0))

    def _evaluate(self, dataset: DataFrame) -> float:
        values = self._values
        rankings = Rankings(dataset, values.predictionCol, values.labelCol)
        return (
            _AT_K[values.metricName](rankings, values.k) if values.metricName in _AT_K else rankings.average_precision()
        )


class ClusteringEvaluator(_BuiltinEvaluator, HasFeaturesCol, HasPredictionCol, HasWeightCol):
    """The mean silhouette: from -1 to 1, how much nearer a row is to its own cluster than to the next."""

    metricName = _metric("silhouette")
    distanceMeasure = param(str, "How vectors are compared.", "squaredEuclidean", one_of("squaredEuclidean", "cosine"))

    def _evaluate(self, dataset: DataFrame) -> float:
        from pyrite.ml.metrics.silhouette import silhouette

        columns = self._required("featuresCol"), self._required("predictionCol"), self._values.weightCol
        return silhouette(dataset, *columns, is_cosine=self._values.distanceMeasure == "cosine")
