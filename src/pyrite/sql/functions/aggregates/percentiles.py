"""Percentiles. They hold a group's values in memory, or else pick theirs from a sort that spills."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any, NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.expressions import Expr, SortOrder
from pyrite.native.casts import Mode, cast
from pyrite.native.kernels import row_kernel
from pyrite.native.literals import literal
from pyrite.native.sql import each, fail, quote
from pyrite.native.types import typed
from pyrite.planner.functions import (
    ANY_TIMESTAMP,
    INTEGRAL,
    NUMERIC,
    Apply,
    Kind,
    Part,
    aggregate,
    constant,
    define,
    exactly,
    mismatch,
    one_of,
    optional,
)
from pyrite.planner.functions.parameters import Parameter
from pyrite.planner.groups import Groups, aggregate_call, past_budget
from pyrite.sql.functions.aggregates.states import joined, required, values, within_group_error
from pyrite.sql.functions.build import Column, ColumnOrName, call

__all__ = ["approx_percentile", "median", "percentile", "percentile_approx"]

# Spark's summary takes in up to this many values at once. Larger groups are selected from without a sort.
_SORTED = 50_000
_NEGATIVE, _NEGATIVE_MESSAGE = "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "A frequency can't be negative."
_SPANS = exactly(t.DAY_TIME, t.YEAR_MONTH, t.TIME)
_MEASURE = one_of(NUMERIC, _SPANS)


def _share_type(kind: t.DataType) -> t.DataType | None:
    if isinstance(kind, t.ArrayType):
        is_usable = isinstance(kind.elementType, t.NumericType | t.NullType) and not kind.containsNull
        return t.ArrayType(t.DOUBLE, False) if is_usable else None
    return t.DOUBLE if NUMERIC.choose(kind) else None


_SHARES = constant(Parameter("a number or an array of numbers", _share_type))


class _Sorted(NamedTuple):
    """A group's values in their order, as SQL."""

    length: str
    at: Callable[[str], str]
    """The value at a rank, from 1."""


_Pick = Callable[[_Sorted, str], str]
"""Takes the value for a share."""


class _Request:
    """What a call asks for. Spark has each of these functions under several spellings."""

    def __init__(self, call: Apply) -> None:
        key = call.within_group[0] if call.within_group else None
        self.kind = (key or call.args[0]).type
        self.descending = key is not None and not key.ascending
        shares: Any = 0.5 if call.function.name == "median" else required(call, 0 if key else 1, 0, 1)
        self.is_array = isinstance(shares, list)
        self.shares: list[float] = shares if self.is_array else [shares]
        self.value = "{1}" if key else "{0}"
        """The template of the values."""

    def typed(self, element: t.DataType) -> t.DataType:
        return t.ArrayType(element, False) if self.is_array else element

    def selecting(self) -> str:
        """The shares for DuckDB, to which a negative one counts from the top."""
        shares = [-max(share, math.ulp(0)) for share in self.shares] if self.descending else self.shares
        return literal(shares or [0], t.ArrayType(t.DOUBLE))

    def parts(self, call: Apply, function: str, value: str) -> list[Part]:
        if call.windowed:
            return [Part(function, f"{value}, {self.selecting()}")]
        return [values(value)]

    def finish(self, call: Apply, function: str, state: str, pick: _Pick) -> str:
        """A list with a value for each share."""
        if call.windowed or not self.shares:
            return state if self.shares else "NULL::DOUBLE[]"
        ordered = f"list_sort({state}, '{'DESC' if self.descending else 'ASC'}')"
        group = _Sorted("len(ordered)", "ordered[{}]".format)
        picks = each(literal(self.shares, t.ArrayType(t.DOUBLE)), partial(pick, group))
        picked = f"invoke(lambda ordered: {picks}, {ordered})"
        selected = f"list_aggregate({state}, '{function}', {self.selecting()})"
        return f"CASE WHEN len({state}) > {_SORTED} THEN {selected} WHEN len({state}) > 0 THEN {picked} END"

    def from_sort(
        self, call: Apply, groups: Groups, value: Expr, weight: Expr | None, pick: _Pick, finish: Callable[[str], str]
    ) -> Apply:
        """An aggregate over ranked rows, in which the value at a rank is the first that has reached it."""
        groups.keep("{0} IS NOT NULL", value)
        rank = groups.running_count(SortOrder(value, not self.descending), weight=weight)
        parts = [Part("max", "{0}")]  # So the group's length is {0} both in the parts and after them.

        def at(wanted: str) -> str:
            part = Part("max" if self.descending else "min", "{2}", where=f"{{1}} >= {wanted}")
            if part not in parts:
                parts.append(part)
            return f"{{{parts.index(part)}}}"

        results = f"CASE WHEN {{0}} > 0 THEN {self._picks(pick, _Sorted('{0}', at))} END"
        return aggregate_call(parts, finish(results), call.type, groups.whole_count(weight), rank, value)

    def _picks(self, pick: _Pick, ordered: _Sorted) -> str:
        picks = [pick(ordered, literal(share, t.DOUBLE)) for share in self.shares]
        return f"[{', '.join(picks)}]" if picks else "NULL::DOUBLE[]"

    def result(self, results: str) -> str:
        return results if self.is_array else f"({results})[1]"


def _rank(length: str, share: str) -> str:
    return f"greatest(CAST(ceil({share} * {length}) AS BIGINT), 1)"


def _at_rank(ordered: _Sorted, share: str) -> str:
    return ordered.at(_rank(ordered.length, share))


def _interpolated(ordered: _Sorted, share: str) -> str:
    position = f"({share} * ({ordered.length} - 1))"
    low, high = (ordered.at(f"CAST({side}({position}) AS BIGINT) + 1") for side in ("floor", "ceil"))
    mixed = f"(ceil({position}) - {position}) * {low} + ({position} - floor({position})) * {high}"
    return f"CASE WHEN {low} = {high} THEN {low} ELSE {mixed} END"


def _exact_type(call: Apply) -> t.DataType:
    request = _Request(call)
    kind = request.kind
    if _MEASURE.choose(kind) is None:
        raise mismatch("UNEXPECTED_INPUT_TYPE", f"`{call.name}` takes numbers or intervals, not {t.sql_name(kind)}.")
    if isinstance(kind, t.AnsiIntervalType):
        return request.typed(type(kind)())
    return request.typed(kind if isinstance(kind, t.TimeType) else t.DOUBLE)


def _as_double(call: Apply, request: _Request) -> str:
    if isinstance(request.kind, t.TimeType):
        return f"CAST(epoch_us({request.value}) AS DOUBLE)"
    if isinstance(request.kind, t.AnsiIntervalType):
        return typed(request.value, t.DOUBLE)
    return cast(request.value, request.kind, t.DOUBLE, Mode.of(call.ansi), call.zone)


def _from_doubles(request: _Request, results: str) -> str:
    if isinstance(request.kind, t.TimeType):
        results = each(results, "TIME '00:00:00' + to_microseconds(CAST(trunc({}) AS BIGINT))".format)
    elif isinstance(request.kind, t.AnsiIntervalType):
        results = each(results, "trunc({})".format)
    return request.result(results)


def _is_weighted(call: Apply) -> bool:
    return len(call.args) == 3 and getattr(call.literal(2), "value", None) != 1


def _exact_parts(function: str, call: Apply) -> list[Part]:
    request = _Request(call)
    value = _as_double(call, request)
    if not _is_weighted(call):
        return request.parts(call, function, value)
    pair = f"struct_pack(f0 := {value}, f1 := CAST({{2}} AS BIGINT))"
    return [Part("list", pair, merge=joined(), where="{0} IS NOT NULL AND {2} IS NOT NULL")]


_WEIGHTED = t.ArrayType(t.StructType([t.StructField("value", t.DOUBLE), t.StructField("count", t.LONG)]))


def _finish_exact(function: str, call: Apply, state: str) -> str:
    request = _Request(call)
    if _is_weighted(call):
        doubles = t.ArrayType(t.DOUBLE)
        shares = literal(request.shares, doubles), doubles
        results = row_kernel(_weighted, doubles, (f"list_sort({state})", _WEIGHTED), shares)
    else:
        results = request.finish(call, function, state, _interpolated if function == "quantile_cont" else _at_rank)
    return _from_doubles(request, results)


def _weighted(pairs: list[tuple[float, int]], shares: list[float]) -> list[float] | None:
    if any(count < 0 for _, count in pairs):
        raise IllegalArgumentException(_NEGATIVE_MESSAGE, _NEGATIVE)
    ends = list(accumulate(count for _, count in pairs))

    def at(position: float) -> float:
        below, above = math.floor(position), math.ceil(position)
        low, high = (pairs[bisect_right(ends, index)][0] for index in (below, above))
        return low if low == high else (above - position) * low + (position - below) * high

    return [at(share * (ends[-1] - 1)) for share in shares] if shares and ends and ends[-1] else None


def _exact(function: str, returns: Callable[[Apply], t.DataType] = _exact_type) -> dict[str, Any]:
    return {
        "returns": returns,
        "parts": partial(_exact_parts, function),
        "duckdb": partial(_finish_exact, function),
    }


@aggregate(takes=[_MEASURE, _SHARES, optional(INTEGRAL, 1)], **_exact("quantile_cont"))
def percentile(
    col: ColumnOrName, percentage: Column | float | Sequence[float] | tuple[float, ...], frequency: Column | int = 1
) -> Column:
    """The exact percentile at each share from 0 to 1, interpolated. A row counts `frequency` times."""
    return call("percentile", col, percentage, frequency)


@aggregate(takes=[_MEASURE], modifiers=("whole_partition",), **_exact("quantile_cont"))
def median(col: ColumnOrName) -> Column:
    """The middle value, or the mean of the two in the middle."""
    return call("median", col)


def _within_group_type(call: Apply) -> t.DataType:
    if not call.within_group:
        raise within_group_error(call, "WITHIN_GROUP_MISSING", "needs WITHIN GROUP")
    if call.distinct:
        raise within_group_error(call, "DISTINCT_UNSUPPORTED", "can't have DISTINCT")
    if len(call.within_group) > 1:
        raise within_group_error(call, "WRONG_NUM_ORDERINGS", "takes one key in WITHIN GROUP")
    return _exact_type(call)


def _within_group_shown(call: Apply, share: str, key: str) -> str:
    return f"{call.name}({share}) WITHIN GROUP (ORDER BY {key}{'' if call.within_group[0].ascending else ' DESC'})"


for _kind in ("cont", "disc"):
    define(
        f"percentile_{_kind}",
        Kind.AGGREGATE,
        takes=[_SHARES],
        shown=_within_group_shown,
        modifiers=("within_group", "whole_partition"),
        **_exact(f"quantile_{_kind}", _within_group_type),
    )


@past_budget("percentile", "median", "percentile_cont", "percentile_disc")
def _exact_from_sort(call: Apply, groups: Groups) -> Apply:
    request = _Request(call)
    value = groups.column(_as_double(call, request), t.DOUBLE, *call.args, *call.within_group)
    weight = call.args[2] if _is_weighted(call) else None
    if weight is not None:
        refusal = fail(f"{_NEGATIVE}@IllegalArgumentException", quote(_NEGATIVE_MESSAGE))
        groups.keep(f"CASE WHEN {{0}} IS NOT NULL AND {{1}} < 0 THEN {refusal} ELSE {{1}} > 0 END", value, weight)
    pick = _at_rank if call.function.name == "percentile_disc" else _interpolated
    return request.from_sort(call, groups, value, weight, pick, partial(_from_doubles, request))


def _approximate_type(call: Apply) -> t.DataType:
    required(call, 2, 1, 2**31 - 1)
    return _Request(call).typed(call.types[0])


def _approximated(call: Apply, ordered: _Sorted, share: str) -> str:
    """Spark's answer for a group that is in one partition and that it takes in at once. Else the exact one."""
    length, error = ordered.length, literal(1 / call.value(2), t.DOUBLE)
    rank = _rank(length, share)
    summarised = row_kernel(_summary_rank, t.LONG, (length, t.LONG), (error, t.DOUBLE), (share, t.DOUBLE))
    return ordered.at(
        f"CASE WHEN {length} > {_SORTED} THEN {rank} WHEN {share} <= {error} THEN 1 WHEN {share} >= 1 - {error} "
        f"THEN {length} WHEN {length} < {call.value(2) / 2} THEN {rank} ELSE {summarised} END"
    )


def _finish_approximate(call: Apply, state: str) -> str:
    request = _Request(call)
    return request.result(request.finish(call, "quantile_disc", state, partial(_approximated, call)))


@lru_cache(maxsize=256)
def _summary_rank(count: int, error: float, share: float) -> int:
    """The rank, from 1, that a Greenwald-Khanna summary of `count` values that came in one batch gives."""
    runs = _summary_samples(count, error)
    allowed = max(doubt + min(ranks.step, ranks[-1] - 1) for ranks, doubt in runs) // 2
    wanted = math.ceil(share * count)
    for ranks, doubt in runs:
        high_enough = ranks[bisect_left(ranks, wanted - allowed) :]
        if high_enough and high_enough[0] + doubt - allowed <= wanted:
            return high_enough[0]
    return count


@lru_cache(maxsize=256)
def _summary_samples(count: int, error: float) -> list[tuple[range, int]]:
    """The ranks that the summary keeps, in runs from the lowest, each with how far its ranks are in doubt.

    From the top down, a sample absorbs those below it for as long as its range of ranks stays narrow enough.
    """

    def doubt_at(rank: int) -> int:
        return math.floor(2 * error * rank)

    runs, top = [], count
    while top > 1:
        doubt = 0 if top == count else doubt_at(top)
        width = max(math.ceil(2 * error * count) - 1 - doubt, 1)
        lowest = top if top == count else bisect_left(range(top), doubt, 2, key=doubt_at)
        ranks = range(top, lowest - 1, -width)[::-1]
        runs.append((ranks, doubt))
        top = ranks[0] - width
    return [(range(1, 2), 0), *reversed(runs)]


@aggregate(
    takes=[one_of(NUMERIC, exactly(t.DATE), ANY_TIMESTAMP, _SPANS), _SHARES, optional(constant(INTEGRAL), 10000)],
    returns=_approximate_type,
    parts=lambda call: _Request(call).parts(call, "quantile_disc", "{0}"),
    duckdb=_finish_approximate,
    aliases=["approx_percentile"],
)
def percentile_approx(
    col: ColumnOrName,
    percentage: Column | float | Sequence[float] | tuple[float, ...],
    accuracy: Column | int = 10000,
) -> Column:
    """One of the values for each share from 0 to 1. Its rank is off by at most the count divided by `accuracy`."""
    return call("percentile_approx", col, percentage, accuracy)


def approx_percentile(
    col: ColumnOrName,
    percentage: Column | float | Sequence[float] | tuple[float, ...],
    accuracy: Column | int = 10000,
) -> Column:
    """The same as `percentile_approx`."""
    return call("approx_percentile", col, percentage, accuracy)


@past_budget("percentile_approx")
def _approximate_from_sort(call: Apply, groups: Groups) -> Apply:
    request = _Request(call)
    value = groups.column("{0}", call.types[0], call.args[0])
    return request.from_sort(call, groups, value, None, partial(_approximated, call), request.result)
