"""PySpark's import path for `SparkContext`."""

from pyrite.rdd.context import SparkContext

__all__ = ["SparkContext"]
