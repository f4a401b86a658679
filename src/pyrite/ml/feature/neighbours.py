"""Locality-sensitive hashing: near vectors tend to share a hash, so that few pairs need comparing.

For a given seed, the hash functions are Spark's.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel
from pyrite.ml.core.columns import appended, column_of, vector_column
from pyrite.ml.core.expressions import is_dense, lowered, values_of
from pyrite.ml.core.vector_arrays import VECTOR, VectorArray, bad_column, dense_vectors
from pyrite.ml.feature.assembling import first_sizes
from pyrite.ml.feature.base import OneColumn, of_vectors
from pyrite.ml.feature.rows import Entries
from pyrite.ml.param.declaration import above, param
from pyrite.ml.param.shared import HasSeed
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import Vector, VectorUDT, as_vector
from pyrite.native.arrow import array_of
from pyrite.native.buffers import as_arrow
from pyrite.native.literals import literal
from pyrite.native.summaries import JavaRandom
from pyrite.planner.computations import Shortcut
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as f
from pyrite.storage.formats.arrays import lists

_PRIME = 2_038_074_743
_POINTS_AT_A_TIME = 1 << 14


class _LSHParams(OneColumn):
    numHashTables = param(int, "More tables find more of the neighbours, and take longer.", 1, above(0))


class _LSH(_LSHParams, HasSeed, BuiltinEstimator[Any]):
    def _size(self, dataset: DataFrame) -> int:
        source = self._input(dataset)
        source.checked(VectorUDT, "vectors")
        return first_sizes(dataset, [source])[source.name] if source.size is None else source.size


def _hash_value(hashes: Column) -> Column:
    return lowered(lambda vector: f"{values_of(vector)}[1]", t.DOUBLE, hashes)


class _LSHModel(_LSHParams, BuiltinModel):
    @abstractmethod
    def _hasher(self) -> Callable[[VectorArray], np.ndarray]:
        """It gives a number for each vector and table."""

    @staticmethod
    @abstractmethod
    def _distances(first: VectorArray, second: VectorArray) -> np.ndarray: ...

    def _shortcut(self) -> Shortcut | None:
        """The distance as SQL."""
        return None

    def _facts(self) -> dict[str, Any]:
        return self._shown("numHashTables")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        hasher = self._hasher()

        def hashed(vectors: VectorArray) -> pa.Array:
            hashes = hasher(vectors)
            return lists(np.arange(len(hashes) + 1) * hashes.shape[1], dense_vectors(hashes.reshape(-1, 1)))

        return self._with_output(dataset, of_vectors(dataset, self._required("inputCol"), hashed, t.ArrayType(VECTOR)))

    def _hashed(self, dataset: DataFrame) -> DataFrame:
        return dataset if self._required("outputCol") in dataset.columns else self.transform(dataset)

    def _distance(self, first: Column, second: Column) -> Column:
        name, distances = self._required("inputCol"), self._distances

        def compute(*arrays: pa.Array) -> pa.Array:
            return as_arrow(distances(*[VectorArray(array, name) for array in arrays]))

        return computed(compute, t.DOUBLE, first, second, shortcut=self._shortcut())

    def approxNearestNeighbors(
        self, dataset: DataFrame, key: Vector, numNearestNeighbors: int, distCol: str = "distCol"
    ) -> DataFrame:
        """At most so many rows, the nearest first, from those that share a hash with `key`."""
        if numNearestNeighbors < 1:
            raise IllegalArgumentException("`numNearestNeighbors` must be at least 1.")
        rows, stored = self._hashed(dataset), VECTOR.serialize(as_vector(key))
        (wanted,) = self._hasher()(VectorArray(array_of([stored], VECTOR), "key")).tolist()
        hashes = column_of(rows, self._values.outputCol)
        rows = rows.where(f.array_contains(f.array(*[_hash_value(hashes[n]) == x for n, x in enumerate(wanted)]), True))
        distance = self._distance(
            vector_column(rows, self._values.inputCol), lowered(partial(literal, stored, VECTOR), VECTOR)
        )
        rows = appended(rows, {distCol: distance})
        return rows.orderBy(column_of(rows, distCol)).limit(numNearestNeighbors)

    def approxSimilarityJoin(
        self, datasetA: DataFrame, datasetB: DataFrame, threshold: float, distCol: str = "distCol"
    ) -> DataFrame:
        """The distinct pairs of rows that share a hash and are closer than `threshold`, as two structs."""

        def by_hash(dataset: DataFrame, name: str) -> DataFrame:
            rows = self._hashed(dataset)
            hashes = f.transform(column_of(rows, self._values.outputCol), _hash_value)
            vectors = vector_column(rows, self._values.inputCol).alias(f"{name}_vector")
            return rows.select(f.struct("*").alias(name), vectors, f.posexplode(hashes).alias("table", "hash"))

        pairs = by_hash(datasetA, "datasetA").join(by_hash(datasetB, "datasetB"), ["table", "hash"])
        distance = self._distance(f.col("datasetA_vector"), f.col("datasetB_vector"))
        pairs = pairs.select("datasetA", "datasetB", distance.alias(distCol))
        return pairs.where(column_of(pairs, distCol) < threshold).distinct()


def _gaussians(random: JavaRandom, count: int) -> np.ndarray:
    """Marsaglia's polar method, which is what Java's `nextGaussian` is specified to be."""
    found, missing = [np.empty(0)], count
    while missing > 0:
        points = 2 * random.doubles(2 * min(missing, _POINTS_AT_A_TIME)).reshape(-1, 2) - 1
        squares = np.square(points).sum(axis=1, keepdims=True)
        (inside,) = np.nonzero((squares[:, 0] > 0) & (squares[:, 0] < 1))
        found.append((points[inside] * np.sqrt(-2 * np.log(squares[inside]) / squares[inside])).ravel())
        missing -= len(found[-1])
    return np.concatenate(found)[:count]


class _ProjectionParams(_LSHParams):
    bucketLength = param(float, "The width of a bucket along each direction.", None, above(0))


class BucketedRandomProjectionLSH(_ProjectionParams, _LSH):
    """For the Euclidean distance. A hash is the bucket of the vector's projection on a random direction."""

    def _fit(self, dataset: DataFrame) -> BucketedRandomProjectionLSHModel:
        shape = self._values.numHashTables, self._size(dataset)
        directions = _gaussians(JavaRandom(self._values.seed), math.prod(shape)).reshape(shape)
        state = BucketedRandomProjectionLSHModel.State(directions / np.linalg.norm(directions, axis=1, keepdims=True))
        return self._adopt(BucketedRandomProjectionLSHModel(state))


class BucketedRandomProjectionLSHModel(_ProjectionParams, _LSHModel):
    class State(NamedTuple):
        directions: np.ndarray

    def _hasher(self) -> Callable[[VectorArray], np.ndarray]:
        directions, length = np.ascontiguousarray(self._state.directions.T), self._required("bucketLength")
        return lambda vectors: np.floor(vectors.times(directions) / length)

    def _shortcut(self) -> Shortcut:
        size = max(self._state.directions.shape[1], 1)
        return lambda a, b: (
            f"{is_dense(a, size)} AND {is_dense(b, size)}",
            f"list_distance({values_of(a)}, {values_of(b)})",
        )

    @staticmethod
    def _distances(first: VectorArray, second: VectorArray) -> np.ndarray:
        gaps = first.matrix() - second.matrix(first.checked_size())
        return np.sqrt((gaps * gaps).sum(axis=1))


class MinHashLSH(_LSH):
    """For the Jaccard distance between the sets of positions that are not zero. No set may be empty."""

    def _fit(self, dataset: DataFrame) -> MinHashLSHModel:
        if self._size(dataset) > _PRIME:
            raise bad_column(self._values.inputCol, f"has vectors of a size above {_PRIME}")
        random = JavaRandom(self._values.seed)
        lines = [
            (1 + random.next_int(_PRIME - 1), random.next_int(_PRIME - 1)) for _ in range(self._values.numHashTables)
        ]
        return self._adopt(MinHashLSHModel(MinHashLSHModel.State(*np.array(lines).T)))


class MinHashLSHModel(_LSHModel):
    class State(NamedTuple):
        slopes: np.ndarray
        offsets: np.ndarray

    def _hasher(self) -> Callable[[VectorArray], np.ndarray]:
        lines = list(zip(*self._state, strict=True))

        def hashes(vectors: VectorArray) -> np.ndarray:
            members = Entries.of(vectors).nonzero()
            if not np.diff(starts := members.starts).all():
                raise bad_column(vectors.name, "has a vector of zeros, which has no least hash")
            numbers = members.columns.astype(np.int64) + 1
            return (
                np.column_stack([np.minimum.reduceat((numbers * a + b) % _PRIME, starts[:-1]) for a, b in lines]) * 1.0
            )

        return hashes

    @staticmethod
    def _distances(first: VectorArray, second: VectorArray) -> np.ndarray:
        both = [Entries.of(vectors).nonzero() for vectors in (first, second)]
        keys = np.sort(np.append(both[0].keys(), both[1].keys()), kind="stable")
        shared = np.bincount(keys[1:][keys[1:] == keys[:-1]] >> 32, minlength=len(first))
        return 1 - shared / (np.diff(both[0].starts + both[1].starts) - shared)
