"""The silhouette, in time that grows with rows times clusters.

A row's mean squared distance to the rows of a cluster is its squared distance to their mean, plus their variance.
Cosine distances are half of those between vectors of length 1, which changes no ratio.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pyrite.ml.clustering.base import measurable
from pyrite.ml.clustering.centers import Centers
from pyrite.ml.core.examples import Columns, Examples, Training
from pyrite.ml.core.moments import sums_by
from pyrite.ml.core.vector_arrays import Matrix, bad_column, dense
from pyrite.sql import DataFrame


class _Clusters(NamedTuple):
    ids: np.ndarray
    weights: np.ndarray
    means: Centers


def silhouette(frame: DataFrame, features: str, prediction: str, weight: str | None, is_cosine: bool) -> float:
    columns = Columns(features, prediction, weight, or_arrays=True)
    with Training(frame, columns) as data, measurable(data, is_cosine) as blocks:
        ids = blocks.reduce(lambda block: np.unique(block.y[block.w > 0]), np.union1d)
        if len(ids) < 2:
            raise bad_column(prediction, "has only one cluster, and a silhouette needs two")
        sums, weights = blocks.sum(_totals, ids)
        clusters = _Clusters(ids, weights, Centers(dense(sums) / weights[:, None]))
        variances = blocks.sum(_deviations, clusters) / weights
        return float(blocks.sum(_scores, clusters, variances) / data.weight)


def _labels(block: Examples, ids: np.ndarray) -> np.ndarray:
    """Any for a row of no weight."""
    return np.minimum(np.searchsorted(ids, block.y), len(ids) - 1)


def _totals(block: Examples, ids: np.ndarray) -> tuple[Matrix, np.ndarray]:
    labels = _labels(block, ids)
    return sums_by(labels, len(ids), block.x, block.w), np.bincount(labels, block.w, len(ids))


def _deviations(block: Examples, clusters: _Clusters) -> np.ndarray:
    labels, own = _labels(block, clusters.ids), np.empty(len(block.w))
    for rows, distances in clusters.means.distances(block.x):
        own[rows] = distances[labels[rows], np.arange(distances.shape[1])]
    return np.bincount(labels, own * block.w, len(clusters.ids))


def _scores(block: Examples, clusters: _Clusters, variances: np.ndarray) -> float:
    labels, (own, other) = _labels(block, clusters.ids), np.empty((2, len(block.w)))
    for rows, distances in clusters.means.distances(block.x):
        distances += variances[:, None]
        cells = labels[rows], np.arange(distances.shape[1])
        own[rows] = distances[cells]
        distances[cells] = np.inf
        other[rows] = distances.min(axis=0)
    # A row is no neighbour of itself. One that is alone in its cluster scores 0.
    rest = clusters.weights[labels] - block.w
    own *= clusters.weights[labels] / np.where(rest > 0, rest, 1)
    counts = (rest > 0) & (own != other)
    return (other - own)[counts] / np.maximum(own, other)[counts] @ block.w[counts]
