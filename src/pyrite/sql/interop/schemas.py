"""What the ways into and out of a DataFrame share: their settings, and the naming of columns."""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model import types as t
from pyrite.model.errors import PySparkValueError
from pyrite.model.settings import Setting, boolean


def _struct_mode(text: str) -> str:
    if text not in ("legacy", "row", "dict"):
        raise ValueError("it must be legacy, row or dict.")
    return text


USES_ARROW = Setting("spark.sql.execution.arrow.pyspark.enabled", "true", boolean)
STRUCT_MODE = Setting("spark.sql.execution.pandas.structHandlingMode", "legacy", _struct_mode)


def no_rows_to_infer_from() -> PySparkValueError:
    return PySparkValueError("No schema can be inferred from no rows. Give one.", "CANNOT_INFER_EMPTY_SCHEMA")


def with_names(schema: t.StructType, names: Sequence[str] | None) -> t.StructType:
    """A copy of `schema` whose first fields have the given names."""
    if names is not None and len(names) > len(schema):
        message = f"{len(names)} names were given for {len(schema)} columns."
        raise PySparkValueError(message, "AXIS_LENGTH_MISMATCH")
    given = [*(names or ()), *schema.names[len(names or ()) :]]
    return t.StructType(
        [t.StructField(n, f.dataType, f.nullable, f.metadata) for n, f in zip(given, schema, strict=True)]
    )
