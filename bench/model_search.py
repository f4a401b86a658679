"""The automatic search beside a full grid search of the same candidates, on scikit-learn's bundled data sets.

Each is given 70% of the rows and is scored on the rest, for several splits.
"""

from __future__ import annotations

import sys
import time
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

from pyrite.ml import Pipeline, auto
from pyrite.ml.auto.candidates import Shape, candidates_for
from pyrite.ml.evaluation import MulticlassClassificationEvaluator, RegressionEvaluator
from pyrite.ml.feature import VectorAssembler
from pyrite.ml.tuning import CrossValidator
from pyrite.sql import SparkSession

NAMES = ("iris", "wine", "breast_cancer", "digits", "diabetes")


def grid_search(train: Any, shape: Shape, evaluator: Any) -> Any:
    """Five-fold validation of every candidate at full effort, by CrossValidator."""
    assembler = VectorAssembler(inputCols=train.columns[:-1], outputCol="features")
    results = []
    for kind, family in groupby(candidates_for(shape), lambda candidate: candidate.kind):
        learner = kind()
        grid = [{learner.getParam(name): value for name, value in each.values.items()} for each in family]
        validator = CrossValidator(estimator=learner, estimatorParamMaps=grid, evaluator=evaluator, numFolds=5)
        model = Pipeline(stages=[assembler, validator]).fit(train)
        results.append((max(model.stages[1].avgMetrics), model))
    return max(results, key=lambda result: result[0])[1]


def compare(spark: SparkSession, name: str, seed: int) -> list[float]:
    """The search's score and seconds, and the grid's."""
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    table = pd.DataFrame(x).add_prefix("x").assign(label=y.astype(float)).sample(frac=1, random_state=seed)
    train, test = (spark.createDataFrame(part) for part in (table[: len(y) * 7 // 10], table[len(y) * 7 // 10 :]))
    classes = 0 if name == "diabetes" else len(set(y))
    evaluator = (
        MulticlassClassificationEvaluator(metricName="accuracy") if classes else RegressionEvaluator(metricName="r2")
    )
    shape, figures = Shape(x.shape[1], classes, False, False, float(y.std())), []
    for fit in (
        lambda: (auto.classify if classes else auto.regress)(train).model,
        lambda: grid_search(train, shape, evaluator),
    ):
        start = time.perf_counter()
        model = fit()
        seconds = time.perf_counter() - start
        figures += [evaluator.evaluate(model.transform(test)), seconds]
    return figures


def main(splits: int = 3, *names: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    for name in ("iris", "diabetes"):
        compare(spark, name, 0)  # To load the kernels.
    print(f"{'':14} search: score  seconds   grid: score  seconds   share of the time   standard error of the gap")
    for name in names or NAMES:
        runs = np.array([compare(spark, name, seed) for seed in range(int(splits))])
        ours, seconds, theirs, their_seconds = runs.mean(axis=0)
        error = (runs[:, 0] - runs[:, 2]).std(ddof=1) / len(runs) ** 0.5
        share = seconds / their_seconds
        print(f"{name:14} {ours:13.3f} {seconds:8.2f} {theirs:13.3f} {their_seconds:8.2f} {share:19.2f} {error:27.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
