"""Dense and sparse vectors and matrices, and the types of columns of them."""

from pyrite.model.matrices import DenseMatrix, Matrices, Matrix, MatrixUDT, SparseMatrix
from pyrite.model.vectors import DenseVector, SparseVector, Vector, Vectors, VectorUDT

__all__ = ["DenseMatrix", "DenseVector", "Matrices", "Matrix", "SparseMatrix", "SparseVector", "Vector", "Vectors"]
