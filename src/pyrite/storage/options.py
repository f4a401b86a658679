"""The options of one read or write."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from pyrite.model.errors import IllegalArgumentException, not_implemented
from pyrite.model.semantics import Semantics, time_zone
from pyrite.model.settings import boolean

T = TypeVar("T")

_DEFAULTS = "spark.pyrite.read."


class Options:
    """Options by name, in any case, and the SparkSession's settings. Names that no format knows have no effect."""

    def __init__(self, values: Mapping[str, str], semantics: Semantics) -> None:
        self.values = {name.lower(): value for name, value in values.items()}
        self.semantics = semantics
        self.settings = semantics.settings

    @classmethod
    def for_reading(cls, values: Mapping[str, str], semantics: Semantics) -> Options:
        """A setting `spark.pyrite.read.<option>` is that option's default."""
        settings = semantics.settings.items()
        defaults = {key.removeprefix(_DEFAULTS): value for key, value in settings if key.startswith(_DEFAULTS)}
        return cls({**defaults, **values}, semantics)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.values

    def find(self, *names: str) -> str | None:
        """The value of the first of these synonyms that is set."""
        return next((self.values[name.lower()] for name in names if name in self), None)

    def text(self, name: str, default: str) -> str:
        return self.values.get(name.lower(), default)

    def parsed(self, name: str, parse: Callable[[str], T], default: T) -> T:
        """`parse` raises ValueError, with the reason, for a bad value."""
        try:
            return parse(self.values[name.lower()]) if name in self else default
        except ValueError as error:
            raise self.invalid(name, str(error)) from None

    def flag(self, name: str, default: bool = False) -> bool:
        return self.parsed(name, boolean, default)

    def choice(self, name: str, choices: Sequence[str], default: str) -> str:
        """One of `choices`, which are in lower case."""
        value = self.text(name, default).lower()
        if value not in choices:
            raise self.invalid(name, f"it must be one of {', '.join(choices)}.")
        return value

    def invalid(self, name: str, reason: str) -> IllegalArgumentException:
        return IllegalArgumentException(f"The option {name} can't be {self.find(name)!r}: {reason}", "INVALID_OPTIONS")

    def only(self, name: str, *implemented: str) -> None:
        """Refuse an option of Spark's, unless it is unset or has one of the `implemented` values."""
        value = self.find(name)
        if value is not None and value.lower() not in map(str.lower, implemented):
            raise not_implemented(f"the option {name}={value}")

    def only_setting(self, key: str, *implemented: str) -> None:
        """Like `only`, for a setting."""
        if self.settings.get(key, implemented[0]).lower() not in implemented:
            raise not_implemented(f"the setting {key}={self.settings[key]}")

    @property
    def zone(self) -> str:
        """The time zone in which timestamps are parsed and written."""
        self.parsed("timeZone", time_zone, None)
        return self.text("timeZone", self.semantics.zone)
