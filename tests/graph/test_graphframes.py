import math
import subprocess
import sys

import pytest
from graph_cases import column

from pyrite.errors import IllegalArgumentException
from pyrite.graphframes import GraphFrame
from pyrite.graphframes.examples import BeliefPropagation, Graphs

PROGRAM = """
import sys, pyrite
pyrite.activate()
from pyspark.sql import SparkSession
from graphframes import *
from graphframes.examples import Graphs
from graphframes.lib import AggregateMessages, Pregel
graph = Graphs(SparkSession.builder.getOrCreate()).friends()
print(graph.pageRank(tol=0.01).vertices.orderBy("pagerank").tail(1)[0].name, graph.connectedComponents().count())
print(type(graph) is GraphFrame, {"numba", "scipy"} & set(sys.modules))
"""


@pytest.fixture
def friends(spark):
    return Graphs(spark).friends()


def test_a_small_program_runs_unchanged_and_compiles_nothing():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) == "Bob 6\nTrue set()\n"


def test_the_columns_of_results(friends):
    ranked = friends.pageRank(maxIter=1).pageRank(sourceId="e", tol=0.1)
    assert ranked.edges.dtypes == [*friends.edges.dtypes, ("weight", "double")]
    assert {row.dst: row.weight for row in ranked.edges.where("src = 'e'").collect()} == {"d": 0.5, "f": 0.5}
    for result, added in [
        (ranked.vertices, ("pagerank", "double")),
        (friends.parallelPersonalizedPageRank(sourceIds=["a"], maxIter=1).vertices, ("pageranks", "vector")),
        (friends.connectedComponents(), ("component", "bigint")),
        (friends.connectedComponents(useLabelsAsComponents=True), ("component", "string")),
        (friends.stronglyConnectedComponents(10), ("component", "bigint")),
        (friends.labelPropagation(2), ("label", "bigint")),
        (friends.shortestPaths(["a"]), ("distances", "map<string,int>")),
        (friends.triangleCount(), ("count", "bigint")),
    ]:
        assert result.dtypes == [*friends.vertices.dtypes, added]
        assert result.count() == 6


def test_labels_are_longs(friends, graph_of):
    assert column(friends.stronglyConnectedComponents(1), "component") == dict(
        zip("abcdef", [0, 1, 1, 3, 4, 5], strict=True)
    )
    graph = GraphFrame.fromGraphX(graph_of([(30, 20), (20, 10)]))
    assert column(graph.connectedComponents(max_iter=1), "component") == {10: 10, 20: 10, 30: 10}
    assert column(graph.connectedComponents("graphx", max_iter=1), "component") == {10: 10, 20: 10, 30: 20}
    assert column(graph.labelPropagation(1), "label") == {10: 20, 20: 10, 30: 20}
    assert column(graph.labelPropagation(1, "graphframes"), "label") == {10: 20, 20: 30, 30: 30}


def test_filters_and_directions(friends):
    older = friends.filterVertices("age > 30").filterEdges(friends.edges.relationship == "friend")
    assert older.edges.collect() == [("a", "b", "friend")]
    assert sorted(column(older.dropIsolatedVertices(), "age").items()) == [("a", 34), ("b", 36)]
    assert older.as_reversed().edges.collect() == [("b", "a", "friend")]
    assert column(older.as_undirected().shortestPaths(["a"]), "distances")["b"] == {"a": 1}


def test_degrees_by_type(friends):
    assert column(friends.type_degree("relationship"), "degrees")["b"].asDict() == {"follow": 2, "friend": 1}
    assert column(friends.type_in_degree("relationship", ["follow"]), "inDegrees")["c"] == (2,)
    assert column(friends.type_out_degree("relationship"), "outDegrees")["e"] == (1, 1)


def test_validation(friends):
    friends.validate()
    with pytest.raises(ValueError, match="duplicate vertices"):
        GraphFrame(friends.vertices.union(friends.vertices), friends.edges).validate()
    with pytest.raises(ValueError, match="ends at 'c'"):
        GraphFrame(friends.vertices.where("id != 'c'"), friends.edges).validate()
    with pytest.raises(ValueError, match="need one column called dst, but have: src, relationship"):
        GraphFrame(friends.vertices, friends.edges.drop("dst"))
    with pytest.raises(ValueError, match="either maxIter or tol"):
        friends.pageRank()
    with pytest.raises(IllegalArgumentException, match="one of graphx, graphframes"):
        friends.shortestPaths(["a"], "dijkstra")
    with pytest.raises(NotImplementedError, match="svdPlusPlus"):
        friends.svdPlusPlus()


def test_unpersist_lets_the_next_algorithm_read_again(spark, tmp_path):
    spark.sql("SELECT 0L AS src, 1L AS dst").write.option("path", str(tmp_path / "t")).saveAsTable("graph_edges")
    try:
        graph = GraphFrame(spark.range(3), spark.table("graph_edges"))
        assert column(graph.connectedComponents(), "component")[2] == 2
        spark.sql("INSERT INTO graph_edges VALUES (1, 2)")
        assert column(graph.unpersist().connectedComponents(), "component")[2] == 0
    finally:
        spark.sql("DROP TABLE graph_edges")


def test_belief_propagation(spark):
    grid = Graphs(spark).gridIsingModel(2)
    factors, beliefs = column(grid, "a"), dict.fromkeys(["0,0", "1,1", "0,1", "1,0"], 0.0)
    ties = grid.as_undirected().edges.collect()
    for id in beliefs:
        beliefs[id] = 1 / (1 + math.exp(-factors[id] - sum(b * beliefs[src] for src, dst, b in ties if dst == id)))
    assert column(BeliefPropagation.runBPwithGraphFrames(grid, 1), "belief") == pytest.approx(beliefs)
