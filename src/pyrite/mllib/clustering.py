"""Clusters of RDDs of vectors."""

from __future__ import annotations

import math
from array import array
from typing import Any, NamedTuple, Self

import numpy as np

from pyrite.arrays import Blocks, added
from pyrite.ml import clustering as ml
from pyrite.ml.clustering.centers import Centers
from pyrite.ml.clustering.lloyd import Totals, totals_of
from pyrite.ml.core.columns import vector_column
from pyrite.ml.core.examples import Columns, Examples, Training
from pyrite.ml.core.prediction import checked_features
from pyrite.ml.core.vector_arrays import dense
from pyrite.mllib import common
from pyrite.mllib.linalg import DenseVector, Matrices, _convert_to_vector
from pyrite.mllib.stat.distribution import MultivariateGaussian
from pyrite.mllib.streams import StreamLearner
from pyrite.model import types as t
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame

__all__ = [
    "LDA",
    "BisectingKMeans",
    "BisectingKMeansModel",
    "GaussianMixture",
    "GaussianMixtureModel",
    "KMeans",
    "KMeansModel",
    "LDAModel",
    "PowerIterationClustering",
    "PowerIterationClusteringModel",
    "StreamingKMeans",
    "StreamingKMeansModel",
]

_DYING = 1e-8
"""A cluster of a stream with this share of the heaviest one's weight gives way to half of that."""


def _trained(estimator: Any, vectors: RDD[Any], start: Any, shape: tuple[int, int] | None) -> Any:
    """From `start`, unless that is None. `shape` has its numbers of clusters and of features."""
    estimator._check()
    if shape and shape[0] != estimator.getK():
        raise ValueError(f"The initial model has {shape[0]} clusters, and k is {estimator.getK()}.")
    with Training(common.vectors_frame(vectors), Columns("features")) as data:
        common.require(not shape or shape[1] == data.size, f"The initial model doesn't have {data.size} features.")
        return estimator._train(data, start)._snapshot()


class KMeansModel(common.Stored):
    def __init__(self, centers: Any) -> None:
        self.centers = centers

    @property
    def clusterCenters(self) -> Any:
        return self.centers

    @property
    def k(self) -> int:
        return len(self.centers)

    def _points(self) -> np.ndarray:
        return np.array([_convert_to_vector(center).toArray() for center in self.centers])

    def predict(self, x: Any) -> Any:
        """The number of the nearest centre, for a vector or for each of an RDD."""
        centers = Centers(self._points())
        return common.over(x, lambda rows: centers.nearest(rows).labels, centers.points.shape[1])

    def computeCost(self, rdd: RDD[Any]) -> float:
        """The sum of the squared distances to the nearest centres."""
        centers = Centers(self._points())
        return float(common.over(rdd, lambda rows: centers.nearest(rows).distances, centers.points.shape[1]).sum())


class KMeans:
    @classmethod
    def train(
        cls,
        rdd: RDD[Any],
        k: int,
        maxIterations: int = 100,
        initializationMode: str = "k-means||",
        seed: int | None = None,
        initializationSteps: int = 2,
        epsilon: float = 1e-4,
        initialModel: KMeansModel | None = None,
        distanceMeasure: str = "euclidean",
    ) -> KMeansModel:
        if not isinstance(initialModel, KMeansModel | None):
            raise TypeError(f"initialModel must be a KMeansModel, not {type(initialModel).__name__}.")
        estimator = ml.KMeans(k=k, maxIter=maxIterations, seed=seed, tol=epsilon, distanceMeasure=distanceMeasure)
        estimator.setParams(initMode=initializationMode, initSteps=initializationSteps)
        start = initialModel and initialModel._points()
        return KMeansModel(_trained(estimator, rdd, start, getattr(start, "shape", None)).clusterCenters())


class _Wrapper(common.Stored):
    """Around a model of `pyrite.ml`."""

    def __init__(self, model: Any) -> None:
        self._model = model


class _VectorModel(_Wrapper):
    @property
    def k(self) -> int:
        return self._model._shape[0]

    def predict(self, x: Any) -> Any:
        """The cluster of a vector, or of each of an RDD."""
        return common.over(x, lambda rows: self._model._compute(rows)[-1], self._model.numFeatures)


class BisectingKMeansModel(_VectorModel):
    @property
    def clusterCenters(self) -> list[np.ndarray]:
        return self._model.clusterCenters()

    centers = clusterCenters

    def computeCost(self, x: Any) -> float:
        """The squared distance of a vector to its cluster's centre, or the sum of those of an RDD."""
        if isinstance(x, RDD):
            return self._model.computeCost(common.vectors_frame(x))
        return float(self._model._cost(common.stacked([x], self._model.numFeatures)))


class BisectingKMeans:
    @classmethod
    def train(
        cls,
        rdd: RDD[Any],
        k: int = 4,
        maxIterations: int = 20,
        minDivisibleClusterSize: float = 1.0,
        seed: int = -1888008604,
    ) -> BisectingKMeansModel:
        estimator = ml.BisectingKMeans(k=k, maxIter=maxIterations, seed=seed)
        estimator.setMinDivisibleClusterSize(minDivisibleClusterSize)
        return BisectingKMeansModel(estimator.fit(common.vectors_frame(rdd))._snapshot())


class GaussianMixtureModel(_VectorModel):
    @property
    def weights(self) -> np.ndarray:
        return np.array(self._model.weights)

    @property
    def gaussians(self) -> list[MultivariateGaussian]:
        gaussians = self._model.gaussians
        return [MultivariateGaussian(DenseVector(each.mean.toArray()), Matrices.fromML(each.cov)) for each in gaussians]

    def predictSoft(self, x: Any) -> Any:
        """Each Gaussian's share of a vector, or of each of an RDD."""
        shares = common.over(x, lambda rows: self._model._compute(rows)[0], self._model.numFeatures)
        return shares.map(lambda each: array("d", each)) if isinstance(x, RDD) else np.array(shares)


class GaussianMixture:
    @classmethod
    def train(
        cls,
        rdd: RDD[Any],
        k: int,
        convergenceTol: float = 1e-3,
        maxIterations: int = 100,
        seed: int | None = None,
        initialModel: GaussianMixtureModel | None = None,
    ) -> GaussianMixtureModel:
        estimator = ml.GaussianMixture(k=k, tol=convergenceTol, maxIter=maxIterations, seed=seed)
        start = (initialModel._model._state, initialModel._model._shape) if initialModel else (None, None)
        return GaussianMixtureModel(_trained(estimator, rdd, *start))


class PowerIterationClustering:
    class Assignment(NamedTuple):
        id: int
        cluster: int

    @classmethod
    def train(
        cls, rdd: RDD[tuple[int, int, float]], k: int, maxIterations: int = 100, initMode: str = "random"
    ) -> PowerIterationClusteringModel:
        """From the ids of pairs of vertices, and their similarities."""
        edges = rdd.map(lambda edge: (int(edge[0]), int(edge[1]), float(edge[2])))
        frame = common.rows_frame(edges, src=t.LONG, dst=t.LONG, similarity=t.DOUBLE)
        method = ml.PowerIterationClustering(k=k, maxIter=maxIterations, initMode=initMode, weightCol="similarity")
        return PowerIterationClusteringModel(k, method.assignClusters(frame))


class PowerIterationClusteringModel(common.Stored):
    def __init__(self, k: int, assignments: DataFrame) -> None:
        self.k = k
        self._assignments = assignments

    def assignments(self) -> RDD[PowerIterationClustering.Assignment]:
        return self._assignments.rdd.map(lambda row: PowerIterationClustering.Assignment(*row))


class LDAModel(_Wrapper):
    def topicsMatrix(self) -> np.ndarray:
        """With a row for each term."""
        return self._model.topicsMatrix().toArray()

    def vocabSize(self) -> int:
        return self._model.vocabSize()

    def describeTopics(self, maxTermsPerTopic: int | None = None) -> list[tuple[list[int], list[float]]]:
        """Each topic's likeliest terms, and their probabilities."""
        terms, weights = self._model._top_terms(self.vocabSize() if maxTermsPerTopic is None else maxTermsPerTopic)
        return list(zip(terms.tolist(), weights.tolist(), strict=True))


class LDA:
    @classmethod
    def train(
        cls,
        rdd: RDD[tuple[int, Any]],
        k: int = 10,
        maxIterations: int = 20,
        docConcentration: float = -1.0,
        topicConcentration: float = -1.0,
        seed: int | None = None,
        checkpointInterval: int = 10,
        optimizer: str = "em",
    ) -> LDAModel:
        """From pairs of an id and a vector of counts. A concentration of -1 stands for the optimizer's default."""
        estimator = ml.LDA(k=k, maxIter=maxIterations, seed=seed, optimizer=optimizer, optimizeDocConcentration=False)
        estimator.setDocConcentration(None if docConcentration == -1 else [docConcentration])
        estimator.setTopicConcentration(None if topicConcentration == -1 else topicConcentration)
        return LDAModel(estimator.fit(common.vectors_frame(rdd.map(lambda document: document[1]))))


def _check_unit(timeUnit: str) -> None:
    if timeUnit not in ("batches", "points"):
        raise ValueError(f"timeUnit must be 'batches' or 'points', not {timeUnit!r}.")


class StreamingKMeansModel(KMeansModel):
    """Centres with weights, which say how much of the past each has taken in."""

    def __init__(self, clusterCenters: Any, clusterWeights: Any) -> None:
        super().__init__(clusterCenters)
        self._clusterWeights = list(clusterWeights)

    @property
    def clusterWeights(self) -> list[float]:
        return self._clusterWeights

    def update(self, data: RDD[Any] | DataFrame, decayFactor: float, timeUnit: str) -> Self:
        """Learn from a batch: vectors, or a DataFrame with `features` as `foreachBatch` gives.

        The weights so far are first multiplied by `decayFactor`, once or for each of the batch's points.
        """
        if not isinstance(data, RDD | DataFrame):
            raise TypeError(f"The data must be an RDD or a DataFrame, not {type(data).__name__}.")
        _check_unit(timeUnit)
        common.require(decayFactor >= 0, f"decayFactor must be at least 0, not {decayFactor}.")
        points, weights = self._points(), np.array(self._clusterWeights, float)
        common.require(len(points) == len(weights), f"There are {len(weights)} weights for {len(points)} centres.")
        sums, counts, _ = _batch_totals(data, Centers(points))
        weights = weights * decayFactor ** (counts.sum() if timeUnit == "points" else 1) + counts
        points += (dense(sums) - points * counts[:, None]) / np.where(counts > 0, weights, 1)[:, None]
        if weights[lightest := weights.argmin()] < _DYING * weights[heaviest := weights.argmax()]:
            both, nudge = [heaviest, lightest], 1e-14 * np.maximum(np.abs(points[heaviest]), 1)
            weights[both], points[both] = weights[both].mean(), (points[heaviest] + nudge, points[heaviest] - nudge)
        self.centers, self._clusterWeights = points, weights.tolist()
        return self


def _batch_totals(batch: RDD[Any] | DataFrame, centers: Centers) -> Totals:
    def totals(features: Any) -> Totals:
        x = checked_features(features, "features", centers.points.shape[1], infinite=False)
        return totals_of(Examples(x, np.empty(0), np.ones(len(features))), centers)[0]

    frame = batch if isinstance(batch, DataFrame) else common.vectors_frame(batch)
    nothing = Totals(np.zeros_like(centers.points), np.zeros(len(centers)), 0.0)
    with Blocks.of(frame.select(vector_column(frame, "features", or_arrays=True)), totals) as parts:
        return added(nothing, parts.sum(lambda part: part)) if len(parts) else nothing


class StreamingKMeans(StreamLearner):
    """k-means in which each batch moves the centres, and the past fades."""

    _STARTERS = "setInitialCenters or setRandomCenters"

    def __init__(self, k: int = 2, decayFactor: float = 1.0, timeUnit: str = "batches") -> None:
        _check_unit(timeUnit)
        self._k = k
        self._decayFactor = decayFactor
        self._timeUnit = timeUnit

    def setK(self, k: int) -> Self:
        self._k = k
        return self

    def setDecayFactor(self, decayFactor: float) -> Self:
        self._decayFactor = decayFactor
        return self

    def setHalfLife(self, halfLife: float, timeUnit: str) -> Self:
        """After how many batches or points the past weighs half."""
        _check_unit(timeUnit)
        self._timeUnit = timeUnit
        return self.setDecayFactor(math.exp(math.log(0.5) / halfLife))

    def setInitialCenters(self, centers: Any, weights: Any) -> Self:
        self._model = StreamingKMeansModel(centers, weights)
        return self

    def setRandomCenters(self, dim: int, weight: float, seed: int) -> Self:
        return self.setInitialCenters(np.random.RandomState(seed).randn(self._k, dim), [weight] * self._k)

    def _learn(self, batch: RDD[Any] | DataFrame) -> None:
        self._model.update(batch, self._decayFactor, self._timeUnit)
