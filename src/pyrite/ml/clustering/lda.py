"""Latent Dirichlet allocation."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.arrays.frames import frame_of
from pyrite.ml.core import attributes
from pyrite.ml.core.builtin import Builtin, BuiltinEstimator, BuiltinModel
from pyrite.ml.core.columns import Output, vector_column, with_computed
from pyrite.ml.core.vector_arrays import Matrix, bad_column, dense_vectors
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import above, at_least, between, each, one_of, param
from pyrite.ml.saving.readwrite import active_session
from pyrite.model import matrices
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import DenseVector, Vector
from pyrite.native.buffers import as_arrow
from pyrite.sql import DataFrame
from pyrite.storage.formats.arrays import lists

_DESCRIPTION = (
    t.StructType()
    .add("topic", t.INT, False)
    .add("termIndices", t.ArrayType(t.INT, False))
    .add("termWeights", t.ArrayType(t.DOUBLE, False))
)


class _LDAParams(
    Builtin,
    shared.HasFeaturesCol,
    shared.HasMaxIter,
    shared.HasSeed,
    shared.HasCheckpointInterval,
    defaults={"maxIter": 20, "checkpointInterval": 10},
):
    k = param(int, "How many topics to look for.", 10, above(1))
    optimizer = param(str, "The method of fitting.", "online", one_of("online", "em"))
    learningOffset = param(float, "Online: the more it is, the less the first batches count.", 1024.0, above(0))
    learningDecay = param(float, "Online: the power by which the steps shrink.", 0.51, above(0))
    subsamplingRate = param(float, "Online: the share of the documents in a batch.", 0.05, between(0, 1, "(]"))
    optimizeDocConcentration = param(bool, "Online: whether `docConcentration` is learned too.", True)
    docConcentration = param(list[float], "The prior of a document's topics: one, or `k`.", None, each(at_least(0)))
    topicConcentration = param(float, "The prior of a topic's terms.", None, at_least(0))
    topicDistributionCol = param(str, "The column for each topic's share of a document.", "topicDistribution")
    keepLastCheckpoint = param(bool, "Whether Spark keeps its last checkpoint. It has no effect.", True)

    def _documents(self, dataset: DataFrame, size: int | None = None) -> Blocks[Matrix]:
        from pyrite.ml.clustering.topics import documents_of

        name = self._required("featuresCol")
        blocks = Blocks.of(dataset.select(vector_column(dataset, name, True)), partial(documents_of, name, size))
        if not blocks.num_rows:
            raise bad_column(name, "has no rows")
        return blocks


class LDA(_LDAParams, BuiltinEstimator["LDAModel"]):
    """Finds topics in documents, which are vectors of the counts of terms."""

    def _priors(self) -> tuple[np.ndarray, float]:
        k, alpha, eta = self._values.k, self._values.docConcentration, self._values.topicConcentration
        is_em = self._values.optimizer == "em"
        if alpha is not None and len(alpha) not in (1, k):
            raise IllegalArgumentException(f"`docConcentration` needs 1 value or {k}, not {len(alpha)}.")
        alpha = np.resize(alpha or (50 / k + 1 if is_em else 1 / k), k)
        eta = (1.1 if is_em else 1 / k) if eta is None else eta
        if is_em and (min(alpha.min(), eta) <= 1 or np.ptp(alpha)):
            message = "With `em`, `docConcentration` and `topicConcentration` must each be one value above 1."
            raise IllegalArgumentException(message)
        return alpha, eta

    def _fit(self, dataset: DataFrame) -> LDAModel:
        from pyrite.ml.clustering import topics

        values, (alpha, eta) = self._values, self._priors()
        with self._documents(dataset) as blocks:
            size, *others = sorted(set(blocks.each(lambda documents: documents.shape[1])))
            if others:
                raise bad_column(values.featuresCol, f"has vectors of size {size} and of size {others[0]}")
            if not blocks.sum(lambda documents: documents.nnz):
                raise bad_column(values.featuresCol, "has only empty documents")
            problem = blocks, size, alpha, eta, values.maxIter, values.seed
            if values.optimizer == "em":
                counts, *scores = topics.expectation_maximisation(*problem)
                return self._adopt(DistributedLDAModel(DistributedLDAModel.State(counts, alpha, eta, *scores)))
            schedule = topics.Schedule(
                values.subsamplingRate, values.learningOffset, values.learningDecay, values.optimizeDocConcentration
            )
            return self._adopt(LocalLDAModel(LocalLDAModel.State(*topics.online(*problem, schedule), eta)))


class LDAModel(_LDAParams, BuiltinModel):
    class State(NamedTuple):
        topics: np.ndarray
        alpha: np.ndarray
        eta: float

    def isDistributed(self) -> bool:
        """Whether it came from `em`. The driver has the topics either way."""
        return isinstance(self, DistributedLDAModel)

    def vocabSize(self) -> int:
        return len(self._state.topics)

    def _facts(self) -> dict[str, Any]:
        return {"k": len(self._state.alpha), "numFeatures": self.vocabSize()}

    def topicsMatrix(self) -> matrices.Matrix:
        """The weight of each term, in its row, in each topic. The columns don't sum to 1."""
        return matrices.matrix_of(self._state.topics.copy())

    def estimatedDocConcentration(self) -> Vector:
        return DenseVector(self._state.alpha.copy())

    def _top_terms(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        topics = self._state.topics.T
        terms = np.argsort(-topics, axis=1, kind="stable")[:, : max(count, 0)]
        return terms.astype(np.int32), np.take_along_axis(topics, terms, 1) / topics.sum(axis=1, keepdims=True)

    def describeTopics(self, maxTermsPerTopic: int = 10) -> DataFrame:
        """Each topic's likeliest terms and their probabilities."""
        terms, weights = self._top_terms(maxTermsPerTopic)
        columns = [lists(np.arange(len(terms) + 1) * terms.shape[1], as_arrow(x.ravel())) for x in (terms, weights)]
        return frame_of(active_session(), _DESCRIPTION, np.arange(len(terms), dtype=np.int32), *columns)

    @property
    def _concentrations(self) -> np.ndarray:
        """A count of exactly 0, as `em` gives a term that it never saw, is no concentration. The prior stands in."""
        if self._state.topics.shape[1:] != self._state.alpha.shape:
            raise IllegalArgumentException("The model is damaged: its topics don't match their prior.")
        return np.where(self._state.topics > 1e-300, self._state.topics, self._state.eta or 1e-100)

    def _bound(self, dataset: DataFrame) -> tuple[float, float]:
        from pyrite.ml.clustering.topics import bound

        with self._documents(dataset, self.vocabSize()) as blocks:
            return bound(blocks, self._concentrations, self._state.alpha, self._state.eta)

    def logLikelihood(self, dataset: DataFrame) -> float:
        """A lower bound on that of all the documents."""
        return self._bound(dataset)[0]

    def logPerplexity(self, dataset: DataFrame) -> float:
        """An upper bound, for each token."""
        log_likelihood, tokens = self._bound(dataset)
        if not tokens:
            raise bad_column(self._values.featuresCol, "has only empty documents")
        return -log_likelihood / tokens

    def _transform(self, dataset: DataFrame) -> DataFrame:
        from pyrite.ml.clustering.topics import Inference, documents_of

        name, size, alpha = self._required("featuresCol"), self.vocabSize(), self._state.alpha
        inference = Inference.variational(self._concentrations, alpha)

        def distributions(array: pa.Array) -> list[pa.Array]:
            return [dense_vectors(inference.distributions(documents_of(name, size, array)))]

        output = Output(self._values.topicDistributionCol, metadata=attributes.vector_metadata(len(alpha)))
        return with_computed(dataset, distributions, [vector_column(dataset, name, True)], [output])


class LocalLDAModel(LDAModel):
    """What `online` gives."""


class DistributedLDAModel(LDAModel):
    """What `em` gives."""

    class State(NamedTuple):
        topics: np.ndarray
        alpha: np.ndarray
        eta: float
        log_likelihood: float
        log_prior: float

    def toLocal(self) -> LocalLDAModel:
        return self._copyValues(LocalLDAModel(LocalLDAModel.State(*self._state[:3]))._resetUid(self.uid))

    def trainingLogLikelihood(self) -> float:
        """Of the training documents, given the topics and each document's shares of them."""
        return self._state.log_likelihood

    def logPrior(self) -> float:
        """Of the topics and of the training documents' shares of them, given the priors."""
        return self._state.log_prior

    def getCheckpointFiles(self) -> list[str]:
        """There are never any."""
        return []
