"""The search from end to end: features, the race, and the winner's fit on all rows."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pyrite.ml import feature
from pyrite.ml.auto import featurizing, racing
from pyrite.ml.auto.candidates import Shape, candidates_for
from pyrite.ml.auto.featurizing import FEATURES, PREFIX
from pyrite.ml.core import draws
from pyrite.ml.core.columns import column_of, field_of, number_column
from pyrite.ml.core.examples import Columns, Examples, Training
from pyrite.ml.core.expressions import present
from pyrite.ml.core.vector_arrays import bad_column
from pyrite.ml.pipeline import PipelineModel
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.sql import Column, DataFrame, Window
from pyrite.sql import functions as F

_LABEL, _RAW, _CLASS, _NAME = (PREFIX + name for name in ("label", "raw", "class", "name"))
_LEAST_ROWS = 2 * racing.FOLDS
_MOST_CLASSES = 1000
_MOST_HELD_OUT = 50_000
_LEAST_EXPECTED_IN_CLASS = 20


class Found(NamedTuple):
    model: PipelineModel
    """It adds `prediction` to a table with the same columns; a classifier adds `probability` too."""
    leaderboard: DataFrame
    """Each candidate that was tried, the winner first, with its held-out score over the rounds that it reached."""


def classify(
    df: DataFrame,
    label: str = "label",
    budget: float | None = None,
    *,
    features: Sequence[str] | None = None,
    metric: str = "accuracy",
    seed: int = 0,
) -> Found:
    """Predict the values of `label`, whatever their type. `probability` lists them in rising order.

    `budget` is in seconds, and `metric` is accuracy or logLoss. By default all other columns are features.
    """
    search = _Search(df, label, features, budget, seed, metric, ("accuracy", "logLoss"))
    kind = field_of(df, label).dataType
    if not isinstance(kind, t.AtomicType):
        raise bad_column(label, f"must have plain values, not {kind.simpleString()}")
    values = df.select(present(column_of(df, label), label, kind).alias("value")).distinct().orderBy("value")
    names = [name for (name,) in values.select(F.col("value").cast(t.STRING)).take(_MOST_CLASSES + 1)]
    if not 2 <= len(names) <= _MOST_CLASSES:
        raise bad_column(label, f"must have from 2 to {_MOST_CLASSES} different values. For numbers, use `regress`")
    numbering = feature.StringIndexerModel.from_labels(names, inputCol=_NAME, outputCol=_LABEL)
    labelled = numbering.transform(search.featurized.withColumn(_NAME, column_of(df, label).cast(t.STRING)))
    model, leaderboard = search.run(labelled, len(names), predictionCol=_CLASS, rawPredictionCol=_RAW)
    naming = feature.IndexToString(inputCol=_CLASS, outputCol=_NAME, labels=names)
    last = search.tidying([_RAW, _CLASS, _NAME], f"CAST({_NAME} AS {t.sql_name(kind)}) AS prediction")
    return Found(PipelineModel([*search.stages, model, naming, last]), leaderboard)


def regress(
    df: DataFrame,
    label: str = "label",
    budget: float | None = None,
    *,
    features: Sequence[str] | None = None,
    metric: str = "rmse",
    seed: int = 0,
) -> Found:
    """Predict a number.

    `budget` is in seconds, and `metric` is rmse or mae. By default all other columns are features.
    """
    search = _Search(df, label, features, budget, seed, metric, ("rmse", "mae"))
    number = number_column(df, label)
    if not df.where(number.isNull() | ~(F.abs(number) < math.inf)).isEmpty():
        raise bad_column(label, "has a NULL, NaN or an infinite value")
    model, leaderboard = search.run(search.featurized.withColumn(_LABEL, number), 0)
    return Found(PipelineModel([*search.stages, model, search.tidying([])]), leaderboard)


class _Search:
    def __init__(
        self,
        frame: DataFrame,
        label: str,
        features: Sequence[str] | None,
        budget: float | None,
        seed: int,
        metric: str,
        metrics: tuple[str, ...],
    ) -> None:
        if metric not in metrics:
            raise IllegalArgumentException(f"`metric` must be one of {', '.join(metrics)}, not {metric!r}.")
        if budget is not None and not budget > 0:
            raise IllegalArgumentException(f"`budget` must be a number of seconds above 0, not {budget!r}.")
        self._deadline = time.monotonic() + (budget or math.inf)
        self._metric, self._seed = metric, seed
        label = field_of(frame, label).name
        names = [name for name in frame.columns if name != label] if features is None else list(features)
        if label in names:
            raise bad_column(label, "is the label, so it can't be a feature too")
        if taken := [name for name in frame.columns if name in ("prediction", "probability")]:
            raise bad_column(taken[0], "has the name of one that the model adds. Rename it")
        recipe = featurizing.Recipe(frame, names, features is not None)
        self.stages, self.featurized, self._made = recipe.stages, recipe.frame, recipe.made

    def tidying(self, more: list[str], *added: str) -> Any:
        """The last stage, which drops the columns that only the stages needed."""
        kept = f"* EXCEPT ({', '.join(self._made + more)})"
        return feature.SQLTransformer(statement=f"SELECT {', '.join([kept, *added])} FROM __THIS__")

    def run(self, labelled: DataFrame, classes: int, **outputs: str) -> tuple[Any, DataFrame]:
        # Not the seed itself, which may be the one that made or sampled the table.
        place, sample = map(F.rand, draws.generator(self._seed).integers(1 << 62, size=2).tolist())
        rows = labelled.select(FEATURES, _LABEL, place.alias("place"), sample.alias("sample")).localCheckpoint()
        if (count := rows.count()) < _LEAST_ROWS:
            raise IllegalArgumentException(f"A search needs at least {_LEAST_ROWS} rows, and there are {count}.")
        rows, rounds = rows.withColumn("fold", _fold(count, classes)), racing.rounds_for(count)
        rows = rows.localCheckpoint() if count <= racing.MOST_ROWS_FOR_FOLDS else rows
        columns: dict[str, Any] = {"featuresCol": FEATURES, "labelCol": _LABEL, "seed": self._seed, **outputs}
        with ExitStack() as opened:

            @cache
            def part(condition: str) -> Training:
                return opened.enter_context(Training(rows.where(condition), Columns(FEATURES, _LABEL)))

            def split(fold: int, share: float) -> tuple[Training, Training]:
                return part(f"fold != {fold} AND sample < {share}"), part(f"fold = {fold}")

            race = racing.Race(split, self._metric, self._deadline, **columns)
            ranking = race.run(candidates_for(_shape(rows, split(0, rounds[0].share)[0], classes)), rounds)
        winner = ranking[0]
        # If time is short, it gets as many rows as there is time for, and at least those that it won with.
        share = max(race.seconds_left / max(winner.pace, 1e-9), rounds[winner.rounds - 1].share)
        model = winner.candidate.learner(**columns).fit(rows.where(F.col("sample") < share))
        return model._snapshot(), self._leaderboard(ranking)

    def _leaderboard(self, ranking: list[racing.Entry]) -> DataFrame:
        def row(entry: racing.Entry) -> tuple[Any, ...]:
            score = {"accuracy": 1 - entry.loss, "rmse": entry.loss**0.5}.get(self._metric, entry.loss)
            return entry.candidate.kind.__name__, json.dumps(entry.candidate.values), score, entry.rounds, entry.seconds

        schema = f"algorithm string, params string, {self._metric} double, rounds int, seconds double"
        return self.featurized.sparkSession.createDataFrame(list(map(row, ranking)), schema)


def _fold(count: int, classes: int) -> Column:
    """Few rows are dealt out evenly, class by class. Of many, only fold 0 is held out."""
    if count > racing.MOST_ROWS_FOR_FOLDS:
        return (F.col("place") >= min(1 / racing.FOLDS, _MOST_HELD_OUT / count)).cast(t.INT)
    return F.row_number().over(Window.orderBy(*[_LABEL] * bool(classes), "place")) % racing.FOLDS


def _is_sparse(block: Examples) -> bool:
    return not isinstance(block.x, np.ndarray)


def _shape(rows: DataFrame, sample: Training, classes: int) -> Shape:
    has_rare_class = bool(classes) and sample.class_weights.min() < _LEAST_EXPECTED_IN_CLASS
    is_counts = False
    if classes and all(sample.blocks.each(_is_sparse)):
        is_counts = rows.where(F.array_min(F.unwrap_udt(FEATURES)["values"]) < 0).isEmpty()
    return Shape(sample.size, classes, is_counts, has_rare_class, float(sample.label_moments.std[0]))
