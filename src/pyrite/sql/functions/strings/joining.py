"""Building longer strings: joining, repeating and padding."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting, boolean
from pyrite.native.sql import fail, let, quote, unless_null
from pyrite.planner.functions import Apply, define, one_of, optional, repeated, same_as, scalar, wrong_count
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
from pyrite.sql.functions.strings.lowering import all_binary, coerced, not_negative

__all__ = ["concat", "concat_ws", "elt", "lpad", "repeat", "rpad"]

CONCAT_AS_STRING = Setting("spark.sql.function.concatBinaryAsString", "false", boolean)
ELT_AS_STRING = Setting("spark.sql.function.eltOutputAsString", "false", boolean)


def _alike(name: str, args: Sequence[Expr], semantics: Semantics, as_string: Setting[bool]) -> list[Expr]:
    """Binary values if all are; else strings."""
    if all_binary(*[arg.type for arg in args]) and not as_string.get(semantics.settings):
        return list(args)
    return [coerced(name, arg, t.STRING, semantics) for arg in args]


def _concat(_: Apply, *parts: str) -> str:
    """A balanced tree, so that each byte is copied only a few times."""
    if len(parts) < 2:
        return parts[0] if parts else "''"
    middle = len(parts) // 2
    return f"({_concat(_, *parts[:middle])} || {_concat(_, *parts[middle:])})"


@scalar(
    takes=lambda args, semantics: _alike("concat", args, semantics, CONCAT_AS_STRING),
    returns=lambda call: call.types[0] if call.args else t.STRING,
    duckdb=_concat,
)
def concat(*cols: ColumnOrName) -> Column:
    """Strings, binary values or arrays, joined end to end; NULL if any of them is."""
    return call("concat", *cols)


@scalar(
    takes=[t.STRING, repeated(one_of(t.STRING, t.ArrayType(t.STRING)))],
    returns=t.STRING,
    duckdb=lambda _, separator, *parts: f"concat_ws({separator}, {', '.join(parts) or quote('')})",
    nullable=lambda call: call.args[0].nullable,
)
def concat_ws(sep: str, *cols: ColumnOrName) -> Column:
    """Strings and the items of arrays, joined by `sep`. NULLs are skipped."""
    return call("concat_ws", literal(sep), *cols)


def _elt_arguments(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if len(args) < 2:
        raise wrong_count("elt", "a position and at least one value")
    return [coerced("elt", args[0], t.INT, semantics), *_alike("elt", args[1:], semantics, ELT_AS_STRING)]


def _elt(call: Apply, position: str, *values: str) -> str:
    branches = [f"WHEN {position} = {number} THEN {value}" for number, value in enumerate(values, 1)]
    if call.ansi:
        error = fail("INVALID_ARRAY_INDEX", f"'`elt` has {len(values)} values, and none at position '", position, "'.'")
        branches.append(f"WHEN {position} IS NOT NULL THEN {error}")
    return f"CASE {' '.join(branches)} END"


@scalar(takes=_elt_arguments, returns=same_as(1), duckdb=_elt, nullable=True)
def elt(*inputs: ColumnOrName) -> Column:
    """Of the arguments after the first, the one whose position, from 1, the first gives."""
    return call("elt", *inputs)


@scalar(takes=[t.STRING, t.INT], returns=t.STRING, duckdb="repeat({0}, {1})")
def repeat(col: ColumnOrName, n: ColumnOrName | int) -> Column:
    """`n` copies of the string, joined; empty if `n` is below 1."""
    return call("repeat", col, n)


define("space", takes=[t.INT], returns=t.STRING, duckdb="repeat(' ', {0})")


def _pad(call: Apply, text: str, size: str, padding: str) -> str:
    padded = f"{call.function.name}({text}, {size}, {padding})"
    if call.known(2):
        return padded
    cut = f"{call.function.name}({text}, least({size}, length({text})::INTEGER), ' ')"
    return f"CASE WHEN {padding} = '' THEN {unless_null([size], cut)} ELSE {padded} END"


def _pad_bytes(call: Apply, data: str, size: str, padding: str) -> str:
    return f"unhex({let(partial(_pad, call), f'hex({data})', f'({not_negative(size)} * 2)', f'hex({padding})')})"


for _name in ("lpad", "rpad"):
    define(_name, takes=[t.STRING, t.INT, optional(t.STRING, " ")], returns=t.STRING, duckdb=_pad)
    define(
        _name,
        when=lambda *kinds: all_binary(*kinds[::2]),
        takes=[t.BINARY, t.INT, optional(t.BINARY, b"\0")],
        returns=t.BINARY,
        duckdb=_pad_bytes,
    )


def lpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    """The string, filled on the left with `pad` or cut, so that its length is `len`."""
    return call("lpad", col, len, literal(pad))


def rpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    """The string, filled on the right with `pad` or cut, so that its length is `len`."""
    return call("rpad", col, len, literal(pad))
