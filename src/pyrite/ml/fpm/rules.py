"""Association rules with one item as their consequent."""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

import numpy as np

from pyrite.ml.core import draws
from pyrite.ml.fpm.patterns import Runs, spans
from pyrite.model.errors import IllegalArgumentException
from pyrite.storage.formats.arrays import offsets_of


class Rules(NamedTuple):
    """In the order of the first items of their antecedents."""

    starts: np.ndarray
    antecedents: np.ndarray
    consequents: np.ndarray
    confidence: np.ndarray
    lift: np.ndarray
    support: np.ndarray


def rules_of(itemsets: Runs, items: int, rows: int, least_confidence: float) -> Rules:
    """Each item of each itemset may follow from the others."""
    members, owners, lengths = itemsets.codes >> 1, itemsets.owners, np.diff(itemsets.starts)
    positions = np.flatnonzero(lengths[owners] > 1)
    wholes, rests = owners[positions], _without(itemsets, items, positions)
    is_kept = itemsets.counts[wholes] / itemsets.counts[rests] >= least_confidence
    order = np.flatnonzero(is_kept)[np.argsort(members[itemsets.starts[rests[is_kept]]], kind="stable")]
    wholes, rests, consequents = wholes[order], rests[order], members[positions[order]]
    starts, parts = spans(itemsets.starts[rests], itemsets.starts[rests + 1])
    alone = np.zeros(items)
    alone[members[itemsets.starts[:-1][lengths == 1]]] = itemsets.counts[lengths == 1]
    confidence = itemsets.counts[wholes] / itemsets.counts[rests]
    lift = confidence / (alone[consequents] / rows)
    return Rules(starts, members[parts], consequents, confidence, lift, itemsets.counts[wholes] / rows)


def _without(itemsets: Runs, items: int, positions: np.ndarray) -> np.ndarray:
    """For each position, the itemset that is left without it, which is frequent too.

    A set's mark is the sum of random marks of its items. They are drawn until no two sets have the same.
    """
    for attempt in count():
        marks = draws.generator(attempt).bit_generator.random_raw(items)[itemsets.codes >> 1]
        sums = np.add.reduceat(marks, itemsets.starts[:-1]) if len(marks) else marks
        order = np.argsort(sums)
        if np.diff(sums[order]).all():
            break
        if attempt == 3:
            raise IllegalArgumentException("The model is damaged: it has an itemset twice.")
    return order[np.searchsorted(sums[order], sums[itemsets.owners[positions]] - marks[positions])]


class Recommender:
    def __init__(self, rules: Rules, items: int) -> None:
        by_item = offsets_of(np.bincount(rules.antecedents[rules.starts[:-1]], minlength=items))
        self._arrays = by_item, rules.starts, rules.antecedents, rules.consequents

    def __call__(self, rows: int, owners: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From each item's row and number: where each row's consequents start, and all of them."""
        from pyrite.arrays.jit import read_only
        from pyrite.ml.fpm.kernels import consequents

        starts, counts = offsets_of(np.bincount(owners[numbers >= 0], minlength=rows)), np.empty(rows, np.int64)
        by_item, rule_starts, antecedents, results = map(read_only, self._arrays)
        added = consequents(starts, numbers[numbers >= 0], by_item, rule_starts, antecedents, results, counts)
        return offsets_of(counts), added
