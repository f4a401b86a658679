"""What users' own transformers and estimators derive from, as Pyrite's do."""

from __future__ import annotations

import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, Self, TypeVar

from pyrite.ml.param.params import ParamMap, Params
from pyrite.ml.param.shared import HasFeaturesCol, HasInputCol, HasLabelCol, HasOutputCol, HasPredictionCol
from pyrite.model.types import DataType, StructField, StructType
from pyrite.sql import DataFrame

M = TypeVar("M", bound="Transformer")
T = TypeVar("T")


def with_values(owner: Any, params: ParamMap | None) -> Any:
    """The object, or a copy of it with these values."""
    if not isinstance(params, dict | None):
        raise TypeError(f"`params` must be a dict from parameters to values, not {type(params).__name__}.")
    return owner.copy(params) if params else owner


class _Fits(Generic[M]):
    """Fits a model each time that it is asked. Several threads may share it."""

    def __init__(self, fit: Callable[[int], M], count: int) -> None:
        self._fit = fit
        self._numbers = iter(range(count))
        self._lock = threading.Lock()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[int, M]:
        with self._lock:
            number = next(self._numbers)
        return number, self._fit(number)


class Estimator(Params, Generic[M]):
    """Learns a model from a DataFrame. A subclass defines `_fit`."""

    @abstractmethod
    def _fit(self, dataset: DataFrame) -> M: ...

    def fit(self, dataset: DataFrame, params: ParamMap | Sequence[ParamMap] | None = None) -> Any:
        """A model; or, given a list of dicts of values, one for each."""
        if isinstance(params, list | tuple):
            models = dict(self.fitMultiple(dataset, params))
            return [models[number] for number in range(len(params))]
        return with_values(self, params)._fit(dataset)  # type: ignore[arg-type]

    def fitMultiple(self, dataset: DataFrame, paramMaps: Sequence[ParamMap]) -> Iterator[tuple[int, M]]:
        """Each dict's position and model. The iterator is safe in threads."""
        estimator = self.copy()
        return _Fits(lambda number: estimator.fit(dataset, paramMaps[number]), len(paramMaps))


class Transformer(Params):
    """Turns one DataFrame into another. A subclass defines `_transform`."""

    @abstractmethod
    def _transform(self, dataset: DataFrame) -> DataFrame: ...

    def transform(self, dataset: DataFrame, params: ParamMap | None = None) -> DataFrame:
        return with_values(self, params)._transform(dataset)


class Model(Transformer):
    """A transformer that an estimator has fitted."""


class UnaryTransformer(HasInputCol, HasOutputCol, Transformer):
    """Applies a Python function to each value of a column."""

    def setInputCol(self, value: str) -> Self:
        return self._set(inputCol=value)

    def setOutputCol(self, value: str) -> Self:
        return self._set(outputCol=value)

    @abstractmethod
    def createTransformFunc(self) -> Callable[..., Any]: ...

    @abstractmethod
    def outputDataType(self) -> DataType: ...

    @abstractmethod
    def validateInputType(self, inputType: DataType) -> None: ...

    def transformSchema(self, schema: StructType) -> StructType:
        self.validateInputType(schema[self.getOrDefault("inputCol")].dataType)
        if (name := self.getOrDefault("outputCol")) in schema.names:
            raise ValueError(f"There is a column `{name}` already.")
        return StructType([*schema.fields, StructField(name, self.outputDataType(), nullable=False)])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        from pyrite.sql.functions import udf

        self.transformSchema(dataset.schema)
        function = udf(self.createTransformFunc(), self.outputDataType())
        return dataset.withColumn(self.getOrDefault("outputCol"), function(dataset[self.getOrDefault("inputCol")]))


class _PredictorParams(HasLabelCol, HasFeaturesCol, HasPredictionCol):
    def setLabelCol(self, value: str) -> Self:
        return self._set(labelCol=value)

    def setFeaturesCol(self, value: str) -> Self:
        return self._set(featuresCol=value)

    def setPredictionCol(self, value: str) -> Self:
        return self._set(predictionCol=value)


class Predictor(Estimator[M], _PredictorParams):
    """An estimator that learns to predict a label from features."""


class PredictionModel(Model, _PredictorParams, Generic[T]):
    """A model that predicts a label from features."""

    @property
    @abstractmethod
    def numFeatures(self) -> int: ...

    @abstractmethod
    def predict(self, value: T) -> float: ...
