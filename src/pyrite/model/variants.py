"""VARIANT values.

One is held as JSON text. A number with an exponent is a DOUBLE, one with only a point a DECIMAL, and any other a
BIGINT. A value that JSON has no type for is a string of NUL, a letter for its type, and its internal form. Decoded, a
variant is made of dicts, lists, Python's scalars and `Typed`.
"""

from __future__ import annotations

import binascii
import datetime as dt
import json
import math
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise
from json.encoder import encode_basestring
from typing import Any, NamedTuple

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.model.semantics import time_zone

MARK = "\0"
LETTERS: dict[t.DataType, str] = {t.DATE: "d", t.TIMESTAMP: "t", t.TIMESTAMP_NTZ: "n", t.FLOAT: "f", t.BINARY: "b"}
_KINDS = {letter: kind for kind, letter in LETTERS.items()}
_SCALARS = (t.NumericType, t.StringType, t.BooleanType, t.VariantType)


class Typed(NamedTuple):
    kind: t.DataType
    value: Any
    """In the internal form of `kind`."""


def can_hold(kind: t.DataType, with_objects: bool) -> bool:
    """Whether a type converts to and from VARIANT. Structs and maps are objects."""
    match kind:
        case t.ArrayType():
            return can_hold(kind.elementType, with_objects)
        case t.MapType():
            return with_objects and kind.keyType == t.STRING and can_hold(kind.valueType, True)
        case t.StructType():
            return with_objects and all(can_hold(field.dataType, True) for field in kind)
    return isinstance(kind, _SCALARS) or kind in LETTERS


def number(text: str) -> Decimal | float:
    if "e" in text or "E" in text:
        return float(text)
    whole, _, fraction = text.lstrip("-").partition(".")
    return Decimal(text) if len(whole.lstrip("0")) + len(fraction) <= t.MAX_PRECISION else float(text)


def _integer(text: str) -> int | Decimal | float:
    return int(text) if len(text) < 19 or (len(text) < 21 and t.LONG.holds(int(text))) else number(text)


def unique_members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        repeated = next(key for key, following in pairwise(keys) if key == following)
        raise ValueError(f"an object has the key {repeated!r} twice")
    return members


def _refuse(word: str) -> None:
    raise ValueError(f"{word} is not JSON")


_check = json.JSONDecoder(object_pairs_hook=unique_members, parse_constant=_refuse).raw_decode
_check_syntax = json.JSONDecoder(parse_constant=_refuse).raw_decode
_decode = json.JSONDecoder(parse_float=number, parse_int=_integer).decode


def from_json(text: str, allows_repeated_keys: bool = False) -> str:
    """The variant for the first value in `text`. Raises ValueError."""
    text = text.lstrip(" \t\r\n")
    try:
        end = (_check_syntax if allows_repeated_keys else _check)(text)[1]
        if text[end - 1].isdigit() and text[end : end + 1].strip():
            raise ValueError("a number is followed by other text")
        text = text[:end]
        is_rewritten = allows_repeated_keys or "\\u0000" in text or "\\ud" in text or "\\uD" in text
        return encode(_decode(text)) if is_rewritten else text
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def decode(variant: str) -> Any:
    tree = _decode(variant)
    return map_scalars(tree, _unmarked) if "\\u0000" in variant else tree


def map_scalars(tree: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(tree, dict):
        return {key: map_scalars(tree[key], function) for key in sorted(tree)}
    return [map_scalars(item, function) for item in tree] if isinstance(tree, list) else function(tree)


def _unmarked(value: Any) -> Any:
    if not isinstance(value, str) or not value.startswith(MARK):
        return value
    letter, text = value[1], value[2:]
    if letter in _KINDS:
        return Typed(_KINDS[letter], {"f": float, "b": bytes.fromhex}.get(letter, int)(text))
    return Decimal(text) if letter == "m" else text


def render(tree: Any, scalar: Callable[[Any], str], key: Callable[[str], str]) -> str:
    """As JSON with sorted keys. `scalar` writes the values that have no parts."""
    if isinstance(tree, dict):
        return "{" + ",".join([f"{key(name)}:{render(tree[name], scalar, key)}" for name in sorted(tree)]) + "}"
    return (
        "[" + ",".join([render(item, scalar, key) for item in tree]) + "]" if isinstance(tree, list) else scalar(tree)
    )


def encode(tree: Any) -> str:
    text = render(tree, _encoded, encode_basestring)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _encoded(value: Any) -> str:
    if isinstance(value, str):
        return encode_basestring(f"{MARK}s{value}" if value.startswith(MARK) else value)
    if type(value) is int:
        return str(value)
    match value:
        case Decimal():
            text = f"{value:f}"
            return text if "." in text else encode_basestring(f"{MARK}m{text}")
        case float() if math.isfinite(value):
            return repr(value) if "e" in repr(value) else f"{value!r}e0"
        case Typed(kind, internal):
            return encode_basestring(MARK + LETTERS[kind] + (internal.hex() if kind == t.BINARY else repr(internal)))
    return json.dumps(value)


class VariantVal:
    """A VARIANT value in Python. Get one from a query, or with `parseJson`."""

    _held: str

    def __init__(self, value: bytes, metadata: bytes) -> None:
        raise not_implemented("the binary form of a VARIANT")

    @classmethod
    def _of(cls, held: str) -> VariantVal:
        variant = cls.__new__(cls)
        variant._held = held
        return variant

    @classmethod
    def parseJson(cls, json_str: str) -> VariantVal:
        """The variant that JSON text stands for."""
        return cls._of(from_json(json_str, allows_repeated_keys=True))

    def toPython(self) -> Any:
        """As dicts, lists and scalars."""
        return map_scalars(decode(self._held), lambda value: _python_value(value, "UTC"))

    def toJson(self, zone_id: str = "UTC") -> str:
        """As JSON text, with timestamps in the zone `zone_id`."""

        def scalar(value: Any) -> str:
            match value := _python_value(value, zone_id):
                case bytes():
                    return json.dumps(binascii.b2a_base64(value, newline=False).decode())
                case dt.date():
                    return json.dumps(str(value))
                case Decimal() | float():
                    return str(value)
            return json.dumps(value)

        return render(decode(self._held), scalar, json.dumps)

    def __str__(self) -> str:
        return self.toJson()

    def __repr__(self) -> str:
        return f"VariantVal({self.toJson()})"


def _python_value(value: Any, zone: str) -> Any:
    if not isinstance(value, Typed):
        return value
    if value.kind == t.TIMESTAMP:
        instant = dt.datetime.fromtimestamp(0, dt.UTC) + value.value * t.MICROSECOND
        return instant.astimezone(time_zone(zone))
    return value.kind.fromInternal(value.value)
