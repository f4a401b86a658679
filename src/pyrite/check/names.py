"""Looks names up in Pyrite's real modules and classes, and follows their annotations."""

from __future__ import annotations

import ast
import dis
import inspect
import re
import sys
import textwrap
import typing
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from pyrite.model.activation import real_name
from pyrite.model.errors import PySparkException, PySparkNotImplementedError, suggestion
from pyrite.sql import Column, DataFrame


class Known(NamedTuple):
    """A module, class or function of Pyrite's; or if it `is_instance`, an object of that class."""

    target: Any
    label: str
    is_instance: bool = False
    owner: type | None = None
    """The class through which a method was reached."""


class Lack(Exception):
    def __init__(self, problem: str, advice: str = "") -> None:
        self.problem, self.advice = problem, advice


def instance(cls: object) -> Known | None:
    return Known(cls, cls.__name__, is_instance=True) if isinstance(cls, type) and _is_ours(cls) else None


def _is_ours(target: object) -> bool:
    return str(getattr(target, "__module__", "")).partition(".")[0] in ("pyrite", "pyspark")


def module(name: str) -> Known | None:
    """None if it is not one that Pyrite stands in for."""
    real = real_name(name)
    if real is None or "__" in name:
        return None
    try:
        return Known(import_module(real), name)
    except ImportError as error:
        if not isinstance(error, ModuleNotFoundError) or not f"{real}.".startswith(f"{error.name}."):
            return None  # It is there, and needs an extra.
        raise Lack(f"Pyrite has no module {name}.") from None


def member(of: Known, name: str, is_called: bool) -> Known | None:
    """None if it exists, or may, but nothing more is known of it."""
    label = f"{of.label}.{name}"
    if isinstance(of.target, ModuleType):
        return _of_module(of, name, label)
    if not isinstance(cls := of.target, type):
        return None
    for base in cls.__mro__:
        if name in vars(base):
            return _of_class(vars(base)[name], cls, label)
    if name in _instance_attributes(cls):
        return _attribute_type(cls, name)
    if hasattr(cls, name) or not _is_exact(of):
        return None
    if of.is_instance and hasattr(cls, "__getattr__") and _may_answer(cls, name, is_called):
        return instance(Column) if cls in (DataFrame, Column) else None
    raise _missing(label, name, dir(cls))


def _missing(label: str, name: str, others: list[str]) -> Lack:
    return Lack(f"Pyrite has no {label}.", suggestion(name, [each for each in others if each[0] != "_"]).strip())


def _of_module(of: Known, name: str, label: str) -> Known | None:
    try:
        return _known(getattr(of.target, name), label)
    except PySparkNotImplementedError as error:
        raise Lack(error._message) from None
    except ImportError:
        return None
    except AttributeError:
        with suppress(Lack):
            return module(label)
        raise _missing(label, name, dir(of.target)) from None


def _known(value: Any, label: str, owner: type | None = None) -> Known | None:
    if isinstance(value, FunctionType):
        _refuse_if_it_only_raises(value)
    elif not isinstance(value, ModuleType | type):
        return instance(type(value))
    return Known(value, label, owner=owner) if isinstance(value, ModuleType) or _is_ours(value) else None


def _of_class(value: Any, cls: type, label: str) -> Known | None:
    if isinstance(value, classmethod | staticmethod):
        return _known(value.__func__, label, cls)
    if isinstance(value, FunctionType | type) or not hasattr(type(value), "__get__"):
        return _known(value, label, cls)
    getter = value.fget if isinstance(value, property) else value.func if isinstance(value, cached_property) else None
    function = _known(getter or type(value).__get__, label, cls)
    return function and result(function)


def _is_exact(of: Known) -> bool:
    """An object that is declared as a base class may be of a subclass that has more."""
    if not of.is_instance:
        return True
    has_subclasses = any(not each.__name__.startswith("_") for each in of.target.__subclasses__())
    return not has_subclasses and not inspect.isabstract(of.target) and not issubclass(of.target, tuple | dict)


def _may_answer(cls: Any, name: str, is_called: bool) -> bool:
    """Ask the class's `__getattr__`, with an object that has nothing for `self`."""
    try:
        cls.__getattr__(object(), name)
    except PySparkNotImplementedError as error:
        raise Lack(error._message) from None
    except Exception as error:
        if cls in (DataFrame, Column):  # Any name may be a column or a field, but those can't be called.
            return not is_called and not name.startswith("_")
        return not (isinstance(error, AttributeError) and error.name != name and re.search(rf"\b{name}\b", str(error)))
    return True


def _refuse_if_it_only_raises(function: FunctionType) -> None:
    """Such a function, or one that stands for a function that is left out, is called for its message."""
    code = function.__code__
    is_stand_in = "refuse_left_out" in (*code.co_names, *code.co_freevars) and function.__name__ == "<lambda>"
    if not is_stand_in:
        operations = {instruction.opname for instruction in dis.get_instructions(code)}
        if "RAISE_VARARGS" not in operations or any(re.search("RETURN|JUMP|YIELD", each) for each in operations):
            return
    keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    try:
        function(*[None] * code.co_argcount, **dict.fromkeys(keywords))
    except PySparkException as error:
        raise Lack(error._message) from None
    except Exception:
        return  # It is for a subclass to override, or its message needs real arguments.


@cache
def _instance_attributes(cls: type) -> frozenset[str]:
    names = {name for base in cls.__mro__ for name in vars(base).get("__annotations__", ())}
    for method in (value for base in cls.__mro__ for value in vars(base).values() if isinstance(value, FunctionType)):
        names |= {each.argval for each in dis.get_instructions(method) if each.opname == "STORE_ATTR"}
    return frozenset(names)


@cache
def _attribute_type(cls: Any, name: str) -> Known | None:
    """Of one that `__init__` sets to a parameter or to a new object."""
    if not isinstance(constructor := cls.__init__, FunctionType):
        return None
    for statement in _statements(constructor):
        if isinstance(statement, ast.Assign) and f"self.{name}" in map(ast.unparse, statement.targets):
            match statement.value:
                case ast.Name(parameter):
                    return _annotated(constructor.__annotations__.get(parameter), constructor, cls)
                case ast.Call(ast.Name(made)):
                    return instance(constructor.__globals__.get(made))
    return None


def _statements(source: FunctionType | ModuleType) -> Iterator[ast.AST]:
    with suppress(OSError, TypeError):
        yield from ast.walk(ast.parse(textwrap.dedent(inspect.getsource(source))))


def result(called: Known) -> Known | None:
    """What a call of it gives."""
    if called.is_instance:
        return None
    if isinstance(called.target, FunctionType):
        function = inspect.unwrap(called.target)
        return _annotated(getattr(function, "__annotations__", {}).get("return"), function, called.owner)
    return instance(called.target)


def refuse_keywords(called: Known, keywords: list[str]) -> None:
    if called.is_instance or not keywords:
        return
    try:
        parameters = inspect.signature(called.target).parameters
    except (TypeError, ValueError):
        return
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values()):
        for keyword in keywords:
            if keyword not in parameters:
                advice = suggestion(keyword, list(parameters)).strip() or "Leave it out."
                raise Lack(f"Pyrite's {called.label} has no parameter {keyword}.", advice)


@cache
def _annotated(annotation: Any, function: FunctionType, owner: type | None) -> Known | None:
    if annotation is typing.Self or annotation == "Self":
        return instance(owner)
    if not isinstance(annotation, str):
        return instance(annotation)
    found = re.fullmatch(r"(\w+)((?:\.\w+)*)(?:\[[^|]*\])?(?: \| None)?", annotation)
    if found is None:
        return None
    value = _global(function, found[1])
    for name in found[2].split(".")[1:]:
        value = getattr(value, name, None)
    return instance(_type_argument(owner, value) if isinstance(value, typing.TypeVar) else value)


def _global(function: FunctionType, name: str) -> Any:
    """Also one that its module imports only for type checkers."""
    if name in function.__globals__:
        return function.__globals__[name]
    for statement in _statements(sys.modules[function.__globals__["__spec__"].name]):
        if isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith("pyrite"):
            for alias in statement.names:
                if (alias.asname or alias.name) == name:
                    with suppress(ImportError):
                        return getattr(import_module(statement.module or ""), alias.name, None)
    return None


def _type_argument(owner: type | None, variable: typing.TypeVar) -> Any:
    """What a subclass gives for a variable of its generic base, as an estimator does for its model."""
    for base in (each for cls in (owner or object).__mro__ for each in vars(cls).get("__orig_bases__", ())):
        parameters = [each.__name__ for each in getattr(typing.get_origin(base), "__parameters__", ())]
        argument = dict(zip(parameters, typing.get_args(base), strict=False)).get(variable.__name__)
        if isinstance(argument, type):
            return argument
    return None
