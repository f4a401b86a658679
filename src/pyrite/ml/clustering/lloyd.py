"""Lloyd's iteration for k-means.

After Hamerly, each row keeps how much nearer its centre is than any other. It is looked at again only once the centres
have moved by that much, and a block's sums change only by the rows that changed their cluster.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyrite.arrays import Blocks, Place
from pyrite.ml.clustering.centers import Centers, squared_lengths, sums_by
from pyrite.ml.core.examples import Examples
from pyrite.ml.core.vector_arrays import Matrix, dense


class Totals(NamedTuple):
    """Of each cluster's rows."""

    sums: Matrix
    weights: np.ndarray
    cost: float = 0.0

    def means(self, former: np.ndarray, is_cosine: bool) -> np.ndarray:
        """A cluster with no rows keeps its `former` centre."""
        sums = dense(self.sums)
        divisors = (np.sqrt(squared_lengths(sums)) * (self.weights > 0) if is_cosine else self.weights)[:, None]
        return np.divide(sums, divisors, out=former.copy(), where=divisors > 0)


class Solution(NamedTuple):
    centers: np.ndarray
    cost: float
    """As in Spark, to the centres from before the last iteration."""
    iterations: int


def solve(blocks: Blocks[Examples], start: np.ndarray, max_iter: int, tol: float, is_cosine: bool) -> Solution:
    if not max_iter:
        return Solution(start, 0.0, 0)
    centers, moves, iteration = Centers(start), np.zeros(len(start)), 1
    while iteration < max_iter:
        totals = blocks.sum(_step, centers, moves, iteration, placed=True)
        means = totals.means(centers.points, is_cosine)
        squares = squared_lengths(means - centers.points)
        if squares.max() <= (2 * tol if is_cosine else tol**2):
            break
        centers, moves, iteration = Centers(means), np.sqrt(squares), iteration + 1
    # The last iteration starts afresh, for the cost and for sums without the rounding of all those changes.
    totals = blocks.sum(_noted_totals, centers, placed=True)
    return Solution(totals.means(centers.points, is_cosine), totals.cost / (2 if is_cosine else 1), iteration)


def noted_lengths(block: Examples, place: Place) -> np.ndarray:
    if "lengths" not in place.notes:
        place.notes["lengths"] = squared_lengths(block.x)
    return place.notes["lengths"]


def totals_of(block: Examples, centers: Centers, lengths: np.ndarray | None = None) -> Totals:
    labels, distances, _ = centers.nearest(block.x, lengths)
    sums = sums_by(labels, len(centers), block.x, block.w)
    return Totals(sums, np.bincount(labels, block.w, len(centers)), float(distances @ block.w))


def _noted_totals(block: Examples, place: Place, centers: Centers) -> Totals:
    place.notes.pop("lloyd", None)
    return totals_of(block, centers, noted_lengths(block, place))


@dataclass
class _Progress:
    iteration: int
    labels: np.ndarray
    leads: np.ndarray
    """At most how much nearer each row is to its centre than to any other."""
    sums: Matrix


def _leads(x: Matrix, lengths: np.ndarray, centers: Centers) -> tuple[np.ndarray, np.ndarray]:
    labels, distances, runners_up = centers.nearest(x, lengths, runners_up=True)
    return labels, np.sqrt(runners_up) - np.sqrt(distances)


def _step(block: Examples, place: Place, centers: Centers, moves: np.ndarray, iteration: int) -> Totals:
    lengths, progress = noted_lengths(block, place), place.notes.get("lloyd")
    if progress is None or progress.iteration != iteration - 1:
        labels, leads = _leads(block.x, lengths, centers)
        progress = _Progress(iteration, labels, leads, sums_by(labels, len(centers), block.x, block.w))
        place.notes["lloyd"] = progress
    else:
        progress.iteration = iteration
        progress.leads -= (moves + moves.max()).take(progress.labels)
        _reassign(block, lengths, centers, progress)
    return Totals(progress.sums, np.bincount(progress.labels, block.w, len(centers)))


def _reassign(block: Examples, lengths: np.ndarray, centers: Centers, progress: _Progress) -> None:
    rows = np.flatnonzero(progress.leads <= 0)
    if 2 * len(rows) > len(lengths):  # Picking them out would cost more than it saves.
        labels, progress.leads = _leads(block.x, lengths, centers)
    else:
        labels = progress.labels.copy()
        labels[rows], progress.leads[rows] = _leads(_rows(block.x, rows), lengths[rows], centers)
    if len(moved := np.flatnonzero(labels != progress.labels)):
        x, weights = _rows(block.x, moved), block.w[moved]
        joined, left = (sums_by(each[moved], len(centers), x, weights) for each in (labels, progress.labels))
        progress.sums, progress.labels = progress.sums + (joined - left), labels


def _rows(x: Matrix, rows: np.ndarray) -> Matrix:
    return x.take(rows, axis=0) if isinstance(x, np.ndarray) else x[rows]
