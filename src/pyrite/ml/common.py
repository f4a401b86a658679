"""PySpark's import path for `inherit_doc`."""

from typing import TypeVar

C = TypeVar("C")


def inherit_doc(cls: C) -> C:
    """Programs decorate their stages with it. Python's `help` finds the docstrings of a base by itself."""
    return cls
