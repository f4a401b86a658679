"""Between DataFrames and the Arrow arrays that the driver holds for the vertices."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from pyrite.arrays.frames import Values, fetch, scan_of, table_of
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Attribute
from pyrite.native.arrow import arrow_type
from pyrite.native.buffers import as_arrow
from pyrite.planner import plans as p
from pyrite.planner.python.calls import is_python
from pyrite.sql import Column, DataFrame, SparkSession
from pyrite.storage.memory import ArrowRows


def new_columns(**kinds: t.DataType) -> list[Attribute]:
    return [Attribute.new(t.StructField(name, kind)) for name, kind in kinds.items()]


def struct_of(fields: Sequence[pa.Array]) -> pa.Array:
    return pa.StructArray.from_arrays(fields, [f"f{n}" for n in range(len(fields))])


def taken(array: pa.Array, positions: np.ndarray) -> pa.Array:
    return array.take(as_arrow(positions))


def patched(array: pa.Array, positions: np.ndarray, values: pa.Array) -> pa.Array:
    """`array`, with other values at some positions."""
    if not len(positions):
        return array
    picks = np.arange(len(array))
    picks[positions] = np.arange(len(array), len(array) + len(values))
    return taken(pa.concat_arrays([array, values.cast(array.type)]), picks)


def frame_over(
    session: SparkSession, columns: Sequence[Attribute], arrays: Sequence[Values] | None = None
) -> DataFrame:
    """Without arrays, it serves to analyse expressions."""
    if arrays is None:
        arrays = [pa.nulls(0, arrow_type(column.type)) for column in columns]
    return session._frame(scan_of(table_of(arrays), columns))


class Formulas:
    """Expressions that are planned once, and then computed in the driver for one table after another."""

    def __init__(self, session: SparkSession, columns: Sequence[Attribute], expressions: Iterable[Column]) -> None:
        table = frame_over(session, columns)
        self._session = session
        self._source: ArrowRows = table._plan.source  # type: ignore[attr-defined]
        self._source.is_small = False
        self.table_columns = self._source.table.column_names
        self.analysed = table.select(*expressions)._plan
        if not (isinstance(self.analysed, p.Project) and self.analysed.child is table._plan):
            message = "An expression for a vertex or a message can't hold an aggregate, a window or a generator."
            raise AnalysisException(message, "UNSUPPORTED_EXPR_FOR_OPERATOR")

    @property
    def output(self) -> Sequence[Attribute]:
        return self.analysed.output

    @property
    def references(self) -> set[int]:
        return {id for expression in self.analysed.expressions for id in expression.references}

    @cached_property
    def calls_python(self) -> bool:
        return any(is_python(part) for expression in self.analysed.expressions for part in expression.walk())

    @cached_property
    def plan(self) -> p.Plan:
        plan = self._session._optimized(self.analysed)
        return plan.child if isinstance(plan, p.Staged) else plan

    def __call__(self, arrays: Sequence[Values]) -> list[pa.Array]:
        self._source.table = table = table_of(arrays)
        self._source.length, self._source.size = table.num_rows, table.nbytes
        return fetch(self.plan, self._session._database)
