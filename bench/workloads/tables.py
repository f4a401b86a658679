"""Many tables, partitions and columns, each with few rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bench.workload import Job, Workload

_TABLES = ["CREATE DATABASE {t}", *[f"CREATE TABLE {{t}}.t{n} (a INT) USING parquet" for n in range(300)]]
_PARTITIONED = "CREATE TABLE {t} (a BIGINT, p BIGINT) USING parquet PARTITIONED BY (p)"
_FILL = "INSERT INTO {t} SELECT id, id FROM range(500)"
_WIDE = f"SELECT id, {', '.join(f'id + {n} AS c{n}' for n in range(1000))} FROM range(100)"
_COMMITS = ["CREATE TABLE {t} (id BIGINT) USING delta", *[f"INSERT INTO {{t}} VALUES ({n})" for n in range(300)]]
_MERGE = "MERGE INTO {{t}} t USING ({}) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
_COUNT = "SELECT count(*) FROM {t}"

# The set-up, and the statements that are timed. The last one gives the answer.
_CASES = {
    "drop a database of 300 tables": (_TABLES, ["DROP DATABASE {t} CASCADE", "SHOW DATABASES LIKE '{t}'"]),
    "insert into 500 partitions": ([_PARTITIONED], [_FILL, _COUNT]),
    "drop 100 of 500 partitions": (
        [_PARTITIONED, _FILL],
        [f"ALTER TABLE {{t}} DROP {', '.join(f'PARTITION (p = {n})' for n in range(100))}", _COUNT],
    ),
    "insert 1,000 columns by name": (
        [f"CREATE TABLE {{t}} USING parquet AS {_WIDE}"],
        [f"INSERT INTO {{t}} BY NAME {_WIDE}", _COUNT],
    ),
}
# Spark's own Delta comes only as jars.
_DELTA_CASES = {
    "merge after 300 commits": (_COMMITS, [_MERGE.format("SELECT id * 2 AS id FROM range(300)"), _COUNT]),
    "merge 1,000 columns": ([f"CREATE TABLE {{t}} USING delta AS {_WIDE}"], [_MERGE.format(_WIDE), _COUNT]),
}


def _prepare(table: str, set_up: Sequence[str], timed: Sequence[str], spark: Any, data: Path) -> Job:
    def run(statements: Sequence[str], name: str) -> list[tuple[Any, ...]]:
        results = [spark.sql(statement.format(t=name)).collect() for statement in statements]
        return list(map(tuple, results[-1]))

    names = [f"{table}_timed", f"{table}_warming"]
    for name in names:
        run(set_up, name)
    return lambda: run(timed, names.pop())


WORKLOADS = [
    Workload(f"tables/{name}", partial(_prepare, f"t{n}", *case), peers=("spark",) * (name in _CASES), repeats=1)
    for n, (name, case) in enumerate((_CASES | _DELTA_CASES).items())
]
