"""Machine learning on DataFrames, with the API of `pyspark.ml`."""

from importlib import import_module
from typing import Any

from pyrite.ml.base import Estimator, Model, PredictionModel, Predictor, Transformer, UnaryTransformer
from pyrite.ml.pipeline import Pipeline, PipelineModel
from pyrite.ml.saving.classes import PUBLIC_MODULES

__all__ = [
    "Estimator",
    "Model",
    "Pipeline",
    "PipelineModel",
    "PredictionModel",
    "Predictor",
    "Transformer",
    "UnaryTransformer",
]


def __getattr__(name: str) -> Any:
    """PySpark's package has its modules as attributes. Here they are loaded on demand."""
    if name in (*PUBLIC_MODULES, "functions", "linalg", "stat"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
