"""Types as SQL text, and as the tree that `printSchema` shows."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pyrite.model.types.atomic import DataType
from pyrite.model.types.nested import ArrayType, MapType, StructField, StructType, UserDefinedType


def quote_name(name: str) -> str:
    """A name as Spark SQL text, in backticks if it needs them."""
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else "`" + name.replace("`", "``") + "`"


def sql_name(kind: DataType) -> str:
    """A type as Spark SQL writes it, such as `ARRAY<INT>`."""
    match kind:
        case ArrayType():
            return f"ARRAY<{sql_name(kind.elementType)}>"
        case MapType():
            return f"MAP<{sql_name(kind.keyType)}, {sql_name(kind.valueType)}>"
        case StructType():
            return f"STRUCT<{', '.join(_field_ddl(field, ': ') for field in kind)}>"
        case UserDefinedType():
            return sql_name(kind.sqlType())
    return kind.simpleString().upper()


def columns_ddl(schema: StructType) -> str:
    return ",".join(_field_ddl(field, " ") + _comment_ddl(field) for field in schema)


def _field_ddl(field: StructField, separator: str) -> str:
    return f"{quote_name(field.name)}{separator}{sql_name(field.dataType)}{'' if field.nullable else ' NOT NULL'}"


def _comment_ddl(field: StructField) -> str:
    if "comment" not in field.metadata:
        return ""
    return " COMMENT '" + str(field.metadata["comment"]).replace("\\", "\\\\").replace("'", "\\'") + "'"


def tree_lines(kind: DataType, prefix: str, depth: int) -> Iterator[str]:
    parts: list[tuple[str, DataType, str]] = []
    if isinstance(kind, StructType):
        parts = [(field.name, field.dataType, f" (nullable = {field.nullable})") for field in kind]
    elif isinstance(kind, ArrayType):
        parts = [("element", kind.elementType, f" (containsNull = {kind.containsNull})")]
    elif isinstance(kind, MapType):
        flag = f" (valueContainsNull = {kind.valueContainsNull})"
        parts = [("key", kind.keyType, ""), ("value", kind.valueType, flag)]
    for name, part, flag in parts if depth else ():
        is_nested = isinstance(part, StructType | ArrayType | MapType | UserDefinedType)
        flag = flag.replace("True", "true").replace("False", "false")
        shown = part.typeName() if is_nested else part.jsonValue()
        if hasattr(part, "scalaUDT"):  # Spark's own types, such as that of vectors.
            shown = part.simpleString()
        yield f"{prefix}-- {name}: {shown}{flag}\n"
        yield from tree_lines(part, prefix + "    |", depth - 1)
