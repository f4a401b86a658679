"""Chains of transformers and estimators."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple, Self

from pyrite.ml.base import Estimator, Model, Transformer
from pyrite.ml.core.builtin import Builtin, BuiltinEstimator
from pyrite.ml.param.declaration import param
from pyrite.ml.param.params import ParamMap, Params
from pyrite.sql import DataFrame

__all__ = ["Pipeline", "PipelineModel"]


class Pipeline(BuiltinEstimator[Any]):
    """Fits each estimator among its stages on what the stages before it give."""

    stages = param(object, "The transformers and estimators, in order.")

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        stages = self._checked_stages()
        fitted: list[Transformer] = []
        for number, stage in enumerate(stages):
            fitted.append(stage if isinstance(stage, Transformer) else stage.fit(dataset))
            if _has_estimator(stages[number + 1 :]):
                dataset = fitted[-1].transform(dataset)
        return PipelineModel(fitted)

    def _checked_stages(self) -> list[Any]:
        stages = list(self._required("stages"))
        for stage in stages:
            if not isinstance(stage, Estimator | Transformer):
                raise TypeError(f"A stage must be an Estimator or a Transformer, not {type(stage).__name__}.")
        return stages

    def fitMultiple(self, dataset: DataFrame, paramMaps: Sequence[ParamMap]) -> Iterator[tuple[int, Any]]:
        """Each dict's position and model. Stages are fitted once for all dicts that agree up to them."""
        if type(self) is not Pipeline or any(self.getParam("stages") in values for values in paramMaps):
            return super().fitMultiple(dataset, paramMaps)
        stages, finished = self._checked_stages(), []
        branches = [_Branch([], dataset, list(range(len(paramMaps))))]
        while branches:
            branch = branches.pop()
            if rest := stages[len(branch.fitted) :]:
                branches += branch.grown(rest, paramMaps)
            else:
                finished += [(number, PipelineModel(branch.fitted)) for number in branch.numbers]
        return iter(finished)

    def copy(self, extra: ParamMap | None = None) -> Self:
        """The stages are copied too, each with its own values of `extra`."""
        twin = super().copy(extra)
        stages = twin._values.stages
        return twin if stages is None else twin._set(stages=[stage.copy(extra) for stage in stages])


def _has_estimator(stages: Sequence[Any]) -> bool:
    return not all(isinstance(stage, Transformer) for stage in stages)


class _Branch(NamedTuple):
    """The first stages, as some of the dicts have them."""

    fitted: list[Transformer]
    output: DataFrame
    numbers: list[int]

    def grown(self, rest: Sequence[Any], grid: Sequence[ParamMap]) -> Iterator[_Branch]:
        stage, owners = rest[0], _ids_within(rest[0])
        groups: dict[frozenset[Any], list[int]] = {}
        for number in self.numbers:
            own = [(param, value) for param, value in grid[number].items() if param.parent in owners]
            key = frozenset((param, value if isinstance(value, str | float) else id(value)) for param, value in own)
            groups.setdefault(key, []).append(number)
        choices = [grid[numbers[0]] for numbers in groups.values()]
        made = stage.fit(self.output, choices) if isinstance(stage, Estimator) else map(stage.copy, choices)
        for transformer, numbers in zip(made, groups.values(), strict=True):
            output = transformer.transform(self.output) if _has_estimator(rest[1:]) else self.output
            yield _Branch([*self.fitted, transformer], output, numbers)


def _ids_within(value: Any) -> set[str]:
    """Of a stage, and of all that it holds."""
    if isinstance(value, Params):
        return {value.uid} | _ids_within([*value.extractParamMap().values(), *vars(value).values()])
    return {id for item in value for id in _ids_within(item)} if isinstance(value, list | tuple) else set()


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
