"""One batch, as its operators and its sink see it: a way to run plans and to turn rows into plans again."""

from __future__ import annotations

import random
from collections.abc import Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr, Literal
from pyrite.native.arrow import arrow_schema
from pyrite.native.database import arrow_table
from pyrite.planner import plans as p
from pyrite.planner.cache import StoredRows
from pyrite.planner.calls import Apply, as_literal
from pyrite.planner.codegen.relation import Order
from pyrite.planner.partitions import input_size, observed_partitions
from pyrite.planner.python.calls import is_python
from pyrite.planner.rules.moment import fix_moment
from pyrite.planner.rules.traversal import bottom_up, replace_outermost
from pyrite.sql.streaming.core.loop import Batch
from pyrite.sql.streaming.plans import Static
from pyrite.storage.memory import ArrowRows

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame
    from pyrite.sql.session import SparkSession

# A batch whose sources are larger is kept as a cache is, which spills.
_IN_MEMORY_BYTES = 32 << 20


class Mode(Enum):
    APPEND = "append"
    UPDATE = "update"
    COMPLETE = "complete"


class Watermark(NamedTuple):
    """In microseconds. A row is late by the watermark of the batch before, so that an operator takes the rows which
    the one below it gives out as the watermark passes them."""

    late: int
    """Input at or before this is dropped."""
    current: int
    """State at or before this is evicted."""


class Kept(NamedTuple):
    """Rows that have been computed."""

    plan: p.Scan
    length: int


class _BatchRows(ArrowRows):
    def __init__(self, table: pa.Table, schema: t.StructType) -> None:
        super().__init__(table, schema, 1)
        self.num_partitions = None

    def _partition_of(self, position: str) -> str:
        return "0"


def scan_of(rows: pa.Table | None, columns: Sequence[Attribute]) -> p.Scan:
    """A plan of internal data, whose first columns are `columns`. None stands for no rows."""
    schema = t.StructType([column.field for column in columns])
    names = [f"f{n}" for n in range(len(columns))]
    if rows is None:
        rows = arrow_schema(schema).empty_table()
    table = rows.select(range(len(names))).rename_columns(names) if names else rows.select([])
    return p.Scan(_BatchRows(table, schema), list(columns), tuple(range(len(columns))))


def rows_of(plan: p.Plan) -> pa.Table | None:
    """Those of a plan that `scan_of` has made."""
    is_whole = isinstance(plan, p.Scan) and plan.positions == tuple(range(len(plan.source.schema)))
    return plan.source.table if is_whole and isinstance(plan.source, _BatchRows) else None  # type: ignore[attr-defined]


def is_empty(plan: p.Plan) -> bool:
    """Whether it is known to have no rows, without running it."""
    while isinstance(plan, p.RowByRow):
        plan = plan.child
    if isinstance(plan, p.Union):
        return all(map(is_empty, plan.inputs))
    return isinstance(plan, p.Scan) and isinstance(plan.source, _BatchRows) and not plan.source.length


def renewed(columns: Sequence[Attribute]) -> list[Attribute]:
    """Columns of the same names and types, with ids of their own."""
    return [Attribute.new(column.field) for column in columns]


def with_values(values: Sequence[Expr], child: p.Plan) -> p.Project:
    """A column for each value, even if it is a column already or stands twice."""
    return p.Project(tuple(Alias.new(value, "value") for value in values), child)


class Template(NamedTuple):
    """A plan that is made once, and given other rows in place of one of its nodes for each batch."""

    plan: p.Plan
    placeholder: p.Plan

    def of(self, rows: p.Plan) -> p.Plan:
        return replace_outermost(self.plan, lambda node: rows if node is self.placeholder else None)

    def of_rows(self, rows: pa.Table | None) -> p.Plan:
        return self.of(scan_of(rows, self.placeholder.output))


class Step:
    def __init__(self, session: SparkSession, batch: Batch) -> None:
        self.session = session
        self.batch = batch

    def frame(self, plan: p.Plan) -> DataFrame:
        return self.session._frame(self.prepared(plan))

    def prepared(self, plan: p.Plan) -> p.Plan:
        """A plan that runs like any other, at the batch's time. The other methods do this themselves."""
        if any(part.varies for node in plan.walk() for part in node.computations):
            plan = bottom_up(plan, [lambda node: node.map_parts(Expr, self._reseeded)])
        plan = replace_outermost(plan, lambda node: node.table.plan if isinstance(node, Static) else None)
        return fix_moment(plan, self.batch.time * 1000)

    def table(self, plan: p.Plan, order: Order = Order.STREAM) -> pa.Table:
        """The plan's rows, as internal data in the driver."""
        if (rows := rows_of(plan)) is not None:
            return rows
        fragment = self.session._fragment(self.prepared(plan), order)
        return fragment.run(arrow_table)

    def keep(self, plan: p.Plan) -> Kept:
        """Compute rows that are read more than once."""
        prepared = self.prepared(plan)
        size = input_size(prepared)
        is_small = size is not None and size <= _IN_MEMORY_BYTES and (observed_partitions(prepared) or 1) == 1
        if is_small or rows_of(plan) is not None:
            rows = self.table(plan)
            return Kept(scan_of(rows, plan.output), len(rows))
        stored = StoredRows(prepared, self.session._database, self.session._optimized)
        stored.fill()
        scan = p.Scan(stored, list(plan.output), tuple(range(len(plan.output))))
        return Kept(scan, self.session._frame(scan).count())

    def _reseeded(self, expr: Expr) -> Expr:
        """Random functions draw by a seed and the row's position, so each batch needs other seeds."""

        def reseed(call: Expr) -> Expr | None:
            is_drawn = isinstance(call, Apply) and call.varies and len(call.args) >= 3 and not is_python(call)
            if not isinstance(call, Apply) or not is_drawn or (seed := as_literal(call.args[-3])) is None:
                return None
            number = random.Random(f"{seed.value} {self.batch.id}").getrandbits(31 if seed.type == t.INT else 63)
            new = Literal(str(number), t.STRING) if seed.type == t.STRING else Literal(number, t.LONG)
            return call.replace(args=(*map(self._reseeded, call.args[:-3]), new, *call.args[-2:]))

        return expr.rewrite(reseed)
