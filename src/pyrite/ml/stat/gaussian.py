"""The normal distribution of vectors."""

from __future__ import annotations

from pyrite.model.matrices import Matrix
from pyrite.model.vectors import Vector


class MultivariateGaussian:
    def __init__(self, mean: Vector, cov: Matrix) -> None:
        self.mean = mean
        self.cov = cov
