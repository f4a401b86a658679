"""Measures of scores for two classes, over all thresholds."""

from __future__ import annotations

import numpy as np

from pyrite.arrays.frames import arrays_of
from pyrite.ml.core.moments import ratios
from pyrite.ml.metrics.inputs import no_rows
from pyrite.native.buffers import slots
from pyrite.sql import Column, DataFrame, Window
from pyrite.sql import functions as F

DEFAULT_BINS = 1000


class Curves:
    """A point for each distinct score, from the highest. Past twice `bins` of them, runs of scores share a point."""

    def __init__(self, frame: DataFrame, label: Column, score: Column, weight: Column, bins: int) -> None:
        rows = frame.select((label > 0.5).alias("is_one"), score.alias("score"), weight.alias("weight"))
        ones, zeros = (F.when(F.col("is_one") == side, F.col("weight")).otherwise(0.0) for side in (True, False))
        points = rows.groupBy("score").agg(F.sum(ones).alias("ones"), F.sum(zeros).alias("zeros"))
        if bins:
            ranked = Window.orderBy(F.desc("score"))
            run = F.greatest(F.call_function("div", F.count("*").over(Window.partitionBy()), F.lit(bins)), F.lit(1))
            binned = points.withColumn("bin", F.call_function("div", F.row_number().over(ranked) - 1, run))
            points = binned.groupBy("bin").agg(F.min("score").alias("score"), F.sum("ones"), F.sum("zeros")).drop("bin")
        columns = arrays_of(points.orderBy(F.desc("score")))
        if not len(columns[0]):
            raise no_rows()
        self.thresholds, *counts = (slots(column, np.float64) for column in columns)
        found, mistaken = map(np.cumsum, counts)
        self.precision = ratios(found, found + mistaken, 1.0)
        self.recall = ratios(found, found[-1])
        self.false_positive_rate = ratios(mistaken, mistaken[-1])

    def f_measure(self, beta: float = 1.0) -> np.ndarray:
        return ratios((1 + beta**2) * self.precision * self.recall, beta**2 * self.precision + self.recall)

    def roc(self) -> tuple[np.ndarray, np.ndarray]:
        return np.r_[0, self.false_positive_rate, 1], np.r_[0, self.recall, 1]

    def pr(self) -> tuple[np.ndarray, np.ndarray]:
        return np.r_[0, self.recall], np.r_[self.precision[0], self.precision]

    @property
    def area_under_roc(self) -> float:
        return float(np.trapezoid(*self.roc()[::-1]))

    @property
    def area_under_pr(self) -> float:
        return float(np.trapezoid(*self.pr()[::-1]))
