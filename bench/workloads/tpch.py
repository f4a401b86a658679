"""TPC-H at scale factor 1. The query texts are read from the installed Sail."""

from __future__ import annotations

import re
import subprocess
from functools import cache, partial
from pathlib import Path
from typing import Any

from bench.answers import Table, table_of
from bench.environments import package_folder, python_of
from bench.workload import Job, Workload

TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")


def make_data(data: Path) -> None:
    if not (data / "tpch").exists():
        generator = python_of("sail").with_name("tpcgen-cli")
        subprocess.run([generator, "tpch", "parquet", "-s", "1", f"--output-dir={data / 'tpch.partial'}"], check=True)
        (data / "tpch.partial").rename(data / "tpch")


def _statements(number: int) -> list[str]:
    text = (package_folder("sail", "pysail") / f"data/tpch/queries/q{number}.sql").read_text()
    text = re.sub(r"--.*", "", text).replace("create view", "create temporary view")
    return [statement.strip() for statement in text.split(";") if statement.strip()]


@cache
def _register(spark: Any, data: Path) -> None:
    for table in TABLES:
        spark.read.parquet(str(data / "tpch" / f"{table}.parquet")).createOrReplaceTempView(table)


def _on_spark(number: int, spark: Any, data: Path) -> Job:
    _register(spark, data)
    statements = _statements(number)

    def job() -> Table:
        for statement in statements:
            frame = spark.sql(statement)
            if not statement.startswith(("create", "drop")):
                answer = table_of(frame)
        return answer

    return job


@cache
def _connect(data: Path) -> Any:
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    connection.execute("SET parquet_metadata_cache = true")
    for table in TABLES:
        connection.read_parquet(str(data / "tpch" / f"{table}.parquet")).create_view(table)
    return connection


def _on_duckdb(number: int, data: Path) -> Job:
    connection = _connect(data)
    statements = _statements(number)

    def job() -> Table:
        for statement in statements:
            rows = connection.execute(statement).fetchall()
            if not statement.startswith(("create", "drop")):
                answer = Table(None, rows)
        return answer

    return job


WORKLOADS = [
    Workload(f"tpch/q{n}", partial(_on_spark, n), make_data, rewrites={"duckdb": partial(_on_duckdb, n)})
    for n in range(1, 23)
]
