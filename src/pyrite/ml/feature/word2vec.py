"""Vectors for words, such that words in like contexts get like vectors."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks, Place
from pyrite.arrays.columns import computed
from pyrite.arrays.frames import frame_of
from pyrite.ml.core import attributes, draws
from pyrite.ml.core.builtin import BuiltinEstimator, BuiltinModel
from pyrite.ml.core.vector_arrays import (
    VECTOR,
    bad_column,
    dense,
    dense_vectors,
    items_of,
    refuse_nulls,
    row_matrix,
    vectors_of,
)
from pyrite.ml.feature.base import OneColumn
from pyrite.ml.feature.terms import Terms
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import above, at_least, param
from pyrite.ml.saving.readwrite import active_session
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import Vector
from pyrite.native.arrow import array_of
from pyrite.sql import DataFrame
from pyrite.sql import functions as f
from pyrite.storage.formats.arrays import offsets_of

_WORDS_IN_A_TASK = 1 << 23
_LEAST_RATE, _MOST_RATE = 1e-4, 2
"""As multiples of `stepSize`."""


class _Word2VecParams(
    OneColumn, shared.HasMaxIter, shared.HasStepSize, shared.HasSeed, defaults={"maxIter": 1, "stepSize": 0.025}
):
    vectorSize = param(int, "The size of the vectors.", 100, above(0))
    minCount = param(int, "A word that occurs less often gets no vector.", 5, at_least(0))
    windowSize = param(int, "How far a word's context reaches on either side.", 5, above(0))
    maxSentenceLength = param(int, "A longer sentence is cut into pieces of this many words.", 1000, above(0))
    numPartitions = param(int, "How many tasks train side by side. More are faster, but less exact.", 1, above(0))


class _Sentences(NamedTuple):
    lengths: np.ndarray
    words: np.ndarray


def _words_in(name: str, terms: Terms, column: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How many words each row has, how many of them are known, and their numbers."""
    refuse_nulls(column, name)
    rows, words = items_of(column)
    numbers = terms.positions(words)
    lengths, known = (np.bincount(each, minlength=len(column)) for each in (rows, rows[numbers >= 0]))
    return lengths, known, numbers[numbers >= 0]


def _sentences(name: str, terms: Terms, longest: int, column: pa.Array) -> _Sentences:
    _, known, words = _words_in(name, terms, column)
    pieces = -(-known // longest)
    lengths = np.full(pieces.sum(), longest)
    lengths[np.cumsum(pieces)[pieces > 0] - 1] = (known[pieces > 0] - 1) % longest + 1
    return _Sentences(lengths, words)


def _dealt(partitions: int, rounds: int, block: tuple[int, _Sentences]) -> Iterator[tuple[int, _Sentences]]:
    """A round's tasks are far apart in their numbers, so that different threads get them."""
    turn, (lengths, words) = block
    owners = np.repeat(np.arange(len(lengths)) % partitions, lengths)
    for partition in range(partitions):
        yield partition * rounds + turn, _Sentences(lengths[partition::partitions], words[owners == partition])


def _collected(task: int, pieces: list[_Sentences]) -> _Sentences | None:
    return _Sentences(*map(np.concatenate, zip(*pieces, strict=True))) if pieces else None


def _huffman(counts: list[int]) -> np.ndarray:
    """The `parents` of the kernel, from counts that never rise. Forks are made in the order of their weight."""
    words, weights = len(counts), list(counts)
    parents, next_word, next_fork = np.full(2 * words - 1, -1, np.int32), words - 1, words
    for fork in range(words - 1):
        weight = 0
        for side in (0, 1):
            if next_word >= 0 and (next_fork == len(weights) or weights[next_word] < weights[next_fork]):
                node, next_word = next_word, next_word - 1
            else:
                node, next_fork = next_fork, next_fork + 1
            parents[node], weight = 2 * fork + side, weight + weights[node]
        weights.append(weight)
    return parents


class _Round(NamedTuple):
    turn: int
    rounds: int
    window: int
    rates: tuple[float, float, float]
    """At its start, how far that falls until its end, and the least."""
    seed: int


def _trained(
    sentences: _Sentences | None, place: Place, weights: np.ndarray, parents: np.ndarray, round: _Round
) -> tuple[np.ndarray, np.ndarray] | None:
    """The rows of `weights` that it changes, and their new values. They are the words' and then the forks'."""
    from pyrite.arrays.jit import read_only
    from pyrite.ml.feature.word2vec_kernels import train

    if place.number % round.rounds != round.turn or sentences is None or not len(sentences.words):
        return None
    own, words, (rate, fall, least) = weights.copy(), (len(weights) + 1) // 2, round.rates
    state = int(draws.generator(round.seed, place.number).integers(1 << 62))
    given = offsets_of(sentences.lengths), read_only(sentences.words), read_only(parents), own[:words], own[words:]
    train(*given, round.window, rate, fall / len(sentences.words), least, state)
    rows = np.flatnonzero((own != weights).any(axis=1))
    return rows, own[rows]


class Word2Vec(_Word2VecParams, BuiltinEstimator["Word2VecModel"]):
    """Skip-gram with a hierarchical softmax, on a column of arrays of words."""

    def _fit(self, dataset: DataFrame) -> Word2VecModel:
        source, values = self._input(dataset), self._values
        text = dataset.select(source.words.alias("words"))
        counted = text.select(f.explode("words").alias("word")).dropna().groupBy("word").count()
        rows = counted.where(f.col("count") >= values.minCount).orderBy(f.desc("count"), "word").collect()
        if not rows:
            raise bad_column(source.name, f"has no word that occurs {values.minCount} times, as `minCount` demands")
        words, counts = map(list, zip(*rows, strict=True))
        with Blocks.of(text, partial(_sentences, source.name, Terms(words), values.maxSentenceLength)) as blocks:
            rounds = min(-(-sum(counts) // (values.numPartitions * _WORDS_IN_A_TASK)), len(blocks))
            count = len(blocks)
            with blocks.map(lambda block, place: (place.number * rounds // count, block), placed=True) as turns:
                tasks = turns.regroup(
                    partial(_dealt, values.numPartitions, rounds), values.numPartitions * rounds, _collected
                )
        with tasks:
            vectors = self._vectors(tasks, rounds, counts)
        return self._adopt(Word2VecModel(Word2VecModel.State(words, vectors)))

    def _vectors(self, tasks: Blocks[_Sentences | None], rounds: int, counts: list[int]) -> np.ndarray:
        """After each round, a vector is the mean of those of the tasks that changed it."""
        values, parents, draw = self._values, _huffman(counts), draws.generator(self._values.seed)
        weights = np.zeros((len(parents), values.vectorSize), np.float32)
        weights[: len(counts)] = (draw.random((len(counts), values.vectorSize), np.float32) - 0.5) / values.vectorSize
        # A mean of several tasks' changes is smaller than their sum, and less noisy, so they can take longer steps.
        rate = values.stepSize * min(values.numPartitions, _MOST_RATE)
        for step in range(steps := values.maxIter * rounds):
            rates = rate * (1 - step / steps), rate / steps, rate * _LEAST_RATE
            round = _Round(step % rounds, rounds, values.windowSize, rates, int(draw.integers(1 << 62)))
            changes = np.zeros((len(weights), 1), np.float32)
            for rows, changed in filter(None, tasks.each(_trained, weights, parents, round, placed=True)):
                changes[rows] += 1
                weights[rows] += (changed - weights[rows]) / changes[rows]
        if not np.isfinite(weights).all():
            raise IllegalArgumentException("The vectors grew without bound. Lower `stepSize`.")
        return weights[: len(counts)].copy()


class Word2VecModel(_Word2VecParams, BuiltinModel):
    """Gives each array of words the mean of their vectors. An unknown word counts as zeros."""

    class State(NamedTuple):
        words: list[str]
        vectors: np.ndarray

    _state: State

    def _facts(self) -> dict[str, Any]:
        return {"numWords": len(self._state.words), "vectorSize": self._state.vectors.shape[1]}

    def getVectors(self) -> DataFrame:
        """Each `word` and its `vector`."""
        schema = t.StructType().add("word", t.STRING).add("vector", VECTOR)
        words, vectors = self._state
        return frame_of(active_session(), schema, array_of(words, t.STRING), dense_vectors(vectors))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self._state.words)}

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.linalg.norm(self._state.vectors, axis=1)

    def _vector_of(self, word: str) -> np.ndarray:
        if word not in self._numbers:
            raise IllegalArgumentException(f"The word {word!r} is not in the vocabulary.")
        return self._state.vectors[self._numbers[word]]

    def findSynonymsArray(self, word: str | Vector, num: int) -> list[tuple[str, float]]:
        """The words that are most like a vector or another word, with the cosines of their angles to it."""
        if num < 1:
            raise IllegalArgumentException(f"The number of synonyms must be at least 1, not {num}.")
        words, vectors = self._state
        own = word if isinstance(word, str) else None
        vector = dense(row_matrix(word, vectors.shape[1]))[0] if own is None else self._vector_of(own)
        scales = self._lengths * np.linalg.norm(vector)
        cosines = vectors @ vector.astype(np.float32) / np.where(scales > 0, scales, 1)
        best = np.sort(np.argpartition(-cosines, min(num, len(words) - 1))[: num + 1])
        ranked = best[np.argsort(-cosines[best], kind="stable")]
        return [(words[n], float(cosines[n])) for n in ranked if words[n] != own][:num]

    def findSynonyms(self, word: str | Vector, num: int) -> DataFrame:
        """Each `word` and its `similarity`."""
        schema = t.StructType().add("word", t.STRING).add("similarity", t.DOUBLE, False)
        return active_session().createDataFrame(self.findSynonymsArray(word, num), schema)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        from scipy.sparse import csr_array

        source, terms, vectors = self._input(dataset), Terms(self._state.words), self._state.vectors
        name, count, size = source.name, len(self._state.words), vectors.shape[1]

        def means(column: pa.Array) -> pa.Array:
            lengths, known, words = _words_in(name, terms, column)
            uses = csr_array((np.ones(len(words), np.float32), words, offsets_of(known)), (len(column), count))
            filled = (uses @ vectors)[lengths > 0] / lengths[lengths > 0, None]
            if lengths.all():
                return dense_vectors(filled)
            columns = np.tile(np.arange(size), len(filled))
            return vectors_of(size, offsets_of((lengths > 0) * size), columns, filled.ravel(), lengths == 0)

        return self._with_output(dataset, computed(means, VECTOR, source.words), attributes.vector_metadata(size))
