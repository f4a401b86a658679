"""An ordinary PySpark program: it makes a web server's log, and mines it with RDDs, DataFrames and SQL."""

import random
import tempfile
import time
from operator import add

from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F

PAGES = ["/", "/search", "/cart", "/checkout", "/help"]
COUNTRIES = [("de", "Germany"), ("fr", "France"), ("jp", "Japan"), ("br", "Brazil")]


def make_lines(partition, numbers):
    dice = random.Random(partition)
    for _ in numbers:
        page = dice.choices(PAGES, weights=[50, 25, 12, 8, 5])[0]
        status = 500 if dice.random() < (0.08 if page == "/checkout" else 0.01) else 200
        yield f"{dice.choice(COUNTRIES)[0]} {page} {status} {dice.randint(5, 400)}"


def parse(line):
    country, page, status, millis = line.split()
    return Row(country=country, page=page, status=int(status), millis=int(millis))


started = time.perf_counter()
spark = SparkSession.builder.appName("demo").getOrCreate()
lines = spark.sparkContext.parallelize(range(200_000), 4).mapPartitionsWithIndex(make_lines).cache()

print("RDD: requests per page")
hits = lines.map(lambda line: (line.split()[1], 1)).reduceByKey(add)
for page, count in hits.sortBy(lambda pair: -pair[1]).collect():
    print(f"  {page:<10}{count:>7}")

with tempfile.TemporaryDirectory() as folder:
    lines.map(parse).toDF().write.parquet(f"{folder}/requests")
    requests = spark.read.parquet(f"{folder}/requests")

    print("\nDataFrame: errors per page, from Parquet")
    errors = F.count(F.when(F.col("status") == 500, 1)).alias("errors")
    requests.groupBy("page").agg(errors, F.max("millis").alias("slowest")).orderBy(F.desc("errors")).show()

    print("SQL: checkouts per country")
    requests.createOrReplaceTempView("requests")
    spark.createDataFrame(COUNTRIES, ["country", "name"]).createOrReplaceTempView("countries")
    spark.sql("""
        SELECT name, count(*) AS checkouts, rank() OVER (ORDER BY count(*) DESC) AS place
        FROM requests JOIN countries USING (country)
        WHERE page = '/checkout' AND status = 200
        GROUP BY name
        ORDER BY place
    """).show()

print(f"Spark {spark.version}'s API, in {time.perf_counter() - started:.1f} s")
spark.stop()
