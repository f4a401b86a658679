"""The two ways to learn topics, and what a set of topics says of documents.

A matrix of topics has a row for each term. `alpha` is the prior of a document's topics, and `eta` of a topic's terms.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import digamma, gammaln, polygamma

from pyrite.arrays import Blocks, Place, added
from pyrite.arrays.jit import read_only
from pyrite.ml.clustering.topic_kernels import infer
from pyrite.ml.core import draws
from pyrite.ml.core.vector_arrays import Matrix, VectorArray, bad_column


def documents_of(name: str, size: int | None, array: pa.Array) -> Matrix:
    """Sparse, with no stored zeros."""
    vectors = VectorArray(array, name)
    documents = vectors.sparse(size).copy()
    vectors.check_numbers()
    if (documents.data < 0).any():
        raise bad_column(name, "has a negative count")
    if ((documents.indices < 0) | (documents.indices >= documents.shape[1])).any():
        raise bad_column(name, "has a sparse vector with an index beyond its size")
    documents.eliminate_zeros()
    return documents


def _expected_logs(concentrations: np.ndarray, axis: int) -> np.ndarray:
    """Of the shares that Dirichlet distributions give."""
    return digamma(concentrations) - digamma(concentrations.sum(axis=axis, keepdims=True))


class Inference(NamedTuple):
    weights: np.ndarray
    """Of each topic for each term."""
    prior: np.ndarray
    is_variational: bool
    log_scales: np.ndarray
    """Of what each term's weights were divided by, lest they all be too small for a double."""

    @classmethod
    def variational(cls, topics: np.ndarray, alpha: np.ndarray) -> Inference:
        logs = _expected_logs(topics, 0)
        highest = logs.max(axis=1)
        return cls(np.exp(logs - highest[:, None]), alpha, True, highest)

    @classmethod
    def most_probable(cls, counts: np.ndarray, alpha: np.ndarray, eta: float) -> Inference:
        smoothed = counts + (eta - 1)
        return cls(smoothed / smoothed.sum(axis=0), alpha - 1, False, np.zeros(len(counts)))

    def mixes(self, documents: Matrix, credits: np.ndarray | None = None) -> tuple[np.ndarray, float]:
        """See `infer`."""
        mixes = np.empty((documents.shape[0], len(self.prior)))
        starts, terms = read_only(documents.indptr, np.int32), read_only(documents.indices, np.int32)
        counts, weights, prior = map(read_only, (documents.data, self.weights, self.prior))
        credits = mixes[:0] if credits is None else credits
        score = infer(starts, terms, counts, weights, prior, self.is_variational, mixes, credits)
        return mixes, score + float(documents.data @ self.log_scales[documents.indices])

    def distributions(self, documents: Matrix) -> np.ndarray:
        """Zeros for an empty document."""
        mixes, has_terms = self.mixes(documents)[0], _has_terms(documents)[:, None]
        return np.divide(mixes, mixes.sum(axis=1, keepdims=True), out=np.zeros_like(mixes), where=has_terms)


def _has_terms(documents: Matrix) -> np.ndarray:
    return np.diff(documents.indptr) > 0


class _Evidence(NamedTuple):
    """From some documents that are not empty."""

    credits: np.ndarray
    documents: int
    log_shares: np.ndarray
    """The sum of the logarithms of each topic's share, or of their expectations."""
    score: float


def _evidence(
    visits: Iterator[tuple[Matrix, Place]], inference: Inference, rate: float, seed: int, step: int
) -> _Evidence:
    credits, sums = np.zeros(inference.weights.shape), (0, np.zeros(len(inference.prior)), 0.0)
    for documents, place in visits:
        is_taken = _has_terms(documents) & (draws.uniforms(seed, place.start, documents.shape[0], 1, step) < rate)
        mixes, score = inference.mixes(documents if is_taken.all() else documents[is_taken], credits)
        logs = _expected_logs(mixes, 1) if inference.is_variational else np.log(mixes / mixes.sum(axis=1)[:, None])
        sums = added(sums, (len(mixes), logs.sum(axis=0), score))
    return _Evidence(credits, *sums)


def _gathered(blocks: Blocks[Matrix], inference: Inference, rate: float = 1, seed: int = 0, step: int = 0) -> _Evidence:
    return reduce(added, blocks.by_task(_evidence, inference, rate, seed, step))


class Schedule(NamedTuple):
    rate: float
    offset: float
    decay: float
    learns_alpha: bool


def online(
    blocks: Blocks[Matrix], size: int, alpha: np.ndarray, eta: float, max_iter: int, seed: int, schedule: Schedule
) -> tuple[np.ndarray, np.ndarray]:
    """The topics and `alpha`, by the stochastic variational inference of Hoffman, Blei and Bach."""
    topics = draws.generator(seed, 0).gamma(100, 1 / 100, (size, len(alpha)))
    scale, updates = blocks.num_rows / math.ceil(schedule.rate * blocks.num_rows), 0
    for step in range(max_iter):
        found = _gathered(blocks, Inference.variational(topics, alpha), schedule.rate, seed, step)
        if not found.documents:
            continue
        updates += 1
        pace = (schedule.offset + updates) ** -schedule.decay
        topics += pace * (found.credits * scale + eta - topics)
        if schedule.learns_alpha and (stepped := alpha + pace * _newton_step(alpha, found)).min() > 0:
            alpha = stepped
    return topics, alpha


def _newton_step(alpha: np.ndarray, found: _Evidence) -> np.ndarray:
    """The Hessian is a diagonal matrix plus a constant one."""
    with np.errstate(all="ignore"):  # A prior of 0 gives NaN, and so stays.
        slopes, diagonal = found.log_shares / found.documents - _expected_logs(alpha, 0), -polygamma(1, alpha)
        common = (slopes / diagonal).sum() / (1 / polygamma(1, alpha.sum()) + (1 / diagonal).sum())
        return (common - slopes) / diagonal


def expectation_maximisation(
    blocks: Blocks[Matrix], size: int, alpha: np.ndarray, eta: float, max_iter: int, seed: int
) -> tuple[np.ndarray, float, float]:
    """Each term's count in each topic, the log-likelihood of the documents, and the logarithm of the prior.

    The documents' topics are solved anew in each iteration, so nothing is kept for each document.
    """
    totals = blocks.sum(lambda documents: documents.sum(axis=0))
    counts = draws.generator(seed, 0).dirichlet(np.full(len(alpha), 10.0), size) * totals[:, None]
    for _ in range(max_iter):
        counts = _gathered(blocks, Inference.most_probable(counts, alpha, eta)).credits
    found = _gathered(blocks, inference := Inference.most_probable(counts, alpha, eta))
    log_prior = (eta - 1) * np.log(inference.weights[totals > 0]).sum() + (alpha - 1) @ found.log_shares
    return counts, found.score, float(log_prior)


def _dirichlet_terms(concentrations: np.ndarray, prior: np.ndarray) -> float:
    """Less the divergence from the prior, summed over Dirichlet distributions with a row each."""
    pull = ((prior - concentrations) * _expected_logs(concentrations, 1)).sum()
    theirs = gammaln(concentrations).sum() - gammaln(concentrations.sum(axis=1)).sum()
    return pull + theirs - len(concentrations) * (gammaln(prior).sum() - gammaln(prior.sum()))


def _document_bound(documents: Matrix, inference: Inference) -> tuple[float, float]:
    mixes, score = inference.mixes(documents[_has_terms(documents)])
    return score + _dirichlet_terms(mixes, inference.prior), documents.data.sum()


def bound(blocks: Blocks[Matrix], topics: np.ndarray, alpha: np.ndarray, eta: float) -> tuple[float, float]:
    """The variational lower bound on the log-likelihood, and the number of tokens."""
    of_documents, tokens = blocks.sum(_document_bound, Inference.variational(topics, alpha))
    return float(of_documents + _dirichlet_terms(topics.T, np.full(len(topics), eta))), float(tokens)
