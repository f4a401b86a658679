"""What the entries of string functions share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException, SparkRuntimeException
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.native.kernels import arrow_kernel, row_kernel
from pyrite.planner.functions import Apply, cast_to, mismatch, one_of
from pyrite.planner.functions.parameters import parameter
from pyrite.sql.functions.build import literal

TEXT_OR_BYTES = one_of(t.STRING, t.BINARY)


def in_python(function: Callable[..., Any], call: Apply, *args: str, raises: bool = True) -> str:
    """A kernel that gets the call's arguments and gives its result."""
    return row_kernel(function, call.type, *zip(args, call.types, strict=False), raises=raises)


def by_batch(kernel: str) -> Callable[..., str]:
    """The lowering of a function that is computed by the one of that name in `kernels`."""

    def lower(call: Apply, *args: str, constants: Sequence[Hashable] = ()) -> str:
        from pyrite.sql.functions.strings import kernels

        return arrow_kernel(
            getattr(kernels, kernel), call.type, *zip(args, call.types, strict=False), constants=constants
        )

    return lower


def _none_on_error(function: Callable[..., Any], *values: Any) -> Any:
    try:
        return function(*values)
    except (IllegalArgumentException, SparkRuntimeException):
        return None


def in_python_or_null(function: Callable[..., Any], call: Apply, *args: str) -> str:
    """Like `in_python`, but NULL where the function refuses a value."""
    return row_kernel(_none_on_error, call.type, *zip(args, call.types, strict=False), constants=[function])


def in_python_unless_try(function: Callable[..., Any], call: Apply, *args: str) -> str:
    """For an entry that also serves under the name `try_…`, which gives NULL in place of errors."""
    return (in_python_or_null if call.is_try else in_python)(function, call, *args)


def is_ascii(text: str) -> str:
    return f"strlen({text}) = length({text})"


def all_binary(*kinds: t.DataType) -> bool:
    return bool(kinds) and all(kind == t.BINARY for kind in kinds)


def not_negative(number: str) -> str:
    """Unlike DuckDB's `greatest`, it keeps NULL."""
    return f"CASE WHEN {number} < 0 THEN 0 ELSE {number} END"


def size_of(value: str, kind: t.DataType) -> str:
    """The number of characters of a string, or of bytes of a binary value."""
    return f"octet_length({value})" if kind == t.BINARY else f"length({value})"


def coerced(name: str, arg: Expr, target: t.DataType, semantics: Semantics) -> Expr:
    """For entries that check their arguments themselves: the implicit cast of one."""
    if parameter(target).choose(arg.type) is None:
        message = f"An argument of {name} must be {t.sql_name(target)}, not {t.sql_name(arg.type)}."
        raise mismatch("UNEXPECTED_INPUT_TYPE", message)
    return cast_to(arg, target, semantics)


def or_defaults(args: Iterable[Any], defaults: Iterable[Any]) -> list[Any]:
    """The optional arguments of a Python form, with literals in place of those that are None."""
    return [literal(default) if arg is None else arg for arg, default in zip(args, defaults, strict=True)]
