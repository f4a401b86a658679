"""Chooses how each column becomes features, from its type and one look at its values."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

from pyrite.ml import feature
from pyrite.ml.core.columns import field_of
from pyrite.ml.core.vector_arrays import bad_column
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import VectorUDT
from pyrite.sql import DataFrame

PREFIX = "_auto_"
FEATURES = f"{PREFIX}features"

_MOST_CATEGORIES = 100
_HASHED_SIZE = 1 << 14
_LEAST_WORDS_IN_TEXT = 3
# Where nearly every row has a value of its own, that is an id, from which nothing can be learned.
_ID_SHARE = 0.9
_MOMENTS = (t.DateType, t.TimestampType, t.TimestampNTZType)


def _numbers(name: str, kind: t.DataType) -> list[str]:
    """The numbers that a column gives, as SQL. They are NULL where it has no finite value."""
    column = t.quote_name(name)
    if isinstance(kind, _MOMENTS):
        moment = f"timestamp({column})"
        return [f"double({part}({moment}))" for part in ("unix_seconds", "month", "dayofweek", "hour")]
    if isinstance(kind, t.NumericType | t.BooleanType):
        return [f"if(abs(double({column})) < double('inf'), double({column}), NULL)"]
    return []


class _Recipe:
    def __init__(self) -> None:
        self.expressions: list[str] = []
        self.stages: list[Any] = []
        self.assembled: list[str] = []
        self.made: list[str] = []

    def name(self) -> str:
        self.made.append(f"{PREFIX}{len(self.made)}")
        return self.made[-1]

    def computed(self, sql: str) -> str:
        self.expressions.append(f"{sql} AS {(name := self.name())}")
        return name

    def through(self, kind: type, column: str, **values: Any) -> str:
        self.stages.append(kind(inputCol=column, outputCol=(name := self.name()), **values))
        return name

    def add_number(self, sql: str, rows: int, present: int, mean: float, varies: bool) -> None:
        if varies:
            self.assembled.append(self.computed(f"coalesce({sql}, double('{mean!r}'))"))
        if 0 < present < rows:
            self.assembled.append(self.computed(f"double(({sql}) IS NULL)"))

    def add_string(self, name: str, rows: int, distinct: int, words: float | None) -> None:
        text, is_text = f"coalesce({t.quote_name(name)}, '')", (words or 0) >= _LEAST_WORDS_IN_TEXT
        if distinct < 2 or (distinct > _ID_SHARE * rows and not is_text):
            return
        if distinct <= min(_MOST_CATEGORIES, rows / 2):
            index = self.through(feature.StringIndexer, self.computed(text), handleInvalid="keep")
            self.assembled.append(self.through(feature.OneHotEncoder, index))
            return
        terms = self.computed(rf"split(lower({text}), '[^\\p{{L}}\\p{{N}}]+')" if is_text else f"array({text})")
        self.assembled.append(self.through(feature.HashingTF, terms, numFeatures=_HASHED_SIZE))


def _profile(frame: DataFrame, names: Sequence[str]) -> tuple[int, dict[str, Any]]:
    """The number of rows, and what `_Recipe` needs to know of each number's SQL and of each column of strings."""
    asked = {}
    for name in names:
        kind, column = field_of(frame, name).dataType, t.quote_name(name)
        for sql in _numbers(name, kind):
            asked[sql] = f"struct(count({sql}), avg({sql}), min({sql}) < max({sql}))"
        if isinstance(kind, t.StringType):
            spaces = f"length({column}) - length(replace({column}, ' ', ''))"
            asked[name] = f"struct(approx_count_distinct(coalesce({column}, '')), avg({spaces}) + 1)"
    rows, *answers = frame.selectExpr("count(*)", *asked.values()).collect()[0]
    return rows, dict(zip(asked, answers, strict=True))


def stages_for(frame: DataFrame, names: Sequence[str], are_chosen: bool) -> tuple[list[Any], list[str]]:
    """The stages that add `FEATURES`, and all columns that they add. A column that the user chose must be usable."""
    recipe, (rows, facts) = _Recipe(), _profile(frame, names)
    for name in names:
        kind = field_of(frame, name).dataType
        if numbers := _numbers(name, kind):
            for sql in numbers:
                recipe.add_number(sql, rows, *facts[sql])
        elif isinstance(kind, t.StringType):
            recipe.add_string(name, rows, *facts[name])
        elif isinstance(kind, VectorUDT):
            recipe.assembled.append(name)
        elif are_chosen:
            raise bad_column(name, f"has the type {kind.simpleString()}, of which no features can be made")
        else:
            warnings.warn(f"The column `{name}` is left out, since its type is {kind.simpleString()}.", stacklevel=4)
    if not recipe.assembled:
        raise IllegalArgumentException("No column can be learned from: each is constant, an id, or of another type.")
    first = feature.SQLTransformer(statement=f"SELECT {', '.join(['*', *recipe.expressions])} FROM __THIS__")
    last = feature.VectorAssembler(inputCols=recipe.assembled, outputCol=FEATURES)
    return [first, *recipe.stages, last], [*recipe.made, FEATURES]
