"""The bases of supervised learners. A model says what it makes of a matrix, and gets `transform` and `predict`."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from pyrite.ml.base import PredictionModel, Predictor
from pyrite.ml.core import attributes
from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel
from pyrite.ml.core.columns import Output, vector_column, with_computed
from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.vector_arrays import Matrix, VectorArray, dense_vectors, row_matrix
from pyrite.ml.param.params import ParamMap
from pyrite.ml.param.shared import HasProbabilityCol, HasRawPredictionCol, HasThresholds
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import DenseVector, Vector
from pyrite.native.buffers import as_arrow
from pyrite.planner.computations import Shortcut
from pyrite.sql import DataFrame

M = TypeVar("M", bound="BuiltinPredictionModel")


class BuiltinPredictor(BuiltinEstimator[M], Predictor[M]):
    """A subclass defines `_train`."""

    @abstractmethod
    def _train(self, data: Training) -> M:
        """Other fits may use `data` later."""

    def _columns(self) -> Columns:
        return Columns.of(self)

    def _fit(self, dataset: DataFrame) -> M:
        with Training(dataset, self._columns()) as data:
            return self._train(data)

    def fitMultiple(self, dataset: DataFrame, paramMaps: Sequence[ParamMap]) -> Iterator[tuple[int, M]]:
        """Each dict's position and model. The fits share one reading of the data."""
        learners = [self._ready(dataset, values).copy() for values in paramMaps]
        is_customised = type(self)._fit is not BuiltinPredictor._fit
        if is_customised or len({repr(learner._columns()) for learner in learners}) != 1:
            return super().fitMultiple(dataset, paramMaps)
        return iter(list(enumerate(self._fit_all(learners, dataset))))

    def _fit_all(self, learners: Sequence[Any], dataset: DataFrame) -> list[M]:
        with Training(dataset, learners[0]._columns()) as data:
            return list(self._train_all(learners, data))

    @staticmethod
    def _train_all(learners: Sequence[Any], data: Training) -> Iterator[M]:
        """The models of several estimators of this class."""
        return (learner._train(data) for learner in learners)


class BuiltinPredictionModel(BuiltinModel, PredictionModel[Vector]):
    """A subclass defines `numFeatures` and `_predict`. For more columns it extends `_outputs` and `_compute` alike."""

    @abstractmethod
    def _predict(self, x: Matrix) -> np.ndarray: ...

    def _outputs(self) -> list[Output]:
        return [Output(self._values.predictionCol, t.DOUBLE, shortcut=self._shortcut())]

    def _shortcut(self) -> Shortcut | None:
        """The prediction as SQL, if that is simple."""
        return None

    def _compute(self, x: Matrix) -> list[Any]:
        """For each output, a number or a row of numbers for each row of `x`; or a function that gives those."""
        return [self._predict(x)]

    def _facts(self) -> dict[str, Any]:
        return {"numFeatures": self.numFeatures}

    def _row(self, value: Vector) -> Matrix:
        self._check()
        return row_matrix(value, self.numFeatures)

    def predict(self, value: Vector) -> float:
        return float(self._predict(self._row(value))[0])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        model, name, size = self._snapshot(), self._required("featuresCol"), self.numFeatures

        def compute(features: pa.Array) -> list[Any]:
            return [partial(as_column, each) for each in model._compute(checked_features(features, name, size))]

        return with_computed(dataset, compute, [vector_column(dataset, name)], self._outputs())


def checked_features(features: pa.Array, name: str, size: int, infinite: bool = True) -> Matrix:
    """For a prediction, which NaN would make arbitrary."""
    vectors = VectorArray(features, name)
    x = vectors.matrix(size)
    vectors.check_numbers(infinite)
    return x


def as_column(given: np.ndarray | Callable[[], np.ndarray]) -> pa.Array:
    """Doubles, or for a matrix dense vectors."""
    values = given() if callable(given) else given
    return as_arrow(values.astype(np.float64, copy=False)) if values.ndim == 1 else dense_vectors(values)


class Regressor(BuiltinPredictor[M]):
    """An estimator whose labels are numbers."""


class RegressionModel(BuiltinPredictionModel):
    """A model that predicts a number."""


class Classifier(BuiltinPredictor[M], HasRawPredictionCol):
    """An estimator whose labels are classes, numbered from 0."""


class ClassificationModel(BuiltinPredictionModel, HasRawPredictionCol):
    """A subclass defines `numClasses` and `_raw`."""

    @property
    @abstractmethod
    def numClasses(self) -> int: ...

    @abstractmethod
    def _raw(self, x: Matrix) -> np.ndarray:
        """A score for each row and class."""

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        return raw.argmax(axis=1)

    def _predict(self, x: Matrix) -> np.ndarray:
        return self._decide(self._raw(x))

    def _by_class(self, name: str | None) -> Output:
        return Output(name, metadata=attributes.vector_metadata(self.numClasses))

    def _outputs(self) -> list[Output]:
        classes = attributes.Attribute(attributes.NOMINAL, num_values=self.numClasses).metadata()
        return [self._by_class(self._values.rawPredictionCol), super()._outputs()[0]._replace(metadata=classes)]

    def _compute(self, x: Matrix) -> list[np.ndarray]:
        return [raw := self._raw(x), self._decide(raw)]

    def _facts(self) -> dict[str, Any]:
        return {"numClasses": self.numClasses} | super()._facts()

    def predictRaw(self, value: Vector) -> Vector:
        return DenseVector(self._raw(self._row(value))[0])


class ProbabilisticClassifier(Classifier[M], HasProbabilityCol, HasThresholds):
    """A classifier whose model gives probabilities."""


class ProbabilisticClassificationModel(ClassificationModel, HasProbabilityCol, HasThresholds):
    """A subclass defines `_probability` too."""

    @abstractmethod
    def _probability(self, raw: np.ndarray) -> np.ndarray: ...

    def _check(self) -> None:
        super()._check()
        if (thresholds := self._values.thresholds) is None:
            return
        if len(thresholds) != self.numClasses or thresholds.count(0) > 1:
            message = f"`thresholds` needs {self.numClasses} values, of which at most one is 0, not {thresholds}."
            raise IllegalArgumentException(message)

    def _decide(self, raw: np.ndarray) -> np.ndarray:
        if (thresholds := self._values.thresholds) is None:
            return super()._decide(raw)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.nan_to_num(self._probability(raw) / thresholds, nan=-1).argmax(axis=1)

    def _outputs(self) -> list[Output]:
        raw, prediction = super()._outputs()
        return [raw, self._by_class(self._values.probabilityCol), prediction]

    def _compute(self, x: Matrix) -> list[Any]:
        raw, prediction = super()._compute(x)
        return [raw, partial(self._probability, raw), prediction]

    def predictProbability(self, value: Vector) -> Vector:
        return DenseVector(self._probability(self._raw(self._row(value)))[0])


def softmax(scores: np.ndarray) -> np.ndarray:
    """Of each row."""
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-scores))
