"""Comparing, checking and disguising words."""

from __future__ import annotations

from functools import cache
from itertools import pairwise
from typing import Any

from pyrite.model import types as t
from pyrite.native import sql
from pyrite.planner.functions import Apply, constant, define, exactly, mismatch, named, optional, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, given
from pyrite.sql.functions.strings.lowering import by_batch, in_python, or_defaults

__all__ = ["jaro_winkler_similarity", "levenshtein", "mask", "quote", "sentences", "soundex"]


def _levenshtein(_: Apply, left: str, right: str, threshold: str | None = None) -> str:
    distance = f"levenshtein({left}, {right})"
    if threshold is None:
        return distance
    return sql.let(lambda d: f"CASE WHEN {d} <= {threshold} THEN {d} WHEN {d} > {threshold} THEN -1 END", distance)


@scalar(takes=[t.STRING, t.STRING, optional(t.INT)], returns=t.INT, duckdb=_levenshtein)
def levenshtein(left: ColumnOrName, right: ColumnOrName, threshold: int | None = None) -> Column:
    """The fewest insertions, deletions and changes that turn one string into the other; -1 if over `threshold`."""
    return call("levenshtein", left, right, *given(threshold))


@scalar(takes=[t.STRING, t.STRING], returns=t.DOUBLE, duckdb=by_batch("jaro_winkler"), nullable=True)
def jaro_winkler_similarity(left: ColumnOrName, right: ColumnOrName) -> Column:
    """How alike two strings are, from 0 to 1, with extra weight on a common start."""
    return call("jaro_winkler_similarity", left, right)


def _soundex(call: Apply, text: str) -> str:
    return f"CASE WHEN regexp_matches({text}, '^[a-zA-Z]') THEN {by_batch('soundex')(call, text)} ELSE {text} END"


@scalar(takes=[t.STRING], returns=t.STRING, duckdb=_soundex)
def soundex(col: ColumnOrName) -> Column:
    """A letter and three digits that are the same for English names that sound alike."""
    return call("soundex", col)


define("luhn_check", takes=[t.STRING], returns=t.BOOLEAN, duckdb=by_batch("has_check_digit"), nullable=True)


def _mask(call: Apply, text: str, *_: str) -> str:
    return by_batch("masked")(call, text, constants=tuple(map(call.value, range(1, 5))))


def _mask_type(call: Apply) -> t.DataType:
    for character in map(call.value, range(1, 5)):
        if character is not None and len(character) != 1:
            raise mismatch("INPUT_SIZE_NOT_ONE", f"A mask is one character or NULL, not {character!r}.")
    return t.STRING


_MASKS = {"upperChar": "X", "lowerChar": "x", "digitChar": "n", "otherChar": None}


@scalar(
    takes=[
        named("str", exactly(t.STRING)),
        *[named(name, optional(constant(exactly(t.STRING)), default)) for name, default in _MASKS.items()],
    ],
    returns=_mask_type,
    duckdb=_mask,
    nullable=True,
)
def mask(
    col: ColumnOrName,
    upperChar: ColumnOrName | None = None,
    lowerChar: ColumnOrName | None = None,
    digitChar: ColumnOrName | None = None,
    otherChar: ColumnOrName | None = None,
) -> Column:
    """The string with X for capitals, x for small letters and n for digits, or with the characters given."""
    return call("mask", col, *or_defaults([upperChar, lowerChar, digitChar, otherChar], _MASKS.values()))


@scalar(takes=[t.STRING], returns=t.STRING, duckdb=r"'''' || replace({0}, '''', '\''') || ''''", nullable=True)
def quote(col: ColumnOrName) -> Column:
    """The string in single quotes, with a backslash before each one inside it."""
    return call("quote", col)


_CLOSERS = r""")\]}"'’”»"""
# A full stop ends a sentence only before a blank and a capital.
_SENTENCE_END = rf"[!?。！？][!?.{_CLOSERS}]*\s*|\.[{_CLOSERS}]*\s+(?=[^\p{{L}}\p{{N}}!?.]*[\p{{Lu}}\p{{Lo}}])|\u2029"
_LETTER = r"[\p{L}\p{M}--\p{Han}--\p{Hiragana}--\p{Katakana}]"
_WORD = rf"""{_LETTER}+(?:[\p{{Pd}}\p{{Pc}}\xad"'.]{_LETTER}+)*"""
_NUMBER = r"""\p{N}+(?:["',.]\p{N}+)*"""
_TOKEN = (
    rf"(?V1)(?:[\p{{Sc}}#.](?=\p{{N}}))?(?:{_WORD}|{_NUMBER})+(?:(?<=\p{{N}})[%&¢‰])?"
    r"|\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+"
)


@cache
def _finders() -> tuple[Any, Any]:
    import regex

    return regex.compile(_SENTENCE_END).finditer, regex.compile(_TOKEN).findall


def _sentences(text: str) -> list[list[str]]:
    find_ends, _ = _finders()
    ends = sorted({0, len(text), *[match.end() for match in find_ends(text)]})
    return [_words(text[start:end]) for start, end in pairwise(ends)]


def _words(sentence: str) -> list[str]:
    """No token has a blank in it, and most runs between blanks are plainly one word."""
    words = []
    for run in sentence.split():
        if run.isalpha() and run.isascii():
            words.append(run)
        else:
            words += [token for token in _finders()[1](run) if token[0].isalnum()]
    return words


@scalar(
    takes=[t.STRING, optional(t.STRING, ""), optional(t.STRING, "")],
    returns=t.ArrayType(t.ArrayType(t.STRING, False), False),
    duckdb=lambda call, text, *_: in_python(_sentences, call, text),
    nullable=True,
)
def sentences(
    string: ColumnOrName, language: ColumnOrName | None = None, country: ColumnOrName | None = None
) -> Column:
    """The text as an array of sentences, each an array of words. The rules are the same for all languages."""
    return call("sentences", string, *or_defaults([language, country], ["", ""]))
