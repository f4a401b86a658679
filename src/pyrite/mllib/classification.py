"""Models that predict a class."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyrite.ml.classification import bayes
from pyrite.ml.core.prediction import sigmoid
from pyrite.ml.core.vector_arrays import Matrix, bad_column
from pyrite.ml.solvers import linear, losses
from pyrite.mllib import common
from pyrite.mllib.linalg import _convert_to_vector
from pyrite.mllib.linear import Descent, LinearModel, StreamingLinearAlgorithm, penalties
from pyrite.mllib.regression import LabeledPoint
from pyrite.rdd.rdd import RDD

__all__ = [
    "LogisticRegressionModel",
    "LogisticRegressionWithLBFGS",
    "LogisticRegressionWithSGD",
    "NaiveBayes",
    "NaiveBayesModel",
    "SVMModel",
    "SVMWithSGD",
    "StreamingLogisticRegressionWithSGD",
]


class LinearClassificationModel(LinearModel):
    _threshold: float | None = None

    @property
    def threshold(self) -> float | None:
        return self._threshold

    def setThreshold(self, value: float) -> None:
        self._threshold = value

    def clearThreshold(self) -> None:
        """Have `predict` give scores, and not classes."""
        self._threshold = None

    def _score(self, x: Matrix) -> np.ndarray:
        return self._margin(x)

    def _predict(self, x: Matrix) -> np.ndarray:
        return self._score(x) if self._threshold is None else (self._score(x) > self._threshold).astype(int)

    def predict(self, x: Any) -> Any:
        """For a vector, or an RDD of them."""
        return common.over(x, self._predict, len(self._coeff))


class SVMModel(LinearClassificationModel):
    def __init__(self, weights: Any, intercept: float) -> None:
        super().__init__(weights, intercept)
        self._threshold = 0.0


class LogisticRegressionModel(LinearClassificationModel):
    """With more than two classes, `weights` has those of each class after 0, each followed by any intercept."""

    def __init__(self, weights: Any, intercept: float, numFeatures: int, numClasses: int) -> None:
        super().__init__(weights, intercept)
        self.numFeatures = int(numFeatures)
        self.numClasses = int(numClasses)
        self._threshold = 0.5

    def _score(self, x: Matrix) -> np.ndarray:
        return sigmoid(self._margin(x))

    def _predict(self, x: Matrix) -> np.ndarray:
        if self.numClasses == 2:
            return super()._predict(x)
        rows = self._coeff.toArray().reshape(self.numClasses - 1, -1)
        margins = linear.margins(x, rows[:, : self.numFeatures], rows[:, self.numFeatures :].sum(axis=1))
        return np.pad(margins, ((1, 0), (0, 0))).argmax(axis=0)

    def predict(self, x: Any) -> Any:
        """For a vector, or an RDD of them."""
        return common.over(x, self._predict, self.numFeatures)

    def __repr__(self) -> str:
        facts = f"intercept = {self._intercept}, numFeatures = {self.numFeatures}, numClasses = {self.numClasses}"
        return f"pyspark.mllib.LogisticRegressionModel: {facts}, threshold = {self._threshold}"


def _binary_model(weights: Any, intercept: float) -> LogisticRegressionModel:
    return LogisticRegressionModel(weights, intercept, len(weights), 2)


class LogisticRegressionWithSGD:
    @classmethod
    def train(
        cls,
        data: RDD[LabeledPoint],
        iterations: int = 100,
        step: float = 1.0,
        miniBatchFraction: float = 1.0,
        initialWeights: Any = None,
        regParam: float = 0.01,
        regType: str | None = "l2",
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> LogisticRegressionModel:
        method = Descent(losses.logistic, iterations, step, miniBatchFraction, convergenceTol, regType, regParam)
        return _binary_model(*method.fit(data, initialWeights, intercept, validateData))


class LogisticRegressionWithLBFGS:
    @classmethod
    def train(
        cls,
        data: RDD[LabeledPoint],
        iterations: int = 100,
        initialWeights: Any = None,
        regParam: float = 0.0,
        regType: str | None = "l2",
        intercept: bool = False,
        corrections: int = 10,
        tolerance: float = 1e-6,
        validateData: bool = True,
        numClasses: int = 2,
    ) -> LogisticRegressionModel:
        """The penalty is on features with unit variance. As in Spark, it is on the intercepts of many classes too."""
        is_binary, outputs = numClasses == 2, numClasses - 1
        penalty = linear.Penalty(
            sum(penalties(regType, regParam).values()), float(regType == "l1"), True, not is_binary
        )
        with common.training(data) as examples:
            if examples.class_weights[numClasses:].any():
                raise bad_column("label", f"has labels above {outputs}, and numClasses is {numClasses}")
            size = examples.size
            start = np.zeros(outputs * size) if initialWeights is None else _convert_to_vector(initialWeights).toArray()
            common.require(len(start) in (outputs * size, outputs * (size + 1)), "initialWeights has the wrong size.")
            rows = start.reshape(outputs, -1)
            problem = linear.Problem(
                examples,
                losses.logistic if is_binary else losses.pivoted,
                penalty,
                intercept,
                iterations,
                tolerance,
                intercepts=(rows[:, size:].sum(axis=1) + is_binary) * intercept,
                is_centered=intercept and is_binary,
                coefficients=rows[:, :size],
                corrections=corrections,
            )
            (fit,) = linear.solve([problem])
        if is_binary:
            return _binary_model(fit.coefficients[0], fit.intercepts[0])
        weights = np.c_[fit.coefficients, fit.intercepts] if intercept else fit.coefficients
        return LogisticRegressionModel(weights.ravel(), 0.0, size, numClasses)


class StreamingLogisticRegressionWithSGD(StreamingLinearAlgorithm):
    def __init__(
        self,
        stepSize: float = 0.1,
        numIterations: int = 50,
        miniBatchFraction: float = 1.0,
        regParam: float = 0.0,
        convergenceTol: float = 0.001,
    ) -> None:
        method = Descent(losses.logistic, numIterations, stepSize, miniBatchFraction, convergenceTol, "l2", regParam)
        super().__init__(method, _binary_model)


class SVMWithSGD:
    @classmethod
    def train(
        cls,
        data: RDD[LabeledPoint],
        iterations: int = 100,
        step: float = 1.0,
        regParam: float = 0.01,
        miniBatchFraction: float = 1.0,
        initialWeights: Any = None,
        regType: str | None = "l2",
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> SVMModel:
        method = Descent(losses.hinge, iterations, step, miniBatchFraction, convergenceTol, regType, regParam)
        return SVMModel(*method.fit(data, initialWeights, intercept, validateData))


class NaiveBayesModel(common.Stored):
    def __init__(self, labels: np.ndarray, pi: np.ndarray, theta: np.ndarray) -> None:
        self.labels = labels
        self.pi = pi
        self.theta = theta

    def _predict(self, x: Matrix) -> np.ndarray:
        return self.labels[(x @ self.theta.T + self.pi).argmax(axis=1)]

    def predict(self, x: Any) -> Any:
        """For a vector, or an RDD of them."""
        return common.over(x, self._predict, self.theta.shape[1])


class NaiveBayes:
    @classmethod
    def train(cls, data: RDD[LabeledPoint], lambda_: float = 1.0) -> NaiveBayesModel:
        """Multinomial. The labels may be any numbers."""
        points = common.points_frame(data).localCheckpoint()
        labels = sorted(label for (label,) in points.select("label").distinct().collect())
        numbered = [(label, float(number)) for number, label in enumerate(labels)]
        classes = points.sparkSession.createDataFrame(numbered, "label double, class double")
        model = bayes.NaiveBayes(smoothing=lambda_, labelCol="class").fit(points.join(classes, "label"))
        return NaiveBayesModel(np.array(labels), model.pi.toArray(), model.theta.toArray())
