"""The inputs of the cases, and what else their text can name. A size is that at scale 1, times the scale."""

from __future__ import annotations

import datetime as dt
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.workload import Job


def _folder(data: Path, scale: float) -> Path:
    return data / "shapes" / str(scale)


def make_files(data: Path, scale: float = 1) -> None:
    if (folder := _folder(data, scale)).exists():
        return
    import duckdb

    partial = folder.with_name("partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    kinds = ("(hash(i, {0}) % 1000)::BIGINT", "nullif(hash(i, {0}) % 500, 7) / 4", "'v' || hash(i, {0}) % 50")
    wide = ", ".join(f"{kinds[n % 3].format(n)} AS c{n}" for n in range(int(1000 * scale)))
    deep = functools.reduce(lambda inner, n: f"{{'v': i + {n}, 'next': {inner}}}", range(10), "{'leaf': i}")
    item = "{'sku': 's' || (i + j) % 1000, 'qty': j, 'price': (i % 100) / 4, 'tags': ['a', 't' || j]}"
    tall = """i AS id, (hash(i) % 1000)::INT AS k, i // 4 AS g, CASE WHEN i % 10 < 9 THEN 0 ELSE i END AS hot,
        nullif(hash(i, 1) % 100000, 5) / 8 AS x, 'name ' || hash(i, 2) % 50000 AS s,
        DATE '2020-01-01' + (hash(i, 3) % 1500)::INT AS d"""
    tables = {
        "wide": f"SELECT i AS id, {wide} FROM range(2000) t(i)",
        "tall": f"SELECT {tall} FROM range({int(1e6 * scale)}) t(i)",
        "texts": f"SELECT i AS id, repeat(md5(i::VARCHAR) || ' é,', {int(3000 * scale)}) AS s FROM range(300) t(i)",
        "giants": f"SELECT i AS id, repeat(md5(i::VARCHAR) || ' é,', {int(3e5 * scale)}) AS s FROM range(4) t(i)",
        "nested": f"""SELECT i AS id, {deep} AS deep, [{item} FOR j IN range(i % 8)] AS items,
            MAP {{'a': i, 'k' || i % 20: 1}} AS m FROM range({int(2e5 * scale)}) t(i)""",
    }
    for name, query in tables.items():
        for form in ("parquet", "json", *["csv"] * (name != "nested")):
            duckdb.execute(f"COPY ({query}) TO '{partial / name}.{form}'")
    for form in ("parquet", "json", "csv"):
        query = f"SELECT i AS id, 'n' || i AS s, i // 10 AS p FROM range({int(5e4 * scale)}) t(i)"
        duckdb.execute(f"COPY ({query} ORDER BY p) TO '{partial}/many.{form}' (FORMAT {form}, PARTITION_BY p)")
    partial.rename(folder)


def digest(frame: Any) -> list[Any]:
    """Fetch all rows. The answer does not depend on their order."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def total(column: Any) -> Any:
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            return pc.sum(column.cast("double", safe=False)).as_py()
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            return pc.sum(pc.binary_length(column)).as_py()
        return column.null_count

    table = frame.toArrow()
    return [table.num_rows, table.num_columns, *map(total, table.columns[:3] + table.columns[-3:])]


def _helpers(spark: Any, folder: Path, scale: float) -> dict[str, Any]:
    from pyspark.sql import Row, Window
    from pyspark.sql import functions as F

    def saved(frame: Any, form: str, *partition_by: str, **options: Any) -> Any:
        """Write the rows, and read them again."""
        with tempfile.TemporaryDirectory() as parent:
            path = os.path.join(parent, "out")
            frame.write.save(path, form, partitionBy=list(partition_by) or None, **options)
            return digest(spark.read.load(path, form, frame.schema, **options).select(frame.columns))

    def cached(frame: Any) -> Any:
        try:
            return frame.cache().count(), digest(frame)
        finally:
            frame.unpersist()

    def shown(frame: Any, **options: Any) -> None:
        import contextlib

        with contextlib.redirect_stdout(None):
            frame.show(**options)

    return {
        "spark": spark,
        "sql": spark.sql,
        "read": lambda name, **options: spark.read.load(str(folder / name), name.partition(".")[2], **options),
        "n": lambda size: int(size * scale),
        "fold": lambda start, items, step: functools.reduce(step, items, start),
        "over": lambda frame, call, window: frame.select(call.over(window).alias("w")).agg(F.count("w"), F.max("w")),
        "listed": lambda template, count, glue=", ": glue.join(template.format(i=i) for i in range(count)),
        "F": F,
        "col": F.col,
        "W": Window,
        "Row": Row,
        "saved": saved,
        "cached": cached,
        "shown": shown,
    }


def _records(count: int) -> list[tuple[Any, ...]]:
    return [(i, i / 7, f"name {i % 5000}", dt.datetime(2020, 1 + i % 12, 1 + i % 28, i % 24)) for i in range(count)]


def _view(name: str, text: str) -> Callable[[dict[str, Any]], Any]:
    def make(names: dict[str, Any]) -> Any:
        frame = eval(text, names)
        frame.createOrReplaceTempView(name)
        return frame

    return make


def _pandas(*args: Any, **options: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(*args, **options)


def _arrow(rows: list[dict[str, Any]]) -> Any:
    import pyarrow as pa

    return pa.Table.from_pylist(rows)


def _dicts(names: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip("abcd", record, strict=True)) for record in _records(names["n"](2e5))]


def _trees(names: dict[str, Any]) -> list[tuple[Any, ...]]:
    row = names["Row"]
    return [(i, [row(a=j, b="x") for j in range(i % 4 + 1)], {"k": [i / 2]}) for i in range(names["n"](1e5))]


_INPUTS: dict[str, Callable[[dict[str, Any]], Any]] = {
    **{name: _view(name, f"read('{name}.parquet')") for name in ("wide", "tall", "texts", "giants", "nested")},
    "some": _view("some", "read('tall.parquet').where(col('id') < n(1e5))"),
    "few": _view("few", "spark.createDataFrame([(i, i % 3, f's{i}') for i in range(20)], 'id long, k long, s string')"),
    "bands": _view("bands", "spark.range(1000).selectExpr('id b', 'id * 12.5d lo', 'id * 12.5d + 12.5d hi')"),
    "cs": lambda names: [f"c{i}" for i in range(names["n"](1000))],
    "nums": lambda names: [f"c{i}" for i in range(names["n"](1000)) if i % 3 < 2],
    "tuples": lambda names: _records(names["n"](2e5)),
    "dicts": _dicts,
    "rows": lambda names: [names["Row"](**record) for record in _dicts(names)],
    "trees": _trees,
    "broad": lambda names: [tuple(range(i, i + names["n"](1000))) for i in range(200)],
    "pdf": lambda names: _pandas(_dicts(names)),
    "pdf_trees": lambda names: _pandas({"a": [[i, 1] for i in range(names["n"](2e5))], "d": _dicts(names)}),
    "pdf_broad": lambda names: _pandas({f"c{i}": range(2000) for i in range(names["n"](1000))}),
    "arrow": lambda names: _arrow(_dicts(names)),
}


def prepare(text: str, spark: Any, data: Path, scale: float = 1) -> Job:
    """The job of a case. If its text gives a DataFrame, all rows of that are fetched."""
    names = _helpers(spark, _folder(data, scale), scale)
    names |= {word: _INPUTS[word](names) for word in set(re.findall(r"(?<!read\(')\b\w+", text)) & set(_INPUTS)}
    code = compile(f"({text})", "<case>", "eval")

    def job() -> Any:
        result = eval(code, names)
        return digest(result) if hasattr(type(result), "toArrow") else result

    return job
