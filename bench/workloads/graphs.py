"""Graph algorithms beside igraph, on a skewed graph of 10 million edges and on paths of a million.

Pyrite's time includes an aggregate over the result's DataFrame. igraph's summary is made after its timing.
"""

from __future__ import annotations

import resource
import time
from collections.abc import Callable
from functools import cache, partial
from operator import add
from pathlib import Path
from typing import Any, NamedTuple

from bench.answers import Quality
from bench.sessions import CORES
from bench.workload import Job, Workload

VERTICES, EDGES = 1_000_000, 10_000_000
ROUNDS, LABEL_ROUNDS, RDD_ROUNDS, TOLERANCE = 20, 5, 2, 1e-4
RANK_NOISE = 1e-5
"""igraph iterates until its ranks are exact. This is about a thousandth of the skewed graph's top rank."""
SHAPES = ("skewed", "path", "shuffled-path")


def write_skewed(path: Path, vertices: int, edges: int) -> None:
    """Degrees follow a power law, and the ids are shuffled, so that neighbours are not close in memory."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    draw = np.random.default_rng(0)
    ids = draw.permutation(vertices)
    path.parent.mkdir(exist_ok=True)
    with pq.ParquetWriter(path, pa.schema({"src": pa.int64(), "dst": pa.int64()})) as file:
        for _ in range(edges // 1_000_000):
            ends = ids[(vertices * draw.random((2, 1_000_000)) ** 3).astype(int)]
            file.write_table(pa.table(list(ends), ["src", "dst"]))


def make_data(data: Path) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    if _file(data, SHAPES[-1]).exists():
        return
    write_skewed(_file(data, "skewed"), VERTICES, EDGES)
    shuffled = np.append(np.random.default_rng(0).permutation(VERTICES - 1), VERTICES - 1)
    for shape, ids in (("path", np.arange(VERTICES)), ("shuffled-path", shuffled)):
        pq.write_table(pa.table({"src": ids[:-1], "dst": ids[1:]}), _file(data, shape))


def _file(data: Path, shape: str) -> Path:
    return data / "graphs" / f"{shape}.parquet"


def _read(spark: Any, path: Path) -> Any:
    from graphframes import GraphFrame

    return GraphFrame(spark.range(VERTICES), spark.read.parquet(str(path)))


def _read_igraph(path: Path) -> Any:
    """A list of pairs is the fastest form that igraph takes, ahead of a NumPy array and a pandas DataFrame."""
    import igraph
    import pyarrow.parquet as pq

    ends = [column.to_numpy().tolist() for column in pq.read_table(path).columns]
    return igraph.Graph(VERTICES, zip(*ends, strict=True), directed=True)


def _summed(frame: Any, expression: str) -> float:
    return frame.selectExpr(expression).first()[0]


def _top_share(graph: Any) -> float:
    return _summed(graph.vertices, "max(pagerank) / sum(pagerank)")


def _least_ids(membership: list[int]) -> int:
    """The sum, over all vertices, of the least id in their component."""
    import numpy as np

    return int(np.unique(membership, return_index=True)[1][membership].sum())


class Algorithm(NamedTuple):
    ours: Callable[[Any], float]
    theirs: Callable[[Any], Any]
    summary: Callable[[Any], float]
    noise: float = 0
    is_undirected: bool = False
    """igraph gets an undirected copy before its timing."""


def _triangles_in_igraph(graph: Any) -> Any:
    """It has no count by vertex in Python, but computes one for this."""
    return graph.transitivity_local_undirected(mode="zero")


def _labels_in_igraph(graph: Any) -> list[int]:
    """Its fastest variant, which only the base class offers. It runs until no label changes."""
    import igraph

    return igraph.GraphBase.community_label_propagation(graph, variant="fast")


ALGORITHMS = {
    "pagerank": Algorithm(lambda g: _top_share(g.pageRank(maxIter=ROUNDS)), lambda g: g.pagerank(), max, RANK_NOISE),
    "pagerank-tol": Algorithm(lambda g: _top_share(g.pageRank(tol=TOLERANCE)), lambda g: g.pagerank(), max, RANK_NOISE),
    "components": Algorithm(
        lambda g: _summed(g.connectedComponents(), "sum(component)"),
        lambda g: g.connected_components("weak").membership,
        _least_ids,
    ),
    "strong-components": Algorithm(
        lambda g: _summed(g.stronglyConnectedComponents(10), "sum(component)"),
        lambda g: g.connected_components("strong").membership,
        _least_ids,
    ),
    "shortest-paths": Algorithm(
        lambda g: _summed(g.shortestPaths([VERTICES - 1]), f"sum(distances[{VERTICES - 1}])"),
        lambda g: g.distances(VERTICES - 1, mode="in")[0],
        lambda distances: sum(filter(VERTICES.__gt__, map(_whole, distances))),
    ),
    "shortest-paths-unread": Algorithm(
        lambda g: g.shortestPaths([VERTICES - 1]).count(), lambda g: g.distances(VERTICES - 1, mode="in")[0], len
    ),
    "triangles": Algorithm(
        lambda g: _summed(g.triangleCount(), "count_if(count > 0)"),
        _triangles_in_igraph,
        lambda shares: sum(share > 0 for share in shares),
    ),
    "labels": Algorithm(
        lambda g: _summed(g.labelPropagation(LABEL_ROUNDS), "count(label)"),
        _labels_in_igraph,
        len,
        is_undirected=True,
    ),
}


def _whole(distance: float) -> int:
    return int(min(distance, VERTICES))


_loaded, _loaded_igraph = cache(_read), cache(_read_igraph)


def _on_loaded(algorithm: Algorithm, shape: str, spark: Any, data: Path) -> Job:
    return lambda: Quality(algorithm.ours(_loaded(spark, _file(data, shape))), algorithm.noise)


def _on_igraph(algorithm: Algorithm, shape: str, data: Path) -> Job:
    graph = _loaded_igraph(_file(data, shape))
    if algorithm.is_undirected:
        graph = graph.as_undirected("each")
    return lambda: Quality(partial(algorithm.summary, algorithm.theirs(graph)), algorithm.noise)


def _from_file(spark: Any, data: Path) -> Job:
    def job() -> Quality:
        graph = _read(spark, _file(data, "skewed"))
        ALGORITHMS["components"].ours(graph)
        return Quality(ALGORITHMS["pagerank"].ours(graph), RANK_NOISE)

    return job


def _from_file_in_igraph(data: Path) -> Job:
    def job() -> Quality:
        graph = _read_igraph(_file(data, "skewed"))
        graph.connected_components("weak")
        return Quality(max(graph.pagerank()), RANK_NOISE)

    return job


def _own_pagerank(spark: Any, data: Path) -> Job:
    """As users write it. Its graph has the out-degrees as a cached column of the vertices."""
    from graphframes import GraphFrame
    from graphframes.lib import Pregel
    from pyspark.sql import functions as F

    plain = _read(spark, _file(data, "skewed"))
    graph = GraphFrame(plain.vertices.join(plain.outDegrees, "id", "left").cache(), plain.edges)
    program = (
        graph.pregel.setMaxIter(ROUNDS)
        .withVertexColumn("pagerank", F.lit(1.0), F.coalesce(Pregel.msg(), F.lit(0.0)) * 0.85 + 0.15)
        .sendMsgToDst(Pregel.src("pagerank") / Pregel.src("outDegree"))
        .aggMsgs(F.sum(Pregel.msg()))
    )
    return lambda: _summed(program.run(), "max(pagerank) / sum(pagerank)")


def _by_rdd_joins(spark: Any, data: Path) -> Job:
    """Cached links are joined with ranks that are partitioned alike. It has few rounds, since each takes long."""

    def shares(pair: tuple[list[int], float]) -> list[tuple[int, float]]:
        targets, rank = pair
        return list(zip(targets, [rank / len(targets)] * len(targets), strict=True))

    def job() -> float:
        edges = spark.read.parquet(str(_file(data, "skewed"))).rdd.map(tuple)
        links = edges.groupByKey(CORES).mapValues(list).cache()
        ranks = links.mapValues(lambda _: 1.0)
        for _ in range(RDD_ROUNDS):
            totals = links.join(ranks, CORES).values().flatMap(shares).reduceByKey(add, CORES)
            ranks = totals.mapValues(lambda total: 0.15 + 0.85 * total)
        top = ranks.values().max()
        links.unpersist()
        return top

    return job


MOTIFS = {
    "mutual": ("(a)-[e]->(b); (b)-[f]->(a)", "true"),
    "one-way": ("(a)-[]->(b); !(b)-[]->(a)", "true"),
    "three steps from one": ("(a)-[*1..3]->(b)", "a.id = 1"),
}


def _matches(pattern: str, condition: str, spark: Any, data: Path) -> Job:
    return lambda: _loaded(spark, _file(data, "skewed")).find(pattern).where(condition).count()


def _make_large(data: Path) -> None:
    if not _file(data, "large").exists():
        write_skewed(_file(data, "large"), 10 * VERTICES, 10 * EDGES)


def _large(spark: Any, data: Path) -> Job:
    """Every algorithm on ten times the skewed graph. It prints the peak of the process's resident memory so far."""
    from graphframes import GraphFrame

    def job() -> None:
        graph = GraphFrame.fromEdges(spark.read.parquet(str(_file(data, "large"))))
        for name, algorithm in ALGORITHMS.items():
            start = time.perf_counter()
            algorithm.ours(graph)
            seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(f"{name}: {seconds:.1f} s, {peak:.1f} GB", flush=True)

    return job


WORKLOADS = [
    Workload("graph-file/pagerank-components", _from_file, make_data, (), {"igraph": _from_file_in_igraph}),
    Workload("graph-pregel/built-in", partial(_on_loaded, ALGORITHMS["pagerank"], "skewed"), make_data, ()),
    Workload("graph-pregel/columns", _own_pagerank, make_data, ()),
    Workload("graph-rdd/pagerank", _by_rdd_joins, make_data, ("spark",), repeats=1),
    Workload("graph-memory/100M edges", _large, _make_large, (), repeats=1),
    *[
        Workload(
            f"graph-{shape}/{name}",
            partial(_on_loaded, algorithm, shape),
            make_data,
            peers=(),
            rewrites={"igraph": partial(_on_igraph, algorithm, shape)},
            repeats=1 if shape == "skewed" and name in ("triangles", "labels") else 3,
        )
        for shape in SHAPES
        for name, algorithm in ALGORITHMS.items()
    ],
    *[
        Workload(
            f"cluster-graph/{name}", partial(_on_loaded, algorithm, "skewed"), make_data, (), on_cluster=True, repeats=1
        )
        for name, algorithm in ALGORITHMS.items()
    ],
    *[
        Workload(f"graph-motifs/{name}", partial(_matches, *motif), make_data, (), repeats=1)
        for name, motif in MOTIFS.items()
    ],
]
