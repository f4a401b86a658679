"""Turns the call of a user's function in a plan into a SQL expression.

A row that fails a check goes to a kernel, which calls the function itself. That is safe in any process, since
only a function without side effects compiles.
"""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pyrite.compiler.domain import Checks
from pyrite.compiler.paths import Path, merge_all
from pyrite.compiler.shapes import Atom, python_type
from pyrite.compiler.sql import numbers, symbols, terms
from pyrite.compiler.sql.domain import SqlDomain
from pyrite.compiler.sql.operations import translate
from pyrite.compiler.sql.symbols import Items, Scalar, Value, class_of
from pyrite.compiler.sql.terms import FALSE, TRUE, Term, checked, exact
from pyrite.compiler.sql.writer import Writer
from pyrite.compiler.tracer import Tracer
from pyrite.compiler.values import Marker, Unsupported, describe
from pyrite.model import types as t
from pyrite.model.expressions import Expr
from pyrite.model.row import make_row
from pyrite.native.kernels import Owner, arrow_kernel
from pyrite.native.sql import variable
from pyrite.native.types import duck_type, typed
from pyrite.planner.calls import Apply
from pyrite.planner.functions.registry import Function, Kind
from pyrite.planner.python.calls import value_of
from pyrite.planner.python.function import EvalType, by_position
from pyrite.planner.syntax import Keyword

if TYPE_CHECKING:
    import pyarrow as pa

_BITS: dict[t.DataType, int] = {t.BYTE: 8, t.SHORT: 16, t.INT: 32, t.LONG: 64}


def compiled(call: Apply) -> Apply | str:
    """The call as SQL, or else the reason why not."""
    try:
        return _compiled(call)
    except Unsupported as refusal:
        return refusal.explained()


def _compiled(call: Apply) -> Apply:
    if not call.args or not call.function.deterministic:
        raise Unsupported("is marked as nondeterministic" if call.args else "has no arguments")
    payload, args = call.function.payload, tuple(map(value_of, call.args))
    keywords = tuple(arg.name for arg in call.args if isinstance(arg, Keyword))
    names = [variable() for _ in args]
    kinds = tuple(arg.type for arg in args)
    constants = (payload.code, payload.name, payload.eval_type, kinds, keywords, call.type)
    arguments = zip(names, kinds, strict=True)
    kernels: Owner = set()
    fallback = arrow_kernel(_interpret, call.type, *arguments, constants=constants, stays=True, owner=kernels)
    try:
        function = _load(payload.code)
    except Exception:
        raise Unsupported("can be loaded only in a worker") from None
    is_coerced = payload.eval_type is EvalType.SQL_ARROW_BATCHED_UDF
    term = _translated(function, names, args, keywords, _Results(call.type, is_coerced), terms.nullable(fallback))
    body = Writer([term]).expression(term)

    def lower(_: Apply, *values: str) -> str:
        return f"invoke(lambda {', '.join(names)}: {body}, {', '.join(map(typed, values, kinds))})"

    # The payload keeps the function's broadcasts and the kernel alive.
    entry = Function(f"compiled {call.name}", Kind.SCALAR, returns=call.type, duckdb=lower, payload=[payload, kernels])
    return Apply(entry, entry.name, args, call.type, True, call.semantics)


def _translated(
    function: Any, names: Sequence[str], args: Sequence[Expr], keywords: Sequence[str], results: _Results, slow: Term
) -> Term:
    domain, values = SqlDomain(), []
    checks: Checks = frozenset()
    for name, arg in zip(names, args, strict=True):
        value, own = _argument((terms.nullable if arg.nullable else terms.never_null)(name), arg.type)
        values.append(value)
        checks |= own
    first = len(values) - len(keywords)
    paths = Tracer(domain).trace(function, values[:first], dict(zip(keywords, values[first:], strict=True)), checks)
    _, checks, result = merge_all(domain, map(results.of_path, paths))
    if result is Marker.RAISED:
        raise Unsupported("raises for every row")
    value, none = result.term, result.none
    if none is FALSE:
        value = terms.passing(checks, value)
        return terms.nullable("coalesce({0}, {1})", value, slow) if value.causes else value
    is_fine = terms.all_present(checks | none.causes)
    return terms.nullable("CASE WHEN {0} THEN {1} ELSE {2} END", is_fine, value, slow) if is_fine is not TRUE else value


def _argument(term: Term, kind: t.DataType) -> tuple[Any, Checks]:
    """The value that Python is given. A struct that is NULL, or an array that holds one, is interpreted."""
    none = terms.is_null(term)
    match kind:
        case t.StructType() if kind.fields:
            parts = [terms.nullable(f"struct_extract({{0}}, 'f{n}')", term) for n in range(len(kind))]
            fields = [_argument(part, field.dataType) for part, field in zip(parts, kind, strict=True)]
            checks = term.causes.union(*[checks for _, checks in fields])
            return make_row(kind.names, [value for value, _ in fields]), checks
        case t.ArrayType() if (item := python_type(kind.elementType)) in symbols.CLASSES:
            is_whole = terms.nullable("CASE WHEN {0} IS NULL OR list_count({0}) = len({0}) THEN true END", term)
            items = Items(exact(typed("{0}", t.ArrayType(item)), term), none, Atom(item))
            return items, is_whole.causes if kind.containsNull else frozenset()
    wide = python_type(kind)
    limit = 1 if kind == t.BOOLEAN else 1 << _BITS.get(kind, 64) - 1
    return Scalar(term if wide == kind else exact(typed("{0}", wide), term), none, wide, limit), frozenset()


class _Results:
    """Converts what a function returns to its declared type, where that is as plain as it looks."""

    def __init__(self, kind: t.DataType, is_coerced: bool) -> None:
        self._kind = kind
        self._is_coerced = is_coerced

    def of_path(self, path: Path) -> Path:
        """All results become one class of symbol that only carries the term, so that any two can be merged."""
        if path.value is Marker.RAISED:
            return path
        term, none, checks = self._converted(path.value, self._kind)
        return Path(path.guard, path.checks | checks, symbols.Declared(term, none))

    def _converted(self, value: Any, kind: t.DataType) -> tuple[Term, Term, Checks]:
        """The term, whether it is None, and the checks that the conversion adds."""
        if value is None:
            return terms.nullable(typed("NULL", kind)), TRUE, frozenset()
        none = value.none if isinstance(value, Value) else FALSE
        term, checks = self._present(value, kind)
        if none is FALSE:
            return term, none, checks | term.causes
        if term.causes != value.term.causes:
            checks |= terms.choice(none, TRUE, terms.passing(term.causes)).causes
        return term, none, checks

    def _present(self, value: Any, kind: t.DataType) -> tuple[Term, Checks]:
        if isinstance(kind, t.StructType) and type(value) is tuple and len(value) == len(kind) > 0:
            fields = [self._converted(part, field.dataType) for part, field in zip(value, kind, strict=True)]
            if all(field.nullable or none is FALSE for field, (_, none, _) in zip(kind, fields, strict=True)):
                return symbols.struct([term for term, _, _ in fields]), frozenset().union(*[c for _, _, c in fields])
        elif isinstance(kind, t.ArrayType) and class_of(value) is list:
            return self._array(value, kind), frozenset()
        elif (term := self._scalar(value, kind)) is not None:
            return term, frozenset()
        raise Unsupported(f"returns a {describe(value)} for the type {kind.simpleString()}")

    def _array(self, value: Any, kind: t.ArrayType) -> Term:
        if type(value) is list and not value:
            return terms.never_null(typed("[]", kind))
        items, element = symbols.as_items(value), terms.variable()
        term, none, checks = self._converted(symbols.unpacked(element, items.item), kind.elementType)
        if none is not FALSE:  # The row is interpreted if the item really is None.
            checks |= term.causes
        converted = terms.transformed(items.term, element, terms.passing(checks, term))
        return symbols.complete(converted) if checks else converted

    def _scalar(self, value: Any, kind: t.DataType) -> Term | None:
        given = class_of(value)
        if given not in symbols.KINDS:
            return None
        value = symbols.scalar(value)
        if value.kind == kind:
            return value.term
        if given is int and kind in _BITS:
            fits = value.limit < 1 << _BITS[kind] - 1
            return (exact if fits else checked)(f"TRY_CAST({{0}} AS {duck_type(kind)})", value.term)
        if given is float and kind == t.FLOAT:
            return checked("CASE WHEN abs({0}) < 3e38 THEN CAST({0} AS FLOAT) END", value.term)
        if given is int and kind == t.DOUBLE and self._is_coerced:
            return numbers.exact_double(value)
        if kind == t.STRING and (given is not float or self._is_coerced):
            printed = translate(str, Scalar(value.term, FALSE, value.kind)).term
            return exact("lower({0})", printed) if given is bool else printed
        return None


@lru_cache(maxsize=16)
def _load(code: bytes) -> Any:
    return pickle.loads(code)


def _interpret(
    code: bytes,
    name: str,
    eval_type: EvalType,
    kinds: Sequence[t.DataType],
    keywords: Sequence[str],
    returns: t.DataType,
    *columns: pa.Array,
) -> pa.Array:
    from pyrite.engine.failures import for_driver
    from pyrite.native.batches import batch_from
    from pyrite.planner.python.scalars import call_for_each_row

    arguments = batch_from(list(columns), len(columns[0]))
    try:
        return call_for_each_row(by_position(_load(code), keywords), name, eval_type, arguments, kinds, returns)
    except Exception as error:
        raise for_driver(error) from None
