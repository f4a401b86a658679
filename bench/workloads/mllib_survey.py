"""`mllib` on cached RDDs of the data of `ml_survey`. A job trains, and sums the predictions for all rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from bench.workloads import ml_survey
from bench.workloads.ml_survey import Cases, Work


def _found(name: str) -> Any:
    module, _, kind = name.rpartition(".")
    return getattr(import_module(f"pyspark.mllib.{module}"), kind)


@cache
def rows_of(spark: Any, folder: Path, shape: str) -> Any:
    """Labelled points, or for `pairs` tuples."""
    frame = ml_survey.rows_of(spark, folder, shape)
    point, vectors = _found("regression.LabeledPoint"), _found("linalg.Vectors")
    if shape == "pairs":
        rows = frame.rdd.map(tuple)
    else:
        rows = frame.select("label", "features").rdd.map(lambda row: point(row[0], vectors.fromML(row[1])))
    rows.cache().count()
    return rows


def _vectors(points: Any) -> Any:
    return points.map(lambda point: point.features)


def _supervised(name: str, *args: Any, method: str = "train") -> Work:
    return lambda points: float(getattr(_found(name), method)(points, *args).predict(_vectors(points)).sum())


def _clustered(name: str, **settings: Any) -> Work:
    return lambda points: _found(name).train(_vectors(points), 5, **settings).predict(_vectors(points)).sum()


def _scaled(name: str) -> Work:
    def work(points: Any) -> float:
        model = _found(name)().fit(_vectors(points))
        return float(model.transform(_vectors(points)).map(lambda vector: vector.norm(1)).sum())

    return work


def _of_matrix(use: Callable[[Any], Any]) -> Work:
    return lambda points: float(use(_found("linalg.distributed.RowMatrix")(_vectors(points))))


def _squared_in_blocks(ratings: Any) -> float:
    cells = ratings.map(lambda row: ((row[0] % 1000, row[1] % 1000), row[2])).reduceByKey(max)
    entries = cells.map(lambda cell: (*cell[0], cell[1]))
    matrix = _found("linalg.distributed.CoordinateMatrix")(entries).toBlockMatrix(256, 256)
    return float(matrix.multiply(matrix).blocks.values().map(lambda block: block.toArray().sum()).sum())


def _predicted_ratings(ratings: Any) -> float:
    return _found("recommendation.ALS").train(ratings, 10, 3).predictAll(ratings.map(lambda row: row[:2])).count()


def _measured(name: str, measure: str) -> Work:
    def work(ratings: Any) -> float:
        return getattr(_found(f"evaluation.{name}")(ratings.map(lambda row: (row[0] % 7 / 1, row[1] % 2 / 1))), measure)

    return work


ALL = "tall wide text"
CASES: Cases = {
    "logistic*": (ALL, _supervised("classification.LogisticRegressionWithLBFGS", 10)),
    "svm": ("tall text", _supervised("classification.SVMWithSGD", 10)),
    "bayes": (ALL, _supervised("classification.NaiveBayes")),
    "forest*": ("tall wide", _supervised("tree.RandomForest", 2, {}, 10, method="trainClassifier")),
    "k-means*": ("tall wide", _clustered("clustering.KMeans", maxIterations=5)),
    "mixture*": ("tall", _clustered("clustering.GaussianMixture", maxIterations=5)),
    "scaler": (ALL, _scaled("feature.StandardScaler")),
    "idf": ("text", _scaled("feature.IDF")),
    "summary": (ALL, _of_matrix(lambda matrix: matrix.computeColumnSummaryStatistics().variance().sum())),
    "svd": (ALL, _of_matrix(lambda matrix: matrix.computeSVD(3).s[0])),
    "similarities": ("tall wide", _of_matrix(lambda matrix: matrix.columnSimilarities().entries.count())),
    "block-product": ("pairs", _squared_in_blocks),
    "als": ("pairs", _predicted_ratings),
    "area-under-curve": ("pairs", _measured("BinaryClassificationMetrics", "areaUnderROC")),
    "r2": ("pairs", _measured("RegressionMetrics", "r2")),
}
WORKLOADS = ml_survey.workloads("ml-survey-rdd", CASES, rows_of, is_slow=True)
