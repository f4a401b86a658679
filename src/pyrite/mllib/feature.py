"""Transformers of vectors, and of RDDs of them."""

from __future__ import annotations

import _imp
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa

from pyrite.engine.key_hashes import stable_hash
from pyrite.ml import feature as ml
from pyrite.ml.core.vector_arrays import VectorArray, array_from
from pyrite.ml.feature.mapping import normalized
from pyrite.ml.feature.scaling import scaled, standardizer
from pyrite.ml.feature.selecting import sliced
from pyrite.mllib import common
from pyrite.mllib.linalg import DenseVector, SparseVector, Vector
from pyrite.mllib.word2vec import Word2Vec, Word2VecModel
from pyrite.model.batching import batched
from pyrite.model.vectors import as_vector
from pyrite.rdd.rdd import RDD

__all__ = [
    "IDF",
    "ChiSqSelector",
    "ChiSqSelectorModel",
    "ElementwiseProduct",
    "HashingTF",
    "IDFModel",
    "Normalizer",
    "StandardScaler",
    "StandardScalerModel",
    "Word2Vec",
    "Word2VecModel",
]

Kernel = Callable[[VectorArray], pa.Array]


def _applied(kernel: Kernel, vectors: Iterable[Any]) -> Iterator[Vector]:
    for batch in batched(vectors, common.BATCH_ROWS):
        yield from _objects(VectorArray(kernel(VectorArray(array_from(batch), "features")), "features"))


def _objects(vectors: VectorArray) -> Iterator[Vector]:
    """Each has a copy of its values, so that it may be changed, and does not keep the others alive."""
    bounds = pairwise(vectors.starts.tolist())
    for (start, end), is_sparse, size in zip(bounds, vectors.is_sparse.tolist(), vectors.sizes.tolist(), strict=True):
        values = vectors.values[start:end].copy()
        yield SparseVector(size, vectors.columns[start:end].copy(), values) if is_sparse else DenseVector(values)


class VectorTransformer:
    def _kernel(self) -> Kernel:
        raise NotImplementedError

    def transform(self, vector: Any) -> Any:
        """A vector for a vector, and an RDD for an RDD."""
        apply = partial(_applied, self._kernel())
        return vector.mapPartitions(apply) if isinstance(vector, RDD) else next(apply([vector]))


class Normalizer(VectorTransformer):
    """Scales each vector to a `p`-norm of 1."""

    def __init__(self, p: float = 2.0) -> None:
        common.require(p >= 1, f"`p` must be at least 1, not {p}.")
        self.p = float(p)

    def _kernel(self) -> Kernel:
        return partial(normalized, self.p)


class ElementwiseProduct(VectorTransformer):
    """Multiplies each feature by a factor of its own."""

    def __init__(self, scalingVector: Any) -> None:
        self.scalingVector = DenseVector(as_vector(scalingVector).toArray())

    def _kernel(self) -> Kernel:
        return partial(scaled, self.scalingVector.toArray())


class StandardScalerModel(VectorTransformer):
    def __init__(self, mean: np.ndarray, std: np.ndarray, withMean: bool, withStd: bool) -> None:
        self.mean, self.std = DenseVector(mean), DenseVector(std)
        self.withMean, self.withStd = withMean, withStd

    def setWithMean(self, withMean: bool) -> Self:
        self.withMean = withMean
        return self

    def setWithStd(self, withStd: bool) -> Self:
        self.withStd = withStd
        return self

    def _kernel(self) -> Kernel:
        return standardizer(self.mean.toArray(), self.std.toArray(), self.withMean, self.withStd)


class StandardScaler:
    """Gives each feature a variance of 1, a mean of 0, or both."""

    def __init__(self, withMean: bool = False, withStd: bool = True) -> None:
        self.withMean, self.withStd = withMean, withStd

    def fit(self, dataset: RDD[Any]) -> StandardScalerModel:
        mean, std = ml.StandardScaler(inputCol="features").fit(common.vectors_frame(dataset))._state
        return StandardScalerModel(mean, std, self.withMean, self.withStd)


class _Hashed(int):
    """It is its own hash, which a large int is not."""

    __hash__ = int.__index__


def _unseeded_hash(term: Hashable) -> int:
    """What a worker gets, for a driver whose strings have a random seed in their hashes."""
    if isinstance(term, tuple):
        return hash(tuple(_Hashed(_unseeded_hash(part)) for part in term))
    if isinstance(term, str) and term:
        widest = ord(max(term))
        term = term.encode("latin-1" if widest < 1 << 8 else "utf-16-le" if widest < 1 << 16 else "utf-32-le")
    if isinstance(term, bytes) and term:
        # CPython's own SipHash, with the key that PYTHONHASHSEED=0 gives.
        return int.from_bytes(_imp.source_hash(0, term), "little", signed=True)
    return stable_hash(term)


class HashingTF:
    """Counts terms by Python's hash, as it is in the workers. That is not the hash of `ml.feature.HashingTF`."""

    def __init__(self, numFeatures: int = 1 << 20) -> None:
        self.numFeatures = numFeatures
        self.binary = False

    def setBinary(self, value: bool) -> Self:
        self.binary = value
        return self

    def indexOf(self, term: Hashable) -> int:
        return (_unseeded_hash if sys.flags.hash_randomization else stable_hash)(term) % self.numFeatures

    def transform(self, document: Any) -> Any:
        """A vector for a list of terms, and an RDD for an RDD."""
        if isinstance(document, RDD):
            return document.map(self.transform)
        counts = Counter(map(self.indexOf, document))
        return SparseVector(self.numFeatures, dict.fromkeys(counts, 1) if self.binary else counts)


class IDFModel(VectorTransformer):
    def __init__(self, state: ml.IDFModel.State) -> None:
        self._state = state

    def idf(self) -> Vector:
        return DenseVector(self._state.weights.copy())

    def docFreq(self) -> list[int]:
        return self._state.frequencies.tolist()

    def numDocs(self) -> int:
        return self._state.documents

    def _kernel(self) -> Kernel:
        return partial(scaled, self._state.weights)

    def transform(self, x: Any) -> Any:
        """A vector for a vector of counts, and an RDD for an RDD."""
        return super().transform(x)


class IDF:
    """Weighs each term by how rare it is. One that is in fewer than `minDocFreq` documents weighs 0."""

    def __init__(self, minDocFreq: int = 0) -> None:
        self.minDocFreq = minDocFreq

    def fit(self, dataset: RDD[Any]) -> IDFModel:
        return IDFModel(
            ml.IDF(inputCol="features", minDocFreq=self.minDocFreq).fit(common.vectors_frame(dataset))._state
        )


class ChiSqSelectorModel(VectorTransformer):
    def __init__(self, selected: list[int]) -> None:
        self._selected = np.array(selected, int)

    def _kernel(self) -> Kernel:
        return partial(sliced, self._selected)


def _setter(name: str) -> Callable[..., ChiSqSelector]:
    def set_value(self: ChiSqSelector, *value: Any, **named: Any) -> ChiSqSelector:
        (vars(self)[name],) = value or [named[name]]
        return self

    return set_value


class ChiSqSelector:
    """Keeps the categorical features on which the label depends most. The parameters are as in `ml.feature`."""

    def __init__(
        self,
        numTopFeatures: int = 50,
        selectorType: str = "numTopFeatures",
        percentile: float = 0.1,
        fpr: float = 0.05,
        fdr: float = 0.05,
        fwe: float = 0.05,
    ) -> None:
        self.numTopFeatures, self.selectorType, self.percentile = numTopFeatures, selectorType, percentile
        self.fpr, self.fdr, self.fwe = fpr, fdr, fwe

    setNumTopFeatures = _setter("numTopFeatures")
    setSelectorType = _setter("selectorType")
    setPercentile = _setter("percentile")
    setFpr = _setter("fpr")
    setFdr = _setter("fdr")
    setFwe = _setter("fwe")

    def fit(self, data: RDD[Any]) -> ChiSqSelectorModel:
        return ChiSqSelectorModel(ml.ChiSqSelector(**vars(self)).fit(common.points_frame(data)).selectedFeatures)
