"""The kernels of the regular expression functions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from pyrite.model.errors import SparkRuntimeException, not_implemented
from pyrite.sql.functions.strings.java_regex.translation import for_python, parse_replacement


def _engine_for(translated: str, written: str) -> Any:
    with suppress(re.error):
        return re.compile(translated)
    # Slower, but it has look-behinds of varying width, forward references, \G and \X.
    import regex

    try:
        return regex.compile(translated, regex.V1)
    except regex.error:
        raise not_implemented(f"the regular expression {written!r}") from None


class _Compiled:
    def __init__(self, pattern: str, exact: bool) -> None:
        self.translation = for_python(pattern, exact)
        self.finds_hazard = re.compile(self.translation.hazard).search if self.translation.hazard else None
        self.engine = _engine_for(self.translation.pattern, pattern)
        self.search = self.engine.search
        self.find_all = self._find_stepping if self.translation.may_prefer_empty else self.engine.finditer
        is_direct = self.engine.groups <= min(self.translation.groups, 1) and not self.translation.may_prefer_empty
        self.only_group = self.engine.groups if is_direct else None
        """The group of which the engine itself lists the texts, if any."""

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


_cached = lru_cache(maxsize=1024)(_Compiled)


def _compiled(pattern: str, text: str) -> _Compiled:
    quick = _cached(pattern, False)
    return _cached(pattern, True) if quick.finds_hazard and quick.finds_hazard(text) else quick


def matches(text: str, pattern: str) -> bool:
    return _compiled(pattern, text).search(text) is not None


def extract(text: str, pattern: str, group: int) -> str:
    compiled = _compiled(pattern, text)
    match = compiled.search(text)
    return compiled.group(match, group) if match else ""


def extract_all(text: str, pattern: str, group: int) -> list[str]:
    compiled = _compiled(pattern, text)
    if group == compiled.only_group:
        return compiled.engine.findall(text)
    if 0 <= group <= compiled.translation.groups:
        return [match[group] or "" for match in compiled.find_all(text)]
    return [compiled.group(match, group) for match in compiled.find_all(text)]


def count(text: str, pattern: str) -> int:
    compiled = _compiled(pattern, text)
    return len(list(compiled.find_all(text)))


def position_of(text: str, pattern: str, _group: int) -> int:
    match = _compiled(pattern, text).search(text)
    return match.start() + 1 if match else 0


@lru_cache(maxsize=1024)
def _replacer(compiled: _Compiled, replacement: str) -> Callable[[str], str]:
    try:
        parts = parse_replacement(replacement, compiled.translation)
    except ValueError as error:
        return partial(_refuse_matches, compiled, f"The replacement {replacement!r} is invalid: {error}.")

    def expand(match: re.Match[str]) -> str:
        return "".join([part if isinstance(part, str) else match[part] or "" for part in parts])

    def replace_stepping(text: str) -> str:
        pieces, end = [], 0
        for match in compiled.find_all(text):
            pieces += [text[end : match.start()], expand(match)]
            end = match.end()
        return "".join(pieces) + text[end:]

    if compiled.translation.may_prefer_empty:
        return replace_stepping
    return partial(compiled.engine.sub, expand if re.search(r"[\\$]", replacement) else replacement)


def _refuse_matches(compiled: _Compiled, message: str, text: str) -> str:
    """Java reads the replacement only when it has found a match."""
    if compiled.search(text):
        raise SparkRuntimeException(message, "INVALID_REGEXP_REPLACE")
    return text


def replace(text: str, pattern: str, replacement: str, position: int) -> str:
    replace_all = _replacer(_compiled(pattern, text), replacement)
    if position == 1:
        return replace_all(text)
    return text if position > len(text) else text[: position - 1] + replace_all(text[position - 1 :])


def split(text: str, pattern: str, limit: int) -> list[str]:
    compiled = _compiled(pattern, text)
    if not compiled.translation.can_be_empty and limit != 1:
        return compiled.engine.split(text, max(limit - 1, 0))[:: compiled.engine.groups + 1]
    # No part comes before an empty match at the start; nor, for the empty pattern, after the one at the end.
    last = len(text) if pattern else len(text) - 1
    separators = (match for match in compiled.find_all(text) if 0 < match.end() <= last)
    parts, start = [], 0
    for match in islice(separators, limit - 1 if limit > 0 else None):
        parts.append(text[start : match.start()])
        start = match.end()
    return [*parts, text[start:]]
