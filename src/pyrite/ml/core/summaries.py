"""What all summaries of a model on a DataFrame have. They compute each figure when it is first asked for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

from pyrite.ml.core.builtin import BuiltinModel
from pyrite.model.tree import new_id
from pyrite.sql import DataFrame


class Summary:
    _NEEDS: Sequence[str] = ("predictionCol",)
    """The outputs that it reads. If the model leaves one out, it gets a name for the summary's sake."""

    def __init__(self, model: BuiltinModel, frame: DataFrame) -> None:
        self._model: Any = model._snapshot()
        self._frame = frame
        for name in self._NEEDS:
            if getattr(self._model._values, name) is None:
                self._model._set(**{name: f"{name.removesuffix('Col')}_{new_id()}"})

    @cached_property
    def predictions(self) -> DataFrame:
        return self._model.transform(self._frame)

    @property
    def predictionCol(self) -> str:
        return self._model._values.predictionCol

    @property
    def featuresCol(self) -> str:
        return self._model._values.featuresCol

    @property
    def labelCol(self) -> str:
        return self._model._values.labelCol

    @property
    def weightCol(self) -> str:
        return (self._model.hasParam("weightCol") and self._model._values.weightCol) or ""


class TrainingSummary(Summary):
    def __init__(self, model: BuiltinModel, frame: DataFrame, history: Sequence[float]) -> None:
        super().__init__(model, frame)
        self.objectiveHistory = list(map(float, history))
        """The objective at the start and after each iteration."""

    def __call__(self) -> Self:
        """In PySpark, `summary` is a method of some models and a property of others."""
        return self

    @property
    def totalIterations(self) -> int:
        return len(self.objectiveHistory) - 1
