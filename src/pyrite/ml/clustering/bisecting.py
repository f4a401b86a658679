"""Bisecting k-means: a tree of clusters, grown a level at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyrite.arrays import Blocks, Place
from pyrite.ml.clustering.base import Clusterer, ClusteringModel, ClusteringParams, CostSummary, measurable
from pyrite.ml.clustering.centers import Centers, squared_lengths, unit_rows
from pyrite.ml.clustering.lloyd import Totals, noted_lengths, step
from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.vector_arrays import Matrix, dense
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import above, param
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.summaries import JavaRandom
from pyrite.sql import DataFrame

_MOST_LEVELS = 62
_MOST_DRAWS = 4096
_EPSILON = np.finfo(float).eps


class _Tree:
    """Node 0 is the root. A node's children are next to each other, and come after it."""

    def __init__(self, centers: np.ndarray, children: np.ndarray) -> None:
        """`children` has each node's first, and 0 for a leaf."""
        self.centers = centers
        self.children = children

    @cached_property
    def _pairs(self) -> dict[int, Centers]:
        return {
            int(node): Centers(self.centers[first : first + 2]) for node, first in enumerate(self.children) if first
        }

    @cached_property
    def leaves(self) -> list[int]:
        """From left to right, which is the order of the clusters' numbers."""
        leaves, pending = [], [0]
        while pending:
            if first := int(self.children[node := pending.pop()]):
                pending += [first + 1, first]
            else:
                leaves.append(node)
        return leaves

    def descend(self, x: Matrix) -> Iterator[tuple[int, np.ndarray]]:
        """Each leaf that rows reach, with those rows."""
        pending, lengths = [(0, np.arange(x.shape[0]))], squared_lengths(x)
        while pending:
            node, rows = pending.pop()
            if not (first := int(self.children[node])):
                yield node, rows
                continue
            sides = self._pairs[node].nearest(x[rows] if node else x, lengths[rows]).labels
            pending += [(first + side, part) for side in (0, 1) if len(part := rows[sides == side])]


class _Cluster(NamedTuple):
    center: np.ndarray
    size: int
    weight: float
    cost: float
    """Of squared distances."""


class _BisectingParams(ClusteringParams, shared.HasDistanceMeasure, defaults={"k": 4, "maxIter": 20}):
    minDivisibleClusterSize = param(
        float, "The fewest rows in a cluster that is divided. Below 1, it is a share of all.", 1.0, above(0)
    )


class BisectingKMeans(_BisectingParams, Clusterer["BisectingKMeansModel"]):
    """Divides each cluster of a level in two, the largest first, until there are `k` or none can be divided."""

    def _train(self, data: Training) -> BisectingKMeansModel:
        if not self._values.maxIter:
            raise IllegalArgumentException("`maxIter` of BisectingKMeans must be above 0.")
        with measurable(data, self._is_cosine) as blocks:
            tree, clusters = self._grown(blocks, data.size)
        state = BisectingKMeansModel.State(tree.centers, tree.children, self._is_cosine)
        model = self._adopt(BisectingKMeansModel(state))
        cost = sum(clusters[leaf].cost for leaf in tree.leaves) / (2 if self._is_cosine else 1)
        model._summary = BisectingKMeansSummary(model, data.frame, self._values.maxIter, cost)
        return model

    @property
    def _is_cosine(self) -> bool:
        return self._values.distanceMeasure == "cosine"

    def _grown(self, blocks: Blocks[Examples], size: int) -> tuple[_Tree, list[_Cluster]]:
        values, random = self._values, JavaRandom(self._values.seed)
        fewest = values.minDivisibleClusterSize * (blocks.num_rows if values.minDivisibleClusterSize < 1 else 1)
        tree = _Tree(np.zeros((1, size)), np.zeros(1, np.int32))
        (rough,) = self._divided(blocks, tree, {0: tree.centers}, 1)[0]
        clusters = self._divided(blocks, tree, {0: rough.center[None, :]}, 1)[0]  # From near by, the cost is exact.
        tree = _Tree(clusters[0].center[None, :], tree.children)
        level = range(1)
        for _ in range(_MOST_LEVELS):
            divisible = [n for n in level if clusters[n].size >= fewest and self._has_spread(clusters[n])]
            largest = sorted(divisible, key=lambda node: -clusters[node].size)[: values.k - len(tree.leaves)]
            if not largest:
                break
            starts = {node: self._halves(clusters[node], random) for node in sorted(largest)}
            children, first = tree.children.copy(), len(clusters)
            for node, halves in self._divided(blocks, tree, starts, values.maxIter).items():
                if all(half.weight for half in halves):
                    children[node] = len(clusters)
                    clusters += halves
            level = range(first, len(clusters))
            tree = _Tree(np.array([each.center for each in clusters]), np.pad(children, (0, len(level))))
        return tree, clusters

    @staticmethod
    def _has_spread(cluster: _Cluster) -> bool:
        """More than the rounding of its centre explains."""
        return cluster.cost > (16 * _EPSILON) ** 2 * cluster.weight * (cluster.center @ cluster.center)

    def _halves(self, cluster: _Cluster, random: JavaRandom) -> np.ndarray:
        """Two centres on either side of its own. The direction is Spark's for the seed, so the clusters often are."""
        center = cluster.center
        noise = np.resize([random.next_double() for _ in range(min(len(center), _MOST_DRAWS))], len(center))
        if self._is_cosine:
            noise -= center * (center @ noise)
        shift = noise * (0.01 * math.sqrt(cluster.cost / cluster.weight))
        return np.array([center - shift, center + shift])

    def _divided(
        self, blocks: Blocks[Examples], tree: _Tree, starts: dict[int, np.ndarray], max_iter: int
    ) -> dict[int, list[_Cluster]]:
        """k-means within each of some leaves, from its own centres."""
        centers = {node: Centers(points) for node, points in starts.items()}
        moving = {node: np.zeros(len(points)) for node, points in starts.items()}
        for iteration in range(1, max_iter):
            steps = {node: (centers[node], moves, iteration) for node, moves in moving.items()}
            for node, totals in zip(steps, blocks.sum(_steps, tree, steps, placed=True), strict=True):
                former = centers[node].points
                centers[node] = Centers(means := totals.means(former, self._is_cosine))
                moving[node] = np.sqrt(squared_lengths(means - former))
            if not (moving := {node: moves for node, moves in moving.items() if moves.any()}):
                break
        found = blocks.sum(_last_steps, tree, centers, placed=True)
        return {node: self._clusters(centers[node].points, *each) for node, each in zip(centers, found, strict=True)}

    def _clusters(self, former: np.ndarray, totals: Totals, sizes: np.ndarray, costs: np.ndarray) -> list[_Cluster]:
        """The `costs` are to the `former` centres. Those to the means follow from how far these are from them."""
        means = totals.means(former, self._is_cosine)
        gaps, pulls = former - means, dense(totals.sums) - totals.weights[:, None] * former
        costs = costs + 2 * (pulls * gaps).sum(axis=1) + totals.weights * squared_lengths(gaps)
        return list(map(_Cluster, means, sizes, totals.weights, np.maximum(costs, 0).tolist()))


def _rows_of(node: int, block: Examples, place: Place, tree: _Tree) -> np.ndarray:
    if place.notes.get("nodes") != len(tree.children):
        place.notes.update(nodes=len(tree.children), leaves=dict(tree.descend(block.x)), lloyd={})
    return place.notes["leaves"].get(node, np.empty(0, int))


def _steps(block: Examples, place: Place, tree: _Tree, steps: dict[int, tuple[Any, ...]]) -> tuple[Totals, ...]:
    return tuple(
        step(block, place, centers, moves, iteration, (node, _rows_of(node, block, place, tree)))
        for node, (centers, moves, iteration) in steps.items()
    )


def _last_steps(block: Examples, place: Place, tree: _Tree, centers: dict[int, Centers]) -> tuple[Any, ...]:
    """For each of some leaves, the totals, sizes and costs of its rows by their nearest of its centres."""
    parts = []
    for node, own in centers.items():
        part = block.rows(rows := _rows_of(node, block, place, tree))
        labels, distances, _ = own.nearest(part.x, lengths := noted_lengths(block, place)[rows])
        sizes, costs = np.bincount(labels, minlength=len(own)), np.bincount(labels, distances * part.w, len(own))
        parts.append((Totals.of(part, lengths, labels, len(own)), sizes, costs))
    return tuple(parts)


class BisectingKMeansModel(_BisectingParams, ClusteringModel):
    """A row goes down the tree to the nearer child, so its cluster need not have the nearest centre."""

    class State(NamedTuple):
        centers: np.ndarray
        children: np.ndarray
        is_cosine: bool

    _state: State

    @cached_property
    def _tree(self) -> _Tree:
        return _Tree(self._state.centers, self._state.children)

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self._tree.leaves), self._state.centers.shape[1]

    def clusterCenters(self) -> list[np.ndarray]:
        return list(self._state.centers[self._tree.leaves])

    def _measurable(self, x: Matrix) -> Matrix:
        return unit_rows(x, self._values.featuresCol) if self._state.is_cosine else x

    def _compute(self, x: Matrix) -> list[np.ndarray]:
        labels = np.empty(x.shape[0], np.int32)
        for leaf, rows in self._tree.descend(self._measurable(x)):
            labels[rows] = self._tree.leaves.index(leaf)
        return [labels]

    def _cost(self, x: Matrix) -> float:
        x, centers = self._measurable(x), self._state.centers
        total = sum(Centers(centers[[leaf]]).nearest(x[rows]).distances.sum() for leaf, rows in self._tree.descend(x))
        return total / (2 if self._state.is_cosine else 1)

    def computeCost(self, dataset: DataFrame) -> float:
        """The sum of the rows' squared, or cosine, distances to the centres of their clusters."""
        return self._summed(dataset, self._snapshot()._cost)


class BisectingKMeansSummary(CostSummary):
    pass
