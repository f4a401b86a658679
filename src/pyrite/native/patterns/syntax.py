"""Splits a pattern into its elements, and refuses those that Spark refuses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from pyrite.model.errors import (
    IllegalArgumentException,
    PySparkException,
    SparkRuntimeException,
    SparkUpgradeException,
)


class Field(NamedTuple):
    """A run of one letter."""

    letter: str
    width: int

    @property
    def is_number(self) -> bool:
        return self.letter in "yYdDFHhKkmsSuwW" or (self.letter in "MLQq" and self.width < 3)


class Section(NamedTuple):
    """An optional part, in square brackets."""

    elements: tuple[Element, ...]


Element = str | Field | Section

DATE_LETTERS = "GyYMLdDEFQquwW"
CLOCK_LETTERS = "aHhKkmsS"
ZONE_LETTERS = "VzOXxZ"

_WIDTHS = {
    letter: widths
    for letters, widths in {
        "aF": (1,),
        "V": (2,),
        "O": (1, 4),
        "dHhKkms": range(1, 3),
        "D": range(1, 4),
        "GMLEQqz": range(1, 5),
        "XxZ": range(1, 6),
        "y": range(1, 7),
        "S": range(1, 10),
    }.items()
    for letter in letters
}
_LEGACY_LETTERS = "GyYMLdDEFuwWaHhKkmsSzZX"
_TOKEN = re.compile(r"'((?:[^']|'')*+)'|(([A-Za-z])\3*)|(.)", re.DOTALL)


@lru_cache(maxsize=256)
def elements_of(pattern: str, parsing: bool, legacy: bool) -> tuple[Element, ...]:
    """`legacy` reads the pattern as Java's SimpleDateFormat does, and not as its DateTimeFormatter."""
    tokens = list(_TOKEN.finditer(pattern))
    fields = [Field(token[3], len(token[2])) for token in tokens if token[2]]
    suits_legacy = all(token[4] != "'" for token in tokens) and all(
        letter in _LEGACY_LETTERS and not (letter == "X" and width > 3) for letter, width in fields
    )
    try:
        if legacy and suits_legacy:
            return tuple(map(_element, tokens))
        if not legacy:
            _check_fields(pattern, fields, parsing, suits_legacy)
            return _nested(iter(tokens), is_inner=False)
    except ValueError:
        pass
    if suits_legacy:
        raise _only_legacy(pattern)
    raise SparkRuntimeException(f"{pattern!r} is not a datetime pattern.", "INVALID_DATETIME_PATTERN.WITH_SUGGESTION")


def _only_legacy(pattern: str) -> PySparkException:
    message = (
        f"The pattern {pattern!r} is not valid since Spark 3. Rewrite it, or set spark.sql.legacy.timeParserPolicy "
        "to LEGACY."
    )
    return SparkUpgradeException(message, "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION")


def _check_fields(pattern: str, fields: list[Field], parsing: bool, suits_legacy: bool) -> None:
    """Raises ValueError where Spark has no more particular error."""
    if not suits_legacy:
        letters = {field.letter for field in fields}
        if letters & set("YWwuec"):
            message = f"The pattern {pattern!r} has a field that counts by weeks. Use `extract` for those."
            condition = "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN"
            raise IllegalArgumentException(message, condition)
        if refused := letters & set("ABnNp" + "EFQq" * parsing):
            message = f"The letter {min(refused)} can't be used in the pattern {pattern!r}."
            raise IllegalArgumentException(message, "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER")
        if any((width > 4 and letter in "GMLEQq") or (width > 6 and letter == "y") for letter, width in fields):
            message = f"The pattern {pattern!r} repeats a letter too often."
            raise IllegalArgumentException(message, "INVALID_DATETIME_PATTERN.LENGTH")
    if any(width not in _WIDTHS.get(letter, ()) or (parsing and letter in "EF") for letter, width in fields):
        raise ValueError(pattern)


def _element(token: re.Match[str]) -> str | Field:
    if token[2]:
        return Field(token[3], len(token[2]))
    return token[4] or token[1].replace("''", "'") or "'"


def _nested(tokens: Iterator[re.Match[str]], is_inner: bool) -> tuple[Element, ...]:
    elements: list[Element] = []
    for token in tokens:
        if token[4] == "[":
            elements.append(Section(_nested(tokens, is_inner=True)))
        elif token[4] == "]" and is_inner:
            break
        elif token[4] in ("]", "{", "}", "#", "'"):
            raise ValueError(token[4])
        else:
            elements.append(_element(token))
    return tuple(elements)


def fields_in(elements: tuple[Element, ...]) -> Iterator[Field]:
    for element in elements:
        if isinstance(element, Section):
            yield from fields_in(element.elements)
        elif isinstance(element, Field):
            yield element
