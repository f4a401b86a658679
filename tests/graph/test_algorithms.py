"""`PYRITE_GRAPHS` sets how many random graphs each strategy gets."""

import os

import networkx as nx
import pytest
from graph_cases import IDS, Case, check_algorithms, check_cheapest_paths, column, least_of

from pyrite.errors import IllegalArgumentException
from pyrite.graph import Graph, PartitionStrategy

SEEDS = range(int(os.environ.get("PYRITE_GRAPHS", "2")))
KNOWN = [(1, 2), (2, 3), (3, 1), (3, 4), (4, 4), (1, 2), (5, 3), (6, 7), (7, 8)]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("strategy", PartitionStrategy)
def test_random_graphs_give_what_networkx_and_igraph_give(spark, strategy, seed):
    seed = 5 * seed + list(PartitionStrategy).index(strategy)
    if seed % 2:
        spark.conf.set("spark.pyrite.graph.maxGatheredEdges", "0")
    case = Case(seed, list(IDS)[seed // 2 % len(IDS)], edges=30 + seed * 37 % 70)
    graph = Graph(*case.frames(spark)).partitionBy(strategy, 2 + seed % 7)
    check_algorithms(graph, case)
    check_cheapest_paths(graph, case)


def test_a_graph_that_is_large_enough_for_compiled_kernels(spark):
    case = Case(0, "sparse", size=5000, edges=11_000)
    graph = Graph(*case.frames(spark))
    check_algorithms(graph, case)
    assert column(graph.pageRank(1e-9), "pagerank") == pytest.approx(case.pagerank(), rel=1e-6)


def test_edges_in_the_executors(in_executors):
    case = Case(3, "text", size=12, edges=18)
    graph = Graph(*case.frames(in_executors)).partitionBy("EdgePartition2D", 3)
    check_algorithms(graph, case, rounds=30)
    check_cheapest_paths(graph, case)


@pytest.mark.parametrize("ids", ["gaps", "text"])
@pytest.mark.parametrize("is_stored", [False, True])
def test_derived_graphs(spark, ids, is_stored):
    case = Case(7, ids, edges=90)
    graph = Graph(*case.frames(spark))
    if is_stored:
        graph.connectedComponents()
    graph = graph.reverse()
    case.reverse()
    check_algorithms(graph, case)
    graph = graph.filterVertices("age > 15")
    case.keep({id for id, age in case.ages.items() if age > 15})
    check_algorithms(graph, case)
    check_cheapest_paths(graph, case)
    graph = graph.partitionBy("RandomVertexCut", 3).filterEdges("cost > 2")
    case.edges = [edge for edge in case.edges if edge[2] > 2]
    check_algorithms(graph, case)


@pytest.mark.parametrize("ids", IDS)
def test_the_vertices_may_come_from_the_edges(spark, ids):
    case = Case(1, ids)
    case.keep({end for edge in case.edges for end in edge[:2]})
    found = Graph.fromEdges(case.frames(spark)[1]).connectedComponents()
    assert found.vertices.dtypes == [("id", found.edges.dtypes[0][1]), ("component", found.edges.dtypes[0][1])]
    assert column(found, "component") == least_of(nx.weakly_connected_components(case.networkx()))


@pytest.mark.parametrize(
    ("method", "arguments", "ranks"),
    [
        ("staticPageRank", [3], [0.86584815, 1.30156751, 1.12903434, 3.37781409, 0.20642054, 0.20642054]),
        ("pageRank", [0.01], [0.64536244, 0.74850161, 1.01872223, 4.22323945, 0.21240549, 0.21240549]),
        ("staticPersonalizedPageRank", [1, 3], [0.4570625, 0.1275, 0.108375, 0.3070625, 0, 0]),
        ("personalizedPageRank", [1, 0.01], [0.21938299, 0.18532366, 0.15752511, 0.43776824, 0, 0]),
    ],
)
def test_unfinished_ranks_are_those_of_graphx(graph_of, method, arguments, ranks):
    found = column(getattr(graph_of(KNOWN), method)(*arguments), "pagerank")
    assert [found[id] for id in range(1, 7)] == pytest.approx(ranks)


def test_unfinished_components_are_those_of_graphx(graph_of):
    found = column(graph_of(KNOWN).connectedComponents(1), "component")
    assert found == {1: 1, 2: 1, 3: 1, 4: 3, 5: 3, 6: 6, 7: 6, 8: 7}


def test_personalised_ranks(spark):
    case = Case(2, "text")
    graph, sources = Graph(*case.frames(spark)), case.ids[:2]
    assert column(graph.personalizedPageRank(sources[0], 0), "pagerank") == pytest.approx(case.pagerank(sources[0]))
    vectors = column(graph.staticParallelPersonalizedPageRank(sources, 150), "pageranks")
    for place, source in enumerate(sources):
        assert {id: v[place] for id, v in vectors.items()} == pytest.approx(case.pagerank(source), abs=1e-8)


@pytest.mark.parametrize("gathered", ["0", "1000"])
def test_a_long_path_and_a_long_cycle(spark, graph_of, gathered):
    spark.conf.set("spark.pyrite.graph.maxGatheredEdges", gathered)
    path = [(n, n + 1) for n in range(299)]
    graph = graph_of(path).partitionBy("DestinationRange", 3)
    assert column(graph.stronglyConnectedComponents(), "component") == {n: n for n in range(300)}
    assert column(graph.shortestPaths([0], directed=False), "distances") == {n: {0: n} for n in range(300)}
    assert set(column(graph_of([*path, (299, 0)]).stronglyConnectedComponents(), "component").values()) == {0}


@pytest.mark.parametrize("kind", ["long", "string"])
@pytest.mark.parametrize("size", [0, 2])
@pytest.mark.parametrize("staged", ["false", "always"])
def test_graphs_without_edges(spark, kind, size, staged):
    spark.conf.set("spark.pyrite.sql.staged", staged)
    vertices = spark.range(size).selectExpr(f"cast(id AS {kind}) AS id")
    graph, ids = Graph(vertices, spark.createDataFrame([], f"src {kind}, dst {kind}")), column(vertices, "id")
    assert column(graph.pageRank(0.1), "pagerank") == pytest.approx(dict.fromkeys(ids, 1))
    assert column(graph.connectedComponents(), "component") == ids
    assert column(graph.stronglyConnectedComponents(), "component") == ids
    assert column(graph.labelPropagation(2), "label") == ids
    assert column(graph.triangleCount(), "count") == dict.fromkeys(ids, 0)
    assert column(graph.shortestPaths([]), "distances") == {id: {} for id in ids}
    assert graph.aggregateMessages("sum(msg)", sendToDst="1").count() == 0
    assert Graph.fromEdges(graph.edges).staticPageRank(1).vertices.count() == 0


def test_an_unknown_integer_id_takes_part_but_is_not_listed(graph_of):
    graph = graph_of([(1, 0), (2, 0), (1, 2), (3, None), (None, 3)], ids=[1, 2, 3])
    assert column(graph.connectedComponents(), "component") == {1: 0, 2: 0, 3: 3}
    with_all = column(graph_of([(1, 0), (2, 0), (1, 2)], ids=[0, 1, 2, 3]).staticPageRank(4), "pagerank")
    assert column(graph.staticPageRank(4), "pagerank") == pytest.approx({id: with_all[id] for id in (1, 2, 3)})
    assert column(graph.triangleCount(), "count") == {1: 0, 2: 0, 3: 0}
    assert column(graph.aggregateMessages("sum(msg)", sendToSrc="1"), "msg") == {1: 1}
    assert column(graph.aggregateMessages("collect_list(msg)", sendToSrc="1"), "msg") == {1: [1]}


def test_ends_that_are_doubles_are_not_rounded(spark):
    edges = spark.createDataFrame([(0.0, 1.0), (1.0, 2.5), (2.0, float("nan"))], "src double, dst double")
    assert column(Graph(spark.range(3), edges).connectedComponents(), "component") == {0: 0, 1: 0, 2: 2}


def test_an_edge_to_an_unknown_string_id_is_ignored(spark):
    edges = spark.createDataFrame([("a", "x"), ("b", "x"), ("a", None), ("b", "c")], "src string, dst string")
    graph = Graph(spark.createDataFrame(zip("abc"), "id string"), edges)
    assert column(graph.connectedComponents(), "component") == {"a": "a", "b": "b", "c": "b"}
    assert graph.staticPageRank(1).edges.collect() == [("b", "c", 1.0)]


@pytest.mark.parametrize("kind", ["long", "string"])
@pytest.mark.parametrize(
    ("ids", "message"), [("2, 1, 2", "More than one vertex has the id '?2"), ("1, NULL", "NULL id")]
)
def test_repeated_and_null_ids_are_refused(spark, kind, ids, message):
    vertices = spark.sql(f"SELECT cast(col AS {kind}) AS id FROM explode(array({ids}))")
    with pytest.raises(IllegalArgumentException, match=message):
        Graph(vertices, vertices.selectExpr("id AS src", "id AS dst")).connectedComponents()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: graph.shortestPaths([1, 9]), "no vertex with the id 9"),
        (lambda graph: graph.personalizedPageRank(9, 0.1), "no vertex with the id 9"),
        (lambda graph: graph.staticPageRank(0), "at least 1"),
        (lambda graph: graph.pageRank(-1), "tol must be"),
        (lambda graph: graph.pageRank(0.1, 0), "above 0"),
        (lambda graph: graph.staticPageRank(1, 1.5), "from 0 to 1"),
        (lambda graph: graph.partitionBy("2D"), "no partition strategy"),
    ],
)
def test_bad_arguments(graph_of, call, message):
    with pytest.raises(IllegalArgumentException, match=message):
        call(graph_of(KNOWN))
