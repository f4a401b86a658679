"""Counts of the terms in documents, and their weights."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core.attributes import Attribute, vector_metadata
from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel
from pyrite.ml.core.examples import Examples
from pyrite.ml.core.expressions import present
from pyrite.ml.core.vector_arrays import VECTOR, items_of, refuse_nulls
from pyrite.ml.feature.base import OneColumn
from pyrite.ml.feature.rows import Entries
from pyrite.ml.feature.scaling import scaled
from pyrite.ml.feature.terms import Terms
from pyrite.ml.param.declaration import above, at_least, param
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import DenseVector, Vector
from pyrite.sql import DataFrame
from pyrite.sql import functions as f


class _CountParams(OneColumn):
    minTF = param(float, "The least count within a document; or below 1, the least share of it.", 1.0, at_least(0))
    minDF = param(float, "The fewest documents with a term; or below 1, the least share of them.", 1.0, at_least(0))
    maxDF = param(float, "The most documents with a term; or below 1, the greatest share.", 2.0**63, at_least(0))
    vocabSize = param(int, "The most terms.", 1 << 18, above(0))
    binary = param(bool, "Whether every count that is not 0 becomes 1.", False)


class CountVectorizer(_CountParams, BuiltinEstimator[Any]):
    """Finds the most frequent terms. Those that tie are in ascending order."""

    def _fit(self, dataset: DataFrame) -> CountVectorizerModel:
        source = self._input(dataset)
        documents = dataset.select(present(source.words, source.name, source.field.dataType).alias("terms"))
        counts = documents.select(f.explode("terms").alias("term")).dropna().groupBy("term").count()
        if self.isSet("minDF") or self.isSet("maxDF"):
            counts = counts.join(self._allowed(documents), "term", "semi")
        rows = counts.orderBy(f.desc("count"), "term").limit(self._values.vocabSize).select("term").collect()
        return self._adopt(CountVectorizerModel(CountVectorizerModel.State([term for (term,) in rows])))

    def _allowed(self, documents: DataFrame) -> DataFrame:
        limits = self._values.minDF, self._values.maxDF
        total = documents.count() if min(limits) < 1 else 0
        least, most = (limit if limit >= 1 else limit * total for limit in limits)
        if least > most:
            raise IllegalArgumentException(f"`minDF` means {least} documents, and `maxDF` only {most}.")
        terms = documents.select(f.explode(f.array_distinct("terms")).alias("term"))
        return terms.groupBy("term").count().where(f.col("count").between(least, most))


class CountVectorizerModel(_CountParams, BuiltinModel):
    class State(NamedTuple):
        vocabulary: list[str]

    @classmethod
    def from_vocabulary(
        cls,
        vocabulary: Sequence[str],
        inputCol: str,
        outputCol: str | None = None,
        minTF: float | None = None,
        binary: bool | None = None,
    ) -> CountVectorizerModel:
        if not len(vocabulary):
            raise IllegalArgumentException("The vocabulary may not be empty.")
        model = cls(cls.State(list(vocabulary)))
        return model._set(inputCol=inputCol, outputCol=outputCol, minTF=minTF, binary=binary, vocabSize=len(vocabulary))

    @property
    def vocabulary(self) -> list[str]:
        return list(self._state.vocabulary)

    def _facts(self) -> dict[str, Any]:
        return {"vocabularySize": len(self._state.vocabulary)}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source, terms, size = self._input(dataset), Terms(self._state.vocabulary), len(self._state.vocabulary)
        name, least, is_binary = source.name, self._values.minTF, self._values.binary

        def counts(documents: pa.Array) -> pa.Array:
            refuse_nulls(documents, name)
            rows, words = items_of(documents)
            positions = terms.positions(words)
            entries = Entries.counted(len(documents), rows[positions >= 0], positions[positions >= 0])
            entries = entries.where(
                entries.values >= (least if least >= 1 else least * np.bincount(rows)[entries.rows])
            )
            return (entries.as_ones() if is_binary else entries).vectors(size)

        return self._with_output(dataset, computed(counts, VECTOR, source.words), vector_metadata([Attribute()] * size))


class _IDFParams(OneColumn):
    minDocFreq = param(int, "A term that is in fewer documents gets the weight 0.", 0, at_least(0))


def _documents_with(block: Examples) -> np.ndarray:
    if isinstance(block.x, np.ndarray):
        return np.count_nonzero(block.x > 0, axis=0)
    return np.bincount(block.x.indices[block.x.data > 0], minlength=block.x.shape[1])


class IDF(_IDFParams, BuiltinEstimator[Any]):
    """Weighs each term by log((documents + 1) / (documents that have it + 1))."""

    def _fit(self, dataset: DataFrame) -> IDFModel:
        with self._training(dataset) as data:
            frequencies = data.blocks.sum(_documents_with)
        is_kept = frequencies >= self._values.minDocFreq
        weights = np.where(is_kept, np.log((data.count + 1) / (frequencies + 1)), 0)
        return self._adopt(IDFModel(IDFModel.State(weights, frequencies * is_kept, data.count)))


class IDFModel(_IDFParams, BuiltinModel):
    class State(NamedTuple):
        weights: np.ndarray
        frequencies: np.ndarray
        documents: int

    @property
    def idf(self) -> Vector:
        return DenseVector(self._state.weights.copy())

    @property
    def docFreq(self) -> list[int]:
        return self._state.frequencies.tolist()

    @property
    def numDocs(self) -> int:
        return self._state.documents

    def _facts(self) -> dict[str, Any]:
        return {"numDocs": self.numDocs, "numFeatures": len(self._state.weights)}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._with_vectors(dataset, partial(scaled, self._state.weights), len(self._state.weights))
