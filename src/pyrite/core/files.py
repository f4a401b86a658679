"""PySpark's import path for `SparkFiles`."""

from pyrite.rdd.files import SparkFiles

__all__ = ["SparkFiles"]
