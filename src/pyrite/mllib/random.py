"""RDDs of random numbers. For a given seed, the uniform and the normal ones are Spark's."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pyrite.ml.core.draws import generator
from pyrite.mllib.common import require
from pyrite.native import draws
from pyrite.native.buffers import as_arrow, slots
from pyrite.native.summaries import JavaRandom

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext
    from pyrite.rdd.rdd import RDD

__all__ = ["RandomRDDs"]

Draw = Callable[[int, int, int], np.ndarray]
"""From a partition's seed, the position of the first number, and how many are wanted."""

Maybe = int | None

_BATCH = 1 << 16


def _as_in_sql(is_normal: bool, seed: int, start: int, count: int) -> np.ndarray:
    columns = np.full(count, seed), np.zeros(count, np.int32), np.arange(start, start + count)
    return slots(draws.draw(is_normal, *map(as_arrow, columns)), np.float64).copy()


_UNIFORM, _NORMAL = partial(_as_in_sql, False), partial(_as_in_sql, True)


def _log_normal(mean: float, std: float) -> Draw:
    require(std > 0, f"`std` must be above 0, not {std}.")
    return lambda *place: np.exp(mean + std * _NORMAL(*place))


def _of_numpy(name: str, *parameters: float) -> Draw:
    require(
        all(each > 0 for each in parameters), f"The {name} distribution needs parameters above 0, not {parameters}."
    )
    return lambda seed, start, count: getattr(generator(seed, start), name)(*parameters, count) * 1.0


def _next_long(random: JavaRandom) -> int:
    high, low = np.array([random.next_bits(32), random.next_bits(32)]).astype(np.int32).tolist()
    return ((high << 32) + low + (1 << 63)) % (1 << 64) - (1 << 63)


def _rdd(sc: SparkContext, draw: Draw, rows: int, width: Maybe, partitions: Maybe, seed: Maybe) -> RDD[Any]:
    """Of numbers; or, with a `width`, of arrays."""
    count = partitions or sc.defaultParallelism
    require(rows > 0 and count > 0 and (width is None or width > 0), "The sizes of a random RDD must be above 0.")
    random = JavaRandom(secrets.randbits(48) if seed is None else seed)
    seeds, each = [_next_long(random) for _ in range(count)], width or 1
    step = max(_BATCH // each, 1)

    def partition(number: int, _: Any) -> Iterator[Any]:
        length = (number + 1) * rows // count - number * rows // count
        for start in range(0, length, step):
            numbers = draw(seeds[number], start * each, min(step, length - start) * each)
            yield from numbers.reshape(-1, width) if width else numbers.tolist()

    return sc.parallelize([], count).mapPartitionsWithIndex(partition)


class RandomRDDs:
    """Each distribution comes as an RDD of numbers, and as one of arrays of `numCols` numbers."""

    @staticmethod
    def uniformRDD(sc: SparkContext, size: int, numPartitions: Maybe = None, seed: Maybe = None) -> RDD[Any]:
        """From 0 to 1."""
        return _rdd(sc, _UNIFORM, size, None, numPartitions, seed)

    @staticmethod
    def uniformVectorRDD(
        sc: SparkContext, numRows: int, numCols: int, numPartitions: Maybe = None, seed: Maybe = None
    ) -> RDD[Any]:
        return _rdd(sc, _UNIFORM, numRows, numCols, numPartitions, seed)

    @staticmethod
    def normalRDD(sc: SparkContext, size: int, numPartitions: Maybe = None, seed: Maybe = None) -> RDD[Any]:
        """With mean 0 and variance 1."""
        return _rdd(sc, _NORMAL, size, None, numPartitions, seed)

    @staticmethod
    def normalVectorRDD(
        sc: SparkContext, numRows: int, numCols: int, numPartitions: Maybe = None, seed: Maybe = None
    ) -> RDD[Any]:
        return _rdd(sc, _NORMAL, numRows, numCols, numPartitions, seed)

    @staticmethod
    def logNormalRDD(
        sc: SparkContext, mean: float, std: float, size: int, numPartitions: Maybe = None, seed: Maybe = None
    ) -> RDD[Any]:
        """`mean` and `std` are those of the logarithms."""
        return _rdd(sc, _log_normal(mean, std), size, None, numPartitions, seed)

    @staticmethod
    def logNormalVectorRDD(
        sc: SparkContext,
        mean: float,
        std: float,
        numRows: int,
        numCols: int,
        numPartitions: Maybe = None,
        seed: Maybe = None,
    ) -> RDD[Any]:
        return _rdd(sc, _log_normal(mean, std), numRows, numCols, numPartitions, seed)

    @staticmethod
    def poissonRDD(
        sc: SparkContext, mean: float, size: int, numPartitions: Maybe = None, seed: Maybe = None
    ) -> RDD[Any]:
        return _rdd(sc, _of_numpy("poisson", mean), size, None, numPartitions, seed)

    @staticmethod
    def poissonVectorRDD(
        sc: SparkContext, mean: float, numRows: int, numCols: int, numPartitions: Maybe = None, seed: Maybe = None
    ) -> RDD[Any]:
        return _rdd(sc, _of_numpy("poisson", mean), numRows, numCols, numPartitions, seed)

    @staticmethod
    def exponentialRDD(
        sc: SparkContext, mean: float, size: int, numPartitions: Maybe = None, seed: Maybe = None
    ) -> RDD[Any]:
        return _rdd(sc, _of_numpy("exponential", mean), size, None, numPartitions, seed)

    @staticmethod
    def exponentialVectorRDD(
        sc: SparkContext, mean: float, numRows: int, numCols: int, numPartitions: Maybe = None, seed: Maybe = None
    ) -> RDD[Any]:
        return _rdd(sc, _of_numpy("exponential", mean), numRows, numCols, numPartitions, seed)

    @staticmethod
    def gammaRDD(
        sc: SparkContext, shape: float, scale: float, size: int, numPartitions: Maybe = None, seed: Maybe = None
    ) -> RDD[Any]:
        return _rdd(sc, _of_numpy("gamma", shape, scale), size, None, numPartitions, seed)

    @staticmethod
    def gammaVectorRDD(
        sc: SparkContext,
        shape: float,
        scale: float,
        numRows: int,
        numCols: int,
        numPartitions: Maybe = None,
        seed: Maybe = None,
    ) -> RDD[Any]:
        return _rdd(sc, _of_numpy("gamma", shape, scale), numRows, numCols, numPartitions, seed)
