"""Checks a window function's window, and settles its frame."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr, Literal, SortOrder
from pyrite.model.semantics import Semantics
from pyrite.planner import constants
from pyrite.planner.analyzer.naming import shown
from pyrite.planner.calls import Apply, FrameBound, WindowCall, as_literal
from pyrite.planner.functions.parameters import cast_to, is_orderable, mismatch
from pyrite.planner.functions.registry import Kind
from pyrite.planner.syntax import Frame

CURRENT_ROW = Literal(0, t.INT)
RUNNING_ROWS = Frame(True, None, CURRENT_ROW)


def bind_window(
    call: Expr, partition: tuple[Expr, ...], order: tuple[SortOrder, ...], frame: Frame | None, semantics: Semantics
) -> WindowCall:
    if not isinstance(call, Apply) or call.function.kind not in (Kind.AGGREGATE, Kind.WINDOW):
        raise AnalysisException("Only a window or aggregate function can have OVER.", "UNSUPPORTED_EXPR_FOR_WINDOW")
    if call.distinct:
        raise AnalysisException("A window function can't be DISTINCT.", "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED")
    modifiers = call.function.modifiers
    is_whole = not order and (frame is None or not (frame.start or frame.end))
    if not is_whole and "whole_partition" in modifiers and (call.within_group or "within_group" not in modifiers):
        message = f"The window of `{call.name}` can't have ORDER BY or a frame."
        raise AnalysisException(message, "INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC")
    call = call.replace(windowed=True)
    for key in (*partition, *order):
        if not is_orderable(key.type):
            raise AnalysisException(f"A window can't use a {t.sql_name(key.type)}.", "EXPRESSION_TYPE_IS_NOT_ORDERABLE")
    if call.function.kind is Kind.WINDOW and not order:
        raise AnalysisException(f"`{call.name}` needs a window with ORDER BY.", "WINDOW_FUNCTION_FRAME_NOT_ORDERED")
    if frame is not None:
        start, end = (bound and _bound(bound, frame.by_rows, order, semantics) for bound in (frame.start, frame.end))
        if start and end and start.type == end.type and start.value > end.value:
            raise mismatch("SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", "A window frame ends before it starts.")
        if not frame.by_rows and not order and (start or end):
            raise mismatch("RANGE_FRAME_WITHOUT_ORDER", "A RANGE frame needs ORDER BY.")
        frame = Frame(frame.by_rows, start, end)
    if call.function.frame is not None:
        required = call.function.frame(call)
        if frame is not None and _signature(frame) != _signature(required):
            raise AnalysisException(f"`{call.name}` can't be given that frame.", "WINDOW_FUNCTION_AND_FRAME_MISMATCH")
        frame = required
    return WindowCall(
        call, partition, order, frame or (Frame(False, None, CURRENT_ROW) if order else Frame(True, None, None))
    )


def _signature(frame: Frame) -> tuple[object, ...]:
    return frame.by_rows, *[bound and bound.value for bound in frame[1:]]


def _bound(written: Expr, by_rows: bool, order: tuple[SortOrder, ...], semantics: Semantics) -> Literal:
    offset = _offset(written, by_rows, order, semantics)
    if offset is CURRENT_ROW:
        return offset
    is_preceding = isinstance(written, Apply) and written.name == "$minus"
    text = f"{shown(written.children[0])} PRECEDING" if is_preceding else f"{shown(written)} FOLLOWING"
    return FrameBound(offset.value, offset.type, text)


def _offset(bound: Expr, by_rows: bool, order: tuple[SortOrder, ...], semantics: Semantics) -> Literal:
    if not bound.is_constant:
        raise mismatch("SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE", "The bounds of a window frame must be constants.")
    negated = as_literal(bound.args[0]) if isinstance(bound, Apply) and bound.name == "$minus" else None
    value = -negated.value if negated and negated.value is not None else constants.evaluate(bound)
    if value == 0:
        return CURRENT_ROW
    if value is None or (by_rows and not (isinstance(bound.type, t.IntegralType) and t.INT.holds(value))):
        raise mismatch("SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE", "This bound of a window frame has the wrong type.")
    offset = Literal(value, bound.type)
    if by_rows or not order:
        return offset
    if len(order) > 1:
        raise mismatch("RANGE_FRAME_MULTI_ORDER", "A RANGE frame with an offset needs exactly one ORDER BY key.")
    key = order[0].type
    if isinstance(key, t.NumericType) and isinstance(bound.type, t.NumericType):
        return Literal(constants.evaluate(cast_to(offset, key, semantics)), key)
    by_days = key == t.DATE and isinstance(bound.type, t.IntegralType)
    by_interval = isinstance(bound.type, t.AnsiIntervalType) and isinstance(key, t.DatetimeType | type(bound.type))
    splits_days = key == t.DATE and isinstance(bound.type, t.DayTimeIntervalType) and bound.type.endField != 0
    if splits_days or not (by_days or by_interval):
        message = f"A RANGE frame over {t.sql_name(key)} can't have a bound of the type {t.sql_name(bound.type)}."
        raise mismatch("RANGE_FRAME_INVALID_TYPE", message)
    return offset
