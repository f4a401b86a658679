"""A multilayer perceptron: sigmoid layers, and softmax on the last."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pyrite.engine.xorshift import XORShiftRandom
from pyrite.ml.core.builtin import Builtin, HasTrainingSummary
from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.prediction import ProbabilisticClassificationModel, ProbabilisticClassifier, sigmoid, softmax
from pyrite.ml.core.summaries import TrainingSummary
from pyrite.ml.core.vector_arrays import Matrix, bad_column
from pyrite.ml.metrics.summaries import ClassificationSummary
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import Limit, one_of, param
from pyrite.ml.solvers import descent, losses, quasi_newton
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import DenseVector, Vector
from pyrite.sql import DataFrame

# The rows that go through the layers together, so that their outputs stay in the processor's cache.
_ROWS = 2048
_SIZES = Limit("at least two sizes above 0", lambda sizes: len(sizes) > 1 and min(sizes) > 0)


class _PerceptronParams(
    Builtin,
    shared.HasSeed,
    shared.HasMaxIter,
    shared.HasTol,
    shared.HasStepSize,
    shared.HasBlockSize,
    defaults={"maxIter": 100, "tol": 1e-6, "blockSize": 128, "stepSize": 0.03},
):
    layers = param(list[int], "The size of each layer, from the features to the classes.", limit=_SIZES)
    solver = param(str, "The method of fitting.", "l-bfgs", one_of("l-bfgs", "gd"))
    initialWeights = param(Vector, "Where fitting starts, in place of random weights.")


def _layers_of(weights: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
    """Each has a row for each of its inputs, and a last for its biases."""
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in pairwise(sizes)])
    return [part.reshape(-1, outputs) for part, outputs in zip(np.split(weights, ends[:-1]), sizes[1:], strict=True)]


def _forward(x: Matrix, layers: list[np.ndarray]) -> list[Matrix]:
    """Each layer's input, and then the classes' scores."""
    values = [x]
    for layer in layers:
        sums = values[-1] @ layer[:-1] + layer[-1]
        values.append(sums if layer is layers[-1] else sigmoid(sums))
    return values


def _loss(sizes: Sequence[int], block: Examples, weights: np.ndarray) -> quasi_newton.Evaluation:
    total, gradient = 0.0, np.zeros_like(weights)
    layers, parts = _layers_of(weights, sizes), _layers_of(gradient, sizes)
    for start in range(0, len(block.y), _ROWS):
        rows = block.rows(slice(start, start + _ROWS))
        *inputs, scores = _forward(rows.x, layers)
        loss, slopes, _ = losses.multinomial(np.ascontiguousarray(scores.T), rows, np.empty(0))
        total, slopes = total + loss, slopes.T
        for layer, part, below in zip(layers[::-1], parts[::-1], inputs[::-1], strict=True):
            part[:-1] += below.T @ slopes
            part[-1] += slopes.sum(axis=0)
            if layer is not layers[0]:
                slopes = slopes @ layer[:-1].T * below * (1 - below)
    return total, gradient


class MultilayerPerceptronClassifier(_PerceptronParams, ProbabilisticClassifier[Any]):
    def _start(self, sizes: list[int]) -> np.ndarray:
        fan_in = np.repeat(sizes[:-1], [(inputs + 1) * outputs for inputs, outputs in pairwise(sizes)])
        if (given := self._values.initialWeights) is None:
            draws = XORShiftRandom(self._values.seed)
            return (np.array([draws.next_double() for _ in fan_in]) * 4.8 - 2.4) / np.sqrt(fan_in)
        if len(given) != len(fan_in):
            raise IllegalArgumentException(f"These layers need {len(fan_in)} `initialWeights`, not {len(given)}.")
        return given.toArray().copy()

    def _train(self, data: Training) -> MultilayerPerceptronClassificationModel:
        values, sizes = self._values, self._required("layers")
        if data.size != sizes[0]:
            raise bad_column(data.columns.features, f"has vectors of size {data.size}, and the first layer {sizes[0]}")
        if data.class_weights[sizes[-1] :].any():
            raise bad_column(values.labelCol, f"has more classes than the {sizes[-1]} of the last layer")
        loss, start = partial(_loss, sizes), self._start(sizes)
        if values.solver == "gd":
            steady = partial(_steady_step, values.stepSize)
            weights, history = descent.descend(
                data.blocks, loss, start, steady, values.maxIter, values.tol, descent.Sample()
            )
        else:
            objective: Any = partial(descent.mean_loss, data.blocks, loss)
            weights, history = quasi_newton.alone(quasi_newton.minimize(start, values.maxIter, values.tol), objective)
        kind = MultilayerPerceptronClassificationModel
        model = self._adopt(kind(kind.State(sizes, weights)))
        model._summary = MultilayerPerceptronClassificationTrainingSummary(model, data.frame, history)
        return model


def _steady_step(size: float, point: np.ndarray, gradient: np.ndarray, step: int) -> tuple[np.ndarray, float]:
    return point - size * gradient, 0.0


class MultilayerPerceptronClassificationModel(
    _PerceptronParams, ProbabilisticClassificationModel, HasTrainingSummary[Any]
):
    class State(NamedTuple):
        sizes: list[int]
        weights: np.ndarray

    _state: State

    @property
    def weights(self) -> Vector:
        return DenseVector(self._state.weights.copy())

    @property
    def numFeatures(self) -> int:
        return self._state.sizes[0]

    @property
    def numClasses(self) -> int:
        return self._state.sizes[-1]

    def evaluate(self, dataset: DataFrame) -> MultilayerPerceptronClassificationSummary:
        return MultilayerPerceptronClassificationSummary(self, dataset)

    def _facts(self) -> dict[str, Any]:
        return {"numLayers": len(self._state.sizes)} | super()._facts()

    def _raw(self, x: Matrix) -> np.ndarray:
        return _forward(x, _layers_of(self._state.weights, self._state.sizes))[-1]

    def _probability(self, raw: np.ndarray) -> np.ndarray:
        return softmax(raw)


class MultilayerPerceptronClassificationSummary(ClassificationSummary):
    pass


class MultilayerPerceptronClassificationTrainingSummary(MultilayerPerceptronClassificationSummary, TrainingSummary):
    pass
