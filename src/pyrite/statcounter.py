"""PySpark's import path for `StatCounter`."""

from pyrite.rdd.statcounter import StatCounter

__all__ = ["StatCounter"]
