"""The builder that `GraphFrame.pregel` returns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from pyrite.graph.arguments import require_count
from pyrite.graph.columns import DST, EDGE, ID, SRC, as_column
from pyrite.graph.messages import pregel as loop
from pyrite.graph.messages.messenger import Activity, Send
from pyrite.graph.messaging import DIRECTIONS
from pyrite.graph.transforms import refuse_changing
from pyrite.graph.triplets import fields_read
from pyrite.model.errors import IllegalArgumentException
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F

if TYPE_CHECKING:
    from pyrite.graphframes.graphframe import GraphFrame
    from pyrite.storagelevel import StorageLevel

_MSG, _ACTIVE = "_pregel_msg", "_pregel_is_active"


class Pregel:
    """Each round sends messages along the edges, aggregates them by vertex, and then updates all vertices."""

    def __init__(self, graph: GraphFrame) -> None:
        self.graph = graph
        self._rounds = 10
        self._initial: dict[str, Column] = {}
        self._updates: dict[str, Column] = {}
        self._sends: list[Send] = []
        self._aggregate: Column | None = None
        self._initially_active = self._still_active = F.lit(True)
        self._stops_when_silent = self._stops_when_inactive = self._skips_inactive = False

    def setMaxIter(self, value: int) -> Self:
        require_count("maxIter", value, 0)
        self._rounds = value
        return self

    def setEarlyStopping(self, value: bool) -> Self:
        """End before the update of a round in which no message is sent."""
        self._stops_when_silent = value
        return self

    def withVertexColumn(self, colName: str, initialExpr: Column, updateAfterAggMsgsExpr: Column) -> Self:
        """The update reads the vertex, and `msg()`, which is NULL if it got no message."""
        refuse_changing([colName], ID, _MSG, _ACTIVE)
        self._initial[colName], self._updates[colName] = as_column(initialExpr), as_column(updateAfterAggMsgsExpr)
        return self

    def sendMsgToSrc(self, msgExpr: Column) -> Self:
        self._sends.append(Send(SRC, as_column(msgExpr)))
        return self

    def sendMsgToDst(self, msgExpr: Column) -> Self:
        self._sends.append(Send(DST, as_column(msgExpr)))
        return self

    def aggMsgs(self, aggExpr: Column) -> Self:
        self._aggregate = as_column(aggExpr)
        return self

    def setStopIfAllNonActiveVertices(self, value: bool) -> Self:
        self._stops_when_inactive = value
        return self

    def setInitialActiveVertexExpression(self, value: Column) -> Self:
        self._initially_active = as_column(value)
        return self

    def setUpdateActiveVertexExpression(self, value: Column) -> Self:
        """Like the other updates, it reads `msg()` and the values from before the round."""
        self._still_active = as_column(value)
        return self

    def setSkipMessagesFromNonActiveVertices(self, value: bool) -> Self:
        """An edge sends if its source is active; or, if a message reads the destination's values, either end."""
        self._skips_inactive = value
        return self

    def setCheckpointInterval(self, value: int) -> Self:
        """It has no effect, since each round cuts the lineage. Nor have the next two."""
        return self

    def setUseLocalCheckpoints(self, value: bool) -> Self:
        return self

    def setIntermediateStorageLevel(self, storage_level: StorageLevel) -> Self:
        return self

    def required_src_columns(self, col_name: str, *col_names: str) -> Self:
        """It has no effect: the columns that are needed are found from the messages."""
        return self

    required_dst_columns = required_edge_columns = required_src_columns

    def run(self) -> DataFrame:
        """The vertices, with the final values of their new columns."""
        if not (self._sends and self._updates) or self._aggregate is None:
            raise IllegalArgumentException("Pregel needs withVertexColumn, sendMsgToSrc or sendMsgToDst, and aggMsgs.")
        graph = self.graph._graph
        vertices, updates = graph.vertices.withColumns(self._initial), self._updates
        if votes := self._skips_inactive or self._stops_when_inactive:
            vertices = vertices.withColumn(_ACTIVE, self._initially_active.cast("boolean"))
            updates = updates | {_ACTIVE: self._still_active.cast("boolean")}
        program = loop.Program(
            self._sends,
            self._aggregate,
            _MSG,
            updates,
            self._rounds,
            self._activity(vertices, graph.edges),
            active_column=_ACTIVE if votes else None,
            updates_all=True,
            stops_when_silent=self._stops_when_silent,
            stops_when_inactive=self._stops_when_inactive,
        )
        return graph._with_vertex_columns(
            loop.run(graph._structure, vertices, graph.edges, program).drop(_ACTIVE)
        ).vertices

    def _activity(self, vertices: DataFrame, edges: DataFrame) -> Activity:
        if not self._skips_inactive:
            return Activity()
        read = fields_read(vertices, edges, [send.message for send in self._sends])
        return DIRECTIONS["either" if set(read[DST]) - {ID} else "out"]

    @staticmethod
    def msg() -> Column:
        return F.col(_MSG)

    @staticmethod
    def src(colName: str) -> Column:
        return F.col(f"{SRC}.{colName}")

    @staticmethod
    def dst(colName: str) -> Column:
        return F.col(f"{DST}.{colName}")

    @staticmethod
    def edge(colName: str) -> Column:
        return F.col(f"{EDGE}.{colName}")
