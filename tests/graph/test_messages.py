import math
import operator
import statistics
from collections import defaultdict

import networkx as nx
import pytest
from graph_cases import Case, column, least_of

from pyrite.errors import AnalysisException, ArithmeticException, PySparkValueError, PythonException
from pyrite.graph import Graph
from pyrite.graphframes import GraphFrame
from pyrite.graphframes.lib import AggregateMessages as AM
from pyrite.graphframes.lib import Pregel
from pyrite.sql import functions as F

AGGREGATES = {"sum": sum, "min": min, "max": max, "count": len, "avg": statistics.fmean, "median": statistics.median}
MESSAGES = {
    "src.age - 40": lambda src, cost, dst: src - 40,
    "if(src.age % 3 = 0, NULL, 9 - src.age / 2)": lambda src, cost, dst: 9 - src / 2 if src % 3 else None,
    "if(dst.age > 50, NULL, src.age * edge.cost)": lambda src, cost, dst: None if dst > 50 else src * cost,
}


@pytest.mark.parametrize("message", MESSAGES)
@pytest.mark.parametrize("aggregate", AGGREGATES)
def test_aggregates_of_messages(spark, aggregate, message):
    case = Case(len(aggregate + message), "text" if aggregate in ("min", "median") else "gaps")
    graph = Graph(*case.frames(spark)).partitionBy("RandomVertexCut", 3)
    for ends in ([1], [0, 1]):
        inboxes = defaultdict(list)
        for edge in case.edges:
            if (value := MESSAGES[message](case.ages[edge[0]], edge[2], case.ages[edge[1]])) is not None:
                for end in ends:
                    inboxes[edge[end]].append(value)
        found = graph.aggregateMessages(f"{aggregate}(msg)", message if 0 in ends else None, message)
        assert column(found, "msg") == pytest.approx({id: AGGREGATES[aggregate](box) for id, box in inboxes.items()})


def test_nan_is_the_greatest_message(graph_of):
    graph = graph_of([(1, 0), (2, 0), (3, 0)]).mapVertices(x="array(0, -double('nan'), double('-inf'), 2)[id]")
    assert column(graph.aggregateMessages("min(msg)", sendToDst="src.x"), "msg") == {0: -math.inf}
    assert math.isnan(column(graph.aggregateMessages("max(msg)", sendToDst="src.x"), "msg")[0])


@pytest.mark.parametrize("message", [f"{2**62} + src.id", f"{2**62} + dst.id"])
def test_a_sum_that_overflows_is_an_error(graph_of, message):
    assert column(graph_of([(0, 0), (1, 1)]).aggregateMessages("sum(msg)", sendToDst=message), "msg")[1] == 2**62 + 1
    with pytest.raises(ArithmeticException):
        graph_of([(1, 0), (2, 0)]).aggregateMessages("sum(msg)", sendToDst=message)


@pytest.mark.parametrize("message", ["1 / src.degree", lambda src, edge, dst: 1 / src.degree])
def test_a_vertex_with_no_edge_computes_no_message(graph_of, message):
    graph = graph_of([(0, 1), (1, 2), (1, 0)]).mapVertices(degree="array(1, 2, 0)[id]")
    assert column(graph.aggregateMessages(operator.add, sendToDst=message), "msg") == {0: 0.5, 1: 1, 2: 0.5}


def test_each_edge_draws_its_own_random_message(graph_of):
    found = graph_of([(0, 1), (0, 2)]).aggregateMessages("sum(msg)", sendToDst=F.rand(1))
    assert len(set(column(found, "msg").values())) == 2


@pytest.mark.parametrize("staged", ["false", "always"])
def test_pagerank_by_columns(spark, staged):
    spark.conf.set("spark.pyrite.sql.staged", staged)
    vertices, edges = Case(4).frames(spark)
    vertices = vertices.join(GraphFrame(vertices, edges).outDegrees, "id", "left").fillna(0)
    graph = GraphFrame(vertices, edges)
    found = (
        graph.pregel.setMaxIter(5)
        .withVertexColumn("rank", F.lit(1), F.coalesce(Pregel.msg(), F.lit(0)) * 0.85 + 0.15 + 0 * vertices.age)
        .sendMsgToDst(Pregel.src("rank") / Pregel.src("outDegree"))
        .aggMsgs(F.sum(Pregel.msg()))
        .run()
    )
    assert found.dtypes == [*vertices.dtypes, ("rank", "double")]
    ranks = column(found, "rank")
    scaled = {id: rank * len(ranks) / sum(ranks.values()) for id, rank in ranks.items()}
    assert scaled == pytest.approx(column(graph.pageRank(maxIter=5), "pagerank"))


@pytest.mark.parametrize("ids", ["dense", "text"])
def test_components_by_python_functions(spark, ids):
    case = Case(5, ids, size=12, edges=9)
    found = (
        Graph(*case.frames(spark))
        .mapVertices(least=lambda vertex: vertex.id)
        .pregel(
            {"least": lambda vertex, message: min(vertex.least, message)},
            lambda a, b: a if a < b else b,
            sendToSrc=lambda src, edge, dst: dst.least if dst.least < src.least else None,
            sendToDst=lambda src, edge, dst: src.least if src.least < dst.least else None,
        )
    )
    assert column(found, "least") == least_of(nx.weakly_connected_components(case.networkx()))


@pytest.mark.parametrize("direction", ["out", "in", "either", "both"])
@pytest.mark.parametrize("merge", ["sum(msg)", "sum(msg) + 0"])
def test_only_edges_with_active_ends_send(spark, direction, merge):
    case = Case(6, edges=35)
    values, active = {id: age + 1 for id, age in case.ages.items()}, set(case.ids)
    passes = {"out": lambda a, b: a, "in": lambda a, b: b, "either": operator.or_, "both": operator.and_}[direction]
    for _ in range(3):
        inbox = defaultdict(int)
        for src, dst, _ in case.edges:
            if passes(src in active, dst in active) and values[src] % 2:
                inbox[dst] += values[src]
        values, active = values | {id: values[id] + total for id, total in inbox.items()}, set(inbox)
    found = Graph(*case.frames(spark)).pregel(
        {"age": "age + msg"}, merge, None, "if(src.age % 2 = 1, src.age, NULL)", 1, 3, direction
    )
    assert column(found, "age") == values


def test_votes_and_silence_end_the_rounds(graph_of):
    graph = GraphFrame.fromGraphX(graph_of([(0, 1), (1, 2), (2, 3), (9, 3)]))

    def wave():
        return (
            graph.pregel.setMaxIter(50)
            .withVertexColumn("rounds", F.lit(0), F.col("rounds") + 1)
            .withVertexColumn("seen", F.lit(0), F.col("seen") + F.coalesce(Pregel.msg(), F.lit(0)))
            .sendMsgToDst(F.lit(1))
            .aggMsgs(F.max(Pregel.msg()))
            .setInitialActiveVertexExpression(F.col("id") == 0)
            .setUpdateActiveVertexExpression(Pregel.msg().isNotNull())
            .setSkipMessagesFromNonActiveVertices(True)
        )

    seen = {0: 0, 1: 1, 2: 1, 3: 1, 9: 0}
    assert sorted(wave().setEarlyStopping(True).run().collect()) == [(id, 3, n) for id, n in seen.items()]
    assert sorted(wave().setStopIfAllNonActiveVertices(True).run().collect()) == [(id, 4, n) for id, n in seen.items()]
    assert set(column(wave().setMaxIter(0).run(), "rounds").values()) == {0}


def test_messages_of_any_type(graph_of):
    found = (
        GraphFrame.fromGraphX(graph_of([(0, 1), (1, 2), (0, 2)]))
        .pregel.setMaxIter(2)
        .withVertexColumn("before", F.array("id"), F.array_union("before", F.coalesce(Pregel.msg(), F.array())))
        .withVertexColumn("best", F.lit(None), F.struct(F.size(Pregel.msg()).alias("n")))
        .sendMsgToDst(Pregel.src("before"))
        .aggMsgs(F.flatten(F.collect_list(Pregel.msg())))
        .run()
    )
    assert {id: sorted(ids) for id, ids in column(found, "before").items()} == {0: [0], 1: [0, 1], 2: [0, 1, 2]}
    assert column(found, "best.n") == {0: None, 1: 1, 2: 3}


def test_aggregate_messages_of_graphframes_keeps_nulls_and_takes_lists(graph_of):
    graph = GraphFrame.fromGraphX(graph_of([(0, 1), (1, 2), (0, 2), (0, 7)], ids=[0, 1, 2]))
    found = graph.aggregateMessages(F.sum(AM.msg), sendToDst="nullif(src.id, 0)")
    assert (found.columns, sorted(found.collect())) == (["id", "sum(MSG)"], [(1, None), (2, 1)])
    found = graph.aggregateMessages(["max(MSG.a)", F.count(AM.msg)], sendToSrc=[AM.dst["id"].alias("a"), "edge.src"])
    assert sorted(found.collect()) == [(0, 2, 2), (1, 2, 1)]


def test_no_fraction_is_cut_off_silently(graph_of):
    graph = graph_of([(0, 1)]).mapVertices(rank=F.lit(1))
    with pytest.raises(PySparkValueError, match="rank is int, and its update double"):
        graph.pregel({"rank": "msg / 2"}, "sum(msg)", sendToDst="src.rank")
    with pytest.raises(PythonException, match="gave a float for an integer column"):
        graph.pregel({"rank": lambda vertex, message: message / 2}, "sum(msg)", sendToDst="src.rank", maxIterations=1)


def test_a_merge_or_a_first_message_with_a_fraction_is_refused(graph_of):
    graph = graph_of([(0, 2), (1, 2)]).mapVertices(rank=F.lit(1))
    with pytest.raises(PythonException, match="gave a float for an integer column"):
        graph.aggregateMessages(lambda a, b: (a + b) / 2, sendToDst="src.id")
    with pytest.raises(PySparkValueError, match="initialMsg is a float"):
        graph.pregel({"rank": "msg"}, "sum(msg)", sendToDst="src.rank", initialMsg=0.5)


def test_an_update_must_treat_each_vertex_by_itself(graph_of):
    with pytest.raises(AnalysisException, match="can't hold an aggregate, a window"):
        graph_of([(0, 1)]).mapVertices(n="0").pregel({"n": "rank() OVER (ORDER BY msg)"}, "sum(msg)", sendToDst="1")
