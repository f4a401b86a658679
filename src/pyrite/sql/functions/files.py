"""The file that a row was read from. The analyzer's `file_names` has their registry entries."""

from __future__ import annotations

from pyrite.sql.column import Column
from pyrite.sql.functions.build import call

__all__ = ["input_file_block_length", "input_file_block_start", "input_file_name"]


def input_file_name() -> Column:
    """The URI of the file that the row was read from; empty if there is none."""
    return call("input_file_name")


def input_file_block_start() -> Column:
    """0, since Pyrite takes a file for one block; -1 if the row is not from a file."""
    return call("input_file_block_start")


def input_file_block_length() -> Column:
    """The size of the row's file; -1 if there is none."""
    return call("input_file_block_length")
