"""Aggregates that summarise a group in little space."""

from __future__ import annotations

import math

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.native.casts import Mode, cast
from pyrite.native.kernels import arrow_kernel, row_kernel
from pyrite.native.sql import each, sql_lambda
from pyrite.native.types import field_of, struct_of, typed
from pyrite.planner.functions import (
    ANY,
    ANY_TIMESTAMP,
    INTEGRAL,
    NUMERIC,
    Apply,
    Part,
    aggregate,
    constant,
    exactly,
    mismatch,
    named,
    one_of,
    optional,
)
from pyrite.planner.groups import Groups, aggregate_call, past_budget
from pyrite.sql.functions.aggregates.states import joined, required, values
from pyrite.sql.functions.build import Column, ColumnOrName, call, deprecated, given
from pyrite.sql.functions.numbers.randomness import seed_or_new

__all__ = ["approxCountDistinct", "approx_count_distinct", "count_min_sketch", "histogram_numeric"]

# A register of HyperLogLog and a value that it was offered make one integer, with the value in the low bits.
_VALUE_BITS = 6
# Past the memory budget, summaries of so many rows are merged, as those of partitions are in Spark.
_CHUNK_ROWS = 250_000


def _register_bits(call: Apply) -> int:
    deviation = call.value(1) if len(call.args) > 1 else 0.05
    bits = math.ceil(2 * math.log2(1.106 / deviation)) if deviation and deviation > 0 else 0
    if bits < 4:
        message = f"The relative standard deviation of `{call.name}` must be above 0 and at most 0.39."
        raise AnalysisException(message, "FAILED_FUNCTION_CALL")
    return bits


def _estimate_type(call: Apply) -> t.DataType:
    _register_bits(call)
    return t.LONG


def _offer(call: Apply, value: str, *_: str) -> str:
    from pyrite.native.hashes import register_offers

    return arrow_kernel(register_offers, t.LONG, (value, call.types[0]), constants=[_register_bits(call), _VALUE_BITS])


def _estimate_parts(call: Apply) -> list[Part]:
    if call.windowed:
        # An estimate for each row would cost more than the exact count.
        return [Part("count", "{0}", distinct=True)]
    return [Part("list", _offer, f"list_distinct({joined()})", where="{0} IS NOT NULL", distinct=True)]


def _estimate(call: Apply, offers: str) -> str:
    """HyperLogLog, with linear counting for as long as many registers are empty."""
    if call.windowed:
        return offers
    size = 2 ** _register_bits(call)
    alpha = {16: 0.673, 32: 0.697, 64: 0.709}.get(size, 0.7213 / (1 + 1.079 / size))
    is_highest = sql_lambda(
        lambda offer, n: f"{offer} >> {_VALUE_BITS} IS DISTINCT FROM all_offers[{n} + 1] >> {_VALUE_BITS}", 2
    )
    registers = f"invoke(lambda all_offers: list_filter(all_offers, {is_highest}), list_sort({offers}))"
    empty = f"({size} - len(registers))"
    powers = each("registers", lambda offer: f"pow(2, -({offer} % {2**_VALUE_BITS}))")
    raw = f"{alpha * size * size!r}::DOUBLE / ({empty} + list_sum({powers}))"
    linear = f"{size} * ln({size} / {empty})"
    estimate = f"CASE WHEN {empty} > 0 AND {linear} <= {2.5 * size} THEN {linear} ELSE {raw} END"
    return f"coalesce(round(invoke(lambda registers: {estimate}, {registers})), 0)"


@aggregate(
    takes=[ANY, optional(constant(t.DOUBLE))],
    returns=_estimate_type,
    parts=_estimate_parts,
    duckdb=_estimate,
    nullable=False,
    shown="approx_count_distinct({0})",
)
def approx_count_distinct(col: ColumnOrName, rsd: float | None = None) -> Column:
    """An estimate of the number of different values, with the relative standard deviation `rsd`, 0.05 by default."""
    return call("approx_count_distinct", col, *given(rsd))


approxCountDistinct = deprecated("approxCountDistinct", approx_count_distinct)


def _bins_of(kind: t.DataType) -> t.ArrayType:
    return t.ArrayType(t.StructType([t.StructField("x", kind), t.StructField("y", t.DOUBLE)]))


def _histogram_type(call: Apply) -> t.DataType:
    required(call, 1, 2)
    return _bins_of(call.types[0])


def _position(call: Apply, value: str, *_: str) -> str:
    kind = call.types[0]
    if kind == t.DATE:
        return typed(f"{value} - DATE '1970-01-01'", t.DOUBLE)
    return typed(f"epoch_us({value})" if isinstance(kind, t.DatetimeType) else value, t.DOUBLE)


_POSITIONS = values(arguments=_position, in_input_order=True)


def _centre(call: Apply, position: str) -> str:
    kind = call.types[0]
    if isinstance(kind, t.NumericType):
        return cast(position, t.DOUBLE, kind, Mode.LEGACY, call.zone)
    whole = f"CAST(trunc({position}) AS BIGINT)"
    if kind == t.DATE:
        return f"DATE '1970-01-01' + {typed(whole, t.INT)}"
    return typed(f"make_timestamp({whole})" if isinstance(kind, t.DatetimeType) else whole, kind)


def _with_centres(call: Apply, bins: str) -> str:
    return each(bins, lambda bin: struct_of([_centre(call, field_of(bin, 0)), field_of(bin, 1)]))


def _bins(call: Apply, positions: str) -> str:
    from pyrite.native.summaries import histogram

    return arrow_kernel(histogram, _bins_of(t.DOUBLE), (positions, t.ArrayType(t.DOUBLE)), constants=[call.value(1)])


@aggregate(
    takes=[one_of(NUMERIC, exactly(t.DATE, t.DAY_TIME, t.YEAR_MONTH), ANY_TIMESTAMP), constant(t.INT)],
    returns=_histogram_type,
    parts=[_POSITIONS],
    duckdb=lambda call, positions: _with_centres(call, _bins(call, positions)),
)
def histogram_numeric(col: ColumnOrName, nBins: Column) -> Column:
    """The centres `x` and heights `y` of at most `nBins` bins, which are not evenly spaced."""
    return call("histogram_numeric", col, nBins)


@past_budget("histogram_numeric")
def _histogram_in_chunks(call: Apply, groups: Groups) -> Apply:
    from pyrite.native.summaries import merged_histogram

    def merge(_: Apply, histograms: str) -> str:
        every = f"flatten({histograms})", kind
        return _with_centres(call, arrow_kernel(merged_histogram, kind, every, constants=[call.value(1)]))

    kind = _bins_of(t.DOUBLE)
    number, bins = groups.in_chunks(_CHUNK_ROWS, aggregate_call([_POSITIONS], _bins, kind, *call.args))
    return aggregate_call([values(order_by="{1}")], merge, call.type, bins, number)


def _sketch_type(call: Apply) -> t.DataType:
    error, confidence, _ = (required(call, position) for position in (1, 2, 3))
    if not error > 0 or not 0 < confidence < 1:
        raise mismatch("VALUE_OUT_OF_RANGE", f"`{call.name}` needs a positive error, and a confidence between 0 and 1.")
    return t.BINARY


def _sketch(call: Apply, items: str) -> str:
    from pyrite.native.summaries import count_min

    settings = [call.value(position) for position in (1, 2, 3)]
    return arrow_kernel(count_min, t.BINARY, (f"coalesce({items}, [])", t.ArrayType(call.types[0])), constants=settings)


@aggregate(
    takes=[
        named("column", one_of(INTEGRAL, exactly(t.STRING, t.BINARY))),
        named("epsilon", constant(exactly(t.DOUBLE))),
        named("confidence", constant(exactly(t.DOUBLE))),
        named("seed", constant(exactly(t.INT, t.LONG))),
    ],
    returns=_sketch_type,
    parts=[values()],
    duckdb=_sketch,
    nullable=False,
)
def count_min_sketch(
    col: ColumnOrName, eps: Column | float, confidence: Column | float, seed: Column | int | None = None
) -> Column:
    """A count-min sketch of the values, in the bytes that Spark's `CountMinSketch` reads."""
    return call("count_min_sketch", col, eps, confidence, seed_or_new(seed))


@past_budget("count_min_sketch")
def _sketch_in_chunks(call: Apply, groups: Groups) -> Apply:
    from pyrite.native.summaries import merged_count_min

    _, sketch = groups.in_chunks(_CHUNK_ROWS, call)
    merge = row_kernel(merged_count_min, t.BINARY, ("{0}", t.ArrayType(t.BINARY)))
    return aggregate_call([values()], merge, t.BINARY, sketch)
