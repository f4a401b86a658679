"""PySpark's import path for its version."""

from pyrite.model.version import SPARK_VERSION as __version__

__all__ = ["__version__"]
