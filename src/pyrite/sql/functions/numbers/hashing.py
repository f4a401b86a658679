"""Spark's hashes of values."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting, boolean
from pyrite.native.kernels import arrow_kernel
from pyrite.native.types import contains
from pyrite.planner.functions import Apply, mismatch, scalar, wrong_count
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = ["hash", "xxhash64"]

HASH_MAPS = Setting("spark.sql.legacy.allowHashOnMapType", "false", boolean)


def _hashable(name: str, args: Sequence[Expr], semantics: Semantics) -> Sequence[Expr]:
    if not args:
        raise wrong_count(name, "1 or more arguments")
    if any(contains(arg.type, t.MapType) for arg in args) and not HASH_MAPS.get(semantics.settings):
        raise mismatch("HASH_MAP_TYPE", f"`{name}` can't take a map: equal maps may list their entries differently.")
    if any(contains(arg.type, t.VariantType) for arg in args):
        raise mismatch("HASH_VARIANT_TYPE", f"`{name}` can't take a VARIANT.")
    return args


def _lower(call: Apply, *args: str) -> str:
    from pyrite.native.hashes import hash_rows

    return arrow_kernel(hash_rows, call.type, *zip(args, call.types, strict=True), constants=[call.function.name])


@scalar(takes=partial(_hashable, "hash"), returns=t.INT, duckdb=_lower, nullable=False)
def hash(*cols: ColumnOrName) -> Column:
    """The 32-bit Murmur3 hash of the arguments, with the seed 42."""
    return call("hash", *cols)


@scalar(takes=partial(_hashable, "xxhash64"), returns=t.LONG, duckdb=_lower, nullable=False)
def xxhash64(*cols: ColumnOrName) -> Column:
    """The 64-bit xxHash of the arguments, with the seed 42."""
    return call("xxhash64", *cols)
