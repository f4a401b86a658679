"""Summaries, correlations and tests."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pyrite.ml.stat import Summarizer, dependence, totals
from pyrite.ml.stat.correlation import correlations
from pyrite.ml.stat.hypotheses import kolmogorov_smirnov
from pyrite.mllib import common
from pyrite.mllib.common import require
from pyrite.mllib.linalg import Matrix
from pyrite.mllib.stat.test import ChiSqTestResult, KolmogorovSmirnovTestResult
from pyrite.model.vectors import as_vector
from pyrite.rdd.rdd import RDD
from pyrite.sql import Row

_FITS = "The counts follow the expected distribution."
_INDEPENDENT = "The two variables are independent."


class MultivariateStatisticalSummary:
    """Each method but `count` gives a value for each feature."""

    def __init__(self, metrics: Row) -> None:
        self._metrics = metrics

    def count(self) -> int:
        return self._metrics["count"]

    def mean(self) -> np.ndarray:
        return self._metrics["mean"].toArray()

    def variance(self) -> np.ndarray:
        return self._metrics["variance"].toArray()

    def numNonzeros(self) -> np.ndarray:
        return self._metrics["numNonZeros"].toArray()

    def max(self) -> np.ndarray:
        return self._metrics["max"].toArray()

    def min(self) -> np.ndarray:
        return self._metrics["min"].toArray()

    def normL1(self) -> np.ndarray:
        return self._metrics["normL1"].toArray()

    def normL2(self) -> np.ndarray:
        return self._metrics["normL2"].toArray()


def _pearson(observed: np.ndarray, expected: np.ndarray, degrees: int, hypothesis: str) -> ChiSqTestResult:
    """Where nothing is expected and something is seen, the statistic is infinite."""
    with np.errstate(divide="ignore"):
        statistic = float(((observed - expected) ** 2 / expected).sum()) if degrees else 0.0
    return ChiSqTestResult(float(dependence.chi_square_p(statistic, degrees)), degrees, statistic, hypothesis)


def _goodness_of_fit(observed: np.ndarray, expected: np.ndarray) -> ChiSqTestResult:
    require(len(observed) == len(expected), "`observed` and `expected` must have the same size.")
    require((observed >= 0).all() and (expected >= 0).all(), "Counts can't be negative.")
    require(observed.any() and expected.any() and (observed + expected).all(), "The test is undefined for these zeros.")
    return _pearson(observed, expected * (observed.sum() / expected.sum()), len(observed) - 1, _FITS)


def _independence(table: np.ndarray) -> ChiSqTestResult:
    require((table >= 0).all(), "Counts can't be negative.")
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))
    require(expected.all(), "The test is undefined for a row or a column of zeros.")
    return _pearson(table, expected / table.sum(), math.prod(n - 1 for n in table.shape), _INDEPENDENT)


class Statistics:
    @staticmethod
    def colStats(rdd: RDD[Any]) -> MultivariateStatisticalSummary:
        frame = common.vectors_frame(rdd)
        ((metrics,),) = frame.select(Summarizer.metrics(*totals.NEEDS).summary(frame["features"])).collect()
        return MultivariateStatisticalSummary(metrics)

    @staticmethod
    def corr(x: RDD[Any], y: RDD[float] | None = None, method: str | None = None) -> Any:
        """A matrix for an RDD of vectors, or a number for two RDDs of numbers. `method` is pearson or spearman."""
        if isinstance(y, str):
            raise TypeError("Pass the method by its name, as in `method='spearman'`.")
        matrix = correlations(common.vectors_frame(x if y is None else x.zip(y)), "features", method or "pearson")
        return matrix if y is None else float(matrix[0, 1])

    @staticmethod
    def chiSqTest(observed: Any, expected: Any = None) -> Any:
        """Of a vector of counts against `expected` or even ones; of a matrix of counts for independence; or, as a
        list, of each feature of an RDD of LabeledPoint against the label."""
        if isinstance(observed, RDD):
            with common.training(observed) as data:
                results = zip(*[part.tolist() for part in dependence.chi_square(data)], strict=True)
            return [ChiSqTestResult(p, degrees, statistic, _INDEPENDENT) for p, degrees, statistic in results]
        if isinstance(observed, Matrix):
            return _independence(observed.toArray())
        counts = as_vector(observed).toArray()
        return _goodness_of_fit(counts, np.ones(len(counts)) if expected is None else as_vector(expected).toArray())

    @staticmethod
    def kolmogorovSmirnovTest(data: RDD[float], distName: str = "norm", *params: float) -> KolmogorovSmirnovTestResult:
        """Whether numbers are from "norm", with a mean and a standard deviation that are 0 and 1 by default."""
        frame = common.numbers_frame(data.map(lambda x: (x,)), "sample")
        p_value, statistic = kolmogorov_smirnov(frame, "sample", distName, params)
        return KolmogorovSmirnovTestResult(p_value, 0, statistic, "The sample is from the distribution.")
