"""Typed access to Spark's string-valued settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from pyrite.model.errors import IllegalArgumentException

T = TypeVar("T")

DECLARED: dict[str, Setting[Any]] = {}


class Setting(Generic[T]):
    """A setting that Pyrite acts on. Declare it in the module that reads it."""

    def __init__(self, key: str, default: str | None, parse: Callable[[str], T]) -> None:
        self.key = key
        self.default = default
        self._parse = parse
        DECLARED[key] = self

    def parse(self, text: str) -> T:
        try:
            return self._parse(text)
        except ValueError as error:
            message = f"The setting {self.key} can't be {text!r}: {error}"
            raise IllegalArgumentException(message, "INVALID_CONF_VALUE.TYPE_MISMATCH") from None

    def get(self, settings: Mapping[str, str]) -> T:
        """The value of a setting that has a default."""
        text = settings.get(self.key, self.default)
        assert text is not None
        return self.parse(text)

    def find(self, settings: Mapping[str, str]) -> T | None:
        """The value that the user set, if any."""
        return self.parse(settings[self.key]) if self.key in settings else None


def as_text(value: object) -> str:
    """A setting's or an option's value as Spark stores it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def boolean(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "false"):
        raise ValueError("it must be true or false.")
    return word == "true"


def positive_int(text: str) -> int:
    if int(text) < 1:
        raise ValueError("it must be 1 or more.")
    return int(text)


def byte_size(text: str) -> int:
    """A size such as `512m` or `2GB`, in bytes. Units are powers of 1024."""
    match = re.fullmatch(r"(\d+)\s*([kmgtp]?)b?", text.strip().lower())
    if not match:
        raise ValueError("it must be a size such as 512m or 2g.")
    return int(match[1]) * 1024 ** " kmgtp".index(match[2] or " ")
