"""Finds file formats and stores. Each is a folder of its name, which is imported when it is first used."""

from __future__ import annotations

import importlib
import os
from typing import TypeVar

T = TypeVar("T")


def names_beside(file: str) -> tuple[str, ...]:
    """Those of the packages in a module's folder."""
    with os.scandir(os.path.dirname(file)) as entries:
        return tuple(sorted(e.name for e in entries if e.is_dir() and os.path.exists(f"{e.path}/__init__.py")))


def class_in(package: str, name: str, base: type[T]) -> type[T]:
    """The kind of `base` that the folder exports, and whose `name` is the folder's."""
    for kind in vars(importlib.import_module(f"{package}.{name}")).values():
        if isinstance(kind, type) and issubclass(kind, base) and getattr(kind, "name", "").lower() == name:
            return kind
    raise ImportError(f"{package}.{name} exports no {base.__name__} whose name is {name}.")
