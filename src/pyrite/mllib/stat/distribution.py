"""Distributions that models are made of."""

from typing import NamedTuple

from pyrite.mllib.linalg import Matrix, Vector


class MultivariateGaussian(NamedTuple):
    mu: Vector
    sigma: Matrix
