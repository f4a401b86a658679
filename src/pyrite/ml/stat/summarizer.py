"""Aggregate functions of columns of vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from pyrite.ml.core.vector_arrays import VECTOR
from pyrite.ml.stat import totals
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.model.vectors import VectorUDT
from pyrite.native.kernels import arrow_kernel
from pyrite.native.sql import fail, quote
from pyrite.native.types import field_of, struct_of, typed
from pyrite.planner import syntax as s
from pyrite.planner.calls import Apply
from pyrite.planner.functions import mismatch
from pyrite.planner.functions.registry import Function, Kind, Part
from pyrite.planner.groups import REWRITES, Groups, aggregate_call, scalar_call
from pyrite.sql import Column
from pyrite.sql import functions as f
from pyrite.sql.arguments import ColumnOrName, column_expr

_ROWS = t.ArrayType(t.StructType([t.StructField("f0", VECTOR), t.StructField("f1", t.DOUBLE)]))
# Past the memory budget, summaries of so many rows are merged.
_CHUNK_ROWS = 8192


def _checked(args: Sequence[Expr], _: Semantics) -> Sequence[Expr]:
    vectors, weights = args
    if not isinstance(vectors.type, VectorUDT) or not isinstance(weights.type, t.NumericType):
        raise mismatch("UNEXPECTED_INPUT_TYPE", "A summary is of a column of vectors, and its weights are numbers.")
    return args


def _row(_: Apply, vector: str, weight: str) -> str:
    fault = fail("@IllegalArgumentException", quote("A summary can't have a NULL vector, or a negative or NaN weight."))
    weight = typed(weight, t.DOUBLE)
    is_valid = f"({weight} = 0 OR {vector} IS NOT NULL AND {weight} > 0 AND NOT isnan({weight}))"
    return struct_of([vector, f"CASE WHEN {is_valid} THEN {weight} WHEN {weight} IS NOT NULL THEN {fault} END"])


_LISTED = Part("list", _row, where="{1} <> 0")


class _Summary:
    """The SQL for some metrics. A group's rows are listed, and a kernel makes a small state of them."""

    def __init__(self, metrics: tuple[str, ...], is_struct: bool) -> None:
        self._metrics, self._is_struct = metrics, is_struct
        self._state = totals.state_type(metrics)
        fields = [t.StructField(name, t.LONG if name == "count" else VECTOR, False) for name in metrics]
        self._struct = t.StructType(fields)
        self.function = Function(
            "aggregate_metrics",
            Kind.AGGREGATE,
            _checked,
            self._struct if is_struct else fields[0].dataType,
            self._finish,
            parts=self._parts,
            ungrouped=self._by_batches,
            shown=None if is_struct else metrics[0] + "({0})",
        )
        REWRITES[self.function] = self._in_chunks

    def _kernel(self, function: Callable[..., object], returns: t.DataType, sql: str, takes: t.DataType) -> str:
        return arrow_kernel(function, returns, (sql, takes), constants=[self._metrics])

    def _of_rows(self, rows: str) -> str:
        return self._kernel(totals.of_rows, self._state, rows, _ROWS)

    def _merged(self, states: str) -> str:
        return self._kernel(totals.merged, self._state, states, t.ArrayType(self._state))

    def _parts(self, call: Apply) -> list[Part]:
        if _is_only_listed(call):
            return [_LISTED]

        def state(call: Apply, vector: str, weight: str) -> str:
            return self._of_rows(f"list({_row(call, vector, weight)}) FILTER (WHERE {weight} <> 0)")

        return [Part("", state, self._merged("list({0})"), holds_values=True)]

    def _finish(self, call: Apply, part: str) -> str:
        return self._result(self._of_rows(part) if _is_only_listed(call) else part)

    def _result(self, state: str) -> str:
        struct = self._kernel(totals.finished, self._struct, state, self._state)
        return struct if self._is_struct else field_of(struct, 0)

    def _by_batches(self, call: Apply) -> Apply:
        def state(call: Apply, vector: str, weight: str) -> str:
            row = _row(call, vector, weight), _ROWS.elementType
            return arrow_kernel(totals.of_batch, t.BINARY, row, constants=[self._metrics], stays=True)

        batches = "list({0}) FILTER (WHERE {0} IS NOT NULL)"
        part = Part(
            "", self._kernel(totals.of_batches, self._state, batches, t.ArrayType(t.BINARY)), self._merged("list({0})")
        )
        states = scalar_call(state, t.BINARY, *call.args)
        return aggregate_call([part], lambda _, merged: self._result(merged), call.type, states)

    def _in_chunks(self, call: Apply, groups: Groups) -> Apply:
        of_chunk = aggregate_call([_LISTED], lambda _, rows: self._of_rows(rows), self._state, *call.args)
        _, states = groups.in_chunks(_CHUNK_ROWS, of_chunk)
        return aggregate_call([Part("list")], lambda _, listed: self._result(self._merged(listed)), call.type, states)


def _is_only_listed(call: Apply) -> bool:
    """OVER and FILTER need a part that is a plain aggregate."""
    return call.windowed or call.filter is not None


_summary = cache(_Summary)


def _aggregate(metrics: tuple[str, ...], is_struct: bool, col: ColumnOrName, weight: ColumnOrName | None) -> Column:
    weights = f.lit(1.0) if weight is None else weight
    return Column(s.call(_summary(metrics, is_struct).function, column_expr(col), column_expr(weights)))


class SummaryBuilder:
    """What `Summarizer.metrics` gives."""

    def __init__(self, metrics: Sequence[str]) -> None:
        self._metrics = tuple(metrics)

    def summary(self, featuresCol: Column, weightCol: Column | None = None) -> Column:
        """A struct with a field for each metric."""
        return _aggregate(self._metrics, True, featuresCol, weightCol)


def _single(metric: str) -> staticmethod[..., Column]:
    def aggregate(col: Column, weightCol: Column | None = None) -> Column:
        return _aggregate((metric,), False, col, weightCol)

    aggregate.__name__, aggregate.__doc__ = metric, f"The metric `{metric}` by itself."
    return staticmethod(aggregate)


class Summarizer:
    """Statistics of each feature. Rows whose weight is 0 or NULL are left out."""

    mean = _single("mean")
    sum = _single("sum")
    variance = _single("variance")
    std = _single("std")
    count = _single("count")
    numNonZeros = _single("numNonZeros")
    max = _single("max")
    min = _single("min")
    normL1 = _single("normL1")
    normL2 = _single("normL2")

    @staticmethod
    def metrics(*metrics: str) -> SummaryBuilder:
        """For several metrics in one pass. They have the names of the other methods."""
        if not metrics or not totals.NEEDS.keys() >= set(metrics):
            raise IllegalArgumentException(f"The metrics must be some of {', '.join(totals.NEEDS)}, not {metrics}.")
        return SummaryBuilder(metrics)
