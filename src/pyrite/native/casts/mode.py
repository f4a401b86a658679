"""What a cast does with a value that it can't convert."""

from __future__ import annotations

from enum import Enum

from pyrite.model import types as t
from pyrite.native.sql import fail, or_else, quote


class Mode(Enum):
    ANSI = "ansi"
    """It raises."""
    TRY = "try"
    """It gives NULL wherever ANSI raises."""
    LEGACY = "legacy"
    """It gives NULL, or wraps or saturates as Java does."""

    @classmethod
    def of(cls, ansi: bool) -> Mode:
        return cls.ANSI if ansi else cls.LEGACY

    def checked(self, attempt: str, value: str, target: t.DataType, condition: str) -> str:
        """`attempt` is NULL where `value` can't be converted."""
        if self is not Mode.ANSI:
            return attempt
        advice = quote(f" can't be cast to {t.sql_name(target)}. Use try_cast to get NULL for such values.")
        return or_else(attempt, value, fail(condition, "'The value '''", value, "''''", advice))
