"""Trees as models keep them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyrite.ml.core.moments import ratios
from pyrite.ml.core.vector_arrays import Matrix
from pyrite.ml.saving.values import storable
from pyrite.ml.trees.nodes import predictions
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.numbers import format_float

_STEP = np.dtype([("threshold", np.float64), ("feature", np.uint32), ("left", np.uint32)], align=True)


@storable("trees")
class Trees(NamedTuple):
    """The arrays from `feature` on have an item for each node. A tree's nodes start with its root."""

    size: int
    """Of the vectors."""
    classes: int
    """0 if the labels are numbers."""
    weights: np.ndarray
    starts: np.ndarray
    """Of each tree's nodes, and of what follows the last."""
    feature: np.ndarray
    left: np.ndarray
    """Counted from the root, so 0 in a leaf. It is after its parent, and the right child is the next node."""
    threshold: np.ndarray
    """The highest value that goes left."""
    arity: np.ndarray
    """How many categories the feature has. 0 where the threshold decides."""
    sets: np.ndarray
    """A bit for each category that goes left, from the lowest."""
    gain: np.ndarray
    stats: np.ndarray
    """As in `nodes`."""

    def only(self, tree: int) -> Trees:
        start, end = self.starts[tree : tree + 2]
        arrays = [array[start:end] for array in self[4:]]
        return Trees(self.size, self.classes, np.ones(1), np.array([0, end - start]), *arrays)

    def checked(self) -> Trees:
        """For trees that were loaded. The kernel trusts their indices."""
        count, lengths = len(self.left), np.diff(self.starts)
        is_sound = len(lengths) == len(self.weights) > 0 and self.starts[0] == 0 and self.starts[-1] == count
        if is_sound := is_sound and lengths.min() > 0 and all(len(array) == count for array in self[4:]):
            own = np.arange(count) - np.repeat(self.starts[:-1], lengths)
            has_children = (own < self.left) & (self.left < np.repeat(lengths, lengths) - 1)
            has_feature = (self.feature >= 0) & (self.feature < self.size)
            fits = (self.arity >= 0) & (self.arity <= 8 * self.sets.shape[1])
            is_sound = ((self.left == 0) | (has_children & has_feature & fits)).all()
            children = (self.left - own + np.arange(count))[self.left != 0]
            is_sound = is_sound and (np.diff(np.sort(children)) > 1).all()
        if not is_sound:
            raise IllegalArgumentException("The trees of the saved model are damaged.")
        return self


class Routes(NamedTuple):
    """What the kernel reads. Nodes are numbered across the trees."""

    steps: np.ndarray
    roots: np.ndarray
    depths: np.ndarray
    arities: np.ndarray
    sets: np.ndarray
    others_go_left: np.ndarray


class Forest:
    """What follows from some trees. Each part is computed when it is first needed."""

    def __init__(self, trees: Trees) -> None:
        self.trees = trees
        self.is_split = trees.left != 0
        self.tree_of = np.repeat(np.arange(len(trees.weights)), np.diff(trees.starts))
        self.left = trees.left + trees.starts[self.tree_of]

    def __reduce__(self) -> tuple[type, tuple[Trees]]:
        return Forest, (self.trees,)

    @cached_property
    def _levels(self) -> list[np.ndarray]:
        """The nodes that are split, at each depth."""
        levels, level = [], self.trees.starts[:-1]
        while len(level := level[self.is_split[level]]):
            levels.append(level)
            level = np.concatenate([self.left[level], self.left[level] + 1])
        return levels

    @cached_property
    def node_depths(self) -> np.ndarray:
        depths = np.zeros(len(self.left), np.int64)
        for depth, level in enumerate(self._levels, 1):
            depths[self.left[level]] = depths[self.left[level] + 1] = depth
        return depths

    @cached_property
    def depths(self) -> np.ndarray:
        """Of each tree."""
        return np.maximum.reduceat(self.node_depths, self.trees.starts[:-1])

    def summed_up(self, values: np.ndarray) -> np.ndarray:
        """Give each split the sum of its leaves' values."""
        for level in reversed(self._levels):
            values[level] = values[self.left[level]] + values[self.left[level] + 1]
        return values

    @cached_property
    def leaf_counts(self) -> list[int]:
        return (np.diff(self.trees.starts) // 2 + 1).tolist()

    @cached_property
    def leaf_numbers(self) -> np.ndarray:
        """Of each leaf in its tree, from the left."""
        below, numbers = self.summed_up(np.ones(len(self.left))), np.zeros(len(self.left))
        for level in self._levels:
            numbers[self.left[level]] = numbers[level]
            numbers[self.left[level] + 1] = numbers[level] + below[self.left[level]]
        return numbers

    @cached_property
    def predictions(self) -> np.ndarray:
        """Of each node."""
        return predictions(self.trees.stats, self.trees.classes > 0)

    @cached_property
    def weighted_predictions(self) -> np.ndarray:
        return (self.predictions * self.trees.weights[self.tree_of])[:, None]

    @cached_property
    def class_shares(self) -> np.ndarray:
        weights = self.trees.stats[:, 1:]
        return ratios(weights, weights.sum(axis=1, keepdims=True))

    @cached_property
    def _routes(self) -> Routes:
        trees, steps = self.trees, np.empty(len(self.left), _STEP)
        steps["threshold"] = np.where(self.is_split, trees.threshold, np.inf)
        steps["feature"] = trees.feature * self.is_split
        steps["left"] = np.where(self.is_split, self.left, np.arange(len(steps)))
        arities = (trees.arity * self.is_split).astype(np.int32)
        sets = np.array(trees.sets if arities.any() else trees.sets[:, :0], np.uint8)
        # As in Spark, a value that is no category goes with the most categories.
        others_go_left = np.bitwise_count(sets).sum(axis=1) > arities // 2
        return Routes(steps, trees.starts[:-1].astype(np.int64), self.depths, arities, sets, others_go_left)

    def sums(self, x: Matrix, outputs: np.ndarray) -> np.ndarray:
        """For each row, the sum over the trees of its leaf's row of `outputs`."""
        return self._walk(x, outputs, np.empty((0, 0), np.uint32))

    def leaves(self, x: Matrix) -> np.ndarray:
        """The node that each row reaches in each tree."""
        reached = np.empty((x.shape[0], len(self.depths)), np.uint32)
        self._walk(x, np.empty((0, 0)), reached)
        return reached

    def _walk(self, x: Matrix, outputs: np.ndarray, reached: np.ndarray) -> np.ndarray:
        from pyrite.arrays.jit import read_only
        from pyrite.ml.trees.walk_kernel import walk

        assert x.shape[1] == self.trees.size
        none = np.empty(0)
        values, columns, starts = (
            (x.ravel(), none, none) if isinstance(x, np.ndarray) else (x.data, x.indices, x.indptr)
        )
        matrix = read_only(values, np.float64), read_only(columns, np.int32), read_only(starts, np.int64)
        sums = np.zeros((x.shape[0], outputs.shape[1]))
        walk(self._routes, *matrix, x.shape[1], read_only(outputs), sums, reached)
        return sums

    def importances(self, are_trees_equal: bool) -> np.ndarray:
        """Each feature's share of the gains, which count by the weight that they split."""
        trees = self.trees
        weights = trees.stats[:, 1:].sum(axis=1) if trees.classes else trees.stats[:, 1]
        gains = trees.gain * weights * self.is_split
        if are_trees_equal:
            gains = ratios(gains, np.bincount(self.tree_of, gains)[self.tree_of])
        totals = np.bincount(trees.feature[self.is_split], gains[self.is_split], trees.size)
        return ratios(totals, totals.sum())

    def text(self, tree: int, indent: int) -> str:
        return "".join(f"{' ' * depth}{line}\n" for depth, line in self._lines(self.trees.starts[tree], indent))

    def _lines(self, node: int, depth: int) -> Iterator[tuple[int, str]]:
        trees = self.trees
        if not self.is_split[node]:
            yield depth, f"Predict: {format_float(float(self.predictions[node]))}"
            return
        if trees.arity[node]:
            (categories,) = np.unpackbits(trees.sets[node], bitorder="little").nonzero()
            operand, operators = "{" + ",".join(f"{each}.0" for each in categories) + "}", ("in", "not in")
        else:
            operand, operators = format_float(float(trees.threshold[node])), ("<=", ">")
        for side, word in enumerate(("If", "Else")):
            yield depth, f"{word} (feature {trees.feature[node]} {operators[side]} {operand})"
            yield from self._lines(self.left[node] + side, depth + 1)
