"""Finding the features of a vector that are categories, and numbering those."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.ml.core import attributes
from pyrite.ml.core.attributes import BINARY, NOMINAL, Attribute
from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel
from pyrite.ml.core.relations import Ids
from pyrite.ml.core.vector_arrays import VectorArray, bad_column
from pyrite.ml.feature.base import SKIP_OR_KEEP, HandlesInvalid, OneColumn, of_vectors
from pyrite.ml.feature.indexing import UNKNOWN
from pyrite.ml.param.declaration import at_least, param
from pyrite.ml.stat.features import distinct_values
from pyrite.model import types as t
from pyrite.model.numbers import format_float
from pyrite.native.buffers import as_arrow
from pyrite.sql import DataFrame
from pyrite.storage.formats.arrays import offsets_of


class _VectorIndexerParams(OneColumn, HandlesInvalid):
    maxCategories = param(int, "A feature with more distinct values is continuous.", 20, at_least(2))


class VectorIndexer(_VectorIndexerParams, BuiltinEstimator[Any]):
    """Categories are numbered in the order of their values, except that 0 is always first."""

    def _fit(self, dataset: DataFrame) -> VectorIndexerModel:
        with self._training(dataset) as data:
            features, values = distinct_values(data, self._values.maxCategories)
        order = np.lexsort((values, values != 0, features))
        state = VectorIndexerModel.State(np.bincount(features, minlength=data.size), values[order])
        return self._adopt(VectorIndexerModel(state))


class _Numbering:
    """Finds the number of a feature's value. A value that is unseen gets the one after the last."""

    def __init__(self, arities: np.ndarray, values: np.ndarray) -> None:
        self._arities, self._distinct = arities, np.unique(values)
        features = np.repeat(np.arange(len(arities)), arities)
        keys = self._keys(features, values)
        order = np.argsort(keys)
        self._known, self._numbers = Ids(keys[order]), (np.arange(len(values)) - offsets_of(arities)[features])[order]

    def _keys(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        """They are odd for a value that no feature has."""
        ranks = np.searchsorted(self._distinct, values)
        nearest = self._distinct.take(ranks, mode="clip")
        if (is_unseen := nearest != values).any():
            is_unseen &= ~(np.isnan(nearest) & np.isnan(values))
        return (features.astype(np.int64) * len(self._distinct) + ranks) * 2 + is_unseen

    def __call__(self, vectors: VectorArray) -> tuple[np.ndarray, np.ndarray]:
        """The new values of the vectors, and which of them are unseen."""
        vectors.checked_size(len(self._arities))
        if not len(self._known):
            return vectors.values, np.empty(0, int)
        arities = self._arities.take(vectors.columns)
        places = slice(None) if arities.all() else np.flatnonzero(arities)
        found = self._known.positions(self._keys(vectors.columns[places], vectors.values[places]))
        values = vectors.values.copy()
        values[places] = self._numbers.take(found)
        unseen = np.flatnonzero(arities)[found < 0] if found.min(initial=0) < 0 else np.empty(0, int)
        values[unseen] = arities[unseen]
        return values, unseen


class VectorIndexerModel(_VectorIndexerParams, BuiltinModel):
    """As in Spark, the zeros that a sparse vector leaves out stay zeros."""

    class State(NamedTuple):
        arities: np.ndarray
        """How many categories each feature has. It is 0 for a continuous one."""
        values: np.ndarray
        """Those of each feature in turn, in the order of their numbers."""

    @property
    def numFeatures(self) -> int:
        return len(self._state.arities)

    @property
    def categoryMaps(self) -> dict[int, dict[float, int]]:
        """For the position of each categorical feature, the number of each value."""
        return {position: dict(zip(own, count())) for position, own in self._categories()}

    def _categories(self) -> Iterator[tuple[int, list[float]]]:
        values, bounds = self._state.values.tolist(), pairwise(offsets_of(self._state.arities).tolist())
        return ((position, values[start:end]) for position, (start, end) in enumerate(bounds) if start < end)

    def _facts(self) -> dict[str, Any]:
        return {"numFeatures": self.numFeatures} | self._shown("handleInvalid")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source, mode, numbering = self._input(dataset), self._values.handleInvalid, _Numbering(*self._state)
        name = source.name

        def is_valid(vectors: VectorArray) -> pa.Array:
            return as_arrow(np.bincount(vectors.rows[numbering(vectors)[1]], minlength=len(vectors)) == 0)

        def numbered(vectors: VectorArray) -> pa.Array:
            values, unseen = numbering(vectors)
            if mode == "error" and len(unseen):
                fault = f"has the unseen value {vectors.values[unseen[0]]} at position {vectors.columns[unseen[0]]}"
                raise bad_column(name, f"{fault}. {SKIP_OR_KEEP}")
            return vectors.with_values(values)

        if mode == "skip":
            dataset = dataset.where(of_vectors(dataset, name, is_valid, t.BOOLEAN))
        return self._with_output(dataset, of_vectors(dataset, name, numbered), self._metadata(source.field))

    def _metadata(self, field: t.StructField) -> dict[str, Any]:
        if (size := attributes.vector_size(field)) not in (None, self.numFeatures):
            raise bad_column(field.name, f"has vectors of size {size}, where the size must be {self.numFeatures}")
        described = attributes.vector_attributes(field) or [Attribute()] * self.numFeatures
        keeps = self._values.handleInvalid == "keep"

        @cache  # Most features of a wide vector have the same few values.
        def categorical(name: str | None, *values: float) -> Attribute:
            labels = list(map(format_float, np.sort(values).tolist())) + [UNKNOWN] * keeps
            is_binary = len(labels) == 2 and not keeps
            return Attribute(BINARY, name, labels) if is_binary else Attribute(NOMINAL, name, labels, is_ordinal=False)

        for position, values in self._categories():
            described[position] = categorical(described[position].name, *values)
        return attributes.vector_metadata(described)
