"""Finding, checking and adding the columns that parameters name."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from pyrite.arrays.columns import output_of
from pyrite.arrays.threads import blas_for_batch
from pyrite.ml.core.vector_arrays import VECTOR, bad_column
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, IllegalArgumentException, suggestion
from pyrite.model.vectors import VectorUDT
from pyrite.planner.computations import Computation, Shortcut
from pyrite.sql import Column, DataFrame
from pyrite.sql.functions import col


def column_of(frame: DataFrame, name: str) -> Column:
    """The column of exactly that name; or else as SQL would find it, in any case or inside a struct."""
    return col(t.quote_name(name) if name in frame.columns else name)


def field_of(frame: DataFrame, name: str) -> t.StructField:
    for column in frame._plan.output:
        if column.name == name:
            return column.field
    try:
        return frame.select(name).schema[0]
    except AnalysisException:
        message = f"There is no column `{name}`.{suggestion(name, frame.columns)}"
        raise IllegalArgumentException(message, "FIELD_NOT_FOUND") from None


def typed_column(frame: DataFrame, name: str, kinds: Any, wanted: str) -> Column:
    """`kinds` is what `isinstance` takes, and `wanted` says it in words."""
    if not isinstance(kind := field_of(frame, name).dataType, kinds):
        raise bad_column(name, f"must hold {wanted}, not {kind.simpleString()}")
    return column_of(frame, name)


def number_column(frame: DataFrame, name: str) -> Column:
    """As doubles."""
    return typed_column(frame, name, t.NumericType, "numbers").cast(t.DOUBLE)


def vector_column(frame: DataFrame, name: str, or_arrays: bool = False) -> Column:
    """What `VectorArray` can read."""
    kind = field_of(frame, name).dataType
    if or_arrays and isinstance(kind, t.ArrayType) and kind.elementType in (t.DOUBLE, t.FLOAT):
        return column_of(frame, name).cast(t.ArrayType(t.DOUBLE))
    return typed_column(frame, name, VectorUDT, "vectors, such as VectorAssembler makes")


def appended(frame: DataFrame, columns: Mapping[str, Column], metadata: Mapping[str, Any] | None = None) -> DataFrame:
    """With new columns, and the `metadata` of those that have some. As in Spark, none may replace another."""
    if taken := columns.keys() & frame.columns:
        raise IllegalArgumentException(f"There is a column `{min(taken)}` already.")
    named = {name: each.alias(name, metadata=(metadata or {}).get(name) or {}) for name, each in columns.items()}
    return frame.withColumns(named)


class Output(NamedTuple):
    """A column that a kernel gives."""

    name: str | None
    """None if it is not wanted."""
    type: t.DataType = VECTOR
    metadata: dict[str, Any] | None = None
    shortcut: Shortcut | None = None
    """Used where it is the only one that is read."""


def _side_by_side(function: Callable[..., Sequence[Any]], *arrays: pa.Array) -> Sequence[Any]:
    with blas_for_batch(len(arrays[0])):
        return function(*arrays)


def with_computed(
    frame: DataFrame, function: Callable[..., Sequence[Any]], inputs: Sequence[Column], outputs: Sequence[Output]
) -> DataFrame:
    """Add the outputs of one kernel. `function` takes an array for each input, and gives one for each output.

    In place of an array it may give a function that makes it, which is called only if that column is read.
    """
    names = [output.name for output in outputs if output.name]
    if len(set(names)) < len(names):
        raise IllegalArgumentException(f"The output columns need different names, not {names}.")
    computation = Computation(partial(_side_by_side, function), [output.type for output in outputs])
    columns = {
        output.name: output_of(computation, position, *inputs, shortcut=output.shortcut)
        for position, output in enumerate(outputs)
        if output.name
    }
    return appended(frame, columns, {str(output.name): output.metadata for output in outputs}) if columns else frame
