"""Pipelines that make features: of a table with a million rows, of 200,000 texts, and of many columns.

Each job fits the pipeline on a cached DataFrame, transforms that, and sums the vectors.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bench.workload import Job, Workload

NUMBERS = [f"x{n}" for n in range(10)]
CATEGORIES = {f"c{n}": count for n, count in enumerate((2, 5, 12, 50, 200))}
MANY_CATEGORIES = [f"c{n}" for n in range(100)]
MANY_NUMBERS = [f"x{n}" for n in range(1000)]


def make_data(data: Path) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    if (data / "features" / "wide.parquet").exists():
        return
    draw = np.random.default_rng(0)

    def labels(count: int, rows: int) -> pa.Array:
        return pa.array([f"Word{n}" for n in range(count)]).take((count * draw.random(rows) ** 3).astype(int))

    numbers = {name: pa.array(draw.normal(size=1_000_000), mask=draw.random(1_000_000) < 0.02) for name in NUMBERS}
    ends = np.cumsum(np.append(0, draw.integers(10, 90, 200_000)), dtype=np.int32)
    tables = {
        "table": numbers | {name: labels(count, 1_000_000) for name, count in CATEGORIES.items()},
        "text": {"text": pc.binary_join(pa.ListArray.from_arrays(ends, labels(50_000, ends[-1])), " ")},
        "long": {name: labels(8, 50_000) for name in MANY_CATEGORIES},
        "wide": {name: draw.normal(size=20_000) for name in MANY_NUMBERS},
    }
    (data / "features").mkdir(exist_ok=True)
    for name, columns in tables.items():
        table = pa.table(columns)
        pq.write_table(table, data / "features" / f"{name}.parquet", row_group_size=len(table) // 4)


def _encoders(feature: Any, names: list[str]) -> list[Any]:
    return [
        stage
        for name in names
        for stage in (
            feature.StringIndexer(inputCol=name, outputCol=f"{name}_index"),
            feature.OneHotEncoder(inputCol=f"{name}_index", outputCol=f"{name}_hot"),
        )
    ]


def _table(feature: Any) -> list[Any]:
    return [
        feature.Imputer(inputCols=NUMBERS, outputCols=NUMBERS),
        *_encoders(feature, list(CATEGORIES)),
        feature.VectorAssembler(inputCols=NUMBERS + [f"{name}_hot" for name in CATEGORIES], outputCol="all"),
        feature.StandardScaler(inputCol="all", outputCol="features"),
    ]


def _text(feature: Any) -> list[Any]:
    return [
        feature.Tokenizer(inputCol="text", outputCol="words"),
        feature.StopWordsRemover(inputCol="words", outputCol="kept"),
        feature.HashingTF(inputCol="kept", outputCol="counts"),
        feature.IDF(inputCol="counts", outputCol="features"),
    ]


def _long(feature: Any) -> list[Any]:
    assembler = feature.VectorAssembler(inputCols=[f"{name}_hot" for name in MANY_CATEGORIES], outputCol="features")
    return [*_encoders(feature, MANY_CATEGORIES), assembler]


def _wide(feature: Any) -> list[Any]:
    return [feature.VectorAssembler(inputCols=MANY_NUMBERS, outputCol="features")]


PIPELINES = {"table": _table, "text": _text, "long": _long, "wide": _wide}


def _prepare(name: str, stages: Callable[[Any], list[Any]], spark: Any, data: Path) -> Job:
    from pyspark.ml import Pipeline, feature
    from pyspark.ml.stat import Summarizer

    spark.catalog.clearCache()
    frame = spark.read.parquet(str(data / "features" / f"{name}.parquet")).cache()
    frame.count()

    def job() -> float:
        result = Pipeline(stages=stages(feature)).fit(frame).transform(frame)
        return float(result.select(Summarizer.normL1(result["features"])).first()[0].toArray().sum())

    return job


WORKLOADS = [
    Workload(
        f"ml-features/{name}",
        partial(_prepare, name, stages),
        make_data,
        peers=("spark",),
        settings={"spark.sql.shuffle.partitions": "2"},
        repeats=2,
    )
    for name, stages in PIPELINES.items()
]
