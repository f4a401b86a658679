"""The Hoeffding tree (Domingos and Hulten, 2000), which sees each row once and keeps none."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from pyrite.arrays import Place
from pyrite.ml.core.builtin import Builtin
from pyrite.ml.core.draws import uniforms
from pyrite.ml.core.examples import Columns, Examples, Training
from pyrite.ml.core.prediction import ProbabilisticClassifier
from pyrite.ml.core.vector_arrays import bad_column
from pyrite.ml.online.observations import Observations
from pyrite.ml.param.declaration import at_least, between, one_of, param
from pyrite.ml.param.shared import HasWeightCol
from pyrite.ml.trees.categories import arities_of, check_categories
from pyrite.ml.trees.models import ClassTreeModel
from pyrite.ml.trees.params import HasLeafCol
from pyrite.ml.trees.trees import Forest, Trees
from pyrite.model.errors import IllegalArgumentException
from pyrite.sql import DataFrame

_BLOCK_BYTES = 32 << 20
"""Large, since each block costs a copy of all leaves' statistics in each step."""
_STEP = 0.1
"""A large batch is learned in steps, each with at most this share of the rows seen so far."""


class _HoeffdingParams(Builtin, HasWeightCol, HasLeafCol):
    impurity = param(str, "What splits reduce.", "entropy", one_of("entropy", "gini"))
    gracePeriod = param(int, "The rows that a leaf waits for before it looks for a split again.", 200, at_least(1))
    splitConfidence = param(float, "The chance that a split is not on the best feature.", 1e-7, between(0, 1, "()"))
    tieThreshold = param(float, "Features whose gains are surely closer than this count as equal.", 0.05, at_least(0))
    maxDepth = param(int, "The most levels below the root.", 20, between(0, 30))
    maxMemoryInMB = param(int, "The tree stops growing when its leaves' statistics take this much.", 64, at_least(1))


class HoeffdingTreeClassifier(_HoeffdingParams, ProbabilisticClassifier[Any]):
    """`fit` learns the first batch, and the model's `update` each later one."""

    classes = param(int, "How many classes the stream has, if the first batch may lack some.", 2, at_least(2))

    def _fit(self, dataset: DataFrame) -> HoeffdingTreeModel:
        with Training(dataset, self._columns(), _BLOCK_BYTES) as data:
            return self._train(data)

    def _train(self, data: Training) -> HoeffdingTreeModel:
        classes, arities = max(self._values.classes, len(data.class_weights)), np.zeros(data.size, np.int64)
        listed = arities_of(data)
        arities[list(listed)] = list(listed.values())
        root = _leaves(np.zeros((1, 1 + classes)), -(-arities.max(initial=0) // 8))
        trees = Trees(data.size, classes, np.ones(1), np.array([0, 1]), *root)
        if _most_leaves(self._values, classes, arities) < 2:
            message = f"`maxMemoryInMB` is too small for two leaves with {data.size} features and {classes} classes."
            raise IllegalArgumentException(message)
        state = HoeffdingTreeModel.State(trees, arities, Observations.blank(1, classes, arities), np.zeros((1, 2)))
        return self._adopt(HoeffdingTreeModel(state))._learned(data)


class HoeffdingTreeModel(_HoeffdingParams, ClassTreeModel):
    class State(NamedTuple):
        trees: Trees
        arities: np.ndarray
        seen: Observations
        """By the leaves, in the order of the nodes."""
        rows: np.ndarray
        """How many each leaf has seen, and how many it had seen when it last looked for a split."""

    _state: State

    def update(self, dataset: DataFrame) -> HoeffdingTreeModel:
        """A model that has learned this batch too. This one stays as it is."""
        self._ready(dataset, None)
        if dataset.isEmpty():
            return self
        with Training(dataset, Columns.of(self), _BLOCK_BYTES) as data:
            return self._learned(data)

    @property
    def numRows(self) -> int:
        """How many it has learned from."""
        return round(self._state.trees.stats[0, 0])

    def _learned(self, data: Training) -> HoeffdingTreeModel:
        self._check_batch(data)
        state, done = self._state, 0
        while done < data.count:
            end = done + max(self._values.gracePeriod, int(_STEP * (self.numRows + done)))
            portion = done / data.count, end / data.count
            counts, seen = data.blocks.reduce(
                _observed, _merged, Forest(state.trees), state.arities, portion, placed=True
            )
            state, done = _split(_added(state, counts, seen), self._values), end
        model = self._copyValues(HoeffdingTreeModel(state)._resetUid(self.uid))
        model._check()
        return model

    def _check_batch(self, data: Training) -> None:
        self._check_size(data)
        if data.class_weights[self.numClasses :].size:
            fault = f"has more than the tree's {self.numClasses} classes. Set `classes` before the first batch"
            raise bad_column(str(data.columns.label), fault)
        if (arities := self._state.arities).any():
            name = data.columns.features
            data.blocks.each(lambda block: check_categories(block.x[:, arities > 0], arities[arities > 0], name))


def _most_leaves(values: Any, classes: int, arities: np.ndarray) -> int:
    return (values.maxMemoryInMB << 20) // int(8 * classes * (1 + 2 * len(arities) + arities.sum()))


def _leaves(stats: np.ndarray, set_bytes: int) -> list[np.ndarray]:
    """The arrays of `Trees` that have an item for each node."""
    feature, left, arity = np.zeros((3, len(stats)), np.int32)
    threshold, gain = np.zeros((2, len(stats)))
    return [feature, left, threshold, arity, np.zeros((len(stats), set_bytes), np.uint8), gain, stats]


def _observed(
    block: Examples, place: Place, forest: Forest, arities: np.ndarray, portion: tuple[float, float]
) -> tuple[np.ndarray, Observations]:
    """Each step takes rows from all over the batch, which may be sorted."""
    if "turns" not in place.notes:
        place.notes["turns"] = uniforms(0, place.start, len(block.y))
    turns, numbers = place.notes["turns"], np.cumsum(~forest.is_split) - 1
    rows = block.rows(((portion[0] <= turns) & (turns < portion[1]) & (block.w > 0)).nonzero()[0])
    leaf, leaves = numbers[forest.leaves(rows.x)[:, 0]], numbers[-1] + 1
    return np.bincount(leaf, minlength=leaves), Observations.of(rows, leaf, leaves, forest.trees.classes, arities)


def _merged(first: tuple[Any, Observations], second: tuple[Any, Observations]) -> tuple[Any, Observations]:
    return first[0] + second[0], first[1].merge(second[1])


def _added(state: Any, counts: np.ndarray, seen: Observations) -> Any:
    """Every node counts the rows that pass through it."""
    trees, rows = state.trees, state.rows.copy()
    added = np.zeros(trees.stats.shape)
    added[trees.left == 0] = np.column_stack([counts, seen.weights])
    rows[:, 0] += counts
    stats = trees.stats + Forest(trees).summed_up(added)
    return state._replace(trees=trees._replace(stats=stats), seen=state.seen.merge(seen), rows=rows)


def _split(state: Any, values: Any) -> Any:
    """Split the leaves whose best feature is, with the wanted confidence, the best or as good as any."""
    trees, arities, seen, rows = state
    (nodes,) = (trees.left == 0).nonzero()
    is_due = (rows[:, 0] - rows[:, 1] >= values.gracePeriod) & (Forest(trees).node_depths[nodes] < values.maxDepth)
    (due,) = (is_due & (np.count_nonzero(seen.weights, axis=1) > 1)).nonzero()
    if (room := _most_leaves(values, trees.classes, arities) - len(nodes)) <= 0 or not len(due):
        return state
    rows[due, 1] = rows[due, 0]
    (useful,) = (seen.means[due].any(axis=(0, 1)) | seen.squares[due].any(axis=(0, 1)) | (arities > 0)).nonzero()
    if not len(useful):
        return state
    splits = seen.part(due, useful).best_splits(arities[useful], values.impurity)
    second, best = np.sort(np.pad(splits.gains, ((0, 0), (1, 0))), axis=1)[:, -2:].T
    widest = math.log2(trees.classes) if values.impurity == "entropy" else 1.0
    bound = widest * np.sqrt(-math.log(values.splitConfidence) / (2 * rows[due, 0]))
    (sure,) = ((best > 1e-9) & ((best - second > bound) | (bound < values.tieThreshold))).nonzero()
    sure = sure[np.argsort(-best[sure] * rows[due[sure], 0], kind="stable")[:room]]
    if not len(sure):
        return state

    # Until they have rows of their own, the children predict by the weights that they are thought to have had.
    leaves, chosen = due[sure], splits.gains[sure].argmax(axis=1)
    feature, left, value = useful[chosen], splits.left[sure, :, chosen], splits.values[sure, chosen]
    sides = np.stack([left, np.maximum(seen.weights[leaves] - left, 0)], axis=1).reshape(-1, trees.classes)
    children = _leaves(np.pad(sides, ((0, 0), (1, 0))), trees.sets.shape[1])
    arrays = map(np.concatenate, zip(trees[4:], children, strict=True))
    grown = Trees._make([*trees[:3], trees.starts + np.array([0, len(sides)]), *arrays])
    split, is_category = nodes[leaves], arities[feature] > 0
    grown.feature[split], grown.left[split] = feature, len(trees.left) + 2 * np.arange(len(split))
    grown.threshold[split], grown.arity[split], grown.gain[split] = value, arities[feature], best[sure]
    category = value[is_category].astype(np.intp)
    grown.sets[split[is_category], category >> 3] = 1 << (category & 7)

    kept, blank = np.delete(np.arange(len(nodes)), leaves), Observations.blank(len(sides), trees.classes, arities)
    seen = Observations(*map(np.concatenate, zip(seen.part(kept), blank, strict=True)))
    return state._replace(trees=grown, seen=seen, rows=np.pad(rows[kept], ((0, len(sides)), (0, 0))))
