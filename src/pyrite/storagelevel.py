"""PySpark's import path for `StorageLevel`."""

from pyrite.engine.levels import StorageLevel

__all__ = ["StorageLevel"]
