"""Dense and sparse vectors and matrices."""

from typing import Any, Generic, TypeVar

from pyrite.model.mllib_linalg import (
    DenseMatrix,
    DenseVector,
    Matrices,
    Matrix,
    MatrixUDT,
    SparseMatrix,
    SparseVector,
    Vector,
    Vectors,
    VectorUDT,
)
from pyrite.model.vectors import as_vector

__all__ = [
    "DenseMatrix",
    "DenseVector",
    "Matrices",
    "Matrix",
    "QRDecomposition",
    "SparseMatrix",
    "SparseVector",
    "Vector",
    "Vectors",
]

_Q = TypeVar("_Q")
_R = TypeVar("_R")


class QRDecomposition(Generic[_Q, _R]):
    def __init__(self, Q: _Q, R: _R) -> None:
        self.Q = Q
        self.R = R


def _convert_to_vector(value: Any) -> Any:
    """From any vector, a sequence of numbers, or one of SciPy's sparse columns. Programs import it by this name."""
    return value if isinstance(value, Vector) else Vectors.fromML(as_vector(value))
