"""A stream keeps a table of requests and errors per minute up to date, and a dashboard queries that table."""

import json
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

DASHBOARD = """
    SELECT date_format(window.start, 'HH:mm') AS minute, page, requests,
           round(100 * errors / requests) AS percent_failed
    FROM traffic
    ORDER BY percent_failed DESC, minute, page
    LIMIT 3
"""


def deliver(folder, minute):
    """One more file of requests. The checkout begins to fail in the third minute."""
    requests = [
        {"time": f"2026-03-01T09:0{minute}:{n:02}", "page": page, "failed": n < (30 if minute == 2 else 3) * fragile}
        for n in range(60)
        for page, fragile in [("/", 0), ("/checkout", 1)]
    ]
    hidden = Path(folder, ".arriving")
    hidden.write_text("\n".join(map(json.dumps, requests)))
    hidden.rename(Path(folder, f"{minute}.json"))


spark = SparkSession.builder.appName("dashboard").getOrCreate()
with tempfile.TemporaryDirectory() as folder:
    query = (
        spark.readStream.schema("time timestamp, page string, failed boolean")
        .json(folder)
        .groupBy(F.window("time", "1 minute"), "page")
        .agg(F.count("*").alias("requests"), F.count_if("failed").alias("errors"))
        .writeStream.outputMode("complete")
        .format("memory")
        .queryName("traffic")
        .start()
    )
    for minute in range(3):
        deliver(folder, minute)
        query.processAllAvailable()
        spark.sql(DASHBOARD).show()
    query.stop()
