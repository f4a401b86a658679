"""What runs in the workers. A shard is a random share of the elements, as the one record of a partition."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
from types import SimpleNamespace
from typing import Any, NamedTuple

from pyrite.ml.core.draws import generator
from pyrite.rdd.broadcast import Broadcast
from pyrite.rdd.rdd import RDD

Values = dict[str, Any]


def sharded(data: RDD[Any], count: int, seed: int) -> RDD[list[Any]]:
    """Each shard must stand for all of the data, however that is sorted."""
    dealt = data.mapPartitionsWithIndex(partial(_dealt, count, seed))
    return dealt.partitionBy(count, int).mapPartitions(_gathered)


def _dealt(count: int, seed: int, partition: int, elements: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    draw = generator(seed, 0, partition)
    hand: list[int] = []
    for position, element in enumerate(elements):
        hand = hand or draw.permutation(count).tolist()
        yield hand.pop(), ((partition, position), element)


def _gathered(dealt: Iterable[tuple[int, Any]]) -> Iterator[list[Any]]:
    yield [element for _, element in sorted(map(itemgetter(1), dealt), key=itemgetter(0))]


class Round(NamedTuple):
    """Some shards each go through their elements once, starting from the same shared variables."""

    update: Callable[..., Any]
    shared: Broadcast[Values]
    weights: dict[int, float]
    """By the shards that take part."""
    seed: int
    epoch: int

    def __call__(self, shard: int, records: Iterable[tuple[list[Any], Any]]) -> Iterator[tuple[Values | None, Any]]:
        """The shared variables at the shard's end, and its local ones."""
        ((elements, own),) = records
        if shard not in self.weights:
            yield None, own
            return
        shared, weight = SimpleNamespace(**copy.deepcopy(self.shared.value)), self.weights[shard]
        own = copy.deepcopy(own)
        for n in generator(self.seed, 1, self.epoch, shard).permutation(len(elements)).tolist():
            if own is None:
                self.update(elements[n], weight, shared)
            else:
                self.update(elements[n], weight, shared, own[n])
        yield vars(shared), own


def total_loss(loss: Callable[..., float], values: Broadcast[Values], record: tuple[list[Any], Any]) -> float:
    (elements, own), shared = record, SimpleNamespace(**copy.deepcopy(values.value))
    if own is None:
        return sum(loss(element, shared) for element in elements)
    return sum(loss(element, shared, local) for element, local in zip(elements, own, strict=True))
