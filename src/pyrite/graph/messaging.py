"""GraphX's operators that send messages, as methods of `Graph`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pyrite.graph import tables
from pyrite.graph.arguments import require_count
from pyrite.graph.columns import DST, EDGE, ID, SRC, named
from pyrite.graph.functions import MSG, ROW, Formula, aggregate, expression
from pyrite.graph.messages import pregel as loop
from pyrite.graph.messages.messenger import Activity, Messenger, Send, addressed
from pyrite.graph.transforms import refuse_changing
from pyrite.graph.triplets import empty_triplets
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException, PySparkValueError
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F

if TYPE_CHECKING:
    from pyrite.graph.graph import Graph

DIRECTIONS = {
    "out": Activity((SRC,)),
    "in": Activity((DST,)),
    "either": Activity((SRC, DST)),
    "both": Activity((SRC, DST), needs_all=True),
}


def aggregate_messages(
    self: Graph,
    mergeMsg: Formula,
    sendToSrc: Formula | None = None,
    sendToDst: Formula | None = None,
    msgType: t.DataType | str | None = None,
) -> DataFrame:
    """The `id` and the merged `msg` of each vertex that gets a message. NULL is no message."""
    sends, merge, _ = _messages(self, sendToSrc, sendToDst, mergeMsg, msgType)
    messenger = Messenger(self._structure, self.vertices._plan.output, self.edges, sends, merge, MSG, Activity())
    names, vertices = sorted(messenger.columns_read), self._structure.vertices
    inbox = messenger.deliver(dict(zip(names, vertices.read(self.vertices, [*map(named, names)]), strict=True)))
    columns = tables.new_columns(msg=messenger.type, received=t.BOOLEAN)
    return vertices.frame(columns, inbox).where("received").drop("received")


def pregel(
    self: Graph,
    vprog: Mapping[str, Formula],
    mergeMsg: Formula,
    sendToSrc: Formula | None = None,
    sendToDst: Formula | None = None,
    initialMsg: Any = None,
    maxIterations: int | None = None,
    activeDirection: str = "either",
    msgType: t.DataType | str | None = None,
) -> Graph:
    """Send messages and update the vertices that get one, until none is sent.

    `vprog` has a formula of the vertex and `msg` for each column that changes. The columns keep their types. After
    the first round, only edges send whose ends in the `activeDirection` have just been updated.
    """
    if not isinstance(vprog, Mapping) or not vprog or not set(vprog) <= set(self.vertices.columns):
        raise PySparkValueError("vprog must be a dict that has a formula for one or more columns of the vertices.")
    refuse_changing(vprog, ID, MSG)
    if MSG in self.vertices.columns:
        raise PySparkValueError(f"The vertices have a column {MSG}, which is the name of the message. Rename it.")
    if activeDirection not in DIRECTIONS:
        raise IllegalArgumentException(f"activeDirection is one of {', '.join(DIRECTIONS)}, not {activeDirection!r}.")
    if maxIterations is not None:
        require_count("maxIterations", maxIterations)
    sends, merge, kind = _messages(self, sendToSrc, sendToDst, mergeMsg, msgType)
    if isinstance(initialMsg, float) and isinstance(kind, t.IntegralType):
        raise PySparkValueError(f"initialMsg is a float, and the other messages are {kind.simpleString()}.")
    vertices = self.vertices
    greeted = vertices.withColumn(MSG, F.lit(initialMsg).cast(kind))
    updates = {name: _update(greeted, name, formula) for name, formula in vprog.items()}
    if initialMsg is not None:
        vertices = greeted.withColumns(updates).drop(MSG)
    program = loop.Program(sends, merge, MSG, updates, maxIterations, DIRECTIONS[activeDirection])
    result = self._with_vertex_columns(loop.run(self._structure, vertices, self.edges, program))
    return self._with_attributes(result.vertices.select(*map(named, vertices.columns)))


def _update(vertices: DataFrame, name: str, formula: Formula) -> Column:
    kind = vertices.schema[name].dataType
    update = expression(formula, vertices, [ROW, MSG], kind)
    given = vertices.select(update).schema[0].dataType
    if isinstance(kind, t.IntegralType) and isinstance(given, t.FractionalType):
        message = f"The column {name} is {kind.simpleString()}, and its update {given.simpleString()}. Cast either."
        raise PySparkValueError(message)
    return update.cast(kind)


def _messages(
    graph: Graph,
    to_source: Formula | None,
    to_destination: Formula | None,
    merge: Formula,
    kind: t.DataType | str | None,
) -> tuple[list[Send], Column, t.DataType]:
    """The messages, their aggregate and its type."""
    formulas = {to: formula for to, formula in {SRC: to_source, DST: to_destination}.items() if formula is not None}
    if not formulas:
        raise PySparkValueError("There is no message. Give sendToSrc, sendToDst or both.")
    kind = t.DataType.fromDDL(kind) if isinstance(kind, str) else kind
    messages = {to: expression(formula, graph.triplets, [SRC, EDGE, DST], kind) for to, formula in formulas.items()}
    sends = [Send(to, message if kind is None else message.cast(kind)) for to, message in messages.items()]
    sent = addressed(empty_triplets(graph.vertices, graph.edges), sends, MSG)
    merged = aggregate(merge, sent.schema[MSG].dataType)
    return sends, merged, sent.groupBy(ID).agg(merged).schema[1].dataType
