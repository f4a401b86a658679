"""Functions that need a window."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Literal
from pyrite.native.casts import Mode, cast
from pyrite.native.sql import fail
from pyrite.planner import coercion
from pyrite.planner.analyzer.windows import CURRENT_ROW, RUNNING_ROWS
from pyrite.planner.functions import (
    ANY,
    ANY_TIMESTAMP,
    Apply,
    Part,
    constant,
    exactly,
    mismatch,
    optional,
    repeated,
    same_as,
    window,
)
from pyrite.planner.syntax import Frame
from pyrite.sql.functions.build import Column, ColumnOrName, call, given, literal

__all__ = [
    "counter_diff",
    "cume_dist",
    "dense_rank",
    "lag",
    "lead",
    "nth_value",
    "ntile",
    "percent_rank",
    "rank",
    "row_number",
]


@window(returns=t.INT, parts=[Part("row_number")], frame=lambda _: RUNNING_ROWS, nullable=False)
def row_number() -> Column:
    """The row's position in its window partition, from 1."""
    return call("row_number")


def _ranking(name: str, returns: t.DataType) -> Callable[..., Any]:
    """Spark accepts arguments for these, and ignores them."""
    return window(
        takes=[repeated(ANY)],
        returns=returns,
        parts=[Part(name, "")],
        frame=lambda _: RUNNING_ROWS,
        nullable=False,
        shown=f"{name.upper()}()",
    )


@_ranking("rank", t.INT)
def rank() -> Column:
    """The row's rank. Rows that tie share one, and leave a gap after it."""
    return call("rank")


@_ranking("dense_rank", t.INT)
def dense_rank() -> Column:
    """The row's rank. Rows that tie share one, and leave no gap."""
    return call("dense_rank")


@_ranking("percent_rank", t.DOUBLE)
def percent_rank() -> Column:
    """The row's rank, scaled to run from 0 to 1."""
    return call("percent_rank")


@window(returns=t.DOUBLE, parts=[Part("cume_dist")], frame=lambda _: Frame(False, None, CURRENT_ROW), nullable=False)
def cume_dist() -> Column:
    """The share of the partition's rows that come before this one or tie with it."""
    return call("cume_dist")


def _check_positive(call: Apply, position: int) -> None:
    if (call.value(position) or 0) <= 0:
        raise mismatch("VALUE_OUT_OF_RANGE", f"Argument {position + 1} of `{call.name}` must be positive.")


def _ntile_type(call: Apply) -> t.DataType:
    _check_positive(call, 0)
    return t.INT


@window(
    takes=[optional(constant(exactly(t.INT)), 1)],
    returns=_ntile_type,
    parts=[Part("ntile")],
    frame=lambda _: RUNNING_ROWS,
    nullable=False,
)
def ntile(n: int) -> Column:
    """The row's group, from 1, when its partition is cut into `n` groups of nearly equal size."""
    return call("ntile", n)


def _offset_type(call: Apply) -> t.DataType:
    kind, _, default = call.types
    if not coercion.can_cast_implicitly(default, kind):
        message = f"The default of `{call.name}` must be {t.sql_name(kind)}, not {t.sql_name(default)}."
        raise mismatch("UNEXPECTED_INPUT_TYPE", message)
    return kind


def _offset_arguments(call: Apply, value: str, _: str, default: str) -> str:
    return f"{value}, {call.value(1) or 0}, {cast(default, call.types[2], call.type, Mode.of(call.ansi), call.zone)}"


def _offset(name: str, direction: int) -> Callable[..., Any]:
    def frame(call: Apply) -> Frame:
        row = Literal(direction * (call.value(1) or 0), t.INT)
        return Frame(True, row, row)

    return window(
        takes=[ANY, optional(constant(t.INT), 1), optional(ANY, None)],
        returns=_offset_type,
        parts=lambda call: [Part(name, _offset_arguments, ignore_nulls=bool(call.ignore_nulls))],
        frame=frame,
        nullable=lambda call: call.args[0].nullable or call.args[2].nullable,
        modifiers=("ignore_nulls",),
    )


@_offset("lag", -1)
def lag(col: ColumnOrName, offset: int = 1, default: Any | None = None) -> Column:
    """The value `offset` rows before this one, or `default` if there is no such row."""
    return call("lag", col, offset, literal(default))


@_offset("lead", 1)
def lead(col: ColumnOrName, offset: int = 1, default: Any | None = None) -> Column:
    """The value `offset` rows after this one, or `default` if there is no such row."""
    return call("lead", col, offset, literal(default))


def _nth_type(call: Apply) -> t.DataType:
    _check_positive(call, 1)
    return call.types[0]


@window(
    takes=[ANY, constant(t.INT)],
    returns=_nth_type,
    parts=lambda call: [Part("nth_value", ignore_nulls=bool(call.ignore_nulls))],
    shown=lambda call, value, n: f"nth_value({value}, {n}){' ignore nulls' * bool(call.ignore_nulls)}",
    modifiers=("ignore_nulls",),
)
def nth_value(col: ColumnOrName, offset: int, ignoreNulls: bool | None = False) -> Column:
    """The value in the frame's row number `offset`, from 1."""
    return call("nth_value", col, offset, ignore_nulls=ignoreNulls or None)


def _counter_parts(call: Apply) -> list[Part]:
    """Each argument here, and at the last row before that has a counter."""
    arguments = ["{0}", "CASE WHEN {0} IS NOT NULL THEN [{1}] END"][: len(call.args)]
    return [part for text in arguments for part in (Part("lag", f"{text}, 0"), Part("lag", text, ignore_nulls=True))]


def _counter_step(_: Apply, value: str, before: str, *starts: str) -> str:
    negative = fail("COUNTER_DIFF_NEGATIVE_COUNTER_VALUE", "'A counter is negative: '", value, "'.'")
    branches = f"WHEN {value} < 0 THEN {negative}"
    if starts:
        start, earlier = (f"{boxed}[1]" for boxed in starts)
        decreased = fail("COUNTER_DIFF_START_TIME_DECREASED", "'The start time of a counter went back.'")
        branches += f" WHEN {start} < {earlier} THEN {decreased} WHEN {start} > {earlier} THEN NULL"
    return f"CASE {branches} WHEN {value} >= {before} THEN {value} - {before} END"


@window(
    takes=[exactly(t.DOUBLE, t.FLOAT, t.LONG, t.INT, t.SHORT, t.BYTE, t.DecimalType()), optional(ANY_TIMESTAMP)],
    returns=same_as(0),
    parts=_counter_parts,
    duckdb=_counter_step,
    frame=lambda _: RUNNING_ROWS,
)
def counter_diff(value: ColumnOrName, startTime: ColumnOrName | None = None) -> Column:
    """How much a counter grew since its last value. NULL where it was reset: it fell, or `startTime` moved on."""
    return call("counter_diff", value, *given(startTime))
