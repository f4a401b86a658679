"""Binds a call to its registry entry: picks the overload, casts the arguments and derives the result's type."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented, suggestion
from pyrite.model.expressions import Expr, Lambda, Literal, Variable
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting
from pyrite.model.tree import new_id, node
from pyrite.planner import constants
from pyrite.planner.calls import Apply, Cast, Formula, as_literal
from pyrite.planner.functions.parameters import NO_DEFAULT, Parameter, cast_to, mismatch, parameter, to_common
from pyrite.planner.functions.registry import FUNCTIONS, Function, Kind
from pyrite.planner.parser import parse_expression
from pyrite.planner.syntax import Keyword

if TYPE_CHECKING:
    from pyrite.planner.analyzer.analyzer import Analyzer
    from pyrite.planner.analyzer.expressions import Resolver

_DEFAULT_TYPES = {bool: t.BOOLEAN, int: t.INT, float: t.DOUBLE, str: t.STRING, bytes: t.BINARY, type(None): t.VOID}
# Spark has these families, which Pyrite leaves out.
_LEFT_OUT = (
    "reflect",
    "try_reflect",
    "java_method",
    "st_",
    "collat",
    "hll_",
    "theta_",
    "kll_",
    "tuple_",
    "approx_top_k",
    "from_protobuf",
    "to_protobuf",
    "measure",
    "python_worker_logs",
    "sql_keywords",
)
_QUALIFIERS = {"builtin": False, "system.builtin": False, "session": True, "system.session": True}
"""What may stand before a function's name, and whether it then means one of the user's."""

SESSION_ORDER = Setting("spark.sql.functionResolution.sessionOrder", "second", ("first", "second", "last").index)

T = TypeVar("T")


@node
class PendingLambda(Expr):
    """A lambda whose parameters' types depend on the arguments before it."""

    arity: int
    resolve: Callable[[Sequence[Variable]], Expr]

    type = t.VOID


def find_users(analyzer: Analyzer, functions: Mapping[str, T], written: str) -> tuple[str, T | None]:
    """A name without its qualifier, and the user's function that it means, if any. A built-in one goes first."""
    qualifier, _, name = written.rpartition(".")
    if qualifier in _QUALIFIERS:
        function = analyzer.look_up(functions, name) if _QUALIFIERS[qualifier] else None
        return written if _QUALIFIERS[qualifier] and function is None else name, function
    if written not in functions:
        return written, None
    is_hidden = (written in FUNCTIONS or written == "range") and SESSION_ORDER.get(analyzer.semantics.settings) > 0
    return written, None if is_hidden else analyzer.look_up(functions, written)


def is_left_out(name: str) -> bool:
    return name.startswith(_LEFT_OUT)


def refuse_left_out(name: str) -> None:
    if is_left_out(name):
        raise not_implemented(f"the function {name}")


def choose(name: str, args: Sequence[Expr]) -> Function:
    if name not in FUNCTIONS:
        refuse_left_out(name)
        known = [known for known in FUNCTIONS if known[0].isalpha()]
        raise AnalysisException(f"There is no function `{name}`.{suggestion(name, known)}", "UNRESOLVED_ROUTINE")
    entries = FUNCTIONS[name]
    if len(entries) == 1:
        return entries[0]
    kinds = [arg.child.type if isinstance(arg, Keyword) else arg.type for arg in args]
    return next((entry for entry in entries if entry.when and entry.when(*kinds)), entries[-1])


def bind(resolver: Resolver, function: Function, name: str, args: Sequence[Expr], **modifiers: Any) -> Apply:
    semantics = resolver.semantics
    if callable(function.takes):
        _refuse_lambdas(name, [arg for arg in args if not (function.payload and isinstance(arg, Keyword))])
        args = function.takes(args, semantics)
    else:
        args = _match(name.lstrip("$"), [parameter(takes) for takes in function.takes], args, semantics)
    return _typed(resolver, Apply(function, name, tuple(args), t.VOID, True, semantics, **modifiers))


def retyped(resolver: Resolver, old: Expr, new: Expr) -> Expr:
    """`new` is `old` with other children, which may be NULL where those could not. So then may its result."""
    pairs = list(zip(old.children, new.children, strict=True))
    is_wider = any(before.type != after.type for before, after in pairs)
    if not is_wider and all(before.nullable == after.nullable for before, after in pairs):
        return new
    if isinstance(new, Cast):
        return new.replace(
            type=new.type.toNullable() if is_wider else new.type, nullable=old.nullable or new.child.nullable
        )
    if not isinstance(new, Apply):
        return new
    call = _typed(resolver, new) if new.function.returns is not None or new.function.formula else new
    kind = call.type.toNullable() if is_wider and call.type == old.type else call.type
    # A lambda's parameters keep what they were declared as.
    has_lambda = any(isinstance(arg, Lambda) for arg in call.args)
    return call.replace(type=kind, nullable=old.nullable or _is_nullable(call) or (is_wider and has_lambda))


def _typed(resolver: Resolver, call: Apply) -> Apply:
    function, semantics = call.function, call.semantics
    formula = _formula(resolver, call) if function.formula else None
    kind = function.returns(call) if callable(function.returns) else function.returns
    if formula is not None:
        formula.body = formula.body if kind is None else cast_to(formula.body, kind, semantics)
        kind = formula.body.type
    call = call.replace(type=kind, formula=formula)
    return call.replace(nullable=_is_nullable(call))


def _is_nullable(call: Apply) -> bool:
    declared = call.function.nullable
    if declared is not None:
        return declared(call) if callable(declared) else declared
    if call.formula is not None:
        return call.formula.body.nullable
    return call.function.kind is not Kind.SCALAR or any(arg.nullable for arg in call.args)


def _formula(resolver: Resolver, call: Apply) -> Formula:
    text = call.function.formula
    variables = [Variable(new_id(), arg.type, arg.nullable) for arg in call.args]
    values = {f"_{n}": as_literal(arg) or variables[n] for n, arg in enumerate(call.args)}
    body = resolver.for_formula(values).resolve(parse_expression(text(call) if callable(text) else text))
    return Formula(body, tuple(variable.id for variable in variables))


def _refuse_lambdas(name: str, args: Sequence[Expr]) -> None:
    if any(isinstance(arg, PendingLambda) for arg in args):
        message = f"`{name}` does not take a lambda there."
        raise AnalysisException(message, "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION")
    if any(isinstance(arg, Keyword) for arg in args):
        raise AnalysisException(f"`{name}` takes no arguments by name.", "NAMED_PARAMETERS_NOT_SUPPORTED")


def _match(name: str, parameters: list[Parameter], args: Sequence[Expr], semantics: Semantics) -> list[Expr]:
    given = _in_order(name, parameters, args)
    required = sum(not each.is_optional for each in parameters)
    is_open = bool(parameters) and parameters[-1].is_repeated
    if len(given) < required or (len(given) > len(parameters) and not is_open):
        most = "or more " if is_open else f"to {len(parameters)} " * (len(parameters) > required)
        message = f"`{name}` takes {required} {most}arguments, not {len(given)}."
        raise AnalysisException(message, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION")
    for unused in parameters[len(given) :]:
        if unused.default is NO_DEFAULT:
            break
        given.append(_default(unused))
    parameters = (parameters + parameters[-1:] * len(given))[: len(given)]
    common = [position for position, each in enumerate(parameters) if each.is_common]
    _refuse_lambdas(name, [given[position] for position in common])
    for position, arg in zip(common, to_common(name, [given[n] for n in common], semantics), strict=True):
        given[position] = arg
    bound: list[Expr] = []
    for each, arg in zip(parameters, given, strict=True):
        if each.lambda_takes is None:
            _refuse_lambdas(name, [arg])
            bound.append(_coerce(name, len(bound), each, arg, semantics))
        else:
            bound.append(_bind_lambda(name, each, arg, bound, semantics))
    return bound


def _default(of: Parameter) -> Expr:
    return Literal(of.default, _DEFAULT_TYPES[type(of.default)])


def _in_order(name: str, parameters: list[Parameter], args: Sequence[Expr]) -> list[Expr]:
    ordered = [arg for arg in args if not isinstance(arg, Keyword)]
    by_name = {arg.name.lower(): arg.child for arg in args if isinstance(arg, Keyword)}
    if not by_name or not any(each.name for each in parameters):
        return list(args)
    for each in parameters[len(ordered) :]:
        if each.name in by_name:
            ordered.append(by_name.pop(each.name))
        elif by_name and each.default is NO_DEFAULT:
            raise AnalysisException(f"`{name}` needs its argument {each.name}.", "REQUIRED_PARAMETER_NOT_FOUND")
        elif by_name:
            ordered.append(_default(each))
    if by_name:
        raise AnalysisException(f"`{name}` has no free parameter {min(by_name)}.", "UNRECOGNIZED_PARAMETER_NAME")
    return ordered


def _coerce(name: str, position: int, takes: Parameter, arg: Expr, semantics: Semantics) -> Expr:
    target = takes.choose(arg.type)
    if target is None:
        message = f"Argument {position + 1} of `{name}` must be {takes.description}, not {t.sql_name(arg.type)}."
        raise mismatch("UNEXPECTED_INPUT_TYPE", message)
    arg = cast_to(arg, target, semantics)
    if not takes.is_constant:
        return arg
    if not arg.is_constant:
        raise mismatch("NON_FOLDABLE_INPUT", f"Argument {position + 1} of `{name}` must be a constant.")
    return constants.fold(arg)


def _bind_lambda(name: str, takes: Parameter, arg: Expr, earlier: list[Expr], semantics: Semantics) -> Lambda:
    assert takes.lambda_takes is not None
    arity = arg.arity if isinstance(arg, PendingLambda) else 1
    variables = [Variable(new_id(), kind, nullable) for kind, nullable in takes.lambda_takes(earlier, arity)]
    if isinstance(arg, PendingLambda):
        if len(variables) != arity:
            message = f"The lambda of `{name}` takes {len(variables)} parameters, not {arity}."
            raise AnalysisException(message, "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH")
        arg = arg.resolve(variables)
    return Lambda(_coerce(name, len(earlier), takes, arg, semantics), tuple(variable.id for variable in variables))
