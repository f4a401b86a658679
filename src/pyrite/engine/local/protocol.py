"""What the driver and a worker say to each other: pickles, each after its length.

The driver sends `(environment, work)`, where the environment is None if it has not changed. The worker answers
with an event. After a `BarrierReached` it waits for the list of the stage's messages.
"""

from __future__ import annotations

import os
import pickle
import struct
import sys
from typing import NamedTuple

from pyrite.model import activation

HOST = "localhost"
HEADER = struct.Struct("Q")


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(data)) + data


class Environment(NamedTuple):
    """The part of the driver's state that decides what a name or a relative path means."""

    path: list[str]
    folder: str | None
    time_zone: str | None
    activated: bool
    generation: int
    """Counts the calls of the back end's `refresh`."""

    @classmethod
    def current(cls, generation: int) -> Environment:
        try:
            folder = os.getcwd()
        except FileNotFoundError:
            folder = None
        return cls(list(sys.path), folder, os.environ.get("TZ"), activation.is_active(), generation)
