"""One cache of payments feeds SQL, a model and a graph, with no export in between: it finds rings of fraud."""

from graphframes import GraphFrame
from pyspark.ml.clustering import KMeans
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("SQL, ML and a graph").getOrCreate()

# 1,000 accounts pay each other small sums. The first 15 also pass large ones round, in rings of five.
spark.sql("""
    CACHE TABLE payments AS
    SELECT id % 1000 AS src, pmod(hash(id), 1000) AS dst, 5 + id % 40 AS amount FROM range(50000)
    UNION ALL
    SELECT id % 15, id % 15 DIV 5 * 5 + (id + 1) % 5, 900 + id % 90 FROM range(300)
""")

# SQL describes each account.
accounts = spark.sql("SELECT src AS id, avg(amount) AS usual, max(amount) AS largest FROM payments GROUP BY src")

# The model sets the unusual ones apart.
points = VectorAssembler(inputCols=["usual", "largest"], outputCol="features").transform(accounts)
model = KMeans(k=2, seed=1).fit(points)
sizes = model.summary.clusterSizes
suspects = model.transform(points).where(f"prediction = {sizes.index(min(sizes))}").select("id")

# The graph tells which of them work together.
graph = GraphFrame(suspects, spark.table("payments").where("amount > 500"))
graph.connectedComponents().createOrReplaceTempView("rings")

spark.sql("""
    SELECT sort_array(collect_set(id)) AS ring, sum(amount) AS moved
    FROM rings JOIN payments ON id = src
    WHERE amount > 500
    GROUP BY component
    ORDER BY ring
""").show(truncate=False)
