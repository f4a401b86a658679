"""Statistics of RDDs."""

from pyrite.mllib.stat.distribution import MultivariateGaussian
from pyrite.mllib.stat.KernelDensity import KernelDensity
from pyrite.mllib.stat.statistics import MultivariateStatisticalSummary, Statistics
from pyrite.mllib.stat.test import ChiSqTestResult, KolmogorovSmirnovTestResult

__all__ = [
    "ChiSqTestResult",
    "KernelDensity",
    "KolmogorovSmirnovTestResult",
    "MultivariateGaussian",
    "MultivariateStatisticalSummary",
    "Statistics",
]
