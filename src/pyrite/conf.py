"""PySpark's import path for `SparkConf`."""

from pyrite.rdd.conf import SparkConf

__all__ = ["SparkConf"]
