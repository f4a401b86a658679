"""Saving and loading, and what else users' own classes mix in."""

from pyrite.ml.core.builtin import HasTrainingSummary
from pyrite.ml.param.params import Identifiable
from pyrite.ml.saving.metadata import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
)
from pyrite.ml.saving.readwrite import BaseReadWrite, GeneralMLWriter, MLReadable, MLReader, MLWritable, MLWriter

__all__ = [
    "BaseReadWrite",
    "DefaultParamsReadable",
    "DefaultParamsReader",
    "DefaultParamsWritable",
    "DefaultParamsWriter",
    "GeneralMLWriter",
    "HasTrainingSummary",
    "Identifiable",
    "MLReadable",
    "MLReader",
    "MLWritable",
    "MLWriter",
]
