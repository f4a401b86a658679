"""Random identifiers. Without a seed, one is fixed when the query is analysed, so that a rerun agrees."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Expr, Literal
from pyrite.model.semantics import Semantics
from pyrite.native.kernels import arrow_kernel, row_kernel
from pyrite.planner import constants
from pyrite.planner.calls import Folded, Formula
from pyrite.planner.functions import Apply, constant, define, exactly, mismatch, scalar, wrong_count
from pyrite.sql.functions.build import Column, call, given
from pyrite.sql.functions.numbers.randomness import is_in_lambda
from pyrite.sql.functions.strings.lowering import coerced

__all__ = ["randstr", "uuid"]

_DRAWN: dict[str, Any] = {"returns": t.STRING, "positional": True, "deterministic": False, "nullable": False}


def _new_seed() -> int:
    return int.from_bytes(os.urandom(8), signed=True)


def _as_longs(args: Sequence[str]) -> list[tuple[str, t.DataType]]:
    return [(f"coalesce({arg}, 0)", t.LONG) for arg in args]


def _length_and_seed(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    """A seed that was not given does not show in the name."""
    if len(args) not in (1, 2):
        raise wrong_count("randstr", "a length and perhaps a seed")
    if not all(arg.is_constant for arg in args):
        raise mismatch("NON_FOLDABLE_INPUT", "The arguments of `randstr` must be constants.")
    length = constants.fold(coerced("randstr", args[0], t.INT, semantics))
    if (constants.evaluate(length) or 0) < 0:
        raise mismatch("VALUE_OUT_OF_RANGE", "The length of `randstr` can't be negative.")
    if len(args) == 2:
        return [length, coerced("randstr", args[1], t.LONG, semantics)]
    return [length, Folded(Literal(_new_seed(), t.LONG), Formula(Literal("", t.STRING), ()))]


def _randstr(call: Apply, *args: str) -> str:
    from pyrite.native.draws import draw_texts
    from pyrite.sql.functions.misc.streams import scattered_text

    if is_in_lambda(call):
        return row_kernel(scattered_text, t.STRING, *_as_longs(args))
    length_and_seed = [constants.evaluate(arg) or 0 for arg in call.args[:2]]
    return arrow_kernel(draw_texts, t.STRING, (args[2], t.INT), (args[3], t.LONG), constants=length_and_seed)


@scalar(
    takes=_length_and_seed,
    duckdb=_randstr,
    shown=lambda _, length, seed: f"randstr({length}, {seed})" if seed else f"randstr({length})",
    **_DRAWN,
)
def randstr(length: Column | int, seed: Column | int | None = None) -> Column:
    """A random string of digits and ASCII letters."""
    return call("randstr", length, _new_seed() if seed is None else seed)


def _seeded_uuid(call: Apply, *args: str) -> str:
    if is_in_lambda(call):
        return _hashed_uuid(call, *args)
    from pyrite.sql.functions.misc.streams import uuid_at

    return row_kernel(uuid_at, t.STRING, *_as_longs(args))


def _hashed_uuid(_: Apply, salt: str, partition: str, position: str) -> str:
    """A digest of the row's place, with the bits of version 4 set."""
    digest = f"md5_number(concat({salt}, {partition}, ' ', {position}))"
    fixed, version_4 = 0xF << 76 | 0x3 << 62, 0x4 << 76 | 0x2 << 62
    number = f"({digest} & '{(1 << 128) - 1 - fixed}'::UHUGEINT) | '{version_4}'::UHUGEINT"
    return f"CAST(CAST({number} AS UUID) AS VARCHAR)"


define(
    "uuid",
    when=lambda *kinds: not kinds,
    takes=lambda *_: [Literal(os.urandom(16).hex(), t.STRING)],
    duckdb=_hashed_uuid,
    shown="uuid()",
    **_DRAWN,
)


@scalar(takes=[constant(exactly(t.INT, t.LONG))], duckdb=_seeded_uuid, shown="uuid()", **_DRAWN)
def uuid(seed: Column | int | None = None) -> Column:
    """A random UUID of version 4, as 36 characters."""
    return call("uuid", *given(seed))
