"""What the lowerings of string functions share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import PySparkException
from pyrite.native.errors import tagged
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import quote
from pyrite.planner.functions import Apply, one_of

TEXT_OR_BYTES = one_of(t.STRING, t.BINARY)


def in_python(function: Callable[..., Any], call: Apply, *args: str) -> str:
    """A kernel that gets the call's arguments and gives its result."""
    return row_kernel(function, call.type, *zip(args, call.types, strict=False))


def by_row(function: Callable[..., Any]) -> Callable[..., str]:
    """The lowering of a function that always runs in Python."""
    return lambda call, *args: in_python(function, call, *args)


def known(call: Apply, position: int) -> Any:
    """The value of an argument that is a literal; None if it is NULL or no literal."""
    literal = call.literal(position)
    return None if literal is None else literal.value


def raising(error: PySparkException) -> str:
    """An expression that raises `error` for the rows that reach it."""
    return f"error({quote(tagged(error))})"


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
