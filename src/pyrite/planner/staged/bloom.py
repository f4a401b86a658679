"""Bloom filters of a join's keys, built and probed in SQL. A key sets two bits."""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply
from pyrite.planner.functions.registry import Part
from pyrite.planner.groups import aggregate_call, scalar_call
from pyrite.planner.staged.pieces import hash_sql

BITS_PER_KEY = 16


def bits_for(keys: int) -> int:
    return 1 << max(keys * BITS_PER_KEY, 64).bit_length()


def bloom_filter(bits: int, keys: Sequence[Expr], rows: p.Plan) -> p.Plan:
    """One row, with the filter's bytes; NULL if there are no rows."""
    place = Attribute.new(t.StructField("bit", t.INT))
    places = scalar_call(lambda *args: f"[{', '.join(_places(bits, *args))}]", t.ArrayType(t.INT), *keys)
    bitmap = aggregate_call([Part("bitstring_agg", f"{{0}}, 0, {bits - 1}")], "{0}", t.BINARY, place)
    return p.Aggregate((), (Alias.new(bitmap, "bloom_filter"),), p.Generate(places, [place], False, rows))


def might_contain(bits: int, call: Apply, bitmap: str, *keys: str) -> str:
    """The lowering of a call that ends with the keys. `bitmap` is of DuckDB's type BIT."""
    return " AND ".join(f"get_bit({bitmap}, {bit}) = 1" for bit in _places(bits, call, *keys))


def _places(bits: int, call: Apply, *keys: str) -> list[str]:
    return [f"CAST(({hash_sql(call, *keys)} >> {shift}) & {bits - 1} AS INTEGER)" for shift in (0, 32)]
