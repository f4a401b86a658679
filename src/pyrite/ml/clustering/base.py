"""What the estimators and models that assign vectors to clusters share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.ml.clustering.centers import unit_rows
from pyrite.ml.core import attributes
from pyrite.ml.core.builtin import Builtin, BuiltinEstimator, BuiltinModel, HasTrainingSummary
from pyrite.ml.core.columns import Output, column_of, field_of, vector_column, with_computed
from pyrite.ml.core.examples import Columns, Examples, Training
from pyrite.ml.core.prediction import checked_features
from pyrite.ml.core.summaries import Summary
from pyrite.ml.core.vector_arrays import VECTOR, Matrix, dense_vectors, row_matrix
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import above, param
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import Vector
from pyrite.native.buffers import as_arrow
from pyrite.planner.computations import Shortcut
from pyrite.sql import DataFrame

M = TypeVar("M", bound="ClusteringModel")


class ClusteringParams(
    Builtin, shared.HasFeaturesCol, shared.HasPredictionCol, shared.HasWeightCol, shared.HasMaxIter, shared.HasSeed
):
    k = param(int, "How many clusters to look for.", 2, above(1))


class Clusterer(ClusteringParams, BuiltinEstimator[M]):
    @abstractmethod
    def _train(self, data: Training) -> M: ...

    def _fit(self, dataset: DataFrame) -> M:
        with Training(dataset, Columns.of(self, or_arrays=True)) as data:
            return self._train(data)


class ClusteringModel(ClusteringParams, BuiltinModel, HasTrainingSummary[Any]):
    """A subclass defines `_shape` and `_compute`. For more columns it extends `_outputs`."""

    @property
    @abstractmethod
    def _shape(self) -> tuple[int, int]:
        """How many clusters and features it has."""

    @abstractmethod
    def _compute(self, x: Matrix) -> list[np.ndarray]:
        """For each output, a number or a row of numbers for each row. The last is the cluster, as int32."""

    def _outputs(self) -> list[Output]:
        clusters = attributes.Attribute(attributes.NOMINAL, num_values=self._shape[0])
        return [Output(self._values.predictionCol, t.INT, clusters.metadata())]

    @property
    def numFeatures(self) -> int:
        return self._shape[1]

    def _facts(self) -> dict[str, Any]:
        measure = {"distanceMeasure": self._values.distanceMeasure} if self.hasParam("distanceMeasure") else {}
        return {"k": self._shape[0]} | measure | {"numFeatures": self.numFeatures}

    def _computed_for(self, value: Vector) -> list[np.ndarray]:
        x = row_matrix(value, self.numFeatures)
        if not np.isfinite(x.sum()):
            raise IllegalArgumentException("The vector has NaN or an infinite value.")
        return self._compute(x)

    def predict(self, value: Vector) -> int:
        return int(self._computed_for(value)[-1][0])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        model, name, size = self._snapshot(), self._required("featuresCol"), self.numFeatures

        def compute(features: pa.Array) -> list[Any]:
            outputs = model._compute(checked_features(features, name, size, infinite=False))
            return [partial(as_arrow if each.ndim == 1 else dense_vectors, each) for each in outputs]

        features, (*others, cluster) = vector_column(dataset, name, or_arrays=True), self._outputs()
        if field_of(dataset, name).dataType == VECTOR:
            cluster = cluster._replace(shortcut=self._shortcut())
        return with_computed(dataset, compute, [features], [*others, cluster])

    def _shortcut(self) -> Shortcut | None:
        """A vector's cluster as SQL, if that is quicker."""
        return None

    def _summed(self, dataset: DataFrame, function: Callable[[Matrix], float]) -> float:
        """Over blocks of the features, each of which is dropped at once."""
        name, size = self._required("featuresCol"), self.numFeatures
        features = dataset.select(vector_column(dataset, name, or_arrays=True))
        with Blocks.of(features, lambda array: function(checked_features(array, name, size, infinite=False))) as parts:
            return float(sum(parts.each(float)))


@contextmanager
def measurable(data: Training, is_cosine: bool) -> Iterator[Blocks[Examples]]:
    """The blocks; for the cosine distance, with vectors of length 1."""
    if not is_cosine:
        yield data.blocks
        return
    with data.blocks.map(_unit_block, data.columns.features) as blocks:
        yield blocks


def _unit_block(block: Examples, name: str) -> Examples:
    return block._replace(x=unit_rows(block.x, name))


class ClusteringSummary(Summary):
    def __init__(self, model: ClusteringModel, frame: DataFrame, iterations: int) -> None:
        super().__init__(model, frame)
        self.numIter = iterations

    @property
    def k(self) -> int:
        """How many clusters were asked for."""
        return self._model.getK()

    @property
    def cluster(self) -> DataFrame:
        return self.predictions.select(column_of(self.predictions, self.predictionCol))

    @cached_property
    def clusterSizes(self) -> list[int]:
        """In rows, whatever they weigh."""
        sizes = {row[0]: row[1] for row in self.cluster.toDF("cluster").groupBy("cluster").count().collect()}
        return [sizes.get(cluster, 0) for cluster in range(self.k)]


class CostSummary(ClusteringSummary):
    def __init__(self, model: ClusteringModel, frame: DataFrame, iterations: int, cost: float) -> None:
        super().__init__(model, frame, iterations)
        self.trainingCost = cost
        """The weighted sum of the rows' squared, or cosine, distances to their centres."""
