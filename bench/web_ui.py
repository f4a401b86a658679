"""How quick the web UI is with 100,000 tasks, and what recording and profiling cost a query."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from browsing import get, history, write_log

from pyrite.sql import SparkSession

TASKS = 100_000
PATHS = {
    "job": "/app/large/jobs/0",
    "stage": "/app/large/stages/1/0",
    "stage, zoomed in": "/app/large/stages/1/0?since=10&until=11",
    "executors": "/app/large/executors",
    "REST stages": "/api/v1/applications/large/stages",
    "REST taskSummary": "/api/v1/applications/large/stages/1/0/taskSummary",
}


def milliseconds(function, *arguments, runs=5):
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - began)
    return f"{statistics.median(times) * 1000:,.2f} ms"


def time_pages():
    with tempfile.TemporaryDirectory() as folder, history(write_log(Path(folder, "large.jsonl"), TASKS)) as url:
        print("first page, which reads the log:", milliseconds(get, url, runs=1))
        for name, path in PATHS.items():
            print(f"{name}: {milliseconds(get, url + path)}, {len(get(url + path).body) // 1000} kB")


def time_queries():
    spark = SparkSession.builder.config("spark.ui.port", 0).getOrCreate()
    for state in ("not opened", "opened"):
        for rows, runs in ((100, 300), (30_000_000, 7)):
            query = f"SELECT id % 1000 AS k, sum(id) FROM range({rows}) WHERE id % 3 > 0 GROUP BY k"
            print(f"{rows:,} rows, UI {state}:", milliseconds(lambda text: spark.sql(text).collect(), query, runs=runs))
        print(spark.sparkContext.uiWebUrl, file=sys.stderr)


if __name__ == "__main__":
    time_pages()
    time_queries()
