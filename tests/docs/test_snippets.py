"""The manual's Python and SQL runs as it is printed, over the data that each page takes for granted."""

import re
from datetime import datetime
from importlib import import_module
from operator import add
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pytest

import pyrite
from pyrite.ml.param.declaration import param
from pyrite.sql import functions as F
from pyrite.sql.streaming import StreamingQuery

DOCS = Path(__file__).parents[2] / "docs"

# Not run here: what needs a server, a cluster, a context of its own or IPython, and what only shows a form.
ELSEWHERE = re.compile(
    r's3a://|jdbc:|"kafka"|"dynamodb"|local-cluster|SparkContext\(|trainOn|^%|^@scalar|\[OR REPLACE', re.M
)


def snippets(page):
    found = re.findall(r"^```(python|sql)\n(.*?)^```", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    return [(language, text) for language, text in found if not ELSEWHERE.search(text)]


def view(spark, name, query):
    spark.sql(query).createOrReplaceTempView(name)
    return spark.table(name)


def approximate(spark):
    view(spark, "sales", "SELECT id % 3 AS city, id AS amount FROM range(100)")
    return {}


def architecture(spark):
    """The names of the modules that its examples stand among. The rule is not added."""
    names = {"simplification": lambda rule: rule}
    for module in ("planner.plans", "storage.formats.text.format", "storage.stores.base", "ml.core.prediction"):
        names |= vars(import_module(f"pyrite.{module}"))
    return names | {"__name__": "__main__", "param": param, "NamedTuple": NamedTuple, "pa": pa}


def compiler(spark):
    Path("logs").write_text("to be or not to be\n")
    return {"add": add, "is_known": str.islower}


def ml(spark):
    visits = view(spark, "visits", "SELECT string(id % 3) AS country, id AS age, int(id > 20) AS bought FROM range(40)")
    return {"visits": visits, "new_visits": visits.drop("bought")}


def ml_online(spark):
    from pyrite.ml.linalg import Vectors

    rows = [(float(n % 3), Vectors.dense([n % 3] * 20)) for n in range(12)]
    return dict.fromkeys(
        ("monday", "tuesday", "wednesday", "frame"), spark.createDataFrame(rows, ["label", "features"])
    )


def patterns(spark):
    rows = [("a", datetime(2024, 1, 1, 0, n), price) for n, price in enumerate([3, 1, 2])]
    ticks = spark.createDataFrame(rows, "symbol string, time timestamp, price int")
    ticks.createOrReplaceTempView("ticks")
    ticks.write.parquet("ticks")
    events = spark.readStream.schema(ticks.schema).parquet("ticks")
    query = snippets(DOCS / "patterns.md")[0][1]
    return {"events": events, "query": query, "path": "matches", "checkpoint": "checkpoint"}


def sql(spark):
    view(spark, "taxes", "SELECT 0.1 AS rate")
    view(spark, "orders", "SELECT id % 2 AS customer, id * 90 AS total FROM range(4)").write.parquet("orders")
    return {}


def streaming(spark):
    pytest.importorskip("pandas")
    Path("incoming").mkdir()
    Path("incoming/first.json").write_text('{"time": "2024-01-01T00:00:00", "user": 1, "page": "/"}\n')
    return {}


def tables(spark):
    Path("clean.py").write_text("import sys; sys.stdout.write(sys.stdin.read().lower())")
    view(spark, "people", "SELECT 1 AS id, 'Ada' AS name")
    return {}


GIVEN = {
    given.__name__: given
    for given in (approximate, architecture, compiler, ml, ml_online, patterns, sql, streaming, tables)
}


@pytest.mark.parametrize("page", [page for page in sorted(DOCS.glob("*.md")) if snippets(page)], ids=lambda p: p.name)
def test_the_examples_of_a_page_run(page, spark, tmp_path, monkeypatch):
    pyrite.activate()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(StreamingQuery, "awaitTermination", StreamingQuery.processAllAvailable)
    names = {"__name__": "__main__", "spark": spark, "sc": spark.sparkContext, "F": F, "np": np}
    if given := GIVEN.get(page.stem.replace("-", "_")):
        names |= given(spark)
    try:
        for language, text in snippets(page):
            if language == "python":
                exec(compile(text, page.name, "exec"), names)
            else:
                for statement in filter(str.strip, text.split(";")):
                    spark.sql(statement).collect()
        for query in spark.streams.active:
            query.processAllAvailable()
    finally:
        for query in spark.streams.active:
            query.stop()
