"""Vectors for the words of an RDD of sentences."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

from pyrite.ml.feature import word2vec as ml
from pyrite.mllib import common
from pyrite.mllib.linalg import DenseVector, Vector
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.rdd.rdd import RDD


class Word2VecModel(common.Stored):
    def __init__(self, model: ml.Word2VecModel) -> None:
        self._model = model

    def transform(self, word: str) -> Vector:
        try:
            return DenseVector(self._model._vector_of(word).astype(float))
        except IllegalArgumentException as error:
            raise ValueError(str(error)) from None

    def findSynonyms(self, word: Any, num: int) -> Iterable[tuple[str, float]]:
        """The words that are most like a vector or another word, with the cosines of their angles to it."""
        return self._model.findSynonymsArray(word, num)

    def getVectors(self) -> dict[str, list[float]]:
        words, vectors = self._model._state
        return dict(zip(words, vectors.tolist(), strict=True))


class Word2Vec:
    def __init__(self) -> None:
        self.vectorSize = 100
        self.learningRate = 0.025
        self.numPartitions = 1
        self.numIterations = 1
        self.seed: int | None = None
        self.minCount = 5
        self.windowSize = 5

    def _with(self, **values: Any) -> Self:
        vars(self).update(values)
        return self

    def setVectorSize(self, vectorSize: int) -> Self:
        return self._with(vectorSize=vectorSize)

    def setLearningRate(self, learningRate: float) -> Self:
        return self._with(learningRate=learningRate)

    def setNumPartitions(self, numPartitions: int) -> Self:
        return self._with(numPartitions=numPartitions)

    def setNumIterations(self, numIterations: int) -> Self:
        return self._with(numIterations=numIterations)

    def setSeed(self, seed: int) -> Self:
        return self._with(seed=seed)

    def setMinCount(self, minCount: int) -> Self:
        return self._with(minCount=minCount)

    def setWindowSize(self, windowSize: int) -> Self:
        return self._with(windowSize=windowSize)

    def fit(self, data: RDD[Iterable[str]]) -> Word2VecModel:
        if not isinstance(data, RDD):
            raise TypeError(f"The data must be an RDD of lists of words, not {type(data).__name__}.")
        estimator = ml.Word2Vec(inputCol="words", stepSize=self.learningRate, maxIter=self.numIterations)
        for name in ("vectorSize", "numPartitions", "seed", "minCount", "windowSize"):
            estimator._set(**{name: getattr(self, name)})
        frame = common.rows_frame(data.map(lambda words: (list(words),)), words=t.ArrayType(t.STRING))
        return Word2VecModel(estimator.fit(frame))
