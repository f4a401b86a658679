"""Sequential stochastic algorithms, run in parallel by reweighting and averaging (Splash: Zhang and Jordan, 2015)."""

from pyrite.ml.stochastic.algorithm import StochasticAlgorithm

__all__ = ["StochasticAlgorithm"]
