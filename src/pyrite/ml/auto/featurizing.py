"""Chooses how each column becomes features, from its type and one look at its values."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

from pyrite.ml import Estimator, feature
from pyrite.ml.auto.filling import FillingModel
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
_PARTS_OF_MOMENTS = ("unix_seconds", "month", "dayofweek", "hour")


class Recipe:
    """Builds the stages that add `FEATURES`, and fits each as it goes."""

    def __init__(self, frame: DataFrame, names: Sequence[str], are_chosen: bool) -> None:
        """A column that the user chose must be usable."""
        self.frame = frame
        """With all that the stages add."""
        self.stages: list[Any] = []
        self.made: list[str] = []
        """The columns that they add."""
        self._expressions: list[str] = []
        numbers: list[str] = []
        strings: list[str] = []
        vectors: list[str] = []
        for name in names:
            kind = field_of(frame, name).dataType
            if isinstance(kind, _MOMENTS):
                numbers += [self._computed(f"{part}(timestamp({t.quote_name(name)}))") for part in _PARTS_OF_MOMENTS]
            elif isinstance(kind, t.NumericType | t.BooleanType):
                numbers.append(name)
            elif isinstance(kind, t.StringType | VectorUDT):
                (vectors if isinstance(kind, VectorUDT) else strings).append(name)
            elif are_chosen:
                raise bad_column(name, f"has the type {kind.simpleString()}, of which no features can be made")
            else:
                warnings.warn(
                    f"The column `{name}` is left out, since its type is {kind.simpleString()}.", stacklevel=4
                )
        categories, terms = self._of_strings(strings)
        if self._expressions:
            self._add(feature.SQLTransformer(statement=f"SELECT *, {', '.join(self._expressions)} FROM __THIS__"))
        parts = [*self._of_numbers(numbers), *self._of_categories(categories), *map(self._of_terms, terms), *vectors]
        if not parts:
            raise IllegalArgumentException(
                "No column can be learned from: each is constant, an id, or of another type."
            )
        self._add(feature.VectorAssembler(inputCols=parts, outputCol=self._name(FEATURES)))

    def _name(self, name: str | None = None) -> str:
        self.made.append(name or f"{PREFIX}{len(self.made)}")
        return self.made[-1]

    def _computed(self, sql: str) -> str:
        self._expressions.append(f"{sql} AS {(name := self._name())}")
        return name

    def _add(self, stage: Any) -> None:
        self.stages.append(stage.fit(self.frame) if isinstance(stage, Estimator) else stage)
        self.frame = self.stages[-1].transform(self.frame)

    def _of_strings(self, names: list[str]) -> tuple[list[str], list[str]]:
        """Columns of categories, and columns of terms to hash: a text's words, or a value of which there are many."""
        categories: list[str] = []
        terms: list[str] = []
        texts = [f"coalesce({t.quote_name(name)}, '')" for name in names]
        asked = [f"struct(approx_count_distinct({text}), avg(size(split({text}, ' '))))" for text in texts]
        if not names:
            return categories, terms
        rows, *facts = self.frame.selectExpr("count(*)", *asked).collect()[0]
        for text, (distinct, words) in zip(texts, facts, strict=True):
            if 1 < distinct <= min(_MOST_CATEGORIES, rows / 2):
                categories.append(self._computed(text))
            elif distinct > 1 and words >= _LEAST_WORDS_IN_TEXT:
                terms.append(self._computed(rf"split(lower({text}), '[^\\p{{L}}\\p{{N}}]+')"))
            elif 1 < distinct <= _ID_SHARE * rows:
                terms.append(self._computed(f"array({text})"))
        return categories, terms

    def _of_numbers(self, names: list[str]) -> list[str]:
        if not names:
            return []
        self._add(feature.VectorAssembler(inputCols=names, outputCol=(raw := self._name()), handleInvalid="keep"))
        if not (filling := FillingModel.of(self.frame, raw)).size:
            return []
        self._add(filling.setOutputCol(filled := self._name()))
        return [filled]

    def _of_categories(self, names: list[str]) -> list[str]:
        indexes, encoded = ([self._name() for _ in names] for _ in range(2))
        if names:
            self._add(feature.StringIndexer(inputCols=names, outputCols=indexes, handleInvalid="keep"))
            self._add(feature.OneHotEncoder(inputCols=indexes, outputCols=encoded))
        return encoded

    def _of_terms(self, name: str) -> str:
        self._add(feature.HashingTF(inputCol=name, outputCol=(hashed := self._name()), numFeatures=_HASHED_SIZE))
        return hashed
