"""Messages that read more than their sender. Each partition computes them from the values that it is routed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.frames import table_of, whole_columns
from pyrite.graph import tables
from pyrite.graph.messages.reductions import Reduction
from pyrite.graph.stored.partitions import DESTINATION, SOURCE, Partition
from pyrite.graph.stored.routing import Columns, length_of
from pyrite.graph.stored.sparse import NUMBER, count, fold, neutral, numbers
from pyrite.native.buffers import flags, validity
from pyrite.native.database import worker_instance
from pyrite.native.kernels import Kernel, kernels_in
from pyrite.planner import plans as p
from pyrite.planner.calls import Subquery
from pyrite.planner.physical import Fragment

if TYPE_CHECKING:
    from pyrite.native.database import Database

ACTIVE = -1
"""Among the names of routed columns, which are otherwise the positions of a struct's fields."""

_EDGES_AT_ONCE = 1 << 19


class Statement(NamedTuple):
    """A projection of one table."""

    sql: str
    table: str
    kernels: Sequence[Kernel]
    database: Database | None
    """None in the executors, which have their own."""

    @classmethod
    def of(cls, formulas: tables.Formulas, database: Database, in_driver: bool) -> Statement | None:
        """None if it needs the interpreter or other tables."""
        nodes = list(formulas.plan.walk())
        expressions = [expression for node in nodes for expression in node.expressions]
        if any(not isinstance(node, p.Project | p.Scan) for node in nodes) or any(
            e.find(Subquery) for e in expressions
        ):
            return None
        fragment = Fragment(formulas.plan, database)
        if [table.column_names for table in fragment.tables.values()] != [formulas.table_columns]:
            return None
        return cls(fragment.sql, next(iter(fragment.tables)), kernels_in(fragment.sql), database if in_driver else None)

    def __call__(self, arrays: Sequence[np.ndarray | pa.Array]) -> list[pa.Array]:
        instance, rows = self.database or worker_instance(), table_of(arrays)
        batches = instance.batches(self.sql, {self.table: rows}, self.kernels, _EDGES_AT_ONCE)
        return whole_columns(pa.Table.from_batches(batches))


class Round(NamedTuple):
    """Ends are those of the stored edges."""

    statement: Statement
    """It takes a column of TRUE, and a struct for each of the `parts`. It gives a message for each of `receivers`."""
    parts: Sequence[tuple[int | None, int]]
    """An end, or None for the edge's attributes; and how many fields that has."""
    receivers: Sequence[int]
    active_ends: Sequence[int]
    needs_all_active: bool
    reduction: Reduction
    most_messages: int


def delivered(partition: Partition, columns: Columns, round: Round) -> dict[int, tuple[np.ndarray, np.ndarray]] | None:
    """For each end that gets messages, their totals and counts. None if a sum might overflow."""
    reduction = round.reduction
    sizes = {end: length_of(partition.routes[end]) for end in round.receivers}
    totals = {end: neutral(size, reduction.dtype, reduction.least) for end, size in sizes.items()}
    counts = {end: np.zeros(size, NUMBER) for end, size in sizes.items()}
    ends = [partition.positions(end) for end in (SOURCE, DESTINATION)]
    active = {end: flags(columns[end, ACTIVE]) for end in round.active_ends}
    for start in range(0, len(ends[SOURCE]), _EDGES_AT_ONCE):
        at = [positions[start : start + _EDGES_AT_ONCE] for positions in ends]
        attributes = [column[start : start + _EDGES_AT_ONCE] for column in partition.attributes]
        if active:
            combine = np.logical_and if round.needs_all_active else np.logical_or
            chosen = np.flatnonzero(combine.reduce([flagged.take(at[end]) for end, flagged in active.items()]))
            at = [positions.take(chosen) for positions in at]
            attributes = [tables.taken(column, chosen) for column in attributes]
        if not len(at[SOURCE]):
            continue
        structs = [
            tables.struct_of(
                attributes if end is None else [tables.taken(columns[end, n], at[end]) for n in range(width)]
            )
            for end, width in round.parts
        ]
        for end, messages in zip(
            round.receivers, round.statement([np.ones(len(at[SOURCE]), bool), *structs]), strict=False
        ):
            values = reduction.encoded(messages)
            if reduction.may_overflow(values, round.most_messages):
                return None
            fold(numbers(len(values) + 1), at[end], values, totals[end], False, reduction.least)
            count(at[end][validity(messages)] if messages.null_count else at[end], counts[end])
    return {end: (totals[end], counts[end].astype(np.int64)) for end in sizes}
