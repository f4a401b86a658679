"""What turns a given value into a parameter's type."""

from __future__ import annotations

from array import array
from numbers import Real
from typing import Any

import numpy as np

from pyrite.model.matrices import Matrix
from pyrite.model.vectors import DenseVector, Vector


def _not(kind: str, value: Any) -> TypeError:
    return TypeError(f"{value!r} is not {kind}.")


class TypeConverters:
    """Each raises `TypeError` for a value that it can't convert."""

    @staticmethod
    def identity(value: Any) -> Any:
        return value

    @staticmethod
    def toList(value: Any) -> list[Any]:
        if isinstance(value, list | tuple | range | array | np.ndarray):
            return value if isinstance(value, list) else list(value)
        if isinstance(value, Vector):
            return list(value.toArray())
        raise _not("a list", value)

    @staticmethod
    def toListFloat(value: Any) -> list[float]:
        return list(map(TypeConverters.toFloat, TypeConverters.toList(value)))

    @staticmethod
    def toListListFloat(value: Any) -> list[list[float]]:
        return list(map(TypeConverters.toListFloat, TypeConverters.toList(value)))

    @staticmethod
    def toListInt(value: Any) -> list[int]:
        return list(map(TypeConverters.toInt, TypeConverters.toList(value)))

    @staticmethod
    def toListString(value: Any) -> list[str]:
        return list(map(TypeConverters.toString, TypeConverters.toList(value)))

    @staticmethod
    def toVector(value: Any) -> Vector:
        return value if isinstance(value, Vector) else DenseVector(TypeConverters.toListFloat(value))

    @staticmethod
    def toMatrix(value: Any) -> Matrix:
        if not isinstance(value, Matrix):
            raise _not("a matrix", value)
        return value

    @staticmethod
    def toFloat(value: Any) -> float:
        if not isinstance(value, Real) or isinstance(value, bool):
            raise _not("a number", value)
        return float(value)

    @staticmethod
    def toInt(value: Any) -> int:
        if not TypeConverters.toFloat(value).is_integer():
            raise _not("a whole number", value)
        return int(value)

    @staticmethod
    def toString(value: Any) -> str:
        if not isinstance(value, str):
            raise _not("a string", value)
        return str(value)

    @staticmethod
    def toBoolean(value: Any) -> bool:
        if not isinstance(value, bool | np.bool_):
            raise _not("True or False", value)
        return bool(value)
