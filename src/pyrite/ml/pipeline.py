"""Chains of transformers and estimators."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

from pyrite.ml.base import Estimator, Model, Transformer
from pyrite.ml.core.builtin import Builtin, BuiltinEstimator
from pyrite.ml.param.declaration import param
from pyrite.ml.param.params import ParamMap
from pyrite.sql import DataFrame

__all__ = ["Pipeline", "PipelineModel"]


class Pipeline(BuiltinEstimator[Any]):
    """Fits each estimator among its stages on what the stages before it give."""

    stages = param(object, "The transformers and estimators, in order.")

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        stages = list(self._required("stages"))
        for stage in stages:
            if not isinstance(stage, Estimator | Transformer):
                raise TypeError(f"A stage must be an Estimator or a Transformer, not {type(stage).__name__}.")
        fitted: list[Transformer] = []
        for number, stage in enumerate(stages):
            fitted.append(stage if isinstance(stage, Transformer) else stage.fit(dataset))
            if not all(isinstance(later, Transformer) for later in stages[number + 1 :]):
                dataset = fitted[-1].transform(dataset)
        return PipelineModel(fitted)

    def copy(self, extra: ParamMap | None = None) -> Self:
        """The stages are copied too, each with its own values of `extra`."""
        twin = super().copy(extra)
        stages = twin._values.stages
        return twin if stages is None else twin._set(stages=[stage.copy(extra) for stage in stages])


class PipelineModel(Builtin, Model):
    def __init__(self, stages: Sequence[Transformer]) -> None:
        super().__init__()
        self.stages = list(stages)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return reduce(lambda frame, stage: stage.transform(frame), self.stages, dataset)

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        twin.stages = [stage.copy(extra) for stage in self.stages]
        return twin

    def _stored_state(self) -> dict[str, Any]:
        return {"stages": self.stages}

    @classmethod
    def _from_stored_state(cls, fields: dict[str, Any]) -> Self:
        return cls(**fields)
