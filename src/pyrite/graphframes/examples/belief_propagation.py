"""Belief propagation on the graph of `Graphs.gridIsingModel`."""

from __future__ import annotations

from pyrite.graphframes.graphframe import GraphFrame
from pyrite.graphframes.lib import Pregel
from pyrite.sql import functions as F


class BeliefPropagation:
    @classmethod
    def runBPwithGraphFrames(cls, g: GraphFrame, numIter: int) -> GraphFrame:
        """Adds `belief`. The grid is coloured like a chessboard, and the two colours are updated in turns."""
        has_turn = (F.col("i") + F.col("j")) % 2 == F.col("_turn")
        evidence = F.col("a") + F.coalesce(Pregel.msg(), F.lit(0.0))
        vertices = (
            g.pregel.setMaxIter(2 * numIter)
            .withVertexColumn("_turn", F.lit(0), 1 - F.col("_turn"))
            .withVertexColumn(
                "belief", F.lit(0.0), F.when(has_turn, 1 / (1 + F.exp(-evidence))).otherwise(F.col("belief"))
            )
            .sendMsgToSrc(Pregel.edge("b") * Pregel.dst("belief"))
            .sendMsgToDst(Pregel.edge("b") * Pregel.src("belief"))
            .aggMsgs(F.sum(Pregel.msg()))
            .run()
        )
        return GraphFrame(vertices.drop("_turn"), g.edges)
