"""Labelled points, and models that predict a number."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from pyrite.mllib import common
from pyrite.mllib.linalg import Vector, _convert_to_vector
from pyrite.mllib.linear import SQUARED, Descent, LinearModel, StreamingLinearAlgorithm
from pyrite.rdd.rdd import RDD

__all__ = [
    "IsotonicRegression",
    "IsotonicRegressionModel",
    "LabeledPoint",
    "LassoModel",
    "LassoWithSGD",
    "LinearModel",
    "LinearRegressionModel",
    "LinearRegressionWithSGD",
    "RidgeRegressionModel",
    "RidgeRegressionWithSGD",
    "StreamingLinearAlgorithm",
    "StreamingLinearRegressionWithSGD",
]


class LabeledPoint:
    def __init__(self, label: float, features: Any) -> None:
        self.label = float(label)
        self.features = _convert_to_vector(features)

    def __reduce__(self) -> tuple[Any, ...]:
        return LabeledPoint, (self.label, self.features)

    def __str__(self) -> str:
        return f"({self.label},{self.features})"

    def __repr__(self) -> str:
        return f"LabeledPoint({self.label}, {self.features})"


class LinearRegressionModelBase(LinearModel):
    def predict(self, x: Any) -> Any:
        """For a vector, or an RDD of them."""
        return common.over(x, self._margin, len(self._coeff))


class LinearRegressionModel(LinearRegressionModelBase):
    pass


class LassoModel(LinearRegressionModelBase):
    pass


class RidgeRegressionModel(LinearRegressionModelBase):
    pass


class LinearRegressionWithSGD:
    @classmethod
    def train(
        cls,
        data: RDD[LabeledPoint],
        iterations: int = 100,
        step: float = 1.0,
        miniBatchFraction: float = 1.0,
        initialWeights: Any = None,
        regParam: float = 0.0,
        regType: str | None = None,
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> LinearRegressionModel:
        method = Descent(SQUARED, iterations, step, miniBatchFraction, convergenceTol, regType, regParam)
        return LinearRegressionModel(*method.fit(data, initialWeights, intercept, validateData))


class _PenalizedWithSGD:
    _PENALTY: ClassVar[str]
    _MODEL: ClassVar[type]

    @classmethod
    def train(
        cls,
        data: RDD[LabeledPoint],
        iterations: int = 100,
        step: float = 1.0,
        regParam: float = 0.01,
        miniBatchFraction: float = 1.0,
        initialWeights: Any = None,
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> Any:
        method = Descent(SQUARED, iterations, step, miniBatchFraction, convergenceTol, cls._PENALTY, regParam)
        return cls._MODEL(*method.fit(data, initialWeights, intercept, validateData))


class LassoWithSGD(_PenalizedWithSGD):
    _PENALTY, _MODEL = "l1", LassoModel


class RidgeRegressionWithSGD(_PenalizedWithSGD):
    _PENALTY, _MODEL = "l2", RidgeRegressionModel


class StreamingLinearRegressionWithSGD(StreamingLinearAlgorithm):
    def __init__(
        self,
        stepSize: float = 0.1,
        numIterations: int = 50,
        miniBatchFraction: float = 1.0,
        convergenceTol: float = 0.001,
    ) -> None:
        super().__init__(
            Descent(SQUARED, numIterations, stepSize, miniBatchFraction, convergenceTol), LinearRegressionModel
        )


class IsotonicRegressionModel(common.Stored):
    def __init__(self, boundaries: np.ndarray, predictions: np.ndarray, isotonic: bool) -> None:
        self.boundaries = boundaries
        self.predictions = predictions
        self.isotonic = isotonic

    def predict(self, x: Any) -> Any:
        """For a number, or an RDD of them."""
        if isinstance(x, RDD):
            return x.map(self.predict)
        return np.interp(x.toArray() if isinstance(x, Vector) else x, self.boundaries, self.predictions)


class IsotonicRegression:
    @classmethod
    def train(cls, data: RDD[Any], isotonic: bool = True) -> IsotonicRegressionModel:
        """From triples of a label, a feature and a weight."""
        from pyrite.ml import regression

        rows = common.numbers_frame(data, "label", "features", "weight")
        model = regression.IsotonicRegression(isotonic=isotonic, weightCol="weight").fit(rows)
        return IsotonicRegressionModel(model.boundaries.toArray(), model.predictions.toArray(), isotonic)
