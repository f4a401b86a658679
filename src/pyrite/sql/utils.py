"""The exception classes, under the older import path that many programs still use."""

from pyrite.model.errors import *  # noqa: F403
