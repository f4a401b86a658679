"""Helpers for testing programs that use Pyrite."""

from pyrite.testing.utils import assertDataFrameEqual, assertSchemaEqual

__all__ = ["assertDataFrameEqual", "assertSchemaEqual"]
