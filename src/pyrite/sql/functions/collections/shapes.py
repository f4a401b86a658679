"""The parameters and result types that the collection functions share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.planner import coercion
from pyrite.planner.calls import Apply
from pyrite.planner.functions import cast_to, check_orderable, mismatch, wrong_count
from pyrite.planner.functions.parameters import Parameter

Checker = Callable[[Sequence[Expr], Semantics], list[Expr]]


def of_class(description: str, classes: Any) -> Parameter:
    """Takes these types as they are, and not even an untyped NULL besides."""
    return Parameter(description, lambda kind: kind if isinstance(kind, classes) else None)


def array_of(description: str, accepts: Callable[[t.DataType], bool]) -> Parameter:
    return Parameter(
        f"an array of {description}",
        lambda kind: kind if isinstance(kind, t.ArrayType) and accepts(kind.elementType) else None,
    )


ARRAY = of_class("an array", t.ArrayType)
MAP = of_class("a map", t.MapType)
SMALL_INTEGER = Parameter("INT", lambda kind: t.INT if kind in (t.VOID, t.BYTE, t.SHORT, t.INT) else None)


def array_type(call: Apply | Sequence[Expr], position: int = 0) -> t.ArrayType:
    kind = (call.args if isinstance(call, Apply) else call)[position].type
    assert isinstance(kind, t.ArrayType)
    return kind


def map_type(call: Apply | Sequence[Expr], position: int = 0) -> t.MapType:
    kind = (call.args if isinstance(call, Apply) else call)[position].type
    assert isinstance(kind, t.MapType)
    return kind


def element_type(call: Apply) -> t.DataType:
    return array_type(call).elementType


def first_is_nullable(call: Apply) -> bool:
    return call.args[0].nullable


def orderable_array(call: Apply) -> t.DataType:
    """For `returns`: the type of the first argument, whose elements must be comparable."""
    check_orderable(call.name, element_type(call))
    return call.types[0]


def wrong_input(name: str, expected: str, kind: t.DataType) -> AnalysisException:
    return mismatch("UNEXPECTED_INPUT_TYPE", f"`{name}` needs {expected}, not {t.sql_name(kind)}.")


def different_types(condition: str, name: str, *kinds: t.DataType) -> AnalysisException:
    return mismatch(condition, f"`{name}` can't combine {' with '.join(map(t.sql_name, kinds))}.")


def wider(a: t.DataType, b: t.DataType, semantics: Semantics) -> t.DataType | None:
    """The type that holds both, where a string does not count as a number or a date."""
    return coercion.wider_type(a, b, semantics.ansi, promote_strings=False)


def tightest(a: t.DataType, b: t.DataType, semantics: Semantics) -> t.DataType | None:
    """Like `wider`, but a decimal must already hold the other number."""
    common = wider(a, b, semantics)
    decimals = [kind for kind in (a, b) if isinstance(kind, t.DecimalType)]
    if not decimals or a == b or t.VOID in (a, b):
        return common
    return common if decimals == [common] else None


def cast_elements(items: Expr, target: t.DataType, semantics: Semantics) -> Expr:
    return cast_to(items, t.ArrayType(target, array_type([items]).containsNull), semantics)


def cast_keys(entries: Expr, target: t.DataType, semantics: Semantics) -> Expr:
    kind = map_type([entries])
    return cast_to(entries, t.MapType(target, kind.valueType, kind.valueContainsNull), semantics)


def array_and_element(name: str, meet: Callable[..., t.DataType | None] = tightest, compares: bool = True) -> Checker:
    """For `takes`: an array and a value, cast so that the value could be one of the elements."""

    def check(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
        if len(args) != 2:
            raise wrong_count(name, "an array and a value")
        items, value = args
        if not isinstance(items.type, t.ArrayType):
            raise wrong_input(name, "an array", items.type)
        common = meet(items.type.elementType, value.type, semantics)
        if common is None:
            raise different_types("ARRAY_FUNCTION_DIFF_TYPES", name, items.type, value.type)
        if compares:
            check_orderable(name, common)
        return [cast_elements(items, common, semantics), cast_to(value, common, semantics)]

    return check


def map_and_key(name: str, meet: Callable[..., t.DataType | None] = tightest) -> Checker:
    """For `takes`: a map and a value, cast so that the value could be one of the keys."""

    def check(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
        if len(args) != 2:
            raise wrong_count(name, "a map and a key")
        entries, key = args
        if not isinstance(entries.type, t.MapType):
            raise wrong_input(name, "a map", entries.type)
        common = meet(entries.type.keyType, key.type, semantics)
        if common is None:
            raise different_types("MAP_FUNCTION_DIFF_TYPES", name, entries.type, key.type)
        return [cast_keys(entries, common, semantics), cast_to(key, common, semantics)]

    return check


def without_untyped_null(name: str, check: Checker) -> Checker:
    def checked(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
        if any(arg.type == t.VOID for arg in args):
            raise mismatch("NULL_TYPE", f"`{name}` can't take a NULL that has no type. Cast it.")
        return check(args, semantics)

    return checked
