"""Measures of predicted classes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core.columns import number_column
from pyrite.ml.core.vector_arrays import VectorArray, bad_column, numbers_of
from pyrite.ml.metrics.inputs import no_rows
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.types import DOUBLE
from pyrite.native.buffers import as_arrow
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def f_measure(precision: float, recall: float, beta: float) -> float:
    return ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)


class Confusion:
    """The weight of each pair of a label and a prediction."""

    def __init__(self, frame: DataFrame, label: Column, prediction: Column, weight: Column) -> None:
        rows = frame.select(label.alias("label"), prediction.alias("prediction"), weight.alias("weight"))
        counts = rows.groupBy("label", "prediction").agg(F.sum("weight")).collect()
        self._pairs = {(label, prediction): weight for label, prediction, weight in sorted(counts)}
        self._actual: Counter[float] = Counter()
        self._predicted: Counter[float] = Counter()
        for (actual, predicted), total in self._pairs.items():
            self._actual[actual] += total
            self._predicted[predicted] += total
        self._total = sum(self._actual.values())
        if not self._total:
            raise no_rows()
        self.labels = sorted(self._actual)

    def matrix(self) -> np.ndarray:
        """A row for each label, and a column for each as a prediction."""
        return np.array([[self._pairs.get((row, column), 0.0) for column in self.labels] for row in self.labels])

    def _right(self, label: float) -> float:
        if label not in self._actual:
            raise IllegalArgumentException(f"No row has the label {label}. The labels are {self.labels}.")
        return self._pairs.get((label, label), 0.0)

    @property
    def accuracy(self) -> float:
        return sum(map(self._right, self.labels)) / self._total

    def precision(self, label: float) -> float:
        return ratio(self._right(label), self._predicted[label])

    def recall(self, label: float) -> float:
        return ratio(self._right(label), self._actual[label])

    def false_positive_rate(self, label: float) -> float:
        others = self._total - self._actual[label]
        return (self._predicted[label] - self._right(label)) / others if others else float("nan")

    def f_measure(self, label: float, beta: float = 1.0) -> float:
        return f_measure(self.precision(label), self.recall(label), beta)

    def by_label(self, measure: Callable[..., float], *args: float) -> list[float]:
        return [measure(label, *args) for label in self.labels]

    def weighted(self, measure: Callable[..., float], *args: float) -> float:
        return sum(measure(label, *args) * self._actual[label] / self._total for label in self.labels)


def log_loss(frame: DataFrame, label: str, probabilities: Column, name: str, weight: Column, eps: float) -> float:
    """`probabilities` has vectors or arrays, and `name` is its column's. Each is kept `eps` away from 0 and 1."""

    def losses(labels: pa.Array, vectors: pa.Array) -> pa.Array:
        classes, chances = numbers_of(labels, label), VectorArray(vectors, name).dense()
        if ((classes < 0) | (classes >= chances.shape[1]) | (classes != np.floor(classes))).any():
            raise bad_column(label, f"has a label for which `{name}` has no probability")
        return as_arrow(-np.log(np.clip(chances[np.arange(len(classes)), classes.astype(np.intp)], eps, 1 - eps)))

    each = computed(losses, DOUBLE, number_column(frame, label), probabilities)
    total, weights = frame.agg(F.sum(each * weight), F.sum(weight)).collect()[0]
    if not weights:
        raise no_rows()
    return total / weights
