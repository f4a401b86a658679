"""Statistics of columns of vectors."""

from pyrite.ml.stat.gaussian import MultivariateGaussian

__all__ = ["MultivariateGaussian"]
