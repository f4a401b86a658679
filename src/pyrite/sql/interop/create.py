"""`createDataFrame`: the source for local rows, an RDD, or a pandas, NumPy or Arrow table."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyrite.engine.dataset import Dataset, Narrow
from pyrite.model import types as t
from pyrite.model.collector import collector_paused
from pyrite.model.errors import PySparkTypeError, PySparkValueError
from pyrite.native.convert.rdds import RowsToArrow
from pyrite.native.convert.values import convert_rows
from pyrite.native.types import contains
from pyrite.rdd.rdd import RDD
from pyrite.sql.arguments import data_type
from pyrite.sql.interop.inference import check_determined, infer_schema
from pyrite.sql.interop.schemas import with_names
from pyrite.storage.memory import DatasetRows, local_columns
from pyrite.storage.source import Source

if TYPE_CHECKING:
    from pyrite.sql.session import SparkSession

# An RDD's schema comes from its first row, or from this many if that has a None.
_INFERENCE_ROWS = 100


def source_of(session: SparkSession, data: Any, schema: Any, sampling_ratio: float | None, verify: bool) -> Source:
    if hasattr(type(data), "_input"):
        raise PySparkTypeError("`data` is a DataFrame already.", "INVALID_TYPE")
    names = list(schema) if isinstance(schema, list | tuple) else None
    kind = None if schema is None or names is not None else t.plain_strings(data_type(schema, "schema"))
    if _is_a(data, "pandas", "DataFrame"):
        from pyrite.sql.interop import tables

        names = names or (None if kind else list(map(str, data.columns)))
        if source := tables.from_pandas(session, data, kind, names):
            return source
        data = tables.pandas_rows(data, session._semantics.zone)
    elif _is_a(data, "pyarrow", "Table") or _is_a(data, "pyarrow", "RecordBatch") or _is_a(data, "numpy", "ndarray"):
        from pyrite.sql.interop import tables

        return tables.from_arrow(session, data, kind, names)
    data = data if isinstance(data, RDD | list) else list(data)
    if kind is not None and not isinstance(kind, t.StructType):
        data = data.map(_as_row) if isinstance(data, RDD) else list(map(_as_row, data))
        kind = t.StructType([t.StructField("value", kind)])
    strict = verify and kind is not None
    if kind is None:
        kind = _infer_from_rdd(data, names, sampling_ratio) if isinstance(data, RDD) else infer_schema(data, names)
        check_determined(kind)
    assert isinstance(kind, t.StructType)
    renamed = with_names(kind, names)
    if not isinstance(data, RDD):
        try:
            with collector_paused():
                columns = convert_rows(data, kind, strict)
            return local_columns(columns, len(data), renamed, session.sparkContext.defaultParallelism)
        except PySparkValueError:
            if verify:
                raise
            data = session.sparkContext.parallelize(data)  # Unverified rows fail only when they are read.
    records = data._dataset
    batches = Dataset(RowsToArrow(kind, strict), records.num_partitions, [Narrow(records)], columnar=True)
    return DatasetRows(batches, renamed)


def _is_a(data: Any, library: str, name: str) -> bool:
    """Without importing the library."""
    return isinstance(data, getattr(sys.modules.get(library), name, ()))


def _as_row(value: Any) -> tuple[Any]:
    return (value,)


def _infer_from_rdd(rdd: RDD[Any], names: Sequence[str] | None, sampling_ratio: float | None) -> t.StructType:
    if sampling_ratio is not None:
        sample = rdd if sampling_ratio >= 0.99 else rdd.sample(False, sampling_ratio)
        return infer_schema(sample.mapPartitions(_one_of_each_shape).collect() or rdd.take(1), names)
    rows = rdd.take(_INFERENCE_ROWS)
    for count in range(1, len(rows)):
        if not contains(schema := infer_schema(rows[:count], names), t.NullType):
            return schema
    return infer_schema(rows, names)


def _one_of_each_shape(rows: Any) -> Any:
    return {infer_schema([row]): row for row in rows}.values()
