"""Spark's data types.

Inside Pyrite a value has its type's *internal form*, as in Spark: a date is a count of days, a timestamp or a
day-time interval a count of microseconds, a year-month interval a count of months, and a struct a tuple.
"""

from __future__ import annotations

import datetime as dt
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from pyrite.model.errors import PySparkIndexError, PySparkKeyError, PySparkRuntimeError, PySparkTypeError
from pyrite.model.row import Row, make_row

EPOCH = dt.datetime(1970, 1, 1)
MICROSECOND = dt.timedelta(microseconds=1)
_EPOCH_UTC = EPOCH.replace(tzinfo=dt.UTC)
_EPOCH_ORDINAL = EPOCH.toordinal()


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


class DatetimeType(AtomicType):
    pass


class DateType(DatetimeType):
    def toInternal(self, obj: dt.date | None) -> int | None:
        return None if obj is None else obj.toordinal() - _EPOCH_ORDINAL

    def fromInternal(self, obj: int | None) -> dt.date | None:
        return None if obj is None else dt.date.fromordinal(obj + _EPOCH_ORDINAL)


class TimestampType(DatetimeType):
    """An instant. A `datetime` without a zone is in the process's local time, going in and coming out."""

    def toInternal(self, obj: dt.datetime | None) -> int | None:
        if obj is None:
            return None
        if obj.tzinfo is not None:
            return (obj - _EPOCH_UTC) // MICROSECOND
        return int(dt.datetime.timestamp(obj.replace(microsecond=0))) * 1_000_000 + obj.microsecond

    def fromInternal(self, obj: int | None) -> dt.datetime | None:
        if obj is None:
            return None
        seconds, micros = divmod(obj, 1_000_000)
        return dt.datetime.fromtimestamp(seconds).replace(microsecond=micros, fold=0)


class TimestampNTZType(DatetimeType):
    @classmethod
    def typeName(cls) -> str:
        return "timestamp_ntz"

    def toInternal(self, obj: dt.datetime | None) -> int | None:
        return None if obj is None else (obj.replace(tzinfo=None) - EPOCH) // MICROSECOND

    def fromInternal(self, obj: int | None) -> dt.datetime | None:
        return None if obj is None else EPOCH + obj * MICROSECOND


class TimeType(DatetimeType):
    """A time of day. Its internal form counts nanoseconds."""

    def __init__(self, precision: int = 6) -> None:
        self.precision = precision

    def simpleString(self) -> str:
        return f"time({self.precision})"

    def toInternal(self, obj: dt.time | None) -> int | None:
        return None if obj is None else (dt.datetime.combine(EPOCH, obj, None) - EPOCH) // MICROSECOND * 1000

    def fromInternal(self, obj: int | None) -> dt.time | None:
        return None if obj is None else (EPOCH + obj // 1000 * MICROSECOND).time()


class AnsiIntervalType(AtomicType):
    units: ClassVar[tuple[str, ...]]

    def __init__(self, startField: int | None = None, endField: int | None = None) -> None:
        if startField is None and endField is None:
            startField, endField = 0, len(self.units) - 1
        endField = startField if endField is None else endField
        if startField is None or endField is None or not 0 <= startField <= endField < len(self.units):
            message = f"An interval can't run from field {startField} to field {endField}."
            raise PySparkRuntimeError(message, "INVALID_INTERVAL_CASTING")
        self.startField = startField
        self.endField = endField

    def simpleString(self) -> str:
        start, end = self.units[self.startField], self.units[self.endField]
        return f"interval {start}" if start == end else f"interval {start} to {end}"


class DayTimeIntervalType(AnsiIntervalType):
    units = ("day", "hour", "minute", "second")
    DAY, HOUR, MINUTE, SECOND = range(4)

    def toInternal(self, obj: dt.timedelta | None) -> int | None:
        return None if obj is None else obj // MICROSECOND

    def fromInternal(self, obj: int | None) -> dt.timedelta | None:
        return None if obj is None else obj * MICROSECOND


class YearMonthIntervalType(AnsiIntervalType):
    units = ("year", "month")
    YEAR, MONTH = range(2)


class CalendarIntervalType(DataType):
    """Months, days and microseconds, which is also its internal form."""

    @classmethod
    def typeName(cls) -> str:
        return "interval"


class VariantType(AtomicType):
    """Semi-structured data. model/variants.py describes how it is held."""

    def needConversion(self) -> bool:
        return True

    def toInternal(self, obj: Any) -> Any:
        return obj and obj._held

    def fromInternal(self, obj: Any) -> Any:
        from pyrite.model.variants import VariantVal

        return obj and VariantVal._of(obj)


class ArrayType(DataType):
    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        self.elementType = _checked(elementType)
        self.containsNull = containsNull

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def jsonValue(self) -> dict[str, Any]:
        return {"type": "array", "elementType": self.elementType.jsonValue(), "containsNull": self.containsNull}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> ArrayType:
        return ArrayType(from_json(json["elementType"]), json["containsNull"])

    def toNullable(self) -> ArrayType:
        return ArrayType(self.elementType.toNullable())

    def needConversion(self) -> bool:
        return self.elementType.needConversion()

    def toInternal(self, obj: Any) -> Any:
        return obj and [self.elementType.toInternal(item) for item in obj]

    def fromInternal(self, obj: Any) -> Any:
        return obj and [self.elementType.fromInternal(item) for item in obj]


class MapType(DataType):
    def __init__(self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True) -> None:
        self.keyType = _checked(keyType)
        self.valueType = _checked(valueType)
        self.valueContainsNull = valueContainsNull

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def jsonValue(self) -> dict[str, Any]:
        types = {"keyType": self.keyType.jsonValue(), "valueType": self.valueType.jsonValue()}
        return {"type": "map", **types, "valueContainsNull": self.valueContainsNull}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> MapType:
        return MapType(from_json(json["keyType"]), from_json(json["valueType"]), json["valueContainsNull"])

    def toNullable(self) -> MapType:
        return MapType(self.keyType.toNullable(), self.valueType.toNullable())

    def needConversion(self) -> bool:
        return self.keyType.needConversion() or self.valueType.needConversion()

    def toInternal(self, obj: Any) -> Any:
        return obj and {self.keyType.toInternal(k): self.valueType.toInternal(v) for k, v in obj.items()}

    def fromInternal(self, obj: Any) -> Any:
        return obj and {self.keyType.fromInternal(k): self.valueType.fromInternal(v) for k, v in obj.items()}


class StructField(DataType):
    def __init__(
        self, name: str, dataType: DataType, nullable: bool = True, metadata: dict[str, Any] | None = None
    ) -> None:
        assert isinstance(name, str), f"A field's name must be a string, not {name!r}."
        self.name = name
        self.dataType = _checked(dataType)
        self.nullable = nullable
        self.metadata = metadata or {}

    def __repr__(self) -> str:
        return f"StructField('{self.name}', {self.dataType!r}, {self.nullable})"

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def jsonValue(self) -> dict[str, Any]:
        kind = self.dataType.jsonValue()
        return {"name": self.name, "type": kind, "nullable": self.nullable, "metadata": self.metadata}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> StructField:
        return StructField(json["name"], from_json(json["type"]), json.get("nullable", True), json.get("metadata"))

    def needConversion(self) -> bool:
        return self.dataType.needConversion()

    def toInternal(self, obj: Any) -> Any:
        return self.dataType.toInternal(obj)

    def fromInternal(self, obj: Any) -> Any:
        return self.dataType.fromInternal(obj)


class StructType(DataType):
    def __init__(self, fields: list[StructField] | None = None) -> None:
        self.fields = fields or []
        assert all(isinstance(field, StructField) for field in self.fields), "Each field must be a StructField."

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def fieldNames(self) -> list[str]:
        return self.names

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> StructType:
        """Append a field, in place."""
        if not isinstance(field, StructField):
            if data_type is None:
                raise PySparkTypeError("A field that is given by name needs a type.", "ARGUMENT_REQUIRED")
            field = StructField(field, from_json(data_type), nullable, metadata)
        self.fields.append(field)
        return self

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, slice):
            return StructType(self.fields[key])
        if isinstance(key, str):
            if key not in self.names:
                raise PySparkKeyError(f"There is no field named {key}.", "KEY_NOT_EXISTS")
            return self.fields[self.names.index(key)]
        if not -len(self) <= key < len(self):
            raise PySparkIndexError(f"There is no field number {key}.", "INDEX_OUT_OF_RANGE")
        return self.fields[key]

    def simpleString(self) -> str:
        return f"struct<{','.join(field.simpleString() for field in self.fields)}>"

    def jsonValue(self) -> dict[str, Any]:
        return {"type": "struct", "fields": [field.jsonValue() for field in self.fields]}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> StructType:
        return StructType([StructField.fromJson(field) for field in json["fields"]])

    def toNullable(self) -> StructType:
        return StructType([StructField(f.name, f.dataType.toNullable(), True, f.metadata) for f in self.fields])

    def toDDL(self) -> str:
        return ",".join(_field_ddl(field, " ") + _comment_ddl(field) for field in self.fields)

    def treeString(self, maxDepth: int = 2**31 - 1) -> str:
        return "root\n" + "".join(_tree_lines(self, " |", maxDepth if maxDepth > 0 else 2**31))

    def needConversion(self) -> bool:
        return True

    def toInternal(self, obj: Any) -> tuple[Any, ...] | None:
        if obj is None:
            return None
        if not isinstance(obj, tuple | list):
            named = obj if isinstance(obj, dict) else vars(obj)
            obj = [named.get(name) for name in self.names]
        return tuple(field.toInternal(value) for field, value in zip(self.fields, obj, strict=False))

    def fromInternal(self, obj: Any) -> Row | None:
        if obj is None or isinstance(obj, Row):
            return obj
        return make_row(self.names, [f.fromInternal(value) for f, value in zip(self.fields, obj, strict=False)])


class UserDefinedType(DataType):
    """A Python class that is stored as its `sqlType()`."""

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def sqlType(cls) -> DataType:
        raise NotImplementedError("A user-defined type must define sqlType().")

    @classmethod
    def module(cls) -> str:
        return cls.__module__

    def serialize(self, obj: Any) -> Any:
        raise NotImplementedError("A user-defined type must define serialize().")

    def deserialize(self, datum: Any) -> Any:
        raise NotImplementedError("A user-defined type must define deserialize().")

    def simpleString(self) -> str:
        return "udt"

    def jsonValue(self) -> dict[str, Any]:
        name = f"{self.module()}.{type(self).__name__}"
        return {"type": "udt", "pyClass": name, "sqlType": self.sqlType().jsonValue()}

    def _text(self, value: Any) -> str:
        """A value in its internal form, cast to a string."""
        return str(self.fromInternal(value))

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> DataType:
        return from_json(json)

    def toInternal(self, obj: Any) -> Any:
        return None if obj is None else self.sqlType().toInternal(self.serialize(obj))

    def fromInternal(self, obj: Any) -> Any:
        return None if obj is None else self.deserialize(self.sqlType().fromInternal(obj))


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
DATE = DateType()
TIME = TimeType()
TIMESTAMP = TimestampType()
TIMESTAMP_NTZ = TimestampNTZType()
DAY_TIME = DayTimeIntervalType()
YEAR_MONTH = YearMonthIntervalType()
CALENDAR_INTERVAL = CalendarIntervalType()
VARIANT = VariantType()

MAX_PRECISION = 38


def _checked(kind: DataType) -> DataType:
    assert isinstance(kind, DataType), f"{kind!r} is not an instance of DataType."
    return kind


def from_json(value: Any) -> DataType:
    """The type whose `jsonValue()` is `value`."""
    if isinstance(value, DataType):
        return value
    if isinstance(value, str):
        return DataType.fromDDL(value)
    if value["type"] == "udt":
        return _user_type(value)
    containers: dict[str, Any] = {"array": ArrayType, "map": MapType, "struct": StructType}
    return containers[value["type"]].fromJson(value)


def _user_type(value: dict[str, Any]) -> DataType:
    """Schemas come from files, so a class is looked for only among Pyrite's own and those already loaded."""
    import pyrite.model.mllib_linalg  # noqa: F401

    wanted = str(value.get("pyClass")).replace("pyspark.", "pyrite.", 1)
    classes = UserDefinedType.__subclasses__()
    for candidate in classes:
        if f"{candidate.module()}.{candidate.__name__}".replace("pyspark.", "pyrite.", 1) == wanted:
            return candidate()
        classes += candidate.__subclasses__()
    return from_json(value["sqlType"])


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


def _field_ddl(field: StructField, separator: str) -> str:
    return f"{quote_name(field.name)}{separator}{sql_name(field.dataType)}{'' if field.nullable else ' NOT NULL'}"


def _comment_ddl(field: StructField) -> str:
    if "comment" not in field.metadata:
        return ""
    return " COMMENT '" + str(field.metadata["comment"]).replace("\\", "\\\\").replace("'", "\\'") + "'"


def _tree_lines(kind: DataType, prefix: str, depth: int) -> Iterator[str]:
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
        yield from _tree_lines(part, prefix + "    |", depth - 1)
