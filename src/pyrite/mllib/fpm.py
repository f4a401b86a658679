"""Frequent patterns in RDDs. Items may be any values that can be hashed; the search works on their numbers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, Generic, NamedTuple, TypeVar

from pyrite.ml import fpm as ml
from pyrite.mllib import common
from pyrite.model import types as t
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame

__all__ = ["FPGrowth", "FPGrowthModel", "PrefixSpan", "PrefixSpanModel"]

T = TypeVar("T")

_SET = t.ArrayType(t.INT)


def _numbered(items: RDD[Any]) -> dict[Hashable, int]:
    """In an order that does not depend on the partitions."""
    return {item: number for number, item in enumerate(sorted(items.distinct().collect(), key=repr))}


class _Patterns(common.Stored, Generic[T]):
    def __init__(self, patterns: DataFrame, items: list[T]) -> None:
        self._patterns = patterns
        self._items = items


class FPGrowth:
    class FreqItemset(NamedTuple):
        items: list[Any]
        freq: int

    @classmethod
    def train(cls, data: RDD[Iterable[T]], minSupport: float = 0.3, numPartitions: int = -1) -> FPGrowthModel[T]:
        numbers = _numbered(data.flatMap(lambda items: items))
        frame = common.rows_frame(data.map(lambda items: ([numbers[item] for item in items],)), items=_SET)
        model = ml.FPGrowth(minSupport=minSupport, numPartitions=numPartitions if numPartitions > 0 else None).fit(
            frame
        )
        return FPGrowthModel(model.freqItemsets, list(numbers))  # type: ignore[arg-type]


class FPGrowthModel(_Patterns[T]):
    def freqItemsets(self) -> RDD[FPGrowth.FreqItemset]:
        items = self._items
        return self._patterns.rdd.map(lambda row: FPGrowth.FreqItemset([items[n] for n in row[0]], row[1]))


class PrefixSpan:
    class FreqSequence(NamedTuple):
        sequence: list[list[Any]]
        freq: int

    @classmethod
    def train(
        cls,
        data: RDD[Sequence[Iterable[T]]],
        minSupport: float = 0.1,
        maxPatternLength: int = 10,
        maxLocalProjDBSize: int = 32_000_000,
    ) -> PrefixSpanModel[T]:
        numbers = _numbered(data.flatMap(chain.from_iterable))
        rows = data.map(lambda sets: ([[numbers[item] for item in items] for items in sets],))
        method = ml.PrefixSpan(minSupport=minSupport, maxPatternLength=maxPatternLength)
        patterns = method.findFrequentSequentialPatterns(common.rows_frame(rows, sequence=t.ArrayType(_SET)))
        return PrefixSpanModel(patterns, list(numbers))  # type: ignore[arg-type]


class PrefixSpanModel(_Patterns[T]):
    def freqSequences(self) -> RDD[PrefixSpan.FreqSequence]:
        items = self._items
        return self._patterns.rdd.map(
            lambda row: PrefixSpan.FreqSequence([[items[n] for n in numbers] for numbers in row[0]], row[1])
        )
