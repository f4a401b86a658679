"""What the linear models of `mllib` share: their form, gradient descent, and learning from a stream."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from pyrite.ml.core.examples import Examples
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.solvers import descent, losses
from pyrite.ml.solvers.linear import Loss
from pyrite.mllib import common
from pyrite.mllib.linalg import Vector, _convert_to_vector
from pyrite.mllib.streams import StreamLearner
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame


class LinearModel(common.Stored):
    def __init__(self, weights: Any, intercept: float) -> None:
        self._coeff = _convert_to_vector(weights)
        self._intercept = float(intercept)

    @property
    def weights(self) -> Vector:
        return self._coeff

    @property
    def intercept(self) -> float:
        return self._intercept

    def _margin(self, x: Matrix) -> np.ndarray:
        return x @ self._coeff.toArray() + self._intercept

    def __repr__(self) -> str:
        return f"(weights={self._coeff}, intercept={self._intercept!r})"


def penalties(kind: str | None, weight: float) -> dict[str, float]:
    common.require(kind in ("l1", "l2", None), f"regType must be 'l1', 'l2' or None, not {kind!r}.")
    return {kind: weight} if kind else {}


def _block_loss(loss: Loss, block: Examples, point: np.ndarray) -> tuple[float, np.ndarray]:
    """A point that is one longer than the features ends with the intercept."""
    size = block.x.shape[1]
    total, slopes, _ = loss((block.x @ point[:size] + point[size:].sum())[None, :], block, np.empty(0))
    return total, np.append(slopes @ block.x, slopes.sum())[: len(point)]


SQUARED = partial(losses.squared, 1.0)


class Descent(NamedTuple):
    """As in Spark, the features are not scaled, and an intercept starts at 1 and has the penalty too."""

    loss: Loss
    iterations: int
    step: float
    fraction: float
    tol: float
    penalty: str | None = None
    penalty_weight: float = 0.0

    def fit(
        self, points: RDD[Any] | DataFrame, start: Any, has_intercept: bool, validates: bool
    ) -> tuple[np.ndarray, float]:
        common.require(
            0 < self.fraction <= 1 and self.step > 0, "miniBatchFraction must be in (0, 1], and the step above 0."
        )
        update = descent.decaying(self.step, **penalties(self.penalty, self.penalty_weight))
        with common.training(points) as data:
            if validates and self.loss is not SQUARED:
                data.check_binary("this model")
            weights = np.zeros(data.size) if start is None else _convert_to_vector(start).toArray()
            common.require(len(weights) == data.size, f"There are {len(weights)} weights for {data.size} features.")
            point, loss = np.append(weights, [1.0] * has_intercept), partial(_block_loss, self.loss)
            point, _ = descent.descend(
                data.blocks, loss, point, update, self.iterations, self.tol, descent.Sample(self.fraction)
            )
            return point[: data.size], float(point[data.size :].sum())


class StreamingLinearAlgorithm(StreamLearner):
    """Each batch takes some steps of gradient descent from the weights so far.

    A DataFrame batch has the columns `label` and `features`.
    """

    _STARTERS = "setInitialWeights"

    def __init__(self, method: Descent, make_model: Callable[[Any, float], Any]) -> None:
        self._method = method
        self._make_model = make_model

    def setInitialWeights(self, initialWeights: Any) -> Self:
        self._model = self._make_model(_convert_to_vector(initialWeights), 0.0)
        return self

    def _learn(self, batch: RDD[Any] | DataFrame) -> None:
        if not batch.isEmpty():
            self._model = self._make_model(*self._method.fit(batch, self._model.weights, False, True))
