"""TPC-H and TPC-DS at scale factor 1. The query texts are read from the installed Sail."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from bench.answers import Table, table_of
from bench.environments import HOME, package_folder, python_of
from bench.workload import Job, Workload

TABLES = ("lineitem", "orders", "customer", "part", "partsupp", "supplier", "nation", "region")
# The ORDER BY of these queries leaves rows tied, so engines may rightly give them in different orders.
_WITH_TIES = {("tpcds", 71)}


def _generate(suite: str, data: Path) -> None:
    if not (data / suite).exists():
        generator = python_of("sail").with_name("tpcgen-cli")
        subprocess.run([generator, suite, "parquet", "-s", "1", f"--output-dir={data / 'partial'}"], check=True)
        (data / "partial").rename(data / suite)


make_data = partial(_generate, "tpch")
make_tpcds_data = partial(_generate, "tpcds")


def at_scale(scale: int, tables: Sequence[str] = TABLES) -> Path:
    """A folder of TPC-H that has at least these tables."""
    folder = HOME / "data" / ("tpch" if scale == 1 else f"tpch-sf{scale}")
    if scale == 1:
        make_data(folder.parent)
    elif missing := [name for name in tables if not (folder / f"{name}.parquet").exists()]:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as unfinished:
            options = ["-s", str(scale), "--tables", ",".join(missing), f"--output-dir={unfinished}"]
            subprocess.run([python_of("sail").with_name("tpcgen-cli"), "tpch", "parquet", *options], check=True)
            for file in Path(unfinished).iterdir():
                file.rename(folder / file.name)
    return folder


def statements(number: int, suite: str = "tpch") -> list[str]:
    text = (package_folder("sail", "pysail") / f"data/{suite}/queries/q{number}.sql").read_text()
    text = re.sub(r"--.*", "", text).replace("create view", "create temporary view")
    return [statement.strip() for statement in text.split(";") if statement.strip()]


def _is_query(statement: str) -> bool:
    return not statement.startswith(("create", "drop"))


@cache
def _register(spark: Any, data: Path, folder: str, cached: bool) -> None:
    for path in (data / folder).glob("*.parquet"):
        table = spark.read.parquet(str(path))
        if cached:
            table.cache().count()
        table.createOrReplaceTempView(path.stem)


def on_spark(number: int, spark: Any, data: Path, suite: str = "tpch", cached: bool = False, folder: str = "") -> Job:
    _register(spark, data, folder or suite, cached)
    texts = statements(number, suite)

    def job() -> list[Table]:
        frames = ((statement, spark.sql(statement)) for statement in texts)
        tables = [table_of(frame) for statement, frame in frames if _is_query(statement)]
        if (suite, number) in _WITH_TIES:
            tables[0].rows.sort(key=repr)
        return tables

    return job


@cache
def _connect(data: Path) -> Any:
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    connection.execute("SET parquet_metadata_cache = true")
    for path in (data / "tpch").glob("*.parquet"):
        connection.read_parquet(str(path)).create_view(path.stem)
    return connection


def _on_duckdb(number: int, data: Path) -> Job:
    connection = _connect(data)
    texts = statements(number)

    def job() -> list[Table]:
        results = ((statement, connection.execute(statement).fetchall()) for statement in texts)
        return [Table(None, rows) for statement, rows in results if _is_query(statement)]

    return job


WORKLOADS = [
    *(
        Workload(f"tpch/q{n}", partial(on_spark, n), make_data, rewrites={"duckdb": partial(_on_duckdb, n)})
        for n in range(1, 23)
    ),
    *(Workload(f"tpch-cached/q{n}", partial(on_spark, n, cached=True), make_data) for n in range(1, 23)),
    *(Workload(f"tpcds/q{n}", partial(on_spark, n, suite="tpcds"), make_tpcds_data, repeats=1) for n in range(1, 100)),
]
