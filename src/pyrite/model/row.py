"""A row of a DataFrame: a tuple whose items have names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from pyrite.model.errors import PySparkAttributeError, PySparkRuntimeError, PySparkTypeError, PySparkValueError


class Row(tuple):
    """`Row(name="Ann", age=3)` is a row. `Row("name", "age")` is a factory: call it with the values."""

    __fields__: list[str]

    def __new__(cls, *args: Any, **kwargs: Any) -> Row:
        if args and kwargs:
            raise PySparkValueError("A Row takes values by position or by name, not both.", "CANNOT_SET_TOGETHER")
        return make_row(list(kwargs), kwargs.values()) if kwargs else tuple.__new__(cls, args)

    def __call__(self, *args: Any) -> Row:
        if len(args) > len(self):
            raise PySparkValueError(f"{len(args)} values were given for the fields {self}.", "TOO_MANY_VALUES")
        return make_row(list(self), args)

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        """The row as a dict; with `recursive`, the rows inside it too."""
        if not hasattr(self, "__fields__"):
            raise PySparkTypeError("A Row without field names has no dict form.", "CANNOT_CONVERT_TYPE")
        return dict(zip(self.__fields__, map(_rows_as_dicts, self) if recursive else self, strict=False))

    def __contains__(self, item: object) -> bool:
        return item in self.__fields__ if hasattr(self, "__fields__") else tuple.__contains__(self, item)

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, (int, slice)):
            return tuple.__getitem__(self, item)
        try:
            return tuple.__getitem__(self, self.__fields__.index(item))
        except (ValueError, IndexError):
            raise PySparkValueError(f"The row has no field {item!r}.") from None

    def __getattr__(self, item: str) -> Any:
        if item.startswith("__"):
            raise AttributeError(item)
        try:
            return tuple.__getitem__(self, self.__fields__.index(item))
        except (ValueError, IndexError, AttributeError):
            raise PySparkAttributeError(f"The row has no field {item!r}.", "ATTRIBUTE_NOT_SUPPORTED") from None

    def __setattr__(self, key: str, value: Any) -> None:
        if key != "__fields__":
            raise PySparkRuntimeError("A Row can't be changed.", "READ_ONLY")
        _set_attributes(self, {key: value})  # A new dict, since rows share theirs.

    def __reduce__(self) -> tuple[Any, ...]:
        return (make_row, (self.__fields__, tuple(self))) if hasattr(self, "__fields__") else (Row, tuple(self))

    def __repr__(self) -> str:
        if not hasattr(self, "__fields__"):
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{name}={value!r}' for name, value in zip(self.__fields__, self, strict=False))})"


_set_attributes = vars(Row)["__dict__"].__set__


def make_row(names: list[str], values: Iterable[Any]) -> Row:
    row = tuple.__new__(Row, values)
    row.__dict__["__fields__"] = names
    return row


def make_rows(names: Sequence[str], records: Iterable[Iterable[Any]]) -> list[Row]:
    """Many rows with the same names. They share one attribute dict, which halves the time and the memory."""
    rows = list(map(tuple.__new__, repeat(Row), records))
    attributes = {"__fields__": list(names)}
    for row in rows:
        _set_attributes(row, attributes)
    return rows


def _rows_as_dicts(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(recursive=True)
    if isinstance(value, list):
        return [_rows_as_dicts(item) for item in value]
    if isinstance(value, dict):
        return {key: _rows_as_dicts(item) for key, item in value.items()}
    return value
