"""The small graphs that the documentation of GraphFrames uses."""

from __future__ import annotations

from pyrite.graph.arguments import require_count
from pyrite.graphframes.graphframe import GraphFrame
from pyrite.sql import SparkSession
from pyrite.sql import functions as F

_AGES = {"Alice": 34, "Bob": 36, "Charlie": 30, "David": 29, "Esther": 32, "Fanny": 36}
_TIES = ["ab friend", "bc follow", "cb follow", "fc follow", "ef follow", "ed friend", "da friend"]


class Graphs:
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark

    def friends(self) -> GraphFrame:
        """People with a `name` and an `age`, and the `relationship` of some to others."""
        people = [(name[0].lower(), name, age) for name, age in _AGES.items()]
        ties = [(*ends, relationship) for ends, relationship in map(str.split, _TIES)]
        vertices = self._spark.createDataFrame(people, ["id", "name", "age"])
        return GraphFrame(vertices, self._spark.createDataFrame(ties, ["src", "dst", "relationship"]))

    def gridIsingModel(self, n: int, vStd: float = 1.0, eStd: float = 1.0) -> GraphFrame:
        """An `n` by `n` grid with ids "i,j". The factors `a` of its vertices and `b` of its edges are normal."""
        require_count("n", n)
        i, j = F.col("i"), F.col("j")
        cells = self._spark.range(n * n).select(F.floor(F.col("id") / n).alias("i"), (F.col("id") % n).alias("j"))
        here = F.concat_ws(",", i, j)
        down = cells.where(i < n - 1).select(here, F.concat_ws(",", i + 1, j))
        right = cells.where(j < n - 1).select(here, F.concat_ws(",", i, j + 1))
        vertices = cells.select(here.alias("id"), i, j, (F.randn(0) * vStd).alias("a"))
        edges = down.union(right).toDF("src", "dst").withColumn("b", F.randn(1) * eStd)
        return GraphFrame(vertices, edges).cache()
