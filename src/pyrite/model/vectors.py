"""The vectors of `ml.linalg`. They live here since schemas and files name their type. NumPy loads with the first."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from pyrite.model import types as t
from pyrite.model.numbers import format_float

if TYPE_CHECKING:
    import numpy as np

SPARSE, DENSE = 0, 1
"""The values of a stored vector's field `type`."""


class LinalgType(t.UserDefinedType):
    """It has Spark's names in a stored schema."""

    _PACKAGE = "ml"

    @classmethod
    def module(cls) -> str:
        return f"pyspark.{cls._PACKAGE}.linalg"

    @classmethod
    def scalaUDT(cls) -> str:
        return f"org.apache.spark.{cls._PACKAGE}.linalg.{cls.__name__}"

    def jsonValue(self) -> dict[str, Any]:
        return {"type": "udt", "class": self.scalaUDT()} | super().jsonValue()


class VectorUDT(LinalgType):
    """The type of a column of vectors."""

    @classmethod
    def sqlType(cls) -> t.StructType:
        return t.StructType(
            [
                t.StructField("type", t.BYTE, False),
                t.StructField("size", t.INT),
                t.StructField("indices", t.ArrayType(t.INT, False)),
                t.StructField("values", t.ArrayType(t.DOUBLE, False)),
            ]
        )

    def simpleString(self) -> str:
        return "vector"

    def serialize(self, obj: Vector) -> tuple[int, int | None, list[int] | None, list[float]]:
        if isinstance(obj, SparseVector):
            return SPARSE, obj.size, obj.indices.tolist(), obj.values.tolist()
        if isinstance(obj, DenseVector):
            return DENSE, None, None, obj.array.tolist()
        raise TypeError(f"A column of vectors can't hold {obj!r}. Use Vectors.dense or Vectors.sparse.")

    def deserialize(self, datum: Any) -> Vector:
        form, size, indices, values = datum
        dense, sparse = self._classes()
        return sparse(size, indices, values) if form == SPARSE else dense(values)

    def _classes(self) -> tuple[type[DenseVector], type[SparseVector]]:
        return DenseVector, SparseVector

    def _text(self, value: Any) -> str:
        form, size, indices, values = value
        numbers = [format_float(number, False) for number in values]
        return _sparse_text(size, indices, numbers) if form == SPARSE else f"[{','.join(numbers)}]"


class Vector:
    """A row of doubles."""

    __UDT__: ClassVar[VectorUDT] = VectorUDT()

    def toArray(self) -> np.ndarray:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError


class _Stored(Vector):
    """What follows from a vector's `values` and their positions."""

    if TYPE_CHECKING:

        @property
        def values(self) -> np.ndarray: ...

    def _nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        """Their positions and values."""
        raise NotImplementedError

    def numNonzeros(self) -> int:
        return len(self._nonzeros()[0])

    def norm(self, p: Any) -> Any:
        import numpy as np

        return np.linalg.norm(self.values, p)

    def __eq__(self, other: object) -> bool:
        import numpy as np

        if not isinstance(other, _Stored) or len(self) != len(other):
            return False
        return all(map(np.array_equal, self._nonzeros(), other._nonzeros()))

    def __hash__(self) -> int:
        """It is the same in every process, so a vector can be the key of a shuffle."""
        import numpy as np

        positions, values = self._nonzeros()
        return hash((len(self), *positions.tolist(), *values.view(np.int64).tolist()))


def _elementwise(operation: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[..., DenseVector]:
    def method(self: DenseVector, other: Any) -> DenseVector:
        other = other.array if isinstance(other, DenseVector) else other
        return type(self)(operation(other, self.array) if reflected else operation(self.array, other))

    return method


class DenseVector(_Stored):
    """A vector in a NumPy array, whose arithmetic and attributes it has."""

    def __init__(self, ar: Any) -> None:
        self.array = as_numbers(ar, "float64")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.array.tobytes(),)

    def toArray(self) -> np.ndarray:
        return self.array

    @property
    def values(self) -> np.ndarray:
        return self.array

    def _nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        (positions,) = self.array.nonzero()
        return positions, self.array[positions]

    def dot(self, other: Any) -> Any:
        """With a vector, a list, an array of one or two dimensions, or a SciPy column."""
        if isinstance(other, SparseVector):
            return other.dot(self)
        return self.array @ _as_long_as(self, other)

    def squared_distance(self, other: Any) -> Any:
        difference = self.array - _as_long_as(self, other)
        return difference @ difference

    def __getitem__(self, item: int | slice) -> Any:
        return self.array[item]

    def __len__(self) -> int:
        return len(self.array)

    def __str__(self) -> str:
        return f"[{','.join(map(str, self.array))}]"

    def __repr__(self) -> str:
        return f"DenseVector([{', '.join(map(rounded, self.array))}])"

    def __getattr__(self, item: str) -> Any:
        if item == "array":
            raise AttributeError(item)
        return getattr(self.array, item)

    def __neg__(self) -> DenseVector:
        return type(self)(-self.array)

    __add__, __radd__ = _elementwise(operator.add), _elementwise(operator.add, True)
    __sub__, __rsub__ = _elementwise(operator.sub), _elementwise(operator.sub, True)
    __mul__, __rmul__ = _elementwise(operator.mul), _elementwise(operator.mul, True)
    __truediv__, __rtruediv__ = _elementwise(operator.truediv), _elementwise(operator.truediv, True)
    __mod__, __rmod__ = _elementwise(operator.mod), _elementwise(operator.mod, True)


class SparseVector(_Stored):
    """A vector that lists its entries: as a dict, as pairs, or as rising indices and their values."""

    values: np.ndarray = None  # type: ignore[assignment]

    def __init__(self, size: int, *args: Any) -> None:
        if len(args) == 1:
            pairs = sorted(args[0].items() if isinstance(args[0], dict) else args[0])
            args = [index for index, _ in pairs], [value for _, value in pairs]
        require(len(args) == 2, "A sparse vector takes its size, then its entries or its indices and values.")
        self.size = int(size)
        self.indices, self.values = as_numbers(args[0], "int32"), as_numbers(args[1], "float64")
        indices = self.indices
        require(len(indices) == len(self.values), "A sparse vector needs as many indices as values.")
        if (indices[1:] <= indices[:-1]).any():
            raise TypeError(f"The indices of a sparse vector must rise, and {indices.tolist()} do not.")
        if len(indices):
            require(indices[0] >= 0 and indices[-1] < self.size, f"The indices must lie from 0 to {self.size - 1}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.size, self.indices.tobytes(), self.values.tobytes())

    def toArray(self) -> np.ndarray:
        import numpy as np

        array = np.zeros(self.size)
        array[self.indices] = self.values
        return array

    def _nonzeros(self) -> tuple[np.ndarray, np.ndarray]:
        is_kept = self.values != 0
        return self.indices[is_kept], self.values[is_kept]

    def _shared(self, other: SparseVector) -> tuple[np.ndarray, np.ndarray]:
        """Where each has the indices that both have."""
        import numpy as np

        _check_sizes(self, len(other))
        return np.intersect1d(self.indices, other.indices, assume_unique=True, return_indices=True)[1:]

    def dot(self, other: Any) -> Any:
        if isinstance(other, SparseVector):
            ours, theirs = self._shared(other)
            return self.values[ours] @ other.values[theirs]
        return self.values @ _as_long_as(self, other)[self.indices]

    def squared_distance(self, other: Any) -> Any:
        import numpy as np

        if not isinstance(other, SparseVector):
            return DenseVector(self.toArray()).squared_distance(other)
        ours, theirs = self._shared(other)
        alone = np.delete(self.values, ours), np.delete(other.values, theirs)
        difference = np.concatenate([self.values[ours] - other.values[theirs], *alone])
        return difference @ difference

    def __getitem__(self, index: int) -> Any:
        import numpy as np

        index = operator.index(index)
        if not -self.size <= index < self.size:
            raise IndexError(f"A vector of size {self.size} has no index {index}.")
        index %= self.size
        position = self.indices.searchsorted(index)
        is_listed = position < len(self.indices) and self.indices[position] == index
        return self.values[position] if is_listed else np.float64(0)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.toArray())

    def __len__(self) -> int:
        return self.size

    def __str__(self) -> str:
        return _sparse_text(self.size, self.indices, list(map(str, self.values)))

    def __repr__(self) -> str:
        entries = (f"{index}: {rounded(value)}" for index, value in zip(self.indices, self.values, strict=True))
        return f"SparseVector({self.size}, {{{', '.join(entries)}}})"


class Vectors:
    """Makes vectors, and measures them."""

    _TYPE = Vector.__UDT__

    @classmethod
    def sparse(cls, size: int, *args: Any) -> SparseVector:
        return cls._TYPE._classes()[1](size, *args)

    @classmethod
    def dense(cls, *elements: Any) -> DenseVector:
        """From numbers, or from one sequence of them."""
        is_sequence = len(elements) == 1 and not isinstance(elements[0], int | float)
        return cls._TYPE._classes()[0](elements[0] if is_sequence else elements)

    @classmethod
    def zeros(cls, size: int) -> DenseVector:
        return cls.dense([0.0] * size)

    @staticmethod
    def squared_distance(v1: Any, v2: Any) -> Any:
        return as_vector(v1).squared_distance(v2)

    @staticmethod
    def norm(vector: Any, p: Any) -> Any:
        return as_vector(vector).norm(p)


def require(holds: Any, message: str) -> None:
    """The class of the error is PySpark's."""
    if not holds:
        raise AssertionError(message)


def _check_sizes(vector: Vector, size: int) -> None:
    require(len(vector) == size, f"The sizes differ: {len(vector)} and {size}.")


def as_numbers(given: Any, dtype: str) -> np.ndarray:
    import numpy as np

    return np.frombuffer(given, dtype) if isinstance(given, bytes) else np.atleast_1d(np.asarray(given, dtype))


def _dense(value: Any) -> np.ndarray:
    if hasattr(value, "toarray"):  # One of SciPy's sparse columns.
        return value.toarray().ravel()
    return value.toArray() if isinstance(value, Vector) else as_numbers(value, "float64")


def as_vector(value: Any) -> DenseVector | SparseVector:
    """From a vector, a sequence of numbers, or one of SciPy's sparse columns."""
    if isinstance(value, DenseVector | SparseVector):
        return value
    if hasattr(value, "tocsc"):
        require(value.shape[1] == 1, "A sparse matrix that stands for a vector must have one column.")
        column = value.tocsc().sorted_indices()
        return SparseVector(value.shape[0], column.indices, column.data)
    return DenseVector(_dense(value))


def _as_long_as(vector: Vector, other: Any) -> np.ndarray:
    array = _dense(other)
    _check_sizes(vector, len(array))
    return array


def rounded(number: float) -> str:
    return str(round(float(number), 4))


def _sparse_text(size: int, indices: Any, numbers: list[str]) -> str:
    return f"({size},[{','.join(map(str, indices))}],[{','.join(numbers)}])"
