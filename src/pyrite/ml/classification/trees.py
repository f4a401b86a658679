"""Trees, random forests and gradient-boosted trees that predict a class."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from pyrite.ml.core.builtin import HasTrainingSummary
from pyrite.ml.core.examples import Training
from pyrite.ml.core.prediction import ProbabilisticClassificationModel, ProbabilisticClassifier, sigmoid
from pyrite.ml.core.summaries import TrainingSummary
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.metrics.summaries import BinaryClassificationSummary, ClassificationSummary
from pyrite.ml.param.declaration import one_of, param
from pyrite.ml.regression.trees import DecisionTreeRegressionModel
from pyrite.ml.trees.learners import BoostingLearner, ForestLearner, TreeLearner
from pyrite.ml.trees.losses import Loss
from pyrite.ml.trees.models import BoostedModel, ClassTreeModel, ClassWeightsModel, EnsembleModel
from pyrite.ml.trees.params import BoostingParams, ClassImpurity, ForestParams
from pyrite.sql import DataFrame


class DecisionTreeClassificationModel(ClassImpurity, ClassTreeModel):
    """Its raw prediction is the weight of each class in a leaf."""


class DecisionTreeClassifier(ClassImpurity, TreeLearner, ProbabilisticClassifier[Any]):
    """One tree, whose splits reduce the Gini impurity or the entropy."""

    _MODEL = DecisionTreeClassificationModel


class RandomForestClassificationModel(
    EnsembleModel, ForestParams, ClassImpurity, ClassWeightsModel, HasTrainingSummary[Any]
):
    """Its raw prediction is the sum of its trees' probabilities."""

    _TREE = DecisionTreeClassificationModel

    def _raw(self, x: Matrix) -> np.ndarray:
        return self._forest.sums(x, self._forest.class_shares)

    def evaluate(self, dataset: DataFrame) -> RandomForestClassificationSummary:
        kind = BinaryRandomForestClassificationSummary if self.numClasses <= 2 else RandomForestClassificationSummary
        return kind(self, dataset)


class RandomForestClassifier(ForestLearner, ClassImpurity, ProbabilisticClassifier[Any]):
    """Trees that each learn from a sample of the rows, and whose nodes each see a sample of the features."""

    _MODEL = RandomForestClassificationModel

    def _train(self, data: Training) -> RandomForestClassificationModel:
        model = super()._train(data)
        binary, other = BinaryRandomForestClassificationTrainingSummary, RandomForestClassificationTrainingSummary
        model._summary = (binary if model.numClasses <= 2 else other)(model, data.frame, [0.0])
        return model


class RandomForestClassificationSummary(ClassificationSummary):
    pass


class RandomForestClassificationTrainingSummary(RandomForestClassificationSummary, TrainingSummary):
    pass


class BinaryRandomForestClassificationSummary(BinaryClassificationSummary, RandomForestClassificationSummary):
    pass


class BinaryRandomForestClassificationTrainingSummary(
    BinaryRandomForestClassificationSummary, RandomForestClassificationTrainingSummary
):
    pass


class _GBTClassifierParams(BoostingParams):
    supportedLossTypes: ClassVar = ["logistic"]
    lossType = param(str, "What is minimised.", "logistic", one_of(*supportedLossTypes))


class GBTClassificationModel(_GBTClassifierParams, BoostedModel, ProbabilisticClassificationModel):
    """The weighted sum of its trees' predictions is half the log odds of class 1."""

    _TREE = DecisionTreeRegressionModel

    @property
    def numClasses(self) -> int:
        return 2

    def evaluateEachIteration(self, dataset: DataFrame) -> list[float]:
        """The mean loss after each tree."""
        return self._losses(dataset, Loss("logistic", is_binary=True))

    def _raw(self, x: Matrix) -> np.ndarray:
        margins = self._margins(x)
        return np.stack([-margins, margins], axis=1)

    def _probability(self, raw: np.ndarray) -> np.ndarray:
        return sigmoid(2 * raw)

    def __repr__(self) -> str:
        return super().__repr__().replace("uid=", "uid = ", 1)  # As Spark has it.


class GBTClassifier(_GBTClassifierParams, BoostingLearner, ProbabilisticClassifier[Any]):
    """Trees that each learn what those before them have got wrong. It knows two classes."""

    _MODEL = GBTClassificationModel
