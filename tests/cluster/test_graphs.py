"""Graphs whose edges are on real nodes."""

import networkx as nx
import pytest
from graph_cases import Case, check_algorithms, check_cheapest_paths, column, least_of

from pyrite.arrays.in_executors import InExecutors
from pyrite.graph import Graph, PartitionStrategy
from pyrite.sql import SparkSession


@pytest.fixture
def spark(app):
    SparkSession._instantiatedSession = None
    session = SparkSession(app.sc)
    session.conf.set("spark.pyrite.sql.staged", "always")
    session.conf.set("spark.pyrite.graph.maxGatheredEdges", "0")
    return session


def test_every_strategy_agrees_with_networkx(spark):
    case = Case(1, "sparse", size=14, edges=22)
    graph = Graph(*case.frames(spark)).partitionBy("EdgePartition2D", 2)
    check_algorithms(graph, case, rounds=30)
    components = least_of(nx.weakly_connected_components(case.networkx()))
    for strategy in PartitionStrategy:
        assert column(graph.partitionBy(strategy, 2).connectedComponents(), "component") == components


def test_a_node_is_lost_between_two_rounds(app, spark, monkeypatch):
    """Its partitions are built again, and are sent all of the vertices' values in place of the changes."""
    case = Case(2, size=40)
    case.edges = [(src, dst, 2) for src, dst in zip(case.ids[:8], case.ids[1:], strict=False)]
    graph = Graph(*case.frames(spark)).partitionBy("RandomVertexCut", 4)
    run, rounds = InExecutors.each, []

    def with_a_loss(blocks, function, *args, placed=False):
        if placed:
            rounds.append(function)
            if len(rounds) == 4:
                app.cluster.nodes[0].kill()
        return run(blocks, function, *args, placed=placed)

    monkeypatch.setattr(InExecutors, "each", with_a_loss)
    check_cheapest_paths(graph, case)
    assert len(rounds) > 4
