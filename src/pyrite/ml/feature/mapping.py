"""Functions of each vector by itself."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
import pyarrow as pa

from pyrite.ml.core.builtin import BuiltinTransformer
from pyrite.ml.core.vector_arrays import VectorArray
from pyrite.ml.feature.base import OneColumn
from pyrite.ml.feature.rows import filled
from pyrite.ml.feature.scaling import scaled
from pyrite.ml.param.declaration import at_least, param
from pyrite.model.vectors import Vector
from pyrite.sql import DataFrame


def normalized(p: float, vectors: VectorArray) -> pa.Array:
    magnitudes, is_filled = np.abs(vectors.values), vectors.counts > 0
    starts, norms = vectors.starts[:-1][is_filled], np.ones(len(vectors))
    with np.errstate(all="ignore"):
        if p == math.inf:
            norms[is_filled] = np.maximum.reduceat(magnitudes, starts)
        else:
            norms[is_filled] = np.add.reduceat(magnitudes**p, starts) ** (1 / p)
        return vectors.with_values(vectors.values / np.repeat(np.where(norms == 0, 1, norms), vectors.counts))


class Normalizer(OneColumn, BuiltinTransformer):
    """Scales each vector to a norm of 1. One of zeros stays."""

    p = param(float, "Which norm. It may be infinite.", 2.0, at_least(1))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._with_vectors(dataset, partial(normalized, self._values.p), self._input(dataset).size)


class ElementwiseProduct(OneColumn, BuiltinTransformer):
    """Multiplies each feature by a factor of its own."""

    scalingVec = param(Vector, "The factors.")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        factors = self._required("scalingVec").toArray().copy()
        return self._with_vectors(dataset, partial(scaled, factors), len(factors))


def _cosine_transform(inverse: bool, vectors: VectorArray) -> pa.Array:
    from scipy import fft

    vectors = filled(vectors)
    values, transform = np.empty(len(vectors.values)), fft.idct if inverse else fft.dct
    for size in np.unique(vectors.sizes[vectors.sizes > 0]):
        is_chosen = np.repeat(vectors.sizes == size, vectors.sizes)
        values[is_chosen] = transform(vectors.values[is_chosen].reshape(-1, size), norm="ortho").ravel()
    return vectors.with_values(values)


class DCT(OneColumn, BuiltinTransformer):
    """The discrete cosine transform of type II, scaled to be orthonormal."""

    inverse = param(bool, "Whether to undo it.", False)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._with_vectors(dataset, partial(_cosine_transform, self._values.inverse), self._input(dataset).size)
