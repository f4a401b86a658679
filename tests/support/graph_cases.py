"""Random graphs, and what NetworkX, igraph and plain Python say of them."""

import random
from collections import Counter, defaultdict

import igraph
import networkx as nx
import pytest

IDS = {
    "dense": ("long", lambda n: n),
    "gaps": ("int", lambda n: 3 * n - 20),
    "sparse": ("long", lambda n: (n * 0x9E3779B97F4A7C15) % 2**64 - 2**63),
    "text": ("string", lambda n: f"v{n}é"),
}


class Case:
    """It has loops, parallel edges, isolated vertices and a hub."""

    def __init__(self, seed, ids="dense", size=30, edges=45):
        draw = random.Random(seed)
        self.type, name = IDS[ids]
        self.ids = [name(n) for n in range(size)]
        draw.shuffle(self.ids)

        def pick():
            return self.ids[int((size - 2) * draw.random() ** 1.5)]

        self.edges = [(pick(), pick(), draw.randint(1, 9)) for _ in range(edges)]
        self.edges += [self.edges[0], (self.ids[3], self.ids[3], 1)]
        self.ages = {id: draw.randint(0, 80) for id in self.ids}

    def frames(self, spark):
        vertices = spark.createDataFrame(list(self.ages.items()), f"id {self.type}, age long")
        return vertices, spark.createDataFrame(self.edges, f"src {self.type}, dst {self.type}, cost long")

    def keep(self, ids):
        self.ids = [id for id in self.ids if id in ids]
        self.ages = {id: self.ages[id] for id in self.ids}
        self.edges = [edge for edge in self.edges if edge[0] in ids and edge[1] in ids]

    def reverse(self):
        self.edges = [(dst, src, cost) for src, dst, cost in self.edges]

    def networkx(self):
        graph = nx.MultiDiGraph()
        graph.add_nodes_from(self.ids)
        graph.add_weighted_edges_from(self.edges, "cost")
        return graph

    def pagerank(self, source=None):
        place = {id: n for n, id in enumerate(self.ids)}
        graph = igraph.Graph(len(place), [(place[src], place[dst]) for src, dst, _ in self.edges], directed=True)
        if source is None:
            return {id: rank * len(place) for id, rank in zip(place, graph.pagerank(), strict=True)}
        return dict(zip(place, graph.personalized_pagerank(reset_vertices=place[source]), strict=True))

    def labels(self, rounds):
        labels = {id: id for id in self.ids}
        for _ in range(rounds):
            votes = defaultdict(Counter)
            for src, dst, _ in self.edges:
                votes[src][labels[dst]] += 1
                votes[dst][labels[src]] += 1
            labels |= {id: max(sorted(tally), key=tally.get) for id, tally in votes.items()}
        return labels


def column(result, name):
    rows = getattr(result, "vertices", result).select("id", name).collect()
    assert len(rows) == len(dict(rows))
    return dict(rows)


def least_of(groups):
    return {id: least for group in groups for least in [min(group)] for id in group}


def check_algorithms(graph, case, rounds=60):
    expected = case.networkx()
    assert column(graph.staticPageRank(rounds), "pagerank") == pytest.approx(case.pagerank(), rel=20 * 0.85**rounds)
    assert column(graph.connectedComponents(), "component") == least_of(nx.weakly_connected_components(expected))
    strong = least_of(nx.strongly_connected_components(expected))
    assert column(graph.stronglyConnectedComponents(), "component") == strong
    assert column(graph.triangleCount(), "count") == nx.triangles(nx.Graph(expected))
    assert column(graph.labelPropagation(3), "label") == case.labels(3)
    lengths = {mark: nx.shortest_path_length(expected, target=mark) for mark in case.ids[:2]}
    distances = {id: {mark: found[id] for mark, found in lengths.items() if id in found} for id in case.ids}
    assert column(graph.shortestPaths(case.ids[:2]), "distances") == distances


def check_cheapest_paths(graph, case):
    """By Pregel, with messages that read both ends and the edge."""
    start = graph.mapVertices(far=f"if(id = {case.ids[0]!r}, 0, 1e9)")
    offer = "if(src.far + edge.cost < dst.far, src.far + edge.cost, NULL)"
    found = column(start.pregel({"far": "least(far, msg)"}, "min(msg)", sendToDst=offer), "far")
    costs = nx.shortest_path_length(case.networkx(), case.ids[0], weight="cost")
    assert found == dict.fromkeys(case.ids, 1e9) | costs
