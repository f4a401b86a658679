"""Read a dirty CSV file, set its bad rows aside, join it with JSON, and write Parquet by day."""

import tempfile
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

ORDERS = """id,customer,day,amount
1,ada,2026-03-01,19.90
2, Grace ,2026-03-01,5.00
2, Grace ,2026-03-01,5.00
3,ada,2026-03-02,twelve
4,alan,2026-03-02,70.25
"""
CUSTOMERS = """{"customer": "ada", "country": "UK"}
{"customer": "alan", "country": "UK"}
{"customer": "grace", "country": "US"}
"""

spark = SparkSession.builder.appName("etl").getOrCreate()
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "orders.csv").write_text(ORDERS)
    Path(folder, "customers.json").write_text(CUSTOMERS)

    # A row that does not fit the schema is kept, as text, in the last column.
    schema = "id int, customer string, day date, amount decimal(9, 2), _corrupt_record string"
    raw = spark.read.csv(f"{folder}/orders.csv", schema, header=True).cache()
    print("Set aside:", [row._corrupt_record for row in raw.where("_corrupt_record IS NOT NULL").collect()])

    orders = (
        raw.where("_corrupt_record IS NULL")
        .drop("_corrupt_record")
        .withColumn("customer", F.lower(F.trim("customer")))
        .dropDuplicates(["id"])
        .join(spark.read.json(f"{folder}/customers.json"), "customer", "left")
    )
    orders.write.partitionBy("day").parquet(f"{folder}/orders")

    stored = spark.read.parquet(f"{folder}/orders")
    stored.groupBy("country").agg(F.count("*").alias("orders"), F.sum("amount").alias("total")).sort("country").show()
