import pytest

pytest.register_assert_rewrite("graph_cases")


@pytest.fixture
def in_executors(spark):
    """Edges are kept and searched in the workers, as on a cluster."""
    spark.conf.set("spark.pyrite.sql.staged", "always")
    spark.conf.set("spark.pyrite.graph.maxGatheredEdges", "0")
    return spark


@pytest.fixture
def graph_of(spark):
    """A graph of integer ids from pairs, with the vertices that they name unless others are given."""
    from pyrite.graph import Graph

    def make(pairs, ids=None):
        edges = spark.createDataFrame(pairs, "src long, dst long")
        return Graph.fromEdges(edges) if ids is None else Graph(spark.createDataFrame(zip(ids), "id long"), edges)

    return make
