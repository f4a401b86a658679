"""Works out, while tracing, what is the same for all rows. It calls only what has no side effect."""

from __future__ import annotations

import inspect
import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from pyrite.compiler.domain import Domain, concatenate, is_member, unpack
from pyrite.compiler.values import (
    ATOMS,
    Closure,
    Marker,
    Method,
    Raises,
    Stream,
    Unsupported,
    describe,
    is_plain,
    is_record,
)
from pyrite.model.row import Row

_BUILT_INS = (
    *(abs, all, any, ascii, bin, bool, chr, dict, divmod, enumerate, float, format, frozenset, hex, int, isinstance),
    *(len, list, max, min, oct, ord, pow, range, repr, reversed, round, set, slice, sorted, str, sum, tuple, zip),
)
_OPERATORS = """add sub mul truediv floordiv mod pow neg pos abs invert and_ or_ xor lshift rshift not_ truth eq ne
lt le gt ge getitem contains concat""".split()
_PURE = frozenset(
    [*_BUILT_INS, re.compile, re.escape, unpack, is_member, concatenate]
    + [getattr(operator, name) for name in _OPERATORS]
    + [function for function in vars(math).values() if inspect.isbuiltin(function)]
)
_READING_METHODS = ("get", "keys", "values", "items", "index", "count")
_CONTAINERS = (list, dict, set, frozenset, re.Pattern)
_MAX_RANGE = 100_000
_MAX_LISTED = 10_000


def is_operation(function: FunctionType) -> bool:
    """Whether a function that is written in Python is the domain's to translate, and not to be traced."""
    package = (function.__module__ or "").partition(".")[0]
    return function in _PURE or package in ("re", "numpy")


def _evaluated(function: Callable[..., Any], args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    try:
        return function(*args, **keywords)
    except Exception:
        raise Raises from None


def _is_constant(value: Any) -> bool:
    if type(value) is range:
        return len(value[:_MAX_RANGE]) < _MAX_RANGE
    return is_plain(value) or type(value) is re.RegexFlag


def _are_constants(values: Sequence[Any]) -> bool:
    """The smallest are asked first, so that a large table is not read in vain."""
    by_size = sorted(values, key=lambda value: len(value) if type(value) in (list, dict, set, frozenset) else 0)
    return all(map(_is_constant, by_size))


def fold(function: Any, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    """The result of a call with constant arguments; else NotImplemented."""
    if isinstance(function, type) and issubclass(function, BaseException):
        if not inspect.isfunction(function.__init__):
            return Marker.EXCEPTION
    elif function in _PURE and _are_constants([*args, *keywords.values()]):
        if any(type(arg) in (set, frozenset) for arg in args) and function not in _BLIND_TO_ORDER:
            raise Unsupported("depends on the order of a set")
        return _evaluated(function, args, keywords)
    return NotImplemented


_BLIND_TO_ORDER = (len, bool, set, frozenset, sorted, operator.contains, operator.or_, operator.and_, operator.sub)


def fold_method(method: Method, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    owner, name = method.owner, method.name
    if type(owner) is Row and name == "asDict" and not args and not keywords:
        return owner.asDict()
    if not all(map(is_plain, [*args, *keywords.values()])) or any(type(arg) in (set, frozenset) for arg in args):
        return NotImplemented
    if type(owner) is dict and name in _READING_METHODS:
        if name != "get" and len(owner) > _MAX_LISTED:
            raise Unsupported("lists a large dict")
        result = _evaluated(getattr(owner, name), args, keywords)
        return result if name == "get" else Stream(list(result))
    if type(owner) in ATOMS or (name in _READING_METHODS and is_plain(owner)):
        return _evaluated(getattr(owner, name), args, keywords)
    return NotImplemented


def attribute(domain: Domain, owner: Any, name: str) -> Any:
    """An attribute of a value that is not a symbol, if reading it runs no code."""
    kind = type(owner)
    if kind is ModuleType or name in getattr(kind, "_constant_attributes", ()):
        return _evaluated(getattr, [owner, name], {})
    if kind in ATOMS or kind in _CONTAINERS or (is_record(owner) and name in ("count", "index", "asDict")):
        return Method(owner, name) if callable(_evaluated(getattr, [owner, name], {})) else getattr(owner, name)
    if kind is Row:
        return _evaluated(getattr, [owner, name], {})
    if kind.__module__ == "numpy":
        return domain.attribute(owner, name)
    if is_record(owner) and name in getattr(kind, "_fields", ()):
        return getattr(owner, name)
    found = inspect.getattr_static(owner, name, Marker.UNBOUND)
    is_ordinary = kind is type or kind.__getattribute__ in (object.__getattribute__, tuple.__getattribute__)
    if is_ordinary and found is not Marker.UNBOUND and not isinstance(owner, Closure | Method | Stream | Marker):
        is_own = kind is type or name in getattr(owner, "__dict__", ())
        if isinstance(found, FunctionType):
            return found if is_own else MethodType(found, owner)
        if isinstance(found, MemberDescriptorType | staticmethod) or kind is type or not hasattr(found, "__get__"):
            return _evaluated(getattr, [owner, name], {})
    raise Unsupported(f"reads {describe(owner)}.{name}")
