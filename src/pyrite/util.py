"""PySpark's import path for `InheritableThread` and its kin."""

from pyrite.rdd.jobs import InheritableThread, inheritable_thread_target

__all__ = ["InheritableThread", "inheritable_thread_target"]
