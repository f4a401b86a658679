"""PySpark's import path for `ResultIterable`."""

from pyrite.rdd.groups import ResultIterable

__all__ = ["ResultIterable"]
