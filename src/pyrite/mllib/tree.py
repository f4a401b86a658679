"""Trees, random forests and gradient-boosted trees on RDDs of `LabeledPoint`."""

from __future__ import annotations

import random
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyrite.ml.classification.trees import DecisionTreeClassifier, RandomForestClassifier
from pyrite.ml.core import attributes
from pyrite.ml.core.prediction import Classifier
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.param.declaration import param
from pyrite.ml.regression.trees import DecisionTreeRegressor, RandomForestRegressor
from pyrite.ml.trees.learners import BoostingLearner, TreeLearner
from pyrite.ml.trees.trees import Forest, Trees
from pyrite.mllib.common import Stored, over, points_frame, require, training
from pyrite.rdd.rdd import RDD

_LOSSES = {"logLoss": "logistic", "leastSquaresError": "squared", "leastAbsoluteError": "absolute"}


class _TreesModel(Stored):
    def __init__(self, trees: Trees, is_classifier: bool) -> None:
        self._trees = trees
        self._is_classifier = is_classifier

    def save(self, sc: Any, path: str) -> None:
        Stored.save(type(self)(self._trees, self._is_classifier), sc, path)  # Without what it has computed since.

    @classmethod
    def load(cls, sc: Any, path: str) -> Self:
        model = super().load(sc, path)
        model._trees.checked()
        return model

    @cached_property
    def _forest(self) -> Forest:
        return Forest(self._trees)

    @property
    def _task(self) -> str:
        return "classifier" if self._is_classifier else "regressor"

    def predict(self, x: Any) -> Any:
        """For a vector, or for each in an RDD."""
        return over(x, self._predict, self._trees.size)

    def _predict(self, x: Matrix) -> np.ndarray:
        """The class that most trees vote for, or their mean."""
        votes = self._forest.predictions[self._forest.leaves(x)]
        if not self._is_classifier:
            return votes.mean(axis=1)
        counts = np.zeros((len(votes), self._trees.classes))
        np.add.at(counts, (np.arange(len(votes))[:, None], votes.astype(np.intp)), 1)
        return counts.argmax(axis=1).astype(np.float64)


class DecisionTreeModel(_TreesModel):
    def numNodes(self) -> int:
        return len(self._trees.left)

    def depth(self) -> int:
        return int(self._forest.depths[0])

    def toDebugString(self) -> str:
        return f"{self!r}\n{self._forest.text(0, 2)}"

    def __repr__(self) -> str:
        return f"DecisionTreeModel {self._task} of depth {self.depth()} with {self.numNodes()} nodes"


class TreeEnsembleModel(_TreesModel):
    def numTrees(self) -> int:
        return len(self._trees.weights)

    def totalNumNodes(self) -> int:
        return len(self._trees.left)

    def toDebugString(self) -> str:
        return f"{self!r}\n" + "".join(f"  Tree {n}:\n{self._forest.text(n, 4)}" for n in range(self.numTrees()))

    def __repr__(self) -> str:
        return f"TreeEnsembleModel {self._task} with {self.numTrees()} trees\n"


class RandomForestModel(TreeEnsembleModel):
    """Its trees vote."""


class GradientBoostedTreesModel(TreeEnsembleModel):
    """Its trees' predictions add up."""

    def _predict(self, x: Matrix) -> np.ndarray:
        margins = self._forest.sums(x, self._forest.weighted_predictions)[:, 0]
        return (margins > 0).astype(np.float64) if self._is_classifier else margins


def _grown(learner: TreeLearner, data: RDD[Any], arities: Mapping[int, int], classes: int = 0) -> Trees:
    """What `pyrite.ml` reads from the columns' metadata is put there."""
    frame = points_frame(data)
    if arities:
        require(min(arities) >= 0, "The keys of categoricalFeaturesInfo are the positions of features, from 0.")
        listed = [attributes.Attribute()] * (max(arities) + 1)
        for position, arity in arities.items():
            listed[position] = attributes.Attribute(attributes.NOMINAL, num_values=arity)
        frame = frame.withMetadata("features", attributes.vector_metadata(listed))
    if classes:
        frame = frame.withMetadata("label", attributes.Attribute(attributes.NOMINAL, num_values=classes).metadata())
    learner._check()
    with training(frame) as examples:
        return learner._grown(examples)


def _classes(count: int) -> int:
    require(count >= 2, f"numClasses must be at least 2, not {count}.")
    return count


class DecisionTree:
    """`categoricalFeaturesInfo` maps the position of each categorical feature to its number of categories."""

    @classmethod
    def trainClassifier(
        cls,
        data: RDD[Any],
        numClasses: int,
        categoricalFeaturesInfo: Mapping[int, int],
        impurity: str = "gini",
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
    ) -> DecisionTreeModel:
        learner = DecisionTreeClassifier(impurity=impurity, maxDepth=maxDepth, maxBins=maxBins)
        learner.setParams(minInstancesPerNode=minInstancesPerNode, minInfoGain=minInfoGain)
        return DecisionTreeModel(_grown(learner, data, categoricalFeaturesInfo, _classes(numClasses)), True)

    @classmethod
    def trainRegressor(
        cls,
        data: RDD[Any],
        categoricalFeaturesInfo: Mapping[int, int],
        impurity: str = "variance",
        maxDepth: int = 5,
        maxBins: int = 32,
        minInstancesPerNode: int = 1,
        minInfoGain: float = 0.0,
    ) -> DecisionTreeModel:
        learner = DecisionTreeRegressor(impurity=impurity, maxDepth=maxDepth, maxBins=maxBins)
        learner.setParams(minInstancesPerNode=minInstancesPerNode, minInfoGain=minInfoGain)
        return DecisionTreeModel(_grown(learner, data, categoricalFeaturesInfo), False)


class RandomForest:
    """The arguments are as for `DecisionTree`. Without a seed, each fit has another. A single tree has all rows."""

    supportedFeatureSubsetStrategies = ("auto", "all", "sqrt", "log2", "onethird")

    @classmethod
    def trainClassifier(
        cls,
        data: RDD[Any],
        numClasses: int,
        categoricalFeaturesInfo: Mapping[int, int],
        numTrees: int,
        featureSubsetStrategy: str = "auto",
        impurity: str = "gini",
        maxDepth: int = 4,
        maxBins: int = 32,
        seed: int | None = None,
    ) -> RandomForestModel:
        learner = RandomForestClassifier(impurity=impurity, maxDepth=maxDepth, maxBins=maxBins)
        learner.setParams(**_sampling(numTrees, featureSubsetStrategy, seed))
        return RandomForestModel(_grown(learner, data, categoricalFeaturesInfo, _classes(numClasses)), True)

    @classmethod
    def trainRegressor(
        cls,
        data: RDD[Any],
        categoricalFeaturesInfo: Mapping[int, int],
        numTrees: int,
        featureSubsetStrategy: str = "auto",
        impurity: str = "variance",
        maxDepth: int = 4,
        maxBins: int = 32,
        seed: int | None = None,
    ) -> RandomForestModel:
        learner = RandomForestRegressor(impurity=impurity, maxDepth=maxDepth, maxBins=maxBins)
        learner.setParams(**_sampling(numTrees, featureSubsetStrategy, seed))
        return RandomForestModel(_grown(learner, data, categoricalFeaturesInfo), False)


def _sampling(trees: int, strategy: str, seed: int | None) -> dict[str, Any]:
    seed = random.getrandbits(30) if seed is None else seed
    return {"numTrees": trees, "featureSubsetStrategy": strategy, "bootstrap": trees > 1, "seed": seed}


class GradientBoostedTrees:
    """The arguments are as for `DecisionTree`. `loss` is logLoss, leastSquaresError or leastAbsoluteError."""

    @classmethod
    def trainClassifier(
        cls,
        data: RDD[Any],
        categoricalFeaturesInfo: Mapping[int, int],
        loss: str = "logLoss",
        numIterations: int = 100,
        learningRate: float = 0.1,
        maxDepth: int = 3,
        maxBins: int = 32,
    ) -> GradientBoostedTreesModel:
        learner = _BoostedClasses(lossType=_loss(loss), maxIter=numIterations, stepSize=learningRate)
        learner.setParams(maxDepth=maxDepth, maxBins=maxBins)
        return GradientBoostedTreesModel(_grown(learner, data, categoricalFeaturesInfo), True)

    @classmethod
    def trainRegressor(
        cls,
        data: RDD[Any],
        categoricalFeaturesInfo: Mapping[int, int],
        loss: str = "leastSquaresError",
        numIterations: int = 100,
        learningRate: float = 0.1,
        maxDepth: int = 3,
        maxBins: int = 32,
    ) -> GradientBoostedTreesModel:
        learner = _BoostedNumbers(lossType=_loss(loss), maxIter=numIterations, stepSize=learningRate)
        learner.setParams(maxDepth=maxDepth, maxBins=maxBins)
        return GradientBoostedTreesModel(_grown(learner, data, categoricalFeaturesInfo), False)


def _loss(name: str) -> str:
    require(name in _LOSSES, f"The loss must be one of {', '.join(_LOSSES)}, not {name!r}.")
    return _LOSSES[name]


class _AnyLoss(BoostingLearner):
    """Unlike those of `pyrite.ml`, these learners take each loss for either kind of label."""

    lossType = param(str, "What is minimised.")


class _BoostedClasses(_AnyLoss, Classifier[Any]):
    pass


class _BoostedNumbers(_AnyLoss):
    pass
