"""Read-only values that each worker loads once."""

from __future__ import annotations

import pickle
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_loaded: dict[str, Any] = {}


class Broadcast(Generic[T]):
    """Pickles as the path of the file that holds its value."""

    def __init__(self, path: str) -> None:
        self._path = path

    @property
    def value(self) -> T:
        if self._path not in _loaded:
            with open(self._path, "rb") as file:
                _loaded[self._path] = pickle.load(file)
        return _loaded[self._path]
