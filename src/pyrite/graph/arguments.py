"""Checks of the numbers that users pass."""

from __future__ import annotations

from numbers import Integral, Real

from pyrite.model.errors import IllegalArgumentException


def require_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise IllegalArgumentException(f"{name} must be an integer of at least {least}, not {value!r}.")


def require_between(name: str, value: object, least: float, most: float) -> None:
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise IllegalArgumentException(f"{name} must be a number from {least} to {most}, not {value!r}.")
