"""Bitmaps of 32,768 bits, for exact distinct counts that can be stored and combined."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyrite.model import types as t
from pyrite.native.sql import fail
from pyrite.planner.functions import Part, aggregate, exactly, scalar
from pyrite.sql.functions.aggregates.states import self_merging
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = [
    "bitmap_and_agg",
    "bitmap_bit_position",
    "bitmap_bucket_number",
    "bitmap_construct_agg",
    "bitmap_count",
    "bitmap_or_agg",
]

_BYTES = 4096
_BITS = 8 * _BYTES


@scalar(
    takes=[t.LONG],
    returns=t.LONG,
    duckdb=f"CASE WHEN {{0}} > 0 THEN ({{0}} - 1) // {_BITS} + 1 ELSE {{0}} // {_BITS} END",
)
def bitmap_bucket_number(col: ColumnOrName) -> Column:
    """The number of the bitmap that an integer belongs in."""
    return call("bitmap_bucket_number", col)


@scalar(
    takes=[t.LONG],
    returns=t.LONG,
    duckdb=f"CASE WHEN {{0}} > 0 THEN ({{0}} - 1) % {_BITS} ELSE -({{0}} % {_BITS}) END",
)
def bitmap_bit_position(col: ColumnOrName) -> Column:
    """The position of an integer in its bitmap."""
    return call("bitmap_bit_position", col)


# DuckDB has no empty string of bits.
@scalar(takes=[exactly(t.BINARY)], returns=t.LONG, duckdb="bit_count(CAST({0} || unhex('00') AS BIT))")
def bitmap_count(col: ColumnOrName) -> Column:
    """The number of bits that are set."""
    return call("bitmap_count", col)


def _filled(byte: str) -> str:
    return f"unhex(repeat('{byte}', {_BYTES}))"


def _bitmap(takes: Any, parts: list[Part], byte_if_empty: str) -> Callable[..., Any]:
    finish = f"coalesce(CAST({{0}} AS BLOB), {_filled(byte_if_empty)})"
    return aggregate(takes=[takes], returns=t.BINARY, parts=parts, duckdb=finish, nullable=False)


_OUTSIDE = fail("INVALID_BITMAP_POSITION@ArrayIndexOutOfBoundsException", "'A bitmap has no position '", "{0}", "'.'")
# Spark numbers a byte's bits from the lowest, and DuckDB from the highest.
_POSITION = f"CASE WHEN {{0}} < 0 OR {{0}} >= {_BITS} THEN {_OUTSIDE} ELSE xor({{0}}, 7) END"
_PADDED = f"CAST(({{0}} || {_filled('00')})[1:{_BYTES}] AS BIT)"


@_bitmap(t.LONG, [Part("bitstring_agg", f"{_POSITION}, 0, {_BITS - 1}", merge="bit_or({0})")], "00")
def bitmap_construct_agg(col: ColumnOrName) -> Column:
    """A bitmap in which these positions are set."""
    return call("bitmap_construct_agg", col)


@_bitmap(exactly(t.BINARY), self_merging("bit_or", _PADDED), "00")
def bitmap_or_agg(col: ColumnOrName) -> Column:
    """The union of bitmaps."""
    return call("bitmap_or_agg", col)


@_bitmap(exactly(t.BINARY), self_merging("bit_and", _PADDED), "FF")
def bitmap_and_agg(col: ColumnOrName) -> Column:
    """The intersection of bitmaps."""
    return call("bitmap_and_agg", col)
