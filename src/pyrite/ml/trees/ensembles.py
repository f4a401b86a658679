"""Forests, of which a single tree is one, and gradient boosting."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyrite.arrays import Place
from pyrite.ml.core.examples import Training
from pyrite.ml.trees import row_kernels
from pyrite.ml.trees.binning import Binned, BinnedTraining, Bins
from pyrite.ml.trees.grower import Grower, Growth, Sampling, in_hand, labels
from pyrite.ml.trees.losses import Loss
from pyrite.ml.trees.nodes import FEATURE, IMPURITIES, ORDERED, UNORDERED, Grove, Rules, means, predictions
from pyrite.ml.trees.trees import Trees
from pyrite.model.tree import new_id
from pyrite.storage.formats.arrays import offsets_of

_MOST_TREES_AT_ONCE = 32


class Settings(NamedTuple):
    impurity: str
    classes: int
    """0 if the labels are numbers."""
    max_depth: int
    max_bins: int
    min_rows: int
    min_weight_share: float
    min_gain: float
    memory: int
    """In bytes."""
    seed: int
    subset: int
    """How many features a node may choose from."""
    rate: float = 1.0
    with_replacement: bool = False


def _grower(data: BinnedTraining, settings: Settings, lists_all: bool) -> Grower:
    bins = data.bins
    features = np.zeros(len(bins.positions), FEATURE)
    features["width"], features["zero"], features["kind"] = bins.widths, bins.zeros, bins.is_categorical * ORDERED
    if settings.classes > 2:  # Spark tries all subsets of categories if there are no more of them than bins.
        most = math.floor(math.log(data.max_bins // 2 + 1) / math.log(2) + 1)
        features["kind"][bins.is_categorical & (bins.widths <= most)] = UNORDERED
    rules = Rules(
        features,
        bins.size,
        settings.subset,
        bool(bins.is_sparse),
        IMPURITIES.index(settings.impurity),
        1 + (settings.classes or 3),
        settings.max_depth,
        float(settings.min_rows),
        settings.min_weight_share * data.weight,
        settings.min_gain,
    )
    sampling = Sampling.of(settings.rate, settings.with_replacement)._replace(lists_all=lists_all)
    return Grower(rules, sampling, settings.seed, data.nbytes / data.count, settings.memory)


def forest(data: Training, settings: Settings, count: int, prunes: bool) -> Trees:
    binned = BinnedTraining.of(data, settings.max_bins)
    grower = _grower(binned, settings, lists_all=False)
    # Each tree that is growing lists the rows, and deep ones copy them.
    at_once = min(max(settings.memory // binned.nbytes, 1), _MOST_TREES_AT_ONCE)
    groups = [range(count)[first : first + at_once] for first in range(0, count, at_once)]
    growths = in_hand(binned.blocks, lambda blocks: [grower.grow(blocks, trees, labels) for trees in groups])
    return _finished(growths, binned.bins, settings.classes, np.ones(count), prunes)


class Boosting(NamedTuple):
    loss: Loss
    rounds: int
    step: float
    tolerance: float | None
    """Of the loss on the rows that are held out. None if there is no such column."""


def boosted(data: Training, settings: Settings, boosting: Boosting) -> Trees:
    """As in Spark, the first tree is fitted to the labels and has weight 1, and leaves are the residuals' means."""
    binned = BinnedTraining.of(data, settings.max_bins)
    growths = in_hand(binned.blocks, partial(_boost, _grower(binned, settings, lists_all=True), boosting))
    weights = np.array([1.0] + [boosting.step] * (len(growths) - 1))
    return _finished(growths, binned.bins, 0, weights, prunes=True)


def _boost(grower: Grower, boosting: Boosting, blocks: Any) -> list[Growth]:
    growths, residuals = [], _Residuals(new_id(), boosting.loss, ())
    best_count, best_loss = 0, math.inf
    for number in range(boosting.rounds):
        growth = grower.grow(blocks, range(number, number + 1), residuals)
        growths.append(growth)
        values = means(growth.grove.stats) * (boosting.step if number else 1.0)
        residuals = residuals._replace(rounds=(*residuals.rounds, (growth, values)))
        if boosting.tolerance is None:
            continue
        total, weight = blocks.sum(residuals.held_out_loss, placed=True)
        if best_loss - (loss := total / weight) < boosting.tolerance * max(loss, 0.01):
            break
        if loss < best_loss:
            best_count, best_loss = number + 1, loss
    return growths[: best_count or None]


class _Residuals(NamedTuple):
    """The targets of the next round."""

    id: int
    loss: Loss
    rounds: tuple[tuple[Growth, np.ndarray], ...]
    """Each tree, and what its leaves add."""

    def __call__(self, block: Binned, place: Place) -> np.ndarray:
        if not self.rounds:
            return self.loss.targets(block.y)
        if place.notes.get("residuals", [None])[0] != (key := (self.id, len(self.rounds))):
            place.notes["residuals"] = key, self.loss.residuals(block.y, self._margins(block, place))
        return place.notes["residuals"][1]

    def held_out_loss(self, block: Binned, place: Place) -> tuple[float, float]:
        rows = block.is_held_out
        return self.loss.losses(block.y[rows], self._margins(block, place)[rows]) @ block.w[rows], block.w[rows].sum()

    def _margins(self, block: Binned, place: Place) -> np.ndarray:
        id, done, margins = place.notes.get("margins", (None, 0, None))
        if id != self.id:
            done, margins = 0, np.zeros(len(block.y))
        for growth, values in self.rounds[done:]:
            sorting = growth.sorting(block, place)
            row_kernels.add_leaves(growth.grove.nodes, values, sorting.entries, sorting.ranges, margins)
        place.notes["margins"] = self.id, len(self.rounds), margins
        return margins


def _finished(growths: Sequence[Growth], bins: Bins, classes: int, weights: np.ndarray, prunes: bool) -> Trees:
    nodes, stats, sets = Grove.joined([growth.grove for growth in growths])
    left, is_kept = nodes["left"].copy(), np.ones(len(nodes), bool)
    if prunes:  # Two leaves that predict the same become one.
        predicted, splits = predictions(stats, classes > 0), left.nonzero()[0]
        splits = splits[predicted[left[splits]] == predicted[left[splits] + 1]]
        while len(merged := splits[(left[splits] > 0) & (left[left[splits]] == 0) & (left[left[splits] + 1] == 0)]):
            is_kept[left[merged]] = is_kept[left[merged] + 1] = False
            left[merged] = 0

    (kept,) = is_kept.nonzero()
    kept = kept[nodes["tree"][kept].argsort(kind="stable")]
    tree, is_split = nodes["tree"][kept], left[kept] > 0
    starts, places = offsets_of(np.bincount(tree)), np.zeros(len(nodes), np.int32)
    places[kept] = np.arange(len(kept)) - starts[tree]

    feature, cut = nodes["feature"][kept[is_split]], nodes["cut"][kept[is_split]]
    position, arity = np.zeros((2, len(kept)), np.int32)
    threshold = np.zeros(len(kept))
    position[is_split], arity[is_split] = bins.positions[feature], bins.widths[feature] * (cut < 0)
    threshold[is_split] = np.where(cut < 0, 0, bins.thresholds[bins.starts[feature] + cut])
    described = position, places[left[kept]], threshold, arity, sets[kept], nodes["gain"][kept] * is_split, stats[kept]
    return Trees(bins.size, classes, weights, starts, *described)
