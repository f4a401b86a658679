"""The exception classes, under the older import path that many programs still use."""

from pyrite.model.errors import *  # noqa: F403
from pyrite.model.errors import PySparkException

CapturedException = PySparkException


def is_remote() -> bool:
    """Whether this is a Spark Connect client, which Pyrite never is."""
    return False
