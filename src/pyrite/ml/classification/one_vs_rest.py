"""Many classes, from a classifier for two."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from pyrite.ml.base import Model, _PredictorParams
from pyrite.ml.core import attributes
from pyrite.ml.core.builtin import Builtin, BuiltinEstimator
from pyrite.ml.core.columns import Output, number_column, vector_column, with_computed
from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.prediction import ClassificationModel, as_column, checked_features
from pyrite.ml.core.vector_arrays import VectorArray
from pyrite.ml.param.declaration import param
from pyrite.ml.param.params import ParamMap
from pyrite.ml.param.shared import HasParallelism, HasRawPredictionCol, HasWeightCol
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.tree import new_id
from pyrite.rdd.jobs import inheritable_thread_target
from pyrite.sql import DataFrame
from pyrite.sql.functions import col

_OUTPUTS = ("predictionCol", "rawPredictionCol", "probabilityCol", "leafCol")


class _OneVsRestParams(Builtin, _PredictorParams, HasRawPredictionCol, HasWeightCol):
    classifier = param(object, "The classifier for two classes.")

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        return twin._set(classifier=twin._values.classifier and twin._values.classifier.copy(extra))


def _values_for(owner: Any, **values: Any) -> ParamMap:
    return {owner.getParam(name): value for name, value in values.items() if value is not None and owner.hasParam(name)}


class OneVsRest(_OneVsRestParams, BuiltinEstimator[Any], HasParallelism):
    """Fits a model for each class against all others. The one with the highest score wins."""

    def _fit(self, dataset: DataFrame) -> OneVsRestModel:
        values, classifier = self._values, self._required("classifier")
        if values.weightCol and not classifier.hasParam("weightCol"):
            raise IllegalArgumentException(f"`weightCol` is set, but {type(classifier).__name__} takes no weights.")
        with Training(dataset, Columns.of(self)) as data:
            classes = len(data.class_weights)
        is_it = f"label{new_id()}"
        chosen = _values_for(classifier, labelCol=is_it, featuresCol=values.featuresCol, weightCol=values.weightCol)
        two_classes = attributes.Attribute(attributes.NOMINAL, num_values=2).metadata()

        def fit(label: int) -> Any:
            binary = (number_column(dataset, values.labelCol) == label).cast(t.DOUBLE)
            return classifier.fit(dataset.withColumn(is_it, binary.alias(is_it, metadata=two_classes)), chosen)

        with ThreadPoolExecutor(values.parallelism) as pool:
            models = (map if values.parallelism == 1 else pool.map)(inheritable_thread_target(fit), range(classes))
            return self._copyValues(OneVsRestModel(list(models)))


def _combined(scores: Sequence[np.ndarray]) -> list[Any]:
    raw = np.stack([each[:, 1] for each in scores], axis=1)
    return [partial(as_column, raw), as_column(raw.argmax(axis=1))]


class OneVsRestModel(_OneVsRestParams, Model):
    def __init__(self, models: Sequence[Any]) -> None:
        super().__init__()
        self.models = list(models)

    @property
    def numClasses(self) -> int:
        return len(self.models)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        values = self._values
        outputs = Output(values.rawPredictionCol), Output(values.predictionCol, t.DOUBLE)
        if not all(type(model)._transform is ClassificationModel._transform for model in self.models):
            return self._through_columns(dataset, outputs)
        models, name = [model._snapshot() for model in self.models], values.featuresCol

        def compute(features: pa.Array) -> list[Any]:
            x = checked_features(features, name, models[0].numFeatures)
            return _combined([model._raw(x) for model in models])

        return with_computed(dataset, compute, [vector_column(dataset, name)], outputs)

    def _through_columns(self, dataset: DataFrame, outputs: Sequence[Output]) -> DataFrame:
        """For users' own models, which only `transform` can ask."""
        values, scored = self._values, dataset
        names = [f"scores{new_id()}" for _ in self.models]
        for model, name in zip(self.models, names, strict=True):
            only_scores = dict.fromkeys(_OUTPUTS, "") | {"rawPredictionCol": name, "featuresCol": values.featuresCol}
            scored = model.transform(scored, _values_for(model, **only_scores))

        def combine(*scores: pa.Array) -> list[Any]:
            return _combined([VectorArray(each, "rawPrediction").dense(2) for each in scores])

        return with_computed(scored, combine, list(map(col, names)), outputs).drop(*names)

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        twin.models = [model.copy(extra) for model in self.models]
        return twin

    def _stored_state(self) -> dict[str, Any]:
        return {"models": self.models}

    @classmethod
    def _from_stored_state(cls, fields: dict[str, Any]) -> Self:
        return cls(**fields)
