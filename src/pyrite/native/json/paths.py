"""Taking text out of a document with no schema: `get_json_object` and its relatives, by Spark's rules in full."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from json import JSONDecodeError
from typing import Any

from pyrite.native.json import syntax
from pyrite.native.json.syntax import Dialect, Members

Step = str | int | None
"""A key, an index, or None for `[*]`."""

_DIALECT = Dialect(non_numbers=False, control_characters=True)
_STEP = re.compile(r"\s*(?:\[\s*(\*|[0-9]+)\s*\]|(\.\*|\['\*'\])|\.\s*([^.\[]+)|\['\s*([^'?]+)'\])")
_INVALID = object()


class _Style(Enum):
    RAW = "a string has no quotes"
    QUOTED = "a string has its quotes"
    FLAT = "an array gives its elements"


@lru_cache(maxsize=256)
def steps_of(path: str) -> tuple[Step, ...] | None:
    """None for a path that is not valid, or that never matches."""
    path = path.lstrip()
    if not path.startswith("$"):
        return None
    steps: list[Step] = []
    position = 1
    while path[position:].strip():
        step = _STEP.match(path, position)
        if step is None or step[2]:
            return None
        steps.append(step[3] or step[4] or (None if step[1] == "*" else int(step[1])))
        position = step.end()
    return tuple(steps)


def _parsed(text: str) -> Any:
    try:
        return syntax.first_value(text, _DIALECT)[0]
    except JSONDecodeError:
        return _INVALID


def extract(text: str, path: str) -> str | None:
    steps, document = steps_of(path), _parsed(text)
    if steps is None or document is _INVALID:
        return None
    found = _matches(document, steps, _Style.RAW)
    return found[0] if found else None


def _matches(value: Any, steps: Sequence[Step], style: _Style) -> list[str]:
    if not steps:
        if type(value) is list and style is _Style.FLAT:
            return _in_each(value, steps, style)
        return [syntax.as_text(value) if style is _Style.RAW else syntax.compact(value)]
    step, rest = steps[0], steps[1:]
    if isinstance(step, str):
        members = value if type(value) is Members else ()
        candidates = (_matches(item, rest, style) for key, item in members if key == step and item is not None)
        return next(filter(None, candidates), [])
    if type(value) is not list:
        return []
    wildcard_follows = bool(rest) and rest[0] is None
    if step is not None:
        return _matches(value[step], rest, _Style.QUOTED if wildcard_follows else style) if step < len(value) else []
    if wildcard_follows:
        return _as_array(_in_each(value, rest[1:], _Style.FLAT))
    if style is _Style.QUOTED:
        return _as_array(_in_each(value, rest, style))
    # A single match is not put in an array.
    inner = _Style.QUOTED if style is _Style.RAW else style
    matched = [found for item in value if (found := _matches(item, rest, inner))]
    return matched[0] if len(matched) == 1 else _as_array([text for found in matched for text in found])


def _in_each(items: list[Any], steps: Sequence[Step], style: _Style) -> list[str]:
    return [text for item in items for text in _matches(item, steps, style)]


def _as_array(texts: list[str]) -> list[str]:
    return [f"[{','.join(texts)}]"] if texts else []


def fields(text: str, names: list[str | None]) -> list[str | None]:
    document = _parsed(text)
    members = {key: item for key, item in document if item is not None} if type(document) is Members else {}
    return [syntax.as_text(members[name]) if name in members else None for name in names]


def array_length(text: str) -> int | None:
    document = _parsed(text)
    return len(document) if type(document) is list else None


def object_keys(text: str) -> list[str] | None:
    document = _parsed(text)
    return [syntax.encodable(key) for key, _ in document] if type(document) is Members else None
