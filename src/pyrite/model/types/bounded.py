"""CHAR and VARCHAR, which are STRING outside a table's definition."""

from __future__ import annotations

from pyrite.model.types.atomic import STRING, CharType, DataType, VarcharType
from pyrite.model.types.nested import ArrayType, MapType, StructField, StructType

BOUNDED_KEY = "__CHAR_VARCHAR_TYPE_STRING"
"""Where Spark notes the declared type, in a column's metadata."""


def plain_strings(kind: DataType) -> DataType:
    match kind:
        case CharType() | VarcharType():
            return STRING
        case ArrayType():
            return ArrayType(plain_strings(kind.elementType), kind.containsNull)
        case MapType():
            return MapType(plain_strings(kind.keyType), plain_strings(kind.valueType), kind.valueContainsNull)
        case StructType():
            return StructType([StructField(f.name, plain_strings(f.dataType), f.nullable, f.metadata) for f in kind])
    return kind
