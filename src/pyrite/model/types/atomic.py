"""The base class, and the types whose values have no parts, but for those of time."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, ClassVar

MAX_PRECISION = 38


class DataType:
    _sql_name: ClassVar[str | None] = None
    _parse_ddl: ClassVar[Callable[[str], DataType]]
    """Set by the parser, which this layer must not import."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"

    def __hash__(self) -> int:
        return hash(self.simpleString())

    def __eq__(self, other: object) -> bool:
        return self is other or (type(self) is type(other) and vars(self) == vars(other))

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.removesuffix("Type").lower()

    @classmethod
    def fromDDL(cls, ddl: str) -> DataType:
        """The type that text such as `array<int>` or `a int, b string` names."""
        return DataType._parse_ddl(ddl)

    def simpleString(self) -> str:
        return self._sql_name or self.typeName()

    def jsonValue(self) -> Any:
        return self.simpleString() if vars(self) else self.typeName()

    def json(self) -> str:
        return json.dumps(self.jsonValue(), separators=(",", ":"), sort_keys=True)

    def needConversion(self) -> bool:
        """Whether the internal form differs from the Python value."""
        return type(self).toInternal is not DataType.toInternal

    def toInternal(self, obj: Any) -> Any:
        return obj

    def fromInternal(self, obj: Any) -> Any:
        return obj

    def toNullable(self) -> DataType:
        """This type, with nulls allowed at every level."""
        return self


class NullType(DataType):
    @classmethod
    def typeName(cls) -> str:
        return "void"


class AtomicType(DataType):
    """A type whose values have no parts."""


class BooleanType(AtomicType):
    pass


class BinaryType(AtomicType):
    pass


class StringType(AtomicType):
    def __init__(self, collation: str = "UTF8_BINARY") -> None:
        self.collation = collation

    def __repr__(self) -> str:
        return "StringType()" if self.isUTF8BinaryCollation() else f"StringType({self.collation!r})"

    def isUTF8BinaryCollation(self) -> bool:
        return self.collation == "UTF8_BINARY"

    def simpleString(self) -> str:
        return "string" if self.isUTF8BinaryCollation() else f"string collate {self.collation}"


class _BoundedText(AtomicType):
    def __init__(self, length: int) -> None:
        self.length = length

    def simpleString(self) -> str:
        return f"{self.typeName()}({self.length})"


class CharType(_BoundedText):
    pass


class VarcharType(_BoundedText):
    pass


class NumericType(AtomicType):
    pass


class IntegralType(NumericType):
    bits: ClassVar[int]

    @classmethod
    def holds(cls, value: int) -> bool:
        return -(1 << cls.bits - 1) <= value < 1 << cls.bits - 1


class ByteType(IntegralType):
    _sql_name = "tinyint"
    bits = 8


class ShortType(IntegralType):
    _sql_name = "smallint"
    bits = 16


class IntegerType(IntegralType):
    _sql_name = "int"
    bits = 32


class LongType(IntegralType):
    _sql_name = "bigint"
    bits = 64


class FractionalType(NumericType):
    pass


class FloatType(FractionalType):
    pass


class DoubleType(FractionalType):
    pass


class DecimalType(FractionalType):
    hasPrecisionInfo = True

    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        self.precision = precision
        self.scale = scale

    def __repr__(self) -> str:
        return f"DecimalType({self.precision},{self.scale})"

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"


class VariantType(AtomicType):
    """Semi-structured data. model/variants.py describes how it is held."""

    def needConversion(self) -> bool:
        return True

    def toInternal(self, obj: Any) -> Any:
        return obj and obj._held

    def fromInternal(self, obj: Any) -> Any:
        from pyrite.model.variants import VariantVal

        return obj and VariantVal._of(obj)


VOID = NullType()
BOOLEAN = BooleanType()
BYTE = ByteType()
SHORT = ShortType()
INT = IntegerType()
LONG = LongType()
FLOAT = FloatType()
DOUBLE = DoubleType()
STRING = StringType()
BINARY = BinaryType()
VARIANT = VariantType()
