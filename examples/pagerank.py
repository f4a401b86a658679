"""PageRank twice: written out with RDDs, and from the graph library."""

from operator import add

from graphframes import GraphFrame
from pyspark.sql import SparkSession

LINKS = [("home", "docs"), ("home", "blog"), ("docs", "home"), ("blog", "home"), ("blog", "docs"), ("shop", "home")]
ROUNDS = 20

spark = SparkSession.builder.appName("PageRank").getOrCreate()

# The links are partitioned and cached once, so each round shuffles only the ranks.
links = spark.sparkContext.parallelize(LINKS).groupByKey(2).mapValues(list).cache()
ranks = links.mapValues(lambda _: 1.0)
for _ in range(ROUNDS):
    shares = links.join(ranks, 2).values().flatMap(lambda pair: [(to, pair[1] / len(pair[0])) for to in pair[0]])
    ranks = links.leftOuterJoin(shares.reduceByKey(add, 2), 2).mapValues(lambda pair: 0.15 + 0.85 * (pair[1] or 0))
print("RDDs: ", [(page, round(rank, 2)) for page, rank in sorted(ranks.collect())])

edges = spark.createDataFrame(LINKS, ["src", "dst"])
graph = GraphFrame(edges.selectExpr("src AS id").distinct(), edges)
pages = graph.pageRank(resetProbability=0.15, maxIter=ROUNDS).vertices
print("Graph:", [(row.id, round(row.pagerank, 2)) for row in pages.sort("id").collect()])
