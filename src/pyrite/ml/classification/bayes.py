"""Naive Bayes."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.core.builtin import Builtin
from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.moments import Moments, sums_by
from pyrite.ml.core.prediction import ProbabilisticClassificationModel, ProbabilisticClassifier, softmax
from pyrite.ml.core.vector_arrays import Matrix, bad_column, dense
from pyrite.ml.param.declaration import at_least, one_of, param
from pyrite.ml.param.shared import HasWeightCol
from pyrite.model.matrices import DenseMatrix, matrix_of
from pyrite.model.vectors import DenseVector, Vector

# Added to each variance, as a share of the largest, so that none is 0.
_VARIANCE_FLOOR = 1e-9
_CELLS_IN_CACHE = 1 << 15


class _BayesParams(Builtin, HasWeightCol):
    smoothing = param(float, "What is added to each count.", 1.0, at_least(0))
    modelType = param(
        str,
        "How features are distributed.",
        "multinomial",
        one_of("multinomial", "complement", "bernoulli", "gaussian"),
    )


def _check_values(x: Matrix, kind: str, name: str) -> None:
    values = x if isinstance(x, np.ndarray) else x.data
    if kind == "bernoulli" and ((values != 0) & (values != 1)).any():
        raise bad_column(name, "must have only 0 and 1 for Bernoulli naive Bayes")
    if kind != "gaussian" and (values < 0).any():
        raise bad_column(name, f"has a negative value, which {kind} naive Bayes can't count")


def _class_sums(block: Examples, labels: np.ndarray, kind: str, name: str) -> np.ndarray:
    _check_values(block.x, kind, name)
    classes = np.searchsorted(labels, block.y).clip(max=len(labels) - 1)  # A row that weighs nothing may have any.
    return sums_by(classes, len(labels), block.x, block.w)


def _class_moments(block: Examples, labels: np.ndarray) -> list[Moments]:
    return [Moments.of(block.x[rows], block.w[rows]) for rows in (np.flatnonzero(block.y == each) for each in labels)]


def _merged(first: list[Moments], second: list[Moments]) -> list[Moments]:
    return list(map(Moments.merge, first, second))


def _distances(x: Matrix, means: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted squares of each row's gaps from each class's mean. Expanding them would lose small variances."""
    distances, step = np.empty((x.shape[0], len(means))), max(_CELLS_IN_CACHE // max(x.shape[1], 1), 1)
    for start in range(0, x.shape[0], step):
        rows = dense(x[start : start + step])
        gaps = np.empty(rows.shape)
        for label, (mean, weight) in enumerate(zip(means, weights, strict=True)):
            distances[start : start + step, label] = np.square(np.subtract(rows, mean, out=gaps), out=gaps) @ weight
    return distances


class NaiveBayes(_BayesParams, ProbabilisticClassifier[Any]):
    """As in Spark, the model's classes are the labels that occur, numbered from 0 in rising order."""

    def _train(self, data: Training) -> NaiveBayesModel:
        labels = np.flatnonzero(data.class_weights).astype(float)
        weights, kind = data.class_weights[data.class_weights > 0], self._values.modelType
        if kind == "gaussian":
            moments = data.blocks.reduce(_class_moments, _merged, labels)
            floor = _VARIANCE_FLOOR * data.moments.deviations.max() / data.weight
            variances = np.array([each.deviations / each.weight for each in moments]) + floor
            prior, theta = np.log(weights / data.weight), np.array([each.mean for each in moments])
        else:
            smoothing = self._values.smoothing
            sums = dense(data.blocks.sum(_class_sums, labels, kind, data.columns.features))
            sums = (sums.sum(axis=0) - sums if kind == "complement" else sums) + smoothing
            totals = weights + 2 * smoothing if kind == "bernoulli" else sums.sum(axis=1)
            prior = np.log((weights + smoothing) / (data.weight + len(labels) * smoothing))
            with np.errstate(divide="ignore"):
                theta = np.log(sums / totals[:, None]) * (-1 if kind == "complement" else 1)
            variances = np.empty((0, 0))
        return self._adopt(NaiveBayesModel(NaiveBayesModel.State(kind, labels, prior, theta, variances)))


class NaiveBayesModel(_BayesParams, ProbabilisticClassificationModel):
    class State(NamedTuple):
        kind: str
        labels: np.ndarray
        prior: np.ndarray
        theta: np.ndarray
        variances: np.ndarray

    _state: State

    @property
    def pi(self) -> Vector:
        """The logarithm of each class's share."""
        return DenseVector(self._state.prior.copy())

    @property
    def theta(self) -> DenseMatrix:
        """For each class and feature: the logarithm of its probability or, if it is Gaussian, its mean."""
        return matrix_of(self._state.theta, by_rows=True)

    @property
    def sigma(self) -> DenseMatrix:
        """The variances of a Gaussian model. Otherwise it is empty."""
        return matrix_of(self._state.variances, by_rows=True)

    @property
    def numClasses(self) -> int:
        return len(self._state.prior)

    @property
    def numFeatures(self) -> int:
        return self._state.theta.shape[1]

    def _facts(self) -> dict[str, Any]:
        return {"modelType": self._state.kind} | super()._facts()

    @cached_property
    def _linear(self) -> tuple[np.ndarray, np.ndarray]:
        """What the features are multiplied with, and what is added. Without smoothing, a logarithm may be infinite."""
        kind, _, prior, theta, _ = self._state
        with np.errstate(divide="ignore"):
            absent = np.log1p(-np.exp(theta)) if kind == "bernoulli" else np.zeros(1)[None]
        theta, absent = (np.clip(each, -1e100, 1e100) for each in (theta, absent))
        return np.ascontiguousarray((theta - absent).T), absent.sum(axis=1) + (0 if kind == "complement" else prior)

    def _raw(self, x: Matrix) -> np.ndarray:
        kind, _, prior, theta, variances = self._state
        _check_values(x, kind, self._values.featuresCol)
        if kind == "gaussian":
            return prior - (_distances(x, theta, 1 / variances) + np.log(variances).sum(axis=1)) / 2
        scores = x @ self._linear[0] + self._linear[1]
        return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True) if kind == "complement" else scores

    def _probability(self, raw: np.ndarray) -> np.ndarray:
        return softmax(raw)
