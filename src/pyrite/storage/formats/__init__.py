"""File formats. A format is a module with `open_source`, and with `write` if it can be written."""

from __future__ import annotations

import importlib
from types import ModuleType

from pyrite.model.errors import not_implemented

_FORMATS = ("parquet", "text")


def find_format(name: str) -> ModuleType:
    if name.lower() not in _FORMATS:
        raise not_implemented(f"the format {name}")
    return importlib.import_module(f"{__name__}.{name.lower()}")
