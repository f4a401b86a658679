"""The vectors and matrices of `mllib.linalg`: those of `ml`, under a column type of their own."""

from __future__ import annotations

import re
from typing import Any

from pyrite.model import matrices, vectors


class VectorUDT(vectors.VectorUDT):
    _PACKAGE = "mllib"

    def _classes(self) -> tuple[type[DenseVector], type[SparseVector]]:
        return DenseVector, SparseVector


class MatrixUDT(matrices.MatrixUDT):
    _PACKAGE = "mllib"

    def _classes(self) -> tuple[type[DenseMatrix], type[SparseMatrix]]:
        return DenseMatrix, SparseMatrix


def _converted(value: Any, kind: vectors.VectorUDT | matrices.MatrixUDT) -> Any:
    dense, sparse = kind._classes()
    is_sparse = isinstance(value, vectors.SparseVector | matrices.SparseMatrix)
    return (sparse if is_sparse else dense)(*value.__reduce__()[1])


class Vector(vectors.Vector):
    __UDT__ = VectorUDT()

    def asML(self) -> vectors.Vector:
        return _converted(self, vectors.Vector.__UDT__)


class DenseVector(Vector, vectors.DenseVector):
    @staticmethod
    def parse(s: str) -> DenseVector:
        """From text such as `[1.0, 2.0]`."""
        return DenseVector(_listed(_parts(r"\[(.*)\]", s)[0]))


class SparseVector(Vector, vectors.SparseVector):
    @staticmethod
    def parse(s: str) -> SparseVector:
        """From text such as `(4, [0, 3], [1.0, 2.0])`."""
        size, indices, values = _parts(r"\(\s*(\d+)\s*,\s*\[(.*)\]\s*,\s*\[(.*)\]\s*\)", s)
        return SparseVector(int(size), _listed(indices, int), _listed(values))


def _parts(pattern: str, text: str) -> tuple[str, ...]:
    if not (match := re.fullmatch(pattern, text.strip(), re.DOTALL)):
        raise ValueError(f"{text!r} is not the text of a vector.")
    return match.groups()


def _listed(text: str, convert: type = float) -> list[Any]:
    return [convert(number) for number in text.split(",")] if text.strip() else []


class Vectors(vectors.Vectors):
    _TYPE = Vector.__UDT__

    @staticmethod
    def fromML(vec: vectors.Vector) -> Vector:
        if not isinstance(vec, vectors.Vector):
            raise TypeError(f"{vec!r} is not a vector.")
        return _converted(vec, Vector.__UDT__)

    @staticmethod
    def parse(s: str) -> Vector:
        return SparseVector.parse(s) if "(" in s else DenseVector.parse(s)

    @staticmethod
    def stringify(vector: Vector) -> str:
        return str(vector)


class Matrix(matrices.Matrix):
    __UDT__ = MatrixUDT()

    def asML(self) -> matrices.Matrix:
        return _converted(self, matrices.Matrix.__UDT__)


class DenseMatrix(Matrix, matrices.DenseMatrix):
    pass


class SparseMatrix(Matrix, matrices.SparseMatrix):
    pass


class Matrices(matrices.Matrices):
    _TYPE = Matrix.__UDT__

    @staticmethod
    def fromML(mat: matrices.Matrix) -> Matrix:
        if not isinstance(mat, matrices.Matrix):
            raise TypeError(f"{mat!r} is not a matrix.")
        return _converted(mat, Matrix.__UDT__)
