from collections import Counter
from itertools import product

import networkx as nx
import pytest
from graph_cases import Case, column

from pyrite.errors import IllegalArgumentException, PySparkValueError, SparkRuntimeException
from pyrite.graph import Graph, GraphLoader
from pyrite.sql import functions as F


@pytest.fixture
def case():
    return Case(0, "text", size=9, edges=14)


@pytest.fixture
def graph(spark, case):
    return Graph(*case.frames(spark))


def test_degrees_and_triplets(graph, case):
    sources, destinations = (Counter(edge[end] for edge in case.edges) for end in (0, 1))
    assert column(graph.outDegrees, "outDegree") == sources
    assert column(graph.inDegrees, "inDegree") == destinations
    assert column(graph.degrees, "degree") == sources + destinations
    expected = [((e[0], case.ages[e[0]]), e, (e[1], case.ages[e[1]])) for e in case.edges]
    assert sorted(graph.triplets.collect()) == sorted(expected)


def test_maps(graph, case):
    mapped = graph.mapVertices(age=lambda v: v.age / 2, name=F.upper("id"), both=lambda v: len(v.asDict()))
    assert sorted(mapped.vertices.collect()) == sorted((id, age / 2, id.upper(), 2) for id, age in case.ages.items())
    mapped = graph.mapEdges(cost="cost + 1").mapTriplets(gap=lambda src, edge, dst: src.age - dst.age + edge.cost)
    expected = [(a, b, cost + 1, case.ages[a] - case.ages[b] + cost + 1) for a, b, cost in case.edges]
    assert sorted(mapped.edges.collect()) == sorted(expected)
    with pytest.raises(PySparkValueError, match="can't set the column id"):
        graph.mapVertices(id="age")


def test_an_end_that_no_expression_reads_is_not_joined(graph_of, capsys):
    graph = graph_of([(1, 2)]).mapVertices(age="id * 2")
    for formula, joins in [("edge.src + dst.id", 0), ("src.age", 1), (lambda s, e, d: s.age + d.age, 2)]:
        graph.mapTriplets(x=formula).edges.explain()
        assert capsys.readouterr().out.count("Join") == joins


def test_joins(spark, graph_of):
    graph = graph_of([(1, 2), (2, 3)]).mapVertices(n=F.lit(10))
    table = spark.createDataFrame([(1, 5), (1, 5), (2, None), (7, 7)], "id long, n int")
    assert column(graph.joinVertices(table), "n") == {1: 5, 2: None, 3: 10}
    assert column(graph.joinVertices(table, n=lambda v, other: v.n + other.id), "n") == {1: 11, 2: 12, 3: 10}
    assert column(graph.outerJoinVertices(table), "n") == {1: 5, 2: None, 3: None}
    assert column(graph.outerJoinVertices(table, m=lambda v, other: other is None), "m") == {1: 0, 2: 0, 3: 1}


def test_subgraphs(graph, case):
    part = graph.subgraph(lambda src, edge, dst: src.age >= dst.age, lambda vertex: vertex.age % 5)
    case.keep({id for id, age in case.ages.items() if age % 5})
    edges = sorted(edge for edge in case.edges if case.ages[edge[0]] >= case.ages[edge[1]])
    for same in (part, graph.mask(part.mapEdges(cost="0"))):
        assert (column(same, "age"), sorted(same.edges.collect())) == (case.ages, edges)


def test_grouping_and_reversing(graph, case):
    totals = Counter()
    for src, dst, cost in case.edges:
        totals[dst, src] += cost
    found = graph.groupEdges(cost=F.sum("cost")).reverse().edges
    assert sorted(found.collect()) == sorted((*ends, total) for ends, total in totals.items())


MOTIFS = {
    "(a)-[]->(b); (b)-[]->(c)": lambda n, a, b, c: n[a, b] * n[b, c],
    "(a)-[]->(b)<-[]-(c)": lambda n, a, b, c: n[a, b] * n[c, b],
    "(a)-[]->(b); (b)-[]->(c); !(a)-[]->(c)": lambda n, a, b, c: n[a, b] * n[b, c] * (not n[a, c]),
    "(a)-[]->(a); (b)-[]-(c)": lambda n, a, b, c: n[a, a] * (n[b, c] + n[c, b]),
    "(a); !(b)-[]->(c)": lambda n, a, b, c: not n[b, c],
    "(a)<-[]->(b); (c)-[]->()": lambda n, a, b, c: n[a, b] * n[b, a] * sum(n[e] for e in n if e[0] == c),
    "(a)-[]->(b); (c); !()-[]->(c)": lambda n, a, b, c: n[a, b] * all(e[1] != c for e in n),
    "(a)-[*2]->(b); (c)-[]->(b)": lambda n, a, b, c: n[c, b] * sum(n[e] * n[e[1], b] for e in n if e[0] == a),
}


@pytest.mark.parametrize("pattern", MOTIFS)
def test_motifs(graph, case, pattern):
    counts = Counter(edge[:2] for edge in case.edges)
    expected = +Counter({ids: MOTIFS[pattern](counts, *ids) for ids in product(case.ids, repeat=3)})
    assert Counter(map(tuple, graph.find(pattern).select("a.id", "b.id", "c.id").collect())) == expected
    assert expected


def test_the_columns_of_motifs(graph_of):
    graph = graph_of([(1, 2), (2, 3)])
    assert graph.find("(b)-[e]->(a); (a)-[f]->()").collect() == [((1,), (1, 2), (2,), (2, 3))]
    assert graph.find("(a)-[e*2]->(b)").columns == ["a", "e1", "_v1", "e2", "b"]
    found = graph.find("(a)-[*1..2]-(b)").select("_hop", "_direction", "a.id", "b.id").collect()
    assert sorted(found) == [
        (1, "in", 2, 1),
        (1, "in", 3, 2),
        (1, "out", 1, 2),
        (1, "out", 2, 3),
        (2, "in", 3, 1),
        (2, "out", 1, 3),
    ]
    assert sorted(graph.find("(a)-[*2]-(b)").select("a.id", "b.id").collect()) == [(1, 3), (3, 1)]
    assert graph.find("").count() == 0


@pytest.mark.parametrize(
    "pattern",
    [
        "()-[]->()",
        "!(a)-[e]->(b)",
        "(a)-[a]->(b)",
        "(a)-[e]->(b); (b)-[e]->(c)",
        "(a)->(b)",
        "!(a)",
        "(a)-[*1..]->(b)",
        "(a)-[*1..2]->(b); (b)",
        "(a)-[*0]->(b)",
        "(a)-[*1..999999999]->(b)",
        "!(a)-[]-(b)",
    ],
)
def test_invalid_motifs(graph, pattern):
    with pytest.raises(IllegalArgumentException, match="is not valid"):
        graph.find(pattern)


@pytest.mark.parametrize("seed", range(3))
def test_bfs_finds_all_shortest_paths(spark, seed):
    case = Case(seed, "gaps", size=20, edges=70)
    expected = nx.DiGraph([edge[:2] for edge in case.edges if edge[2] > 1])
    lengths = nx.shortest_path_length(expected, case.ids[0])
    goal = max(lengths, key=lengths.get)
    graph, ends = Graph(*case.frames(spark)), (f"id = {case.ids[0]}", f"id = {goal}")
    found = graph.bfs(*ends, "cost > 1")
    assert found.columns[:3] + found.columns[-2:] == ["from", "e0", "v1", f"e{lengths[goal] - 1}", "to"]
    paths = {tuple(vertex.id for vertex in row[::2]) for row in found.collect()}
    assert paths == set(map(tuple, nx.all_shortest_paths(expected, case.ids[0], goal)))
    too_short = graph.bfs(*ends, "cost > 1", lengths[goal] - 1)
    assert (too_short.columns, too_short.count()) == (["id", "age"], 0)


def test_bfs_with_parallel_edges_and_with_no_way_to_go(graph_of):
    graph = graph_of([(1, 2), (1, 2), (0, 1)])
    assert graph.bfs("id < 2", "id = 2").collect() == [((1,), (1, 2), (2,))] * 2
    assert graph.bfs("id < 2", "id > 0").collect() == [((1,), (1,))]


def test_an_edge_list(spark, tmp_path):
    path = tmp_path / "edges.txt"
    path.write_bytes(b"\xef\xbb\xbf# From\tTo\r\n3\t1\r\n\r\n  -4   5 0.5\r\n")
    assert GraphLoader.edgeListFile(spark, path).edges.collect() == [(3, 1), (-4, 5)]
    graph = GraphLoader.edgeListFile(spark.sparkContext, str(path), True, 3)
    assert graph.edges.collect() == [(1, 3), (-4, 5)]
    assert column(graph.connectedComponents(), "component") == {1: 1, 3: 1, -4: -4, 5: -4}
    path.write_text("1 2\n3,4\n")
    with pytest.raises(SparkRuntimeException, match="does not start with two integers: 3,4"):
        GraphLoader.edgeListFile(spark, path).connectedComponents()
