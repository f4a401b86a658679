"""Patterns that many rows have."""

from pyrite.ml.fpm.growth import FPGrowth, FPGrowthModel
from pyrite.ml.fpm.prefix_span import PrefixSpan

__all__ = ["FPGrowth", "FPGrowthModel", "PrefixSpan"]
