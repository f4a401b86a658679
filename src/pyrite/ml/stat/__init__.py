"""Statistics of columns of vectors."""

from pyrite.ml.stat.correlation import Correlation
from pyrite.ml.stat.gaussian import MultivariateGaussian
from pyrite.ml.stat.hypotheses import ChiSquareTest, KolmogorovSmirnovTest
from pyrite.ml.stat.summarizer import Summarizer, SummaryBuilder

__all__ = [
    "ChiSquareTest",
    "Correlation",
    "KolmogorovSmirnovTest",
    "MultivariateGaussian",
    "Summarizer",
    "SummaryBuilder",
]
