"""DataFrames of what a model has in arrays."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from pyrite.model import types as t
from pyrite.native.arrow import arrow_schema
from pyrite.native.buffers import as_arrow
from pyrite.planner.plans import Scan
from pyrite.sql import DataFrame, SparkSession
from pyrite.storage.memory import ArrowRows


def frame_of(session: SparkSession, schema: str | t.StructType, *columns: np.ndarray | pa.Array) -> DataFrame:
    """From a flat NumPy array or an internal Arrow array for each field. It copies nothing that has the right type."""
    fields = t.DataType.fromDDL(schema) if isinstance(schema, str) else schema
    assert isinstance(fields, t.StructType)
    arrays = [as_arrow(column) if isinstance(column, np.ndarray) else column for column in columns]
    table = pa.Table.from_arrays(arrays, schema=arrow_schema(fields))
    return session._frame(Scan.of(ArrowRows(table, fields, 1)))
