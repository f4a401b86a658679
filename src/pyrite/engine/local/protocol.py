"""What the driver sends to a worker. The worker answers with a `TaskDone` or a `TaskFailed`."""

from __future__ import annotations

import os
import signal
import sys
from typing import NamedTuple

from pyrite.model import activation

CANCEL_SIGNAL = signal.SIGUSR1


class Environment(NamedTuple):
    """The part of the driver's state that decides what a name or a relative path means. It goes with each task."""

    path: list[str]
    folder: str
    time_zone: str | None
    activated: bool

    @classmethod
    def current(cls) -> Environment:
        return cls(list(sys.path), os.getcwd(), os.environ.get("TZ"), activation.is_active())
