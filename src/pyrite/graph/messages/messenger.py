"""One round of messages, by the cheapest of three ways that can compute it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, reduce
from operator import and_, or_
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays.frames import as_array
from pyrite.graph import tables
from pyrite.graph.columns import DST, EDGE, ID, SRC, named
from pyrite.graph.messages import per_edge
from pyrite.graph.messages.reductions import Reduction
from pyrite.graph.stored.partitions import DESTINATION, SOURCE
from pyrite.graph.triplets import empty_triplets, fields_read, triplets_of
from pyrite.model import types as t
from pyrite.model.expressions import Attribute
from pyrite.native.buffers import as_arrow, validity
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F
from pyrite.storage.formats.arrays import spread

if TYPE_CHECKING:
    from pyrite.graph.stored.structure import Structure
    from pyrite.graph.stored.topology import Topology

_ENDS = {SRC: SOURCE, DST: DESTINATION}
_OTHER = {SRC: DST, DST: SRC}
_SENDS = "_sends"

_Folded = tuple[np.ndarray, np.ndarray]
"""For each vertex number, the total and the count of its messages."""


class Send(NamedTuple):
    to: str
    """SRC or DST."""
    message: Column


class Activity(NamedTuple):
    """Which ends of an edge decide whether it sends."""

    ends: tuple[str, ...] = ()
    needs_all: bool = False


class Inbox(NamedTuple):
    """For each listed vertex."""

    values: pa.Array
    received: np.ndarray


def addressed(triplets: DataFrame, sends: Sequence[Send], name: str) -> DataFrame:
    """The receiver's `id`, and the message under that name."""
    pairs = [(F.col(to)[ID].alias(ID), message.alias(name)) for to, message in sends]
    if len(pairs) == 1:
        return triplets.select(*pairs[0])
    return triplets.select(F.inline(F.array(*[F.struct(*pair) for pair in pairs])))


class Messenger:
    """NULL is no message. `aggregate` reads the messages by their `name`."""

    def __init__(
        self,
        structure: Structure,
        columns: Sequence[Attribute],
        edges: DataFrame,
        sends: Sequence[Send],
        aggregate: Column,
        name: str,
        activity: Activity,
    ) -> None:
        self._structure, self._edges, self._session = structure, edges, edges.sparkSession
        self._sends, self._aggregate, self._name, self._activity = sends, aggregate, name, activity
        self._vertices = vertices = tables.frame_over(self._session, columns)
        self._reads = [fields_read(vertices, edges, [send.message]) for send in sends]
        self._fields = fields_read(vertices, edges, [send.message for send in sends])
        self.columns_read = {*self._fields[SRC], *self._fields[DST]}

        messages = addressed(empty_triplets(vertices, edges), sends, name)
        aggregated = messages.groupBy(ID).agg(aggregate)._plan
        self.type: t.DataType = aggregated.output[1].type
        self._message_type = messages.schema[name].dataType
        is_repeatable = all(e.is_deterministic for node in messages._plan.walk() for e in node.expressions)
        self._reduction = Reduction.of(aggregated, messages._plan.output[1]) if is_repeatable else None

    def deliver(self, state: dict[str, pa.Array], active: np.ndarray | None = None) -> Inbox:
        """`state` has the `columns_read`. Like `active`, they have a value for each listed vertex."""
        if active is not None and (not self._activity.ends or active.all()):
            active = None
        if (reduction := self._reduction) is not None:
            if active is not None and self._all_edges_send(active):
                active = None
            way = self._per_vertex if self._depends_on_senders_alone(active) else self._per_edge
            if (folded := way(reduction, state, active)) is not None:
                totals, counts = map(self._topology.vertices.listed, folded)
                received = counts != 0
                return Inbox(as_arrow(reduction.finished(totals, counts), received), received)
        return self._by_joins(state, active)

    @cached_property
    def _topology(self) -> Topology:
        return self._structure.with_attributes(self._edges, self._fields[EDGE]).between_listed()

    def _has_edge(self, end: str) -> np.ndarray:
        return self._topology.vertices.listed(self._topology.degrees(_ENDS[end])) != 0

    def _all_edges_send(self, active: np.ndarray) -> bool:
        always_active = [not (self._has_edge(end) & ~active).any() for end in self._activity.ends]
        return all(always_active) if self._activity.needs_all else any(always_active)

    def _formulas(self, parts: Sequence[str], sends: Sequence[Send]) -> tables.Formulas:
        """Over a column that says whether the row sends, and the fields that are read of these parts."""
        assert self._reduction is not None
        schemas = {part: (self._edges if part == EDGE else self._vertices).schema for part in parts}
        structs = {part: t.StructType([schemas[part][name] for name in self._fields[part]]) for part in parts}
        messages = [send.message.cast(self._message_type).cast(self._reduction.takes) for send in sends]
        return tables.Formulas(self._session, tables.new_columns(**{_SENDS: t.BOOLEAN}, **structs), messages)

    def _depends_on_senders_alone(self, active: np.ndarray | None) -> bool:
        return all(
            not (read[EDGE] or read[to]) and (active is None or self._activity.ends == (_OTHER[to],))
            for (to, _), read in zip(self._sends, self._reads, strict=True)
        )

    @cached_property
    def _vertex_formulas(self) -> list[tables.Formulas]:
        senders = [[_OTHER[to]] if self._fields[_OTHER[to]] else [] for to, _ in self._sends]
        guarded = [Send(to, F.when(F.col(_SENDS), message)) for to, message in self._sends]
        return [self._formulas(parts, [send]) for parts, send in zip(senders, guarded, strict=True)]

    def _per_vertex(
        self, reduction: Reduction, state: dict[str, pa.Array], active: np.ndarray | None
    ) -> _Folded | None:
        """A message is computed once for each sender that has an edge, and a kernel takes it along all of those."""
        topology, vertices, partials = self._topology, self._topology.vertices, []
        for (to, _), formulas in zip(self._sends, self._vertex_formulas, strict=True):
            has_edge = self._has_edge(_OTHER[to])
            fields = [state[name] for name in self._fields[_OTHER[to]]]
            messages = vertices.by_number(
                _computed_for(has_edge if active is None else has_edge & active, formulas, fields)
            )
            values = reduction.encoded(messages)
            if reduction.may_overflow(values, topology.num_edges * len(self._sends)):
                return None
            if len(messages) - messages.null_count == np.count_nonzero(has_edge):
                counts = topology.degrees(_ENDS[to])
            else:
                counts = topology.fold(validity(messages).astype(np.int64), _ENDS[to])
            partials.append((topology.fold(values, _ENDS[to], reduction.least), counts))
        return _merged(reduction, partials)

    @cached_property
    def _edge_round(self) -> per_edge.Round | None:
        topology, parts = self._topology, [part for part, names in self._fields.items() if names]
        formulas = self._formulas(parts, self._sends)
        statement = per_edge.Statement.of(formulas, self._session._database, topology.partitions.blocks.in_driver)
        if statement is None or self._reduction is None:
            return None
        stored = {name: topology.stored_end(end) for name, end in _ENDS.items()}
        return per_edge.Round(
            statement,
            [(stored.get(part), len(self._fields[part])) for part in parts],
            [stored[send.to] for send in self._sends],
            [stored[end] for end in self._activity.ends],
            self._activity.needs_all,
            self._reduction,
            topology.num_edges * len(self._sends),
        )

    def _per_edge(self, reduction: Reduction, state: dict[str, pa.Array], active: np.ndarray | None) -> _Folded | None:
        if (round := self._edge_round) is None:
            return None
        topology, by_number = self._topology, self._topology.vertices.by_number
        columns = {
            (topology.stored_end(end), position): by_number(state[name])
            for part, end in _ENDS.items()
            for position, name in enumerate(self._fields[part])
        }
        if active is None:
            round = round._replace(active_ends=())
        else:
            columns |= {(end, per_edge.ACTIVE): as_array(by_number(active)) for end in round.active_ends}
        results = [result for result in topology.partitions.each(per_edge.delivered, columns, round) if result]
        if len(results) < len(topology.partitions.routes):
            return None
        partials = []
        for end in {_ENDS[send.to] for send in self._sends}:
            totals, counts = zip(*[result[topology.stored_end(end)] for result in results], strict=True)
            partials.append((topology.merged(totals, end, reduction.least), topology.merged(counts, end, False)))
        return _merged(reduction, partials)

    @cached_property
    def _kept_edges(self) -> DataFrame:
        names = dict.fromkeys([SRC, DST, *self._fields[EDGE]])
        return self._edges.select(*map(named, names)).localCheckpoint()

    def _by_joins(self, state: dict[str, pa.Array], active: np.ndarray | None) -> Inbox:
        """As a query, which can have any aggregate and any Python function."""
        vertices = self._structure.vertices
        columns = [column for column in self._vertices._plan.output if column.name in self.columns_read - {ID}]
        arrays = [state[column.name] for column in columns]
        frame, edges = vertices.frame(columns, arrays), self._kept_edges
        if active is not None:
            flagged = vertices.frame(tables.new_columns(active=t.BOOLEAN), [active])
            edges = _active_edges(edges, flagged.where("active"), self._activity)
        triplets = triplets_of(frame, edges, self._fields, self._structure.is_closed)
        messages = addressed(triplets, self._sends, self._name)
        merged = messages.where(named(self._name).isNotNull()).groupBy(ID).agg(self._aggregate.alias("merged"))
        receivers, (values,) = vertices.table.find(merged, [F.col("merged")])
        received = np.zeros(len(vertices.table), bool)
        received[receivers] = True
        return Inbox(*map(vertices.listed, (spread(values, receivers, len(received)), received)))


def _active_edges(edges: DataFrame, active: DataFrame, activity: Activity) -> DataFrame:
    for end in activity.ends:
        edges = edges.join(
            active.select(F.col(ID).alias(f"_active_{end}")), F.col(end) == F.col(f"_active_{end}"), "left"
        )
    return edges.where(
        reduce(and_ if activity.needs_all else or_, [F.isnotnull(f"_active_{e}") for e in activity.ends])
    )


def _computed_for(senders: np.ndarray, formulas: tables.Formulas, fields: list[pa.Array]) -> pa.Array:
    """The senders' messages, and NULL for other vertices. A Python function would be called even under `when`."""

    def computed(sends: np.ndarray, fields: list[pa.Array]) -> pa.Array:
        return formulas([sends, tables.struct_of(fields)] if fields else [sends])[0]

    if 2 * np.count_nonzero(senders) > len(senders) and not formulas.calls_python:
        return computed(senders, fields)
    places = np.flatnonzero(senders)
    messages = computed(senders[places], [tables.taken(field, places) for field in fields])
    return spread(messages, places, len(senders))


def _merged(reduction: Reduction, partials: Sequence[_Folded]) -> _Folded:
    totals, counts = zip(*partials, strict=True)
    return reduce(np.minimum if reduction.least else np.add, totals), reduce(np.add, counts)
