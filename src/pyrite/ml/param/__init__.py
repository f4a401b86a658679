"""The parameters of transformers, estimators and evaluators."""

from pyrite.ml.param.converters import TypeConverters
from pyrite.ml.param.params import Param, Params

__all__ = ["Param", "Params", "TypeConverters"]
