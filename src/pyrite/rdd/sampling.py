"""Random samples. A seed gives the records that it gives on PySpark, and is part of the lineage."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise, repeat
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from random import Random

    from pyrite.rdd.rdd import RDD

K = TypeVar("K")
T = TypeVar("T")

_WARM_UP_DRAWS = 10
_MAX_SAMPLE = sys.maxsize - 10 * math.isqrt(sys.maxsize)
# From this mean on, a product of uniform draws would lose too much precision.
_LARGE_MEAN = 20
# The chance that a sample without replacement comes out too small and has to be drawn again.
_SHORTFALL_CHANCE = 0.00005


def generator(seed: int, partition: int) -> Random:
    from random import Random

    random = Random(seed ^ partition)
    for _ in range(_WARM_UP_DRAWS):
        random.randint(0, 1)
    return random


def _fixed(seed: int | None) -> int:
    return int.from_bytes(os.urandom(7)) if seed is None else int(seed)


def _poisson(random: Random, mean: float) -> int:
    count = 0
    if mean < _LARGE_MEAN:
        floor, product = math.exp(-mean), random.random()
        while product > floor:
            count, product = count + 1, product * random.random()
    else:
        time = random.expovariate(mean)
        while time < 1:
            count, time = count + 1, time + random.expovariate(mean)
    return count


def _between(low: float, high: float, seed: int, number: int, records: Iterable[T]) -> Iterator[T]:
    draw = generator(seed, number).random
    return (record for record in records if low <= draw() < high)


def _repeated(mean: float, seed: int, number: int, records: Iterable[T]) -> Iterator[T]:
    random = generator(seed, number)
    for record in records:
        yield from repeat(record, _poisson(random, mean))


def _stratified(
    replaces: bool, fractions: Mapping[Any, float], seed: int, number: int, pairs: Iterable[Any]
) -> Iterator[Any]:
    random = generator(seed, number)
    for key, value in pairs:
        times = _poisson(random, fractions[key]) if replaces else random.random() < fractions[key]
        yield from repeat((key, value), times)


def _check_fractions(fractions: Iterable[float]) -> None:
    for fraction in fractions:
        if not fraction >= 0:
            raise ValueError(f"A fraction or a weight must be 0 or more, not {fraction}.")


def sample(self: RDD[T], withReplacement: bool, fraction: float, seed: int | None = None) -> RDD[T]:
    """Each record with the chance `fraction`; or with replacement, that many times on average."""
    _check_fractions([fraction])
    choose = partial(_repeated, fraction) if withReplacement else partial(_between, 0.0, fraction)
    return self.mapPartitionsWithIndex(partial(choose, _fixed(seed)), True)


def sample_by_key(
    self: RDD[tuple[K, T]], withReplacement: bool, fractions: Mapping[K, float], seed: int | None = None
) -> RDD[tuple[K, T]]:
    """`sample`, with a fraction for each key."""
    _check_fractions(fractions.values())
    return self.mapPartitionsWithIndex(partial(_stratified, withReplacement, fractions, _fixed(seed)), True)


def random_split(self: RDD[T], weights: Sequence[float], seed: int | None = None) -> list[RDD[T]]:
    """Split the records among RDDs whose sizes are about in proportion to the weights."""
    _check_fractions(weights)
    total, seed = sum(weights), _fixed(seed)
    if not total:
        raise ValueError("At least one weight must be above 0.")
    edges = [0.0, *accumulate(weight / total for weight in weights[:-1]), 1.0]
    return [self.mapPartitionsWithIndex(partial(_between, low, high, seed), True) for low, high in pairwise(edges)]


def take_sample(self: RDD[T], withReplacement: bool, num: int, seed: int | None = None) -> list[T]:
    """Exactly `num` records in random order; or without replacement, all of them if there are fewer."""
    from random import Random

    if not 0 <= num <= _MAX_SAMPLE:
        raise ValueError(f"The size of a sample must be from 0 to {_MAX_SAMPLE}, not {num}.")
    if not num or not (total := self.count()):
        return []
    random = Random(seed)
    if not withReplacement and num >= total:
        drawn = self.collect()
    else:
        fraction = _ample_fraction(num, total, withReplacement)
        while len(drawn := self.sample(withReplacement, fraction, seed).collect()) < num:
            seed = random.randint(0, sys.maxsize)
    random.shuffle(drawn)
    return drawn[:num]


def _ample_fraction(wanted: int, total: int, replaces: bool) -> float:
    """A fraction whose sample is all but sure to hold `wanted` records."""
    fraction = wanted / total
    if replaces:
        deviations = 9 if wanted < 12 else 5
        return fraction + deviations * math.sqrt(fraction / total)
    margin = -math.log(_SHORTFALL_CHANCE) / total
    return min(1.0, fraction + margin + math.sqrt(margin * margin + 2 * margin * fraction))
