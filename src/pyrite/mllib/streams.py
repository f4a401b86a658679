"""The base of the algorithms that learn from a stream, a batch at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD
    from pyrite.sql import DataFrame
    from pyrite.streaming import DStream


class StreamLearner(ABC):
    _STARTERS: str
    """The methods that give it its first model."""
    _model: Any = None

    @abstractmethod
    def _learn(self, batch: RDD[Any] | DataFrame) -> None: ...

    def latestModel(self) -> Any:
        return self._model

    def _check_ready(self) -> None:
        if self._model is None:
            raise ValueError(f"Call {self._STARTERS} first.")

    def update(self, batch: RDD[Any] | DataFrame) -> Self:
        """Learn from one batch: an RDD, or a DataFrame as `foreachBatch` gives."""
        self._check_ready()
        self._learn(batch)
        return self

    def trainOn(self, dstream: DStream[Any]) -> None:
        self._check_ready()
        dstream.foreachRDD(lambda batch: self.update(batch))

    def predictOn(self, dstream: DStream[Any]) -> DStream[Any]:
        """Each batch is predicted by the model as it is then."""
        self._check_ready()
        return dstream.transform(lambda vectors: self._model.predict(vectors))

    def predictOnValues(self, dstream: DStream[Any]) -> DStream[Any]:
        self._check_ready()
        return dstream.transform(lambda pairs: pairs.mapValues(self._model.predict))
