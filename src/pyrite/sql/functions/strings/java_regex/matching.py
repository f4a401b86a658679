"""The kernels of the regular expression functions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

from pyrite.model.errors import SparkRuntimeException
from pyrite.sql.functions.strings.java_regex.translation import for_python, parse_replacement


class _Compiled:
    def __init__(self, pattern: str) -> None:
        self.translation = for_python(pattern)
        try:
            self._engine = re.compile(self.translation.pattern)
        except re.error:
            # Slower, but it has look-behinds of varying width, forward references, \G and \X.
            import regex

            self._engine = regex.compile(self.translation.pattern)  # type: ignore[assignment]
        self.search = self._engine.search
        self.find_all = self._find_stepping if self.translation.can_be_empty else self._engine.finditer

    def _find_stepping(self, text: str) -> Iterator[re.Match[str]]:
        """After an empty match Java moves on, where Python would try for a longer one at the same place."""
        position = 0
        while position <= len(text) and (match := self.search(text, position)):
            yield match
            position = match.end() + (match.end() == match.start())

    def group(self, match: re.Match[str], number: int) -> str:
        if not 0 <= number <= self.translation.groups:
            message = f"The pattern has groups 0 to {self.translation.groups}, and no group {number}."
            raise SparkRuntimeException(message, "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX")
        return match[number] or ""


_compiled = lru_cache(maxsize=1024)(_Compiled)


def matches(text: str, pattern: str) -> bool:
    return _compiled(pattern).search(text) is not None


def extract(text: str, pattern: str, group: int) -> str:
    compiled = _compiled(pattern)
    match = compiled.search(text)
    return compiled.group(match, group) if match else ""


def extract_all(text: str, pattern: str, group: int) -> list[str]:
    compiled = _compiled(pattern)
    return [compiled.group(match, group) for match in compiled.find_all(text)]


def position_of(text: str, pattern: str, _group: int) -> int:
    match = _compiled(pattern).search(text)
    return match.start() + 1 if match else 0


@lru_cache(maxsize=1024)
def _expander(pattern: str, replacement: str) -> Callable[[re.Match[str]], str]:
    try:
        parts = parse_replacement(replacement, _compiled(pattern).translation)
    except ValueError as error:
        message = f"The replacement {replacement!r} for {pattern!r} is invalid: {error}."
        raise SparkRuntimeException(message, "INVALID_REGEXP_REPLACE") from None
    return lambda match: "".join([part if isinstance(part, str) else match[part] or "" for part in parts])


def replace(text: str, pattern: str, replacement: str, position: int) -> str:
    if position > max(len(text), 1):
        return text
    pieces, rest, end = [text[: position - 1]], text[position - 1 :], 0
    for match in _compiled(pattern).find_all(rest):
        pieces += rest[end : match.start()], _expander(pattern, replacement)(match)
        end = match.end()
    return "".join(pieces) + rest[end:]


def split(text: str, pattern: str, limit: int) -> list[str]:
    # No part comes before an empty match at the start; nor, for the empty pattern, after the one at the end.
    last = len(text) if pattern else len(text) - 1
    separators = (match for match in _compiled(pattern).find_all(text) if 0 < match.end() <= last)
    parts, start = [], 0
    for match in islice(separators, limit - 1 if limit > 0 else None):
        parts.append(text[start : match.start()])
        start = match.end()
    return [*parts, text[start:]]
