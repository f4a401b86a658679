"""k-means."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyrite.ml.clustering import lloyd, seeding
from pyrite.ml.clustering.base import Clusterer, ClusteringModel, ClusteringParams, CostSummary, measurable
from pyrite.ml.clustering.centers import Centers, unit_rows
from pyrite.ml.core.examples import Training
from pyrite.ml.core.expressions import is_dense, values_of
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import above, one_of, param
from pyrite.model.types import DOUBLE, ArrayType
from pyrite.native.literals import literal
from pyrite.planner.computations import Shortcut

# Beyond these, a matrix product makes up for the way to NumPy and back.
_MOST_CENTERS_IN_SQL, _MOST_CELLS_IN_SQL = 16, 512


class _KMeansParams(
    ClusteringParams,
    shared.HasTol,
    shared.HasDistanceMeasure,
    shared.HasMaxBlockSizeInMB,
    shared.HasIntermediateStorageLevel,
    defaults={"maxIter": 20, "tol": 1e-4},
):
    initMode = param(str, "How the first centres are chosen.", "k-means||", one_of("k-means||", "random"))
    initSteps = param(int, "How many times k-means|| draws candidates.", 2, above(0))
    solver = param(str, "How Spark computes distances. It has no effect.", "auto", one_of("auto", "row", "block"))


class KMeans(_KMeansParams, Clusterer["KMeansModel"]):
    """Finds `k` centres, or fewer if there are fewer distinct rows."""

    def _train(self, data: Training, start: np.ndarray | None = None) -> KMeansModel:
        values = self._values
        is_cosine = values.distanceMeasure == "cosine"
        with measurable(data, is_cosine) as blocks:
            if start is not None:
                start = unit_rows(start, "initialModel") if is_cosine else start
            elif values.initMode == "random":
                start = seeding.at_random(blocks, values.k, values.seed)
            else:
                start = seeding.in_parallel(blocks, values.k, values.initSteps, values.seed, is_cosine)
            solution = lloyd.solve(blocks, start, values.maxIter, values.tol, is_cosine)
        model = self._adopt(KMeansModel(KMeansModel.State(solution.centers, is_cosine)))
        model._summary = KMeansSummary(model, data.frame, solution.iterations, solution.cost)
        return model


class KMeansModel(_KMeansParams, ClusteringModel):
    class State(NamedTuple):
        centers: np.ndarray
        is_cosine: bool

    _state: State

    @property
    def _shape(self) -> tuple[int, int]:
        return self._state.centers.shape

    def clusterCenters(self) -> list[np.ndarray]:
        return list(self._state.centers.copy())

    @cached_property
    def _centers(self) -> Centers:
        return Centers(self._state.centers)

    def _compute(self, x: Matrix) -> list[np.ndarray]:
        return [self._centers.nearest(unit_rows(x, self._values.featuresCol) if self._state.is_cosine else x).labels]

    def _shortcut(self) -> Shortcut | None:
        k, size = self._shape
        if self._state.is_cosine or not size or k > _MOST_CENTERS_IN_SQL or k * size > _MOST_CELLS_IN_SQL:
            return None
        centers = [literal(center, ArrayType(DOUBLE)) for center in self._state.centers.tolist()]

        def shortcut(vector: str) -> tuple[str, str]:
            values = values_of(vector)
            distances = ", ".join(f"list_distance({values}, {center})" for center in centers)
            # The lambda lets the distances be used twice.
            nearest = f"list_transform([[{distances}]], lambda each: list_position(each, list_min(each)))[1] - 1"
            return (
                f"CASE WHEN {is_dense(vector, size)} THEN isfinite(list_dot_product({values}, {values})) END",
                nearest,
            )

        return shortcut


class KMeansSummary(CostSummary):
    pass
