"""Assertions about DataFrames and schemas. Every pytest run imports this module, so it imports little itself."""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from numbers import Number
from typing import TYPE_CHECKING, Any, NamedTuple

from pyrite.model.errors import PySparkAssertionError, PySparkTypeError

if TYPE_CHECKING:
    from pyrite.model.types import DataType, StructType

__all__ = ["assertDataFrameEqual", "assertSchemaEqual"]


def assertSchemaEqual(
    actual: StructType,
    expected: StructType,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
) -> None:
    """Raise `PySparkAssertionError` unless the schemas are the same. Metadata counts only if nullability does."""
    from pyrite.model.types import StructField, StructType

    __tracebackhide__ = True
    schemas = []
    for argument, schema in (("actual", actual), ("expected", expected)):
        if not isinstance(schema, StructType):
            message = f"`{argument}` must be a StructType, not {type(schema).__name__}."
            raise PySparkTypeError(message, "NOT_EXPECTED_TYPE")
        fields = sorted(schema, key=lambda field: field.name) if ignoreColumnOrder else list(schema)
        if ignoreColumnName:
            fields = [StructField(str(n), field.dataType, field.nullable) for n, field in enumerate(fields)]
        schemas.append(StructType(fields))
    ours, theirs = schemas
    if _outline(ours) != _outline(theirs) if ignoreNullable else ours != theirs:
        lines = [line for pair in zip_longest(ours, theirs) for line in _lines(*pair, is_same=pair[0] == pair[1])]
        raise _failure("The schemas differ.", lines, "DIFFERENT_SCHEMA")


def _outline(kind: DataType) -> Hashable:
    """What is left of a type without nullability and metadata."""
    from pyrite.native.types import inner_types

    parts = inner_types(kind)
    return (kind.typeName(), tuple(getattr(kind, "names", ())), *map(_outline, parts)) if parts else kind


def assertDataFrameEqual(
    actual: Any,
    expected: Any,
    checkRowOrder: bool = False,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
    ignoreColumnType: bool = False,
    maxErrors: int | None = None,
    showOnlyDiff: bool = False,
    includeDiffRows: bool = False,
) -> None:
    """Raise `PySparkAssertionError` unless two DataFrames, lists of Rows or pandas DataFrames hold the same.

    Fractions may differ by `atol + rtol * abs(expected)`. With `includeDiffRows`, the error's `data` has the pairs
    of rows that differ.
    """
    from pyrite.sql import DataFrame

    __tracebackhide__ = True
    if actual is None and expected is None:
        return
    tolerance, pandas_frame = _Tolerance(rtol, atol), getattr(sys.modules.get("pandas"), "DataFrame", ())
    if isinstance(actual, pandas_frame) and isinstance(expected, pandas_frame):
        _assert_pandas_equal(actual, expected, checkRowOrder, ignoreColumnOrder, tolerance)
        return
    sides: list[Any] = []
    for argument, side in (("actual", actual), ("expected", expected)):
        if not isinstance(side, DataFrame | list):
            message = f"`{argument}` must be a DataFrame or a list of Rows, not {type(side).__name__}."
            raise PySparkAssertionError(message, "INVALID_TYPE_DF_EQUALITY_ARG")
        is_list = isinstance(side, list)
        sides.append(side if is_list else _levelled(side, ignoreColumnOrder, ignoreColumnName, ignoreColumnType))
    if not any(isinstance(side, list) for side in sides):
        assertSchemaEqual(sides[0].schema, sides[1].schema, ignoreNullable)
    ours, theirs = (side if isinstance(side, list) else side.collect() for side in sides)
    if not checkRowOrder:
        ours, theirs = sorted(ours, key=_sort_key), sorted(theirs, key=_sort_key)
    _assert_same_rows(list(zip_longest(ours, theirs)), tolerance, maxErrors, showOnlyDiff, includeDiffRows)


def _levelled(frame: Any, sorts_columns: bool, drops_names: bool, drops_types: bool) -> Any:
    """The DataFrame without the differences that are to be ignored."""
    if not (sorts_columns or drops_names or drops_types):
        return frame
    names = frame.columns
    positions = sorted(range(len(names)), key=names.__getitem__) if sorts_columns else range(len(names))
    columns = [frame[n].cast("string") if drops_types else frame[n] for n in positions]
    return frame.select(columns).toDF(*[str(place) if drops_names else names[n] for place, n in enumerate(positions)])


def _sort_key(value: Any) -> tuple[Any, ...]:
    """By value and not by text, so that numbers that are nearly equal are neighbours."""
    if isinstance(value, dict):
        return "dict", sorted(map(_sort_key, value.items()))
    if isinstance(value, tuple | list):
        return "list", list(map(_sort_key, value))
    return ("number", value) if isinstance(value, Number) and value == value else ("text", str(value))


class _Tolerance(NamedTuple):
    relative: float
    absolute: float

    def accepts(self, actual: Any, expected: Any) -> bool:
        from decimal import Decimal

        if isinstance(actual, tuple | list) and isinstance(expected, tuple | list):
            return len(actual) == len(expected) and all(map(self.accepts, actual, expected))
        if isinstance(actual, dict) and isinstance(expected, dict):
            return actual.keys() == expected.keys() and all(self.accepts(actual[k], expected[k]) for k in actual)
        if not any(isinstance(actual, kind) and isinstance(expected, kind) for kind in (float, Decimal)):
            return bool(actual == expected)
        if not (math.isfinite(actual) and math.isfinite(expected)):
            return str(actual) == str(expected)
        return abs(actual - expected) <= self.absolute + self.relative * float(abs(expected))


def _assert_same_rows(
    pairs: list[tuple[Any, Any]], tolerance: _Tolerance, most: int | None, only_different: bool, attaches: bool
) -> None:
    __tracebackhide__ = True
    different: list[tuple[Any, Any]] = []
    shown = []
    for pair in pairs:
        is_same = tolerance.accepts(*pair)
        different += [] if is_same else [pair]
        shown += [] if is_same and only_different else [(pair, is_same)]
        if different and most is not None and len(different) >= most:
            break
    if different:
        lines = [line for pair, is_same in shown for line in _lines(*pair, is_same=is_same)]
        error = _failure(f"The results differ in {len(different)} of {len(pairs)} rows.", lines, "DIFFERENT_ROWS")
        error.data = different if attaches else None  # type: ignore[attr-defined]
        raise error


def _assert_pandas_equal(
    actual: Any, expected: Any, in_order: bool, sorts_columns: bool, tolerance: _Tolerance
) -> None:
    from pandas.testing import assert_frame_equal

    def levelled(frame: Any) -> Any:
        frame = frame.sort_index(axis=1) if sorts_columns else frame
        keys = list(map(_sort_key, frame.itertuples(index=False)))
        return frame if in_order else frame.iloc[sorted(range(len(keys)), key=keys.__getitem__)].reset_index(drop=True)

    try:
        rtol, atol = tolerance
        assert_frame_equal(levelled(actual), levelled(expected), check_dtype=False, rtol=rtol, atol=atol)
    except AssertionError as error:
        raise PySparkAssertionError(str(error), "DIFFERENT_PANDAS_DATAFRAME") from None


def _lines(actual: Any, expected: Any, is_same: bool) -> Iterator[str]:
    for mark, value in [(" ", actual)] if is_same else [("-", actual), ("+", expected)]:
        if value is not None:
            yield f"{mark} {value!r}"


def _failure(summary: str, lines: Sequence[str], condition: str) -> PySparkAssertionError:
    text = "\n".join([summary, "--- actual", "+++ expected", *lines])
    return PySparkAssertionError(text, condition, {"error_msg": text})
