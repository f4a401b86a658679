"""SQL test cases as text, and the recorder that takes their answers from Apache Spark.

    -- case: a negative count gives an empty string
    -- set: spark.sql.ansi.enabled=false
    SELECT repeat('ab', -1) AS s;
    -- schema: s string not null
    -- row: ''

A case that fails has `-- error: CONDITION` in place of schema and rows. Statements before the first case set up
all of them. Write only the queries; to fill in the answers, run this file with a Python that has PySpark:

    python tests/support/casefile.py tests/sql/cases/strings.sql
"""

import os
import re
import sys
import time
from pathlib import Path
from typing import NamedTuple

ANSWER = ("-- schema:", "-- row:", "-- error:")


class Case(NamedTuple):
    title: str
    question: list[str]
    answer: list[str]


def read(path):
    """The set-up text and the cases."""
    setup, *blocks = re.split(r"(?m)^-- case: ", Path(path).read_text())
    cases = []
    for block in blocks:
        title, *lines = block.rstrip().split("\n")
        question = [line for line in lines if not line.startswith(ANSWER)]
        cases.append(Case(title, question, [line for line in lines if line.startswith(ANSWER)]))
    return setup, cases


def render(value):
    """Floats keep 14 digits: the last ones depend on the order of operations, and on the C library."""
    if isinstance(value, float):
        return repr(float(f"{value:.14g}"))
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{render(k)}: {render(v)}" for k, v in value.items())) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(render, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if value is None or isinstance(value, str | bytes | int):
        return repr(value)
    return str(value)


def answer(spark, setup, case):
    """Run a case in a new session. Rows are sorted unless the query ends in ORDER BY."""
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    text = "\n".join([setup, *case.question])
    for key, value in re.findall(r"(?m)^-- set: (\S+?)=(.*)$", text):
        spark.conf.set(key, value)
    statements = [part for part in re.split(r"(?m);$", re.sub(r"(?m)^--.*", "", text)) if part.strip()]
    try:
        for statement in statements:
            frame = spark.sql(statement)
        rows = ["-- row: " + ", ".join(map(render, row)) for row in frame.collect()]
    except Exception as error:
        condition = getattr(error, "getCondition", lambda: None)()
        if not type(error).__module__.startswith(("pyspark", "pyrite", "py4j")) or condition == "INTERNAL_ERROR":
            raise
        # Sub-conditions and Spark's unnamed errors are not compared.
        return ["-- error: " + ("any" if not condition or condition.startswith("_") else condition.split(".")[0])]
    fields = (f"{f.name} {f.dataType.simpleString()}{'' if f.nullable else ' not null'}" for f in frame.schema)
    is_ordered = re.search(r"(?is)order\s+by[^()]*$", statements[-1])
    return [("-- schema: " + ", ".join(fields)).replace("\n", "\\n"), *(rows if is_ordered else sorted(rows))]


def record(spark, path, only_new=False):
    setup, cases = read(path)
    blocks = []
    for case in cases:
        lines = case.answer if only_new and case.answer else answer(spark.newSession(), setup, case)
        blocks.append("\n".join([f"-- case: {case.title}", *case.question, *lines]) + "\n")
    Path(path).write_text(setup + "\n".join(blocks))


if __name__ == "__main__":
    os.environ.update(TZ="UTC", SPARK_LOCAL_IP="127.0.0.1")
    time.tzset()
    from pyspark.sql import SparkSession

    root = SparkSession.builder.master("local[2]").config("spark.sql.shuffle.partitions", "2").getOrCreate()
    for name in sys.argv[1:]:
        record(root, name)
