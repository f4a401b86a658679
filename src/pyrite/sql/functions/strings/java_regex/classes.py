"""Character classes as ranges of code points, which mean the same to every engine."""

from __future__ import annotations

import re
import sys
from array import array
from collections.abc import Iterable
from functools import cache

Ranges = tuple[tuple[int, int], ...]
"""Sorted, disjoint, and with both ends included."""

EVERYTHING: Ranges = ((0, sys.maxunicode),)

# Each of Java's POSIX classes: its ASCII ranges as pairs of characters, and its meaning under the flag `U`.
_POSIX = {
    "Lower": ("az", r"\p{Lowercase}"),
    "Upper": ("AZ", r"\p{Uppercase}"),
    "ASCII": ("\0\x7f", r"[\x00-\x7f]"),
    "Alpha": ("azAZ", r"\p{Alphabetic}"),
    "Digit": ("09", r"\p{Nd}"),
    "Alnum": ("azAZ09", r"[\p{Alphabetic}\p{Nd}]"),
    "Punct": ("!/:@[`{~", r"\p{P}"),
    "Graph": ("!~", r"[^\p{Z}\p{Cc}\p{Cs}\p{Cn}]"),
    "Print": (" ~", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cs}\p{Cn}]"),
    "Blank": ("  \t\t", r"[\p{Zs}\t]"),
    "Cntrl": ("\0\x1f\x7f\x7f", r"\p{Cc}"),
    "XDigit": ("09afAF", r"[\p{Nd}\p{Hex_Digit}]"),
    "Space": ("  \t\r", r"\p{White_Space}"),
}
_SHORTHANDS = {
    "d": _POSIX["Digit"],
    "s": _POSIX["Space"],
    "w": ("azAZ09__", r"\w"),
    "h": ("  \t\t\xa0\xa0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000", None),
    "v": ("\n\r\x85\x85\u2028\u2029", None),
}
_NAMED = {
    "all": r"(?s:.)",
    "L1": r"[\x00-\xff]",
    "LD": r"[\p{L}\p{Nd}]",
    "javaAlphabetic": r"\p{Alphabetic}",
    "javaDefined": r"\P{Cn}",
    "javaDigit": r"\p{Nd}",
    "javaISOControl": r"\p{Cc}",
    "javaIdeographic": r"\p{Ideographic}",
    "javaLetter": r"\p{L}",
    "javaLetterOrDigit": r"[\p{L}\p{Nd}]",
    "javaLowerCase": r"\p{Lowercase}",
    "javaMirrored": r"\p{Bidi_Mirrored}",
    "javaSpaceChar": r"\p{Z}",
    "javaTitleCase": r"\p{Lt}",
    "javaUpperCase": r"\p{Uppercase}",
    "javaWhitespace": r"(?![\xa0\u2007\u202f])[\p{Z}\t-\r\x1c-\x1f]",
}
_CATEGORY = r"L[ulmtoC]?|M[nce]?|N[dlo]?|Z[slp]?|C[cfosn]?|P[dsecoif]?|S[mcko]?"


def union(*classes: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(span for ranges in classes for span in ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def complement(ranges: Ranges) -> Ranges:
    starts = [0, *(high + 1 for _, high in ranges)]
    ends = [*(low - 1 for low, _ in ranges), sys.maxunicode]
    return tuple((low, high) for low, high in zip(starts, ends, strict=True) if low <= high)


def intersection(one: Ranges, other: Ranges) -> Ranges:
    return complement(union(complement(one), complement(other)))


def of_characters(characters: str) -> Ranges:
    return union((code, code) for code in map(ord, characters))


def _of_pairs(pairs: str) -> Ranges:
    return union(zip(map(ord, pairs[::2]), map(ord, pairs[1::2]), strict=True))


def _has(ranges: Ranges, character: str) -> bool:
    return any(low <= ord(character) <= high for low, high in ranges)


def in_either_case(ranges: Ranges, unicode: bool) -> Ranges:
    """Without the flag `u`, Java ignores the case of ASCII letters only."""
    families = [family for family in _case_families(unicode) if any(_has(ranges, letter) for letter in family)]
    return union(ranges, of_characters("".join(families)))


@cache
def _case_families(unicode: bool) -> list[str]:
    """The sets of letters that differ only in case."""
    families: dict[str, str] = {}
    for letter in map(chr, range(0x1F000 if unicode else 0x80)):
        upper, lower = letter.upper(), letter.lower()
        if upper != lower:
            key = (upper if len(upper) == 1 else letter).lower()[0]
            families[key] = families.get(key, "") + letter
    return list(families.values())


def shorthand(letter: str, unicode: bool) -> Ranges | None:
    r"""The class of `\d`, `\W` and their like; None if the letter names none."""
    if letter.lower() not in _SHORTHANDS:
        return None
    pairs, in_unicode = _SHORTHANDS[letter.lower()]
    ranges = matched_by(in_unicode) if unicode and in_unicode else _of_pairs(pairs)
    return complement(ranges) if letter.isupper() else ranges


def of_property(name: str, unicode: bool, ignores_case: bool) -> Ranges:
    r"""The class of `\p{name}`. Raises ValueError."""
    bare = name.removeprefix("Is")
    if ignores_case and bare in ("Lower", "Upper", "Lu", "Ll", "Lt"):
        name = name.replace(bare, "Alpha" if bare in _POSIX else "LC")
        return of_property(name, unicode, False)
    if bare in _POSIX:
        pairs, in_unicode = _POSIX[bare]
        return matched_by(in_unicode) if unicode or name != bare else _of_pairs(pairs)
    if bare in _NAMED:
        return matched_by(_NAMED[bare])
    is_known_form = name.startswith(("Is", "In")) or "=" in name or re.fullmatch(_CATEGORY, name)
    if not is_known_form or not re.fullmatch(r"[\w =-]+", name):
        raise ValueError(f"there is no character property {name}")
    return matched_by(rf"\p{{{bare}}}")


@cache
def matched_by(pattern: str) -> Ranges:
    """The characters that a pattern of the `regex` package, which has Unicode's tables, matches."""
    import regex

    try:
        runs = regex.finditer(f"(?:{pattern})+", _all_characters())
    except regex.error:
        raise ValueError(f"there is no character property {pattern}") from None
    return tuple((run.start(), run.end() - 1) for run in runs)


@cache
def _all_characters() -> str:
    return array("I", range(sys.maxunicode + 1)).tobytes().decode("utf-32", "surrogatepass")
