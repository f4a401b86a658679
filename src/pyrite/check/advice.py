"""What to use instead, by family. Nothing here decides whether Pyrite lacks a thing."""

from __future__ import annotations

import re

_ADVICE = {
    r"pyspark\.pandas|pandas API on Spark|koalas": "Use DataFrames, with toPandas(), mapInPandas or applyInPandas.",
    r"Spark Connect|sql\.connect|'sc://": "Run the program where the data is, with a local or a Ray master.",
    r"transformWithState|stateful_processor": "Use applyInPandasWithState.",
    r"\b(hll|theta|tuple)_": "Use approx_count_distinct, or count(DISTINCT …).",
    r"\bkll_": "Use percentile_approx.",
    r"\bapprox_top_k": "Use GROUP BY with count(*), ORDER BY and LIMIT; or freqItems.",
    r"(?i)collat": "Compare and sort by lower(…), or by another key that you compute.",
    r"\bst_|geospatial": "Keep shapes as WKB in a binary column, and use Shapely in a pandas UDF.",
    r"protobuf": "Decode and encode with the protobuf package in a UDF.",
    r"reflect\b|java_method|JVM classes|Java class|registerJava": "Write it in Python, and register it as a UDF.",
    r"SQL scripting": "Run the statements one by one from Python, and keep the control flow there.",
    r"permanent functions": "Use CREATE TEMPORARY FUNCTION at the start of each program.",
    r"the master": "Leave the master out, or give local[*] or ray://host:port.",
    r"the setting .* changes results": "Remove the setting, and write the query for Spark 4's default.",
    r"(?i)\bjars?\b|extraClassPath": "Remove it: formats and stores are built in or are extras, like pyrite[kafka].",
    r"the data source": "Read it with its Python client, in a Python data source (spark.dataSource.register).",
    r"(?i)pyspark\.resource|resource ?profile|withResources": "Remove it. Each task has one core.",
    r"partitioning by (a|the) transform": "Compute a column, such as to_date(…), and partition by that.",
    r"dbutils": "Use pyarrow.fs or fsspec for files, argparse for widgets, and the environment for secrets.",
    r"JVM|py4j": "Use the Python API: spark.conf, spark.catalog, `logging` for logs, and pyarrow.fs for files.",
}


def advice_for(problem: str) -> str | None:
    return next((advice for pattern, advice in _ADVICE.items() if re.search(pattern, problem)), None)
