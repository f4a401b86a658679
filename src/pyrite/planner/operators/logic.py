"""Comparisons, boolean logic, IN and CASE."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Attribute, Expr, Literal
from pyrite.model.semantics import ANY_SEMANTICS, Semantics
from pyrite.native.ordering import sort_key
from pyrite.native.sql import can_raise
from pyrite.planner import coercion
from pyrite.planner.calls import as_literal, listed
from pyrite.planner.functions import ANY, COMMON, Apply, cast_to, define, mismatch, repeated, same_as, to_common
from pyrite.planner.functions.parameters import is_orderable
from pyrite.planner.functions.registry import FUNCTIONS, Function
from pyrite.planner.operators.arithmetic import decimal_operand, operand_mismatch
from pyrite.planner.plans import Filter, Plan

# DuckDB compares a value with each item of a list in turn. Past this length a hash join is faster.
_MAX_IN_LIST = 32
_FEW_BRANCHES = 16
_COMPARISONS = ("=", "<", "<=", ">", ">=", "in", "between")


def comparable(symbol: str, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    """Two operands, cast to the type in which they are compared."""
    if len(args) != 2:
        raise mismatch("WRONG_NUM_ARG_TYPES", f"{symbol} takes two operands.")
    a, b = (arg.type for arg in args)
    if isinstance(a, t.DecimalType) and isinstance(b, t.IntegralType):
        b = decimal_operand(args[1])
    elif isinstance(b, t.DecimalType) and isinstance(a, t.IntegralType):
        a = decimal_operand(args[0])
    common = coercion.comparison_type(a, b, semantics.ansi)
    if common is None and symbol in ("=", "<=>") and not semantics.ansi and t.BOOLEAN in (a, b):
        common = next((kind for kind in (a, b) if isinstance(kind, t.NumericType)), None)
    if common is None:
        raise operand_mismatch(symbol, *args)
    _check_orderable(symbol, common)
    return [cast_to(arg, common, semantics) for arg in args]


def _check_orderable(symbol: str, kind: t.DataType) -> None:
    if not is_orderable(kind):
        raise mismatch("INVALID_ORDERING_TYPE", f"{symbol} can't compare values of the type {t.sql_name(kind)}.")


def _compare(symbol: str, call: Apply, a: str, b: str) -> str:
    if symbol != "=":
        a, b = (sort_key(value, call.types[0]) for value in (a, b))
    return f"({a} {symbol} {b})"


for _symbol in ("=", "<", "<=", ">", ">="):
    define(
        _symbol,
        aliases=["=="] if _symbol == "=" else [],
        takes=partial(comparable, _symbol),
        returns=t.BOOLEAN,
        duckdb=partial(_compare, _symbol),
        exact=True,
        shown=f"({{0}} {_symbol} {{1}})",
    )

define(
    "<=>",
    takes=partial(comparable, "<=>"),
    returns=t.BOOLEAN,
    duckdb="({0} IS NOT DISTINCT FROM {1})",
    nullable=False,
    shown="({0} <=> {1})",
)
define("between", takes=[ANY, ANY, ANY], formula="_0 >= _1 AND _0 <= _2")
define("$within", takes=[t.DOUBLE] * 3, returns=t.BOOLEAN, duckdb="({0} >= {1} AND {0} < {2})")
define("isnull", takes=[ANY], returns=t.BOOLEAN, duckdb="({0} IS NULL)", nullable=False, shown="({0} IS NULL)")
define(
    "isnotnull", takes=[ANY], returns=t.BOOLEAN, duckdb="({0} IS NOT NULL)", nullable=False, shown="({0} IS NOT NULL)"
)
define("not", aliases=["!"], takes=[t.BOOLEAN], returns=t.BOOLEAN, duckdb="(NOT {0})", shown="(NOT {0})")


def _booleans(symbol: str, args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    if coercion.wider_type(args[0].type, args[1].type, semantics.ansi) not in (t.BOOLEAN, t.VOID):
        raise operand_mismatch(symbol, *args)
    return [cast_to(arg, t.BOOLEAN, semantics) for arg in args]


def _connect(word: str, _: Apply, a: str, b: str) -> str:
    if not can_raise(b):
        return f"({a} {word} {b})"
    # DuckDB computes both sides of AND and OR, but only the branch of a CASE that it takes.
    decisive = "false" if word == "AND" else "true"
    return f"CASE WHEN {a} = {decisive} THEN {decisive} ELSE ({a} {word} {b}) END"


AND, OR = (
    define(
        word.lower(),
        takes=partial(_booleans, word),
        returns=t.BOOLEAN,
        duckdb=partial(_connect, word),
        exact=True,
        shown=f"({{0}} {word} {{1}})",
    )
    for word in ("AND", "OR")
)


def conjuncts(condition: Expr, connective: Function = AND) -> list[Expr]:
    """The parts of a chain of ANDs, or of ORs, in order."""
    parts, unvisited = [], [condition]
    while unvisited:
        part = unvisited.pop()
        if isinstance(part, Apply) and part.function is connective:
            unvisited += reversed(part.args)
        else:
            parts.append(part)
    return parts


def conjunction(parts: Sequence[Expr], connective: Function = AND) -> Expr:
    def connect(a: Expr, b: Expr) -> Expr:
        return Apply(connective, connective.name, (a, b), t.BOOLEAN, a.nullable or b.nullable, ANY_SEMANTICS)

    return reduce(connect, parts)


def filtered(plan: Plan, conditions: Sequence[Expr]) -> Plan:
    return Filter(conjunction(conditions), plan) if conditions else plan


def implied(conditions: Sequence[Expr], ids: frozenset[int]) -> list[Expr]:
    """What some ORs say of these columns alone: `(a = 1 AND x = 2) OR (a = 3 AND x = 4)` has `a = 1 OR a = 3`."""
    found = []
    for condition in conditions:
        branches = [[test for test in conjuncts(each) if _is_plain(test, ids)] for each in conjuncts(condition, OR)]
        if len(branches) > 1 and all(branches):
            found.append(conjunction([conjunction(tests) for tests in branches], OR))
    return found


def _is_plain(test: Expr, ids: frozenset[int]) -> bool:
    """Whether it compares one of the columns with constants, and so can't fail for a row that would not be joined."""
    if not isinstance(test, Apply) or test.function.name not in _COMPARISONS:
        return False
    column, *others = test.args
    return isinstance(column, Attribute) and column.id in ids and all(_is_like(other, column) for other in others)


def _is_like(constant: Expr, column: Attribute) -> bool:
    return constant.is_constant and constant.type == column.type


def _members(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    first = args[0].type
    if all(coercion.same_shape(arg.type, first) for arg in args):
        args = [cast_to(arg, first.toNullable(), semantics) for arg in args]
    args = to_common("in", args, semantics)
    _check_orderable("IN", args[0].type)
    return args


def _is_in(call: Apply, value: str, *items: str) -> str:
    if not items:
        return "false"
    if not isinstance(call.types[0], t.AtomicType):
        return "(" + " OR ".join(f"{value} = {item}" for item in items) + ")"
    if is_long_list(call):
        return f"({value} IN (SELECT unnest({listed(call.args[1:], call.types[0])})))"
    return f"({value} IN ({', '.join(items)}))"


def is_long_list(call: Apply) -> bool:
    """Whether it is an IN that becomes a join, which does not keep the order of rows."""
    return call.function is IN and len(call.args) > _MAX_IN_LIST and all(map(as_literal, call.args[1:]))


IN = define(
    "in",
    takes=_members,
    returns=t.BOOLEAN,
    duckdb=_is_in,
    shown=lambda _, value, *items: f"({value} IN ({', '.join(items)}))",
)


_IN_WITHOUT_JOIN = replace(IN)


def without_joins(body: Expr) -> Expr:
    """A lambda's body, in which DuckDB allows no join, with each long IN as a plain comparison."""

    def plain(expr: Expr) -> Expr | None:
        if not isinstance(expr, Apply) or not is_long_list(expr):
            return None
        return expr.replace(function=_IN_WITHOUT_JOIN).map_children(without_joins)

    return body.rewrite(plain)


def _branches(args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    """The arguments are condition, value, condition, value, …, and perhaps the ELSE value."""
    args = list(args)
    values = [n for n in range(len(args)) if n % 2 or n == len(args) - 1]
    for position, value in zip(values, to_common("CASE", [args[n] for n in values], semantics), strict=True):
        args[position] = value
    for position in range(0, len(args) - 1, 2):
        if args[position].type not in (t.BOOLEAN, t.VOID):
            kind = t.sql_name(args[position].type)
            raise mismatch("UNEXPECTED_INPUT_TYPE", f"A condition must be BOOLEAN, not {kind}.")
        args[position] = cast_to(args[position], t.BOOLEAN, semantics)
    return args


def _case_text(_: Apply, *args: str) -> str:
    branches = "".join(
        f" WHEN {condition} THEN {value}" for condition, value in zip(args[::2], args[1::2], strict=False)
    )
    return f"CASE{branches}{f' ELSE {args[-1]}' if len(args) % 2 else ''} END"


def _case_nullable(call: Apply) -> bool:
    for condition, value in zip(call.args[::2], call.args[1::2], strict=False):
        if value.nullable or (isinstance(condition, Literal) and condition.value):
            return value.nullable
    return len(call.args) % 2 == 0 or call.args[-1].nullable


def _as_search(case: Apply) -> Apply:
    """A long CASE that compares one value with literals, as a binary search."""
    if len(case.args) <= 4 * _FEW_BRANCHES:
        return case
    first, otherwise = case.args[0], case.args[len(case.args) // 2 * 2 :]
    if not isinstance(first, Apply) or not all(as_literal(each) or type(each) is Attribute for each in otherwise):
        return case
    branches: dict[Any, tuple[Apply, Expr]] = {}
    for test, value in zip(case.args[::2], case.args[1::2], strict=False):
        if not isinstance(test, Apply) or test.function.name != "=" or test.args[0].key != first.args[0].key:
            return case
        key = test.literal(1)
        # Python sorts these as DuckDB does.
        if not key or key.value is None or not isinstance(key.type, t.IntegralType | t.StringType | t.DateType):
            return case
        branches.setdefault(key.value, (test, value))

    def search(some: list[tuple[Apply, Expr]]) -> Apply:
        if len(some) <= _FEW_BRANCHES:
            return case.replace(args=(*[part for branch in some for part in branch], *otherwise))
        half = len(some) // 2
        is_before = some[half][0].replace(function=FUNCTIONS["<"][-1])
        return case.replace(args=(is_before, search(some[:half]), search(some[half:])))

    return search([branches[key] for key in sorted(branches)])


define(
    "when",
    takes=_branches,
    returns=same_as(1),
    duckdb=_case_text,
    nullable=_case_nullable,
    shown=_case_text,
    rewritten=_as_search,
)
define(
    "if",
    takes=[t.BOOLEAN, COMMON, COMMON],
    returns=same_as(1),
    duckdb=_case_text,
    nullable=lambda call: call.args[1].nullable or call.args[2].nullable,
    shown="(IF({args}))",
)
define(
    "coalesce",
    takes=[COMMON, repeated(COMMON)],
    returns=same_as(0),
    duckdb="coalesce({args})",
    nullable=lambda call: all(arg.nullable for arg in call.args),
)
