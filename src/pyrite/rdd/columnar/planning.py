"""Chooses the stages for a pipeline, from the shape of its input. From the first step that has none, it interprets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from pyrite.compiler.purity import could_change
from pyrite.compiler.shapes import Shape, Tensor, leaves_of
from pyrite.compiler.values import Unsupported
from pyrite.engine import task
from pyrite.engine.codec import Batched
from pyrite.rdd import sorting, summaries
from pyrite.rdd.columnar.columns import Columns
from pyrite.rdd.columnar.combining import Combine, Reduce
from pyrite.rdd.columnar.conversion import as_columns
from pyrite.rdd.columnar.segments import LINKS, Segment
from pyrite.rdd.columnar.shuffling import Route, Sample, Sort
from pyrite.rdd.columnar.sources import Objects
from pyrite.rdd.columnar.stages import Batches, Stage
from pyrite.rdd.columnar.summaries import Count, Select, Sum, Tally
from pyrite.rdd.operators import MergeByKey
from pyrite.rdd.partitioning import Partitioner
from pyrite.rdd.pipeline import Combiner, Kind, Step, interpreted

_LEAST_STEPS_OF_OBJECTS = 5
_FORGET = Step(Kind.MAP, lambda _: None)
"""Before a count, so that no record is built."""


class Plan(NamedTuple):
    stages: list[Stage]
    rest: Sequence[Step]
    refusal: Unsupported | None
    """Why the first of the rest is not compiled."""


def plan(shape: Shape, steps: Sequence[Step]) -> Plan:
    stages: list[Stage] = []
    rest, refusal = list(steps), None
    current: Shape | None = shape
    while rest and current is not None:
        try:
            stage = _stage(current, rest)
        except Unsupported as error:
            refusal = error
            break
        stages.append(stage)
        current, rest = stage.shape, rest[sum(step is not _FORGET for step in stage.steps) :]
    for position, stage in enumerate(stages):
        if could_change([step.function for step in rest], set(stage.read)):
            undone = [step for later in stages[position:] for step in later.steps if step is not _FORGET]
            return Plan(stages[:position], undone + rest, Unsupported("reads what a later function may change"))
    return Plan(stages, rest, refusal)


def _stage(shape: Shape, steps: Sequence[Step]) -> Stage:
    if row_wise := list(takewhile(lambda step: step.kind in LINKS, steps)):
        is_counted = [step.kind for step in steps[len(row_wise) :][:1]] == [Kind.COUNT]
        return Segment(shape, row_wise + [_FORGET] * is_counted)
    step = steps[0]
    match step:
        case Step(Kind.COUNT):
            return Count(step)
        case Step(Kind.REDUCE, merge):
            return Reduce(shape, [step], Combiner(None, merge))
        case Step(Kind.COMBINE, combiner):
            return Combine(shape, step, combiner, is_whole=False)
        case Step(_, MergeByKey(merge)):
            return Combine(shape, step, Combiner(None, merge), is_whole=True)
        case Step(_, sorting.SortPairs() as sort):
            return Sort(shape, step, sort)
        case Step(_, sorting.Survey() as survey):
            return Sample(shape, step, survey)
        case Step(_, summaries.Extremes() as extremes):
            return Select(shape, step, extremes)
        case Step(_, summaries.Fold(zero, merge)):
            return Reduce(shape, [step], Combiner(lambda record: merge(zero, record), merge))
        case Step(_, summaries.total):
            return Sum(step)
        case Step(_, summaries.tally):
            return Tally(shape, step)
        case Step(_, route) if isinstance(partitioner := getattr(route, "__self__", None), Partitioner):
            return Route(shape, step, partitioner)
    raise Unsupported("takes a whole partition")


def profitable(shape: Shape, steps: Sequence[Step], mode: str, are_objects: bool) -> Plan:
    """Without the stages that would cost more, in converting to and from Python's objects, than they save."""
    stages, rest, _ = whole = plan(shape, steps)
    if mode == "always" or any(isinstance(leaf, Tensor) for leaf in leaves_of(shape)):
        return whole
    is_keyed = any(isinstance(stage, Combine | Route | Sort) for stage in stages)
    if are_objects and stages and not is_keyed and len(steps) - len(rest) < _LEAST_STEPS_OF_OBJECTS:
        return Plan([], steps, Unsupported("does too little to pay for putting its records in columns"))
    # Lists are made sooner by the interpreter than from columns.
    if rest and stages and isinstance(last := stages[-1], Segment) and last.only_multiplies():
        return Plan(stages[:-1], [*last.steps, *rest], whole.refusal)
    return whole


def run(steps: Sequence[Step], mode: str, number: int, first: Any, batches: Batches) -> Iterator[Any]:
    """`first` is the first of the batches: `Columns`, or `Convertible`."""
    shape = first.shape if isinstance(first, Columns) else first.shape()
    stages, rest, _ = profitable(shape, steps, mode, isinstance(first, Objects)) if shape else Plan([], steps, None)
    if stages and (running := task.current()):
        running.metrics["compiled_steps"] += len(steps) - len(rest)
    for stage in stages:
        batches = stage.run(number, as_columns(batches))
    return interpreted(rest, number, Batched.of(batches))
