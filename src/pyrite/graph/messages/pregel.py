"""Pregel's loop. The vertices' values are arrays in the driver, so no lineage grows from round to round."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyrite.graph import tables
from pyrite.graph.columns import ID, named
from pyrite.graph.messages.messenger import Activity, Messenger, Send
from pyrite.model.expressions import Attribute
from pyrite.native.buffers import truths
from pyrite.sql import Column, DataFrame

if TYPE_CHECKING:
    from pyrite.graph.stored.structure import Structure


class Program(NamedTuple):
    sends: Sequence[Send]
    aggregate: Column
    message_name: str
    updates: Mapping[str, Column]
    rounds: int | None
    activity: Activity
    active_column: str | None = None
    """A boolean column. Without one, a vertex is active at first and after it got a message."""
    updates_all: bool = False
    """Whether vertices that got no message are updated too."""
    stops_when_silent: bool = True
    stops_when_inactive: bool = False


class _Step:
    """A round, planned for the types that the vertices' columns have before it."""

    def __init__(self, structure: Structure, edges: DataFrame, program: Program, columns: list[Attribute]) -> None:
        sends, aggregate, message_name = program.sends, program.aggregate, program.message_name
        self.messenger = Messenger(structure, columns, edges, sends, aggregate, message_name, program.activity)
        message = tables.new_columns(**{message_name: self.messenger.type})
        updates = [update.alias(name) for name, update in program.updates.items()]
        references = tables.Formulas(edges.sparkSession, [*columns, *message], updates).references
        self.inputs = [column for column in columns if column.id in references]
        self.update = tables.Formulas(edges.sparkSession, [*self.inputs, *message], updates)
        types = {column.name: column.type for column in self.update.output}
        self.columns = [column.replace(type=types.get(column.name, column.type)) for column in columns]
        self.keeps_types = all(old.type == new.type for old, new in zip(columns, self.columns, strict=True))


def run(structure: Structure, vertices: DataFrame, edges: DataFrame, program: Program) -> DataFrame:
    """The ids, and the final values of the columns that are updated. If it has read all others, it has those too."""
    columns = [
        column.replace(nullable=True) if column.name in program.updates else column for column in vertices._plan.output
    ]
    step = _Step(structure, edges, program, columns)
    names = sorted({*step.messenger.columns_read, *[column.name for column in step.inputs], *program.updates})
    state = dict(zip(names, structure.vertices.read(vertices, [named(name) for name in names]), strict=True))
    active = truths(state[program.active_column]) if program.active_column else None
    for _ in islice(count(), program.rounds):
        inbox = step.messenger.deliver(state, active)
        if program.stops_when_silent and not inbox.received.any():
            break
        inputs = [*[state[column.name] for column in step.inputs], inbox.values]
        if program.updates_all or inbox.received.all():
            state.update(zip(program.updates, step.update(inputs), strict=True))
        else:
            receivers = np.flatnonzero(inbox.received)
            updated = step.update([tables.taken(array, receivers) for array in inputs])
            for name, values in zip(program.updates, updated, strict=True):
                state[name] = tables.patched(state[name], receivers, values)
        columns = step.columns
        active = truths(state[program.active_column]) if program.active_column else inbox.received
        if program.stops_when_inactive and not active.any():
            break
        if not step.keeps_types:
            step = _Step(structure, edges, program, columns)
    is_whole = set(vertices.columns) <= {ID, *state}
    kept = [column for column in columns if column.name in (state.keys() - {ID} if is_whole else program.updates)]
    result = structure.vertices.frame([Attribute.new(c.field) for c in kept], [state[c.name] for c in kept])
    return result.select(*map(named, vertices.columns)) if is_whole else result
