"""What a user asks of an approximate query, and the refusal that makes it run exactly."""

from __future__ import annotations

from typing import NamedTuple


class Bound(NamedTuple):
    """It has an `error`, as a share of each true value, or else `seconds`."""

    confidence: float
    error: float | None = None
    seconds: float | None = None

    def __str__(self) -> str:
        limit = f"WITHIN {self.seconds:g} SECONDS" if self.error is None else f"ERROR WITHIN {self.error * 100:g}%"
        return f"{limit} AT CONFIDENCE {self.confidence * 100:g}%"

    @property
    def is_exact(self) -> bool:
        return self.error == 0 or self.confidence == 1


class NoEstimate(Exception):
    """Why a query runs exactly, as `explain` says it."""
