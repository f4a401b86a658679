"""PySpark's import path for `Broadcast`."""

from pyrite.rdd.broadcast import Broadcast

__all__ = ["Broadcast"]
