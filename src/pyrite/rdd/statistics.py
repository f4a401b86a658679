"""Actions on RDDs of numbers, and an estimate of the distinct records."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.rdd import summaries
from pyrite.rdd.partitioning import portable_hash
from pyrite.rdd.pipeline import Kind
from pyrite.rdd.statcounter import StatCounter

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

T = TypeVar("T")

_MASK_64 = (1 << 64) - 1
_MIN_RELATIVE_SD = 0.000017


def _per_partition(rdd: RDD[Any], summarize: Callable[[Iterable[Any]], T]) -> list[T]:
    return rdd.mapPartitions(partial(_summary, summarize)).collect()


def _summary(summarize: Callable[[Iterable[Any]], T], records: Iterable[Any]) -> list[T]:
    return [summarize(records)]


def total(self: RDD[Any]) -> Any:
    """The sum of the records; 0 if there are none."""
    return sum(self._then(Kind.PARTITION, summaries.total).collect())


def minimum(self: RDD[T], key: Callable[[T], Any] | None = None) -> T:
    return _only(self.takeOrdered(1, key))


def maximum(self: RDD[T], key: Callable[[T], Any] | None = None) -> T:
    return _only(self.top(1, key))


def _only(extremes: list[T]) -> T:
    if not extremes:
        raise ValueError("An empty RDD has no smallest or largest record.")
    return extremes[0]


def stats(self: RDD[Any]) -> StatCounter:
    """The count, mean, variance and extremes, from one pass."""
    return reduce(StatCounter.mergeStats, _per_partition(self, StatCounter), StatCounter())


def mean(self: RDD[Any]) -> float:
    return self.stats().mean()


def variance(self: RDD[Any]) -> float:
    return self.stats().variance()


def stdev(self: RDD[Any]) -> float:
    return self.stats().stdev()


def sample_variance(self: RDD[Any]) -> float:
    return self.stats().sampleVariance()


def sample_stdev(self: RDD[Any]) -> float:
    return self.stats().sampleStdev()


def histogram(self: RDD[Any], buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
    """The buckets' edges and counts. A bucket holds its lower edge, and the last its upper one too.

    `buckets` is the edges, or a number of even buckets between the extremes. None and NaN are not counted.
    """
    values = self.filter(_is_comparable)
    if isinstance(buckets, int):
        edges = _even_edges(values, buckets)
    elif isinstance(buckets, list | tuple):
        edges = buckets
        if len(edges) < 2 or not all(map(_is_comparable, edges)) or not all(a < b for a, b in pairwise(edges)):
            raise ValueError(f"A histogram needs two or more edges that rise, without None or NaN, not {edges}.")
    else:
        raise TypeError(f"The buckets must be a number, or a list or tuple of edges, not {type(buckets).__name__}.")
    partials = _per_partition(values, partial(_count_in_buckets, edges))
    return edges, [sum(counts[bucket] for counts in partials) for bucket in range(len(edges) - 1)]


def _is_comparable(value: Any) -> bool:
    return value is not None and not (isinstance(value, float) and math.isnan(value))


def _even_edges(values: RDD[Any], count: int) -> Sequence[Any]:
    if count < 1:
        raise ValueError(f"A histogram needs at least one bucket, not {count}.")
    extremes = values.mapPartitions(_both_extremes).collect()
    if not extremes:
        raise ValueError("An empty RDD has no range to divide into buckets.")
    low, high = min(extremes), max(extremes)
    if low == high or count == 1:
        return [low, high]
    try:
        width = (high - low) / count
    except TypeError:
        raise TypeError("Only a range of numbers can be divided into buckets. Give the edges instead.") from None
    if math.isinf(width):
        raise ValueError("An infinite range can't be divided into buckets.")
    width = int(width) if int(width) * count == high - low else width
    return [low + width * bucket for bucket in range(count)] + [high]


def _both_extremes(values: Iterable[Any]) -> Iterator[Any]:
    values = iter(values)
    for low in values:
        high = low
        for value in values:
            if value < low:
                low = value
            elif value > high:
                high = value
        yield from (low, high)


def _count_in_buckets(edges: Sequence[Any], values: Iterable[Any]) -> list[int]:
    low, *inner, high = edges
    counts = [0] * (len(edges) - 1)
    for value in values:
        if low <= value <= high:
            counts[bisect_right(inner, value)] += 1
    return counts


def count_approx_distinct(self: RDD[Any], relativeSD: float = 0.05) -> int:
    """About how many different records there are, by HyperLogLog, with a standard error of at most `relativeSD`."""
    if relativeSD < _MIN_RELATIVE_SD:
        raise ValueError(f"relativeSD must be at least {_MIN_RELATIVE_SD:f}, not {relativeSD}.")
    bits = max(7, math.ceil(2 * math.log2(1.054 / relativeSD)))
    ranks: dict[int, int] = {}
    for partial_ranks in _per_partition(self, partial(_highest_ranks, bits)):
        for register, rank in partial_ranks.items():
            ranks[register] = max(rank, ranks.get(register, 0))
    registers = 1 << bits
    # Ertl's correction for the empty registers, which holds from small counts to large.
    weight = registers * _sigma(1 - len(ranks) / registers) + sum(2.0**-rank for rank in ranks.values())
    return round(registers * registers / (2 * math.log(2) * weight))


def _highest_ranks(bits: int, records: Iterable[Any]) -> dict[int, int]:
    ranks: dict[int, int] = {}
    for record in records:
        # Python's hash of a small integer is that integer, so it is stirred, as SplitMix64 does.
        mixed = (portable_hash(record) + 0x9E3779B97F4A7C15) & _MASK_64
        mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 & _MASK_64
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & _MASK_64
        mixed ^= mixed >> 31
        register, rank = mixed & (1 << bits) - 1, 65 - bits - (mixed >> bits).bit_length()
        if rank > ranks.get(register, 0):
            ranks[register] = rank
    return ranks


def _sigma(empty_share: float) -> float:
    if empty_share == 1:
        return math.inf
    return empty_share + sum(empty_share ** (2**k) * 2 ** (k - 1) for k in range(1, 64))
