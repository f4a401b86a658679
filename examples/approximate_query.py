"""A year of sales with a heavy tail and a tiny city: the exact answer, and estimates within an error and a time."""

import tempfile

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

with tempfile.TemporaryDirectory() as folder:
    spark = SparkSession.builder.config("spark.sql.warehouse.dir", folder).getOrCreate()
    spark.range(1_000_000).selectExpr(
        "CASE WHEN id < 7 THEN 'Vaduz' ELSE elt(int(id % 3) + 1, 'Lagos', 'Lima', 'Osaka') END AS city",
        "round(exp(3 + 1.5 * randn(1)), 2) AS amount",
    ).write.saveAsTable("sales")

    query = "SELECT city, count(*) AS sales, round(avg(amount), 2) AS mean FROM sales GROUP BY city ORDER BY city"
    spark.sql(query).show()

    spark.sql("CREATE SAMPLE by_city ON sales STRATIFIED BY (city)")
    estimates = spark.sql(f"{query} ERROR WITHIN 5% AT CONFIDENCE 95%")
    estimates.show()
    estimates.explain()

    spark.table("sales").groupBy("city").agg(F.median("amount").alias("median")).withinTime(seconds=0.05).show()
    spark.sql("SHOW SAMPLES").show()
