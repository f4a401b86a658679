"""The columns that a measure reads, with the checks that keep it from passing over bad rows."""

from __future__ import annotations

from pyrite.arrays.columns import computed
from pyrite.ml.core.columns import field_of, number_column, vector_column
from pyrite.ml.core.expressions import lowered, present, refusal
from pyrite.ml.core.vector_arrays import VectorArray, bad_column
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.buffers import as_arrow
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F


def number(frame: DataFrame, name: str) -> Column:
    return present(number_column(frame, name), name, t.DOUBLE)


def weight(frame: DataFrame, name: str | None) -> Column:
    if not name:
        return F.lit(1.0)
    refused = refusal(name, "has a weight that is NULL, negative, NaN or infinite")

    def sql(value: str) -> str:
        return f"CASE WHEN {value} >= 0 AND isfinite({value}) THEN {value} ELSE {refused} END"

    return lowered(sql, t.DOUBLE, number_column(frame, name))


def score(frame: DataFrame, name: str) -> Column:
    """A number, or the second of each vector."""
    if isinstance(field_of(frame, name).dataType, t.NumericType):
        return number(frame, name)

    def second(vectors: object) -> object:
        if (scores := VectorArray(vectors, name).dense()).shape[1] < 2:
            raise bad_column(name, "needs a score for each of two classes")
        return as_arrow(scores[:, 1])

    return computed(second, t.DOUBLE, vector_column(frame, name))


def no_rows() -> IllegalArgumentException:
    return IllegalArgumentException("There are no predictions to measure, or their weights are all 0.")
