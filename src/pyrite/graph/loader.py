"""Graphs from text files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrite.graph.columns import DST, SRC
from pyrite.graph.graph import Graph
from pyrite.graph.stored.strategies import PartitionStrategy
from pyrite.sql import SparkSession
from pyrite.sql import functions as F

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext

_EDGE = r"^[ \t]*([+-]?[0-9]+)[ \t]+([+-]?[0-9]+)(?:[ \t].*)?$"


class GraphLoader:
    @staticmethod
    def edgeListFile(
        sc: SparkContext | SparkSession, path: str, canonicalOrientation: bool = False, numEdgePartitions: int = -1
    ) -> Graph:
        """Each line starts with two integer ids, with blanks between. Empty lines and those of `#` are skipped.

        With `canonicalOrientation`, each edge goes from the lesser id to the greater.
        """
        session = sc if isinstance(sc, SparkSession) else SparkSession.builder.getOrCreate()
        line = F.col("value")
        lines = session.read.text(str(path)).where(~line.rlike(r"^[ \t]*(#|$)"))
        complaint = F.concat(F.lit(f"A line of the edge list {path} does not start with two integers: "), line)
        checked = F.when(line.rlike(_EDGE), line).otherwise(F.raise_error(complaint))
        ends = [F.regexp_extract(checked, _EDGE, group).cast("long") for group in (1, 2)]
        if canonicalOrientation:
            ends = [F.least(*ends), F.greatest(*ends)]
        graph = Graph.fromEdges(lines.select(*ends).toDF(SRC, DST))
        return (
            graph.partitionBy(PartitionStrategy.DestinationRange, numEdgePartitions) if numEdgePartitions > 0 else graph
        )
