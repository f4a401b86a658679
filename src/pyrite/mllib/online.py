"""A Hoeffding tree that keeps up with a stream. Spark has none."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyrite.ml.online import HoeffdingTreeClassifier, HoeffdingTreeModel
from pyrite.mllib.common import over, points_frame
from pyrite.mllib.streams import StreamLearner

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD
    from pyrite.sql import DataFrame
    from pyrite.streaming import DStream


class StreamingHoeffdingTree(StreamLearner):
    """It starts with an estimator, or goes on from a model. Until it has a model, it predicts class 0."""

    def __init__(self, start: HoeffdingTreeClassifier | HoeffdingTreeModel | None = None) -> None:
        self._start = start or HoeffdingTreeClassifier()
        self._model = start if isinstance(start, HoeffdingTreeModel) else None

    def _check_ready(self) -> None:
        """It always is."""

    def _learn(self, batch: RDD[Any] | DataFrame) -> None:
        frame = points_frame(batch)
        if self._model is not None:
            self._model = self._model.update(frame)
        elif not frame.isEmpty():
            self._model = self._start.fit(frame)

    def predictOn(self, dstream: DStream[Any]) -> DStream[Any]:
        return dstream.transform(lambda vectors: self._predictions(vectors))

    def predictOnValues(self, dstream: DStream[Any]) -> DStream[Any]:
        return dstream.transform(lambda pairs: pairs.keys().zip(self._predictions(pairs.values())))

    def _predictions(self, vectors: RDD[Any]) -> RDD[float]:
        if (model := self._model) is None:
            return vectors.map(lambda _: 0.0)
        forest = model._forest  # The workers need no observations.
        return over(vectors, lambda x: forest.predictions[forest.leaves(x)[:, 0]], model.numFeatures)
