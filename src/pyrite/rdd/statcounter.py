"""Count, mean, variance and extremes in one pass."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any


class StatCounter:
    """Running statistics of numbers, or of NumPy arrays element by element."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        self.n = 0
        self.mu: Any = 0.0
        self.m2: Any = 0.0
        """The sum of the squared distances from the mean."""
        self.maxValue: Any = -math.inf
        self.minValue: Any = math.inf
        for value in () if values is None else values:
            self.merge(value)

    def merge(self, value: Any) -> StatCounter:
        """Take in one value."""
        distance = value - self.mu
        self.n += 1
        self.mu = self.mu + distance / self.n
        self.m2 = self.m2 + distance * (value - self.mu)
        if type(distance) is not float or not self.minValue <= value <= self.maxValue:
            self._widen(value, value)
        return self

    def mergeStats(self, other: StatCounter) -> StatCounter:
        """Take in all the values of another counter."""
        if not isinstance(other, StatCounter):
            raise TypeError(f"mergeStats needs a StatCounter, not {type(other).__name__}.")
        if not self.n:
            vars(self).update(vars(other))
        elif other.n:
            distance, count = other.mu - self.mu, self.n + other.n
            self.m2 = self.m2 + other.m2 + distance * distance * self.n * other.n / count
            self.mu = (self.mu * self.n + other.mu * other.n) / count
            self.n = count
            self._widen(other.minValue, other.maxValue)
        return self

    def _widen(self, low: Any, high: Any) -> None:
        if not isinstance(self.mu, float):
            import numpy as np

            self.minValue, self.maxValue = np.minimum(self.minValue, low), np.maximum(self.maxValue, high)
        elif math.isnan(low):
            self.minValue = self.maxValue = math.nan
        else:  # `min` and `max` keep a NaN that comes first.
            self.minValue, self.maxValue = min(self.minValue, float(low)), max(self.maxValue, float(high))

    def copy(self) -> StatCounter:
        return StatCounter().mergeStats(self)

    def count(self) -> int:
        return self.n

    def mean(self) -> float:
        return self.mu

    def sum(self) -> float:
        return self.n * self.mu

    def min(self) -> float:
        return self.minValue

    def max(self) -> float:
        return self.maxValue

    def variance(self) -> float:
        return self.m2 / self.n if self.n else math.nan

    def sampleVariance(self) -> float:
        """The variance with n - 1 for n, as an estimate for the population that the values were drawn from."""
        return self.m2 / (self.n - 1) if self.n > 1 else math.nan

    def stdev(self) -> float:
        return _root(self.variance())

    def sampleStdev(self) -> float:
        return _root(self.sampleVariance())

    def asDict(self, sample: bool = False) -> dict[str, float]:
        """All the statistics. As on PySpark, the spread is the sample's unless `sample` is true."""
        variance = self.variance() if sample else self.sampleVariance()
        basics = {"count": self.n, "mean": self.mu, "sum": self.sum(), "min": self.minValue, "max": self.maxValue}
        return basics | {"stdev": _root(variance), "variance": variance}

    def __repr__(self) -> str:
        return f"(count: {self.n}, mean: {self.mu}, stdev: {self.stdev()}, max: {self.maxValue}, min: {self.minValue})"


def _root(value: Any) -> Any:
    return math.sqrt(value) if isinstance(value, float) else value**0.5
