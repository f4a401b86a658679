"""An application's settings."""

from __future__ import annotations

from collections.abc import Iterable

from pyrite.model.settings import as_text

launch_settings: dict[str, str] = {}
"""What the command line set. A `SparkConf` starts from these."""


class SparkConf:
    """Settings as strings. Setters return the object, so calls chain."""

    def __init__(self, loadDefaults: bool = True) -> None:
        self._settings = dict(launch_settings) if loadDefaults else {}

    def set(self, key: str, value: object) -> SparkConf:
        self._settings[key] = as_text(value)
        return self

    def setIfMissing(self, key: str, value: object) -> SparkConf:
        return self if self.contains(key) else self.set(key, value)

    def setAll(self, pairs: Iterable[tuple[str, object]]) -> SparkConf:
        for key, value in pairs:
            self.set(key, value)
        return self

    def setMaster(self, value: str) -> SparkConf:
        return self.set("spark.master", value)

    def setAppName(self, value: str) -> SparkConf:
        return self.set("spark.app.name", value)

    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        return self._settings.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        return list(self._settings.items())

    def contains(self, key: str) -> bool:
        return key in self._settings
