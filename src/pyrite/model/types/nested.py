"""The types that are made of other types, and their form in JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pyrite.model.errors import PySparkIndexError, PySparkKeyError, PySparkTypeError
from pyrite.model.row import Row, make_row
from pyrite.model.types.atomic import DataType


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
        from pyrite.model.types.text import columns_ddl

        return columns_ddl(self)

    def treeString(self, maxDepth: int = 2**31 - 1) -> str:
        from pyrite.model.types.text import tree_lines

        return "root\n" + "".join(tree_lines(self, " |", maxDepth if maxDepth > 0 else 2**31))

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
