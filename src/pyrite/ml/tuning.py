"""Choosing parameters by validation."""

from __future__ import annotations

import itertools
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import numpy as np

from pyrite.ml.base import Model, Transformer
from pyrite.ml.core.builtin import Builtin, BuiltinEstimator
from pyrite.ml.core.columns import typed_column
from pyrite.ml.core.vector_arrays import bad_column
from pyrite.ml.param.declaration import at_least, between, param
from pyrite.ml.param.params import Param, ParamMap
from pyrite.ml.param.shared import HasCollectSubModels, HasParallelism, HasSeed
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.tree import new_id
from pyrite.model.types import IntegralType
from pyrite.rdd.jobs import inheritable_thread_target
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F

__all__ = [
    "CrossValidator",
    "CrossValidatorModel",
    "ParamGridBuilder",
    "TrainValidationSplit",
    "TrainValidationSplitModel",
]


class ParamGridBuilder:
    """Builds every combination of some parameters' values."""

    def __init__(self) -> None:
        self._grid: dict[Param[Any], list[Any]] = {}

    def addGrid(self, param: Param[Any], values: Iterable[Any]) -> Self:
        if not isinstance(param, Param):
            raise TypeError(f"{param!r} is not a parameter, such as `lr.regParam`.")
        self._grid[param] = list(map(param.typeConverter, values))
        return self

    def baseOn(self, *args: Any) -> Self:
        """Fix parameters, given as a dict or as pairs."""
        for fixed, value in args[0].items() if args and isinstance(args[0], dict) else args:
            self.addGrid(fixed, [value])
        return self

    def build(self) -> list[ParamMap]:
        return [dict(zip(self._grid, values, strict=True)) for values in itertools.product(*self._grid.values())]


class _ValidatorParams(Builtin, HasSeed):
    estimator = param(object, "What is fitted.")
    estimatorParamMaps = param(object, "The dicts of values to try.")
    evaluator = param(object, "What measures each model.")

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        nested = [name for name in ("estimator", "evaluator") if twin.isSet(name)]
        return twin._set(**{name: twin.getOrDefault(name).copy(extra) for name in nested})


class _FoldParams(_ValidatorParams):
    numFolds = param(int, "How many parts the rows are divided into.", 3, at_least(2))
    foldCol = param(str, "The column of each row's part, from 0. Without one the parts are random.", "")


class _SplitParams(_ValidatorParams):
    trainRatio = param(float, "The share of the rows that is trained on.", 0.75, between(0, 1))


class _Validator(_ValidatorParams, BuiltinEstimator[Any], HasParallelism, HasCollectSubModels):
    @abstractmethod
    def _held_out(self, draw: Column) -> list[Column]:
        """For each round, the condition for the rows that it validates on."""

    def _draw(self, dataset: DataFrame) -> Column:
        return F.rand(self._values.seed)

    def _validated(self, dataset: DataFrame) -> tuple[np.ndarray, list[list[Transformer]] | None]:
        """The metrics, with a row for each round and a column for each dict; and the models, if they are wanted."""
        if not self._required("estimatorParamMaps"):
            raise IllegalArgumentException("`estimatorParamMaps` is empty. ParamGridBuilder().build() has one entry.")
        name = f"draw{new_id()}"
        # Stored, so that no row can fall on both sides.
        rows = dataset.withColumn(name, self._draw(dataset)).localCheckpoint()
        self._check_draws(rows.select(name))
        sides = [(rows.where(~each).drop(name), rows.where(each).drop(name)) for each in self._held_out(F.col(name))]
        metrics, models = zip(*[self._round(*pair) for pair in sides], strict=True)
        return np.array(metrics), list(models) if self._values.collectSubModels else None

    def _check_draws(self, draws: DataFrame) -> None:
        """Those that the user gave may be wrong."""

    def _round(self, train: DataFrame, held_out: DataFrame) -> tuple[list[float], list[Any]]:
        grid, evaluator = self._values.estimatorParamMaps, self._required("evaluator")
        fits = self._required("estimator").fitMultiple(train, grid)

        def measure_next(_: object) -> tuple[int, float, Any]:
            number, model = next(fits)
            metric = evaluator.evaluate(model.transform(held_out, grid[number]))
            return number, metric, model if self._values.collectSubModels else None

        if self._values.parallelism == 1:
            results = list(map(measure_next, grid))
        else:
            with ThreadPoolExecutor(self._values.parallelism) as pool:
                results = list(pool.map(inheritable_thread_target(measure_next), grid))
        results.sort(key=lambda result: result[0])
        return [metric for _, metric, _ in results], [model for _, _, model in results]

    def _best(self, dataset: DataFrame, metrics: np.ndarray) -> Transformer:
        """Fitted on all rows. A metric that is NaN never wins over a number."""
        scores = metrics if self._values.evaluator.isLargerBetter() else -metrics
        best = int(np.where(np.isnan(scores), -np.inf, scores).argmax())
        return self._values.estimator.fit(dataset, self._values.estimatorParamMaps[best])


class CrossValidator(_FoldParams, _Validator):
    """Validates on each of several parts of the rows in turn, and fits the best values on all of them."""

    def _draw(self, dataset: DataFrame) -> Column:
        name = self._values.foldCol
        return typed_column(dataset, name, IntegralType, "integers") if name else super()._draw(dataset)

    def _check_draws(self, draws: DataFrame) -> None:
        name, count = self._values.foldCol, self._values.numFolds
        if name and {fold for (fold,) in draws.distinct().take(count + 1)} != set(range(count)):
            raise bad_column(name, f"must have each number from 0 to {count - 1}, and no other value")

    def _held_out(self, draw: Column) -> list[Column]:
        folds, width = range(self._values.numFolds), 1 / self._values.numFolds
        if self._values.foldCol:
            return [draw == fold for fold in folds]
        return [(draw >= fold * width) & (draw < (fold + 1) * width) for fold in folds]

    def _fit(self, dataset: DataFrame) -> CrossValidatorModel:
        metrics, models = self._validated(dataset)
        means, spreads = metrics.mean(axis=0), metrics.std(axis=0)
        return self._copyValues(
            CrossValidatorModel(self._best(dataset, means), means.tolist(), models, spreads.tolist())
        )


class TrainValidationSplit(_SplitParams, _Validator):
    """Validates on one random part of the rows, and fits the best values on all of them."""

    def _held_out(self, draw: Column) -> list[Column]:
        return [draw >= self._values.trainRatio]

    def _fit(self, dataset: DataFrame) -> TrainValidationSplitModel:
        (metrics,), models = self._validated(dataset)
        return self._copyValues(
            TrainValidationSplitModel(self._best(dataset, metrics), metrics.tolist(), models[0] if models else None)
        )


class _Chosen(_ValidatorParams, Model):
    _METRICS: tuple[str, ...]

    def __init__(self, bestModel: Transformer, subModels: Any) -> None:
        super().__init__()
        self.bestModel = bestModel
        self.subModels = subModels

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self.bestModel.transform(dataset)

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        twin.bestModel, twin.subModels = self.bestModel.copy(extra), _copied(self.subModels)
        vars(twin).update({name: list(getattr(self, name)) for name in self._METRICS})
        return twin

    def _stored_state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("bestModel", "subModels", *self._METRICS)}

    @classmethod
    def _from_stored_state(cls, fields: dict[str, Any]) -> Self:
        return cls(**fields)


def _copied(models: Any) -> Any:
    return list(map(_copied, models)) if isinstance(models, list) else models and models.copy()


class CrossValidatorModel(_FoldParams, _Chosen):
    """The metrics are in the order of `estimatorParamMaps`. `subModels` has a list for each fold."""

    _METRICS = ("avgMetrics", "stdMetrics")

    def __init__(
        self,
        bestModel: Transformer,
        avgMetrics: Sequence[float] | None = None,
        subModels: list[list[Transformer]] | None = None,
        stdMetrics: Sequence[float] | None = None,
    ) -> None:
        super().__init__(bestModel, subModels)
        self.avgMetrics = avgMetrics or []
        self.stdMetrics = stdMetrics or []


class TrainValidationSplitModel(_SplitParams, _Chosen):
    """The metrics are in the order of `estimatorParamMaps`."""

    _METRICS = ("validationMetrics",)

    def __init__(
        self,
        bestModel: Transformer,
        validationMetrics: Sequence[float] | None = None,
        subModels: list[Transformer] | None = None,
    ) -> None:
        super().__init__(bestModel, subModels)
        self.validationMetrics = validationMetrics or []
