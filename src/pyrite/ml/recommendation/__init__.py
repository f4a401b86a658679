"""Recommendations from the ratings that users gave items."""

from pyrite.ml.recommendation.als import ALS
from pyrite.ml.recommendation.model import ALSModel

__all__ = ["ALS", "ALSModel"]
