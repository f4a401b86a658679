"""SQL that reads text by a pattern.

DuckDB's `strptime` accepts more than Java, and reads some of it differently. So it gets only text of a shape on
which the two agree, and the rest goes to the kernel.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile, islice
from typing import NamedTuple

from pyrite.model import types as t
from pyrite.native import zones
from pyrite.native.kernels import row_kernel
from pyrite.native.patterns.parsing import escaped, is_fixed_width, parse, parser_of, rule_of, starts_with_number
from pyrite.native.patterns.syntax import Element, Field, Section
from pyrite.native.sql import let, quote
from pyrite.native.types import typed

_MOST_FORMS = 12
_CENTURY_DAYS = 36_525
_DIGITS = frozenset("0123456789")
_ANYTHING = frozenset(map(chr, range(128)))
_SPECIFIERS = {"y": "%Y", "M": "%m", "L": "%m", "d": "%d", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f"}
_OFFSETS = {1: r"(?:[0-5]\d)?", 2: r"[0-5]\d", 3: r":[0-5]\d"}


class Piece(NamedTuple):
    """One way in which an element may be written."""

    shape: str
    specifier: str
    starts: frozenset[str]
    """The characters that it may start with, in lower case."""
    letter: str = ""
    not_before: frozenset[str] = frozenset()
    """Java would read on, or read differently, if one of these characters came next."""
    is_century_early: bool = False
    """DuckDB reads the two-digit years from 69 on as 1969 to 1999."""
    is_too_fine: bool = False
    """A fraction with more digits than DuckDB reads."""


def parse_sql(text: str, pattern: str, target: t.DataType, zone: str, policy: str = "CORRECTED") -> str:
    """SQL for the date, timestamp or time in `text`. It is NULL where the text does not fit the pattern.

    A date, a time and a timestamp without a zone are taken as written, whatever zone the text names.
    `policy` is the value of spark.sql.legacy.timeParserPolicy. A bad pattern raises Spark's error at once.
    """
    legacy = policy == "LEGACY"
    shape = parser_of(pattern, legacy).shape

    def body(value: str) -> str:
        exact = row_kernel(parse, target, (value, t.STRING), constants=(target, zone, policy, pattern))
        if policy != "EXCEPTION":
            exact = f"CASE WHEN regexp_full_match({value}, {quote(shape)}) THEN {exact} END"
        forms = _forms(pattern, legacy)
        branches = [
            _branch(value, form, target, zone) for form in forms if target == t.TIMESTAMP or not _is_zoned(form)
        ]
        return f"coalesce(CASE {' '.join(branches)} END, {exact})" if branches else exact

    return let(body, text)


def _is_zoned(form: Sequence[Piece]) -> bool:
    return any(piece.letter == "X" for piece in form)


def _branch(value: str, form: Sequence[Piece], target: t.DataType, zone: str) -> str:
    shape, text = "", value
    for piece in form:
        if piece.is_too_fine:
            up_to_micros = quote(rf"^({shape}\d{{6}})\d+")
            text = rf"regexp_replace({value}, {up_to_micros}, '\1')"
        shape += piece.shape
    specifiers = "".join(piece.specifier for piece in form)
    if not any(piece.letter == "y" for piece in form):
        text, specifiers = f"'1970|' || {text}", f"%Y|{specifiers}"
    parsed = f"try_strptime({text}, {quote(specifiers)})"
    if any(piece.is_century_early for piece in form):
        parsed = f"({parsed} + to_hours({_CENTURY_DAYS * 24}))"
    if target != t.TIMESTAMP:
        parsed = typed(parsed, target)
    elif "%z" not in (piece.specifier for piece in form):
        parsed = zones.to_instant(parsed, "UTC" if _is_zoned(form) else zone)
    return f"WHEN regexp_full_match({value}, {quote(shape)}) THEN {parsed}"


@lru_cache(maxsize=256)
def _forms(pattern: str, legacy: bool) -> list[tuple[Piece, ...]]:
    """The ways of writing the whole pattern that DuckDB reads as Java does."""
    elements = parser_of(pattern, legacy).elements
    if len(elements) > 64:
        return []
    forms = map(_settled, islice(_spellings(elements, legacy), _MOST_FORMS))
    return [form for form in forms if form]


def _spellings(elements: Sequence[Element], legacy: bool) -> Iterator[tuple[Piece, ...]]:
    if not elements:
        yield ()
        return
    first, *rest = elements
    if isinstance(first, Section):
        heads = list(islice(_spellings(first.elements, legacy), _MOST_FORMS))
        if heads and all(head and head[0].starts for head in heads):
            starts = frozenset().union(*[head[0].starts for head in heads])
            heads.append((Piece("", "", frozenset(), not_before=starts),))
    elif isinstance(first, Field):
        heads = [(piece,) for piece in _pieces(first, rest, legacy)]
    else:
        heads = [(Piece(escaped(first), first.replace("%", "%%"), frozenset(first[0].lower())),)]
    for tail in _spellings(rest, legacy) if heads else ():
        yield from ((*head, *tail) for head in heads)


def _pieces(field: Field, following: Sequence[Element], legacy: bool) -> list[Piece]:
    letter, width = field
    if letter in "XxZ" and width < 4 and not (legacy and width == 1):
        shape = r"[+-](?:0\d|1[0-7])" + _OFFSETS[2 if letter == "Z" else width]
        offset = Piece(shape, "%z", frozenset("+-"), "X", _DIGITS | {":"})
        return [offset, Piece("Z", "Z", frozenset("z"), "X")] if letter == "X" else [offset]
    if letter == "a" or (letter in "ML" and width > 2):
        specifier = "%p" if letter == "a" else "%b" if width == 3 else "%B"
        letters = frozenset("abcdefghijklmnopqrstuvwxyz")
        return [Piece(rule_of(field, (), False).shape, specifier, letters, letter.replace("L", "M"), letters)]
    if letter == "z" and width < 4 and not following:
        return [Piece(name, name, frozenset(name[0].lower()), "X", _ANYTHING) for name in ("UTC", "GMT")]
    if field == ("y", 2) and not legacy:
        year = Piece(r"(?:[0-5]\d|6[0-8])", "%y", _DIGITS, "y")
        return [year, year._replace(shape=r"(?:69|[7-9]\d)", is_century_early=True)]
    if letter not in _SPECIFIERS:
        return []
    number = _number(field, following, legacy)
    if number and letter == "S" and width > 6 and not legacy:
        return [number, number._replace(shape=rf"\d{{7,{width}}}", is_too_fine=True)]
    return [number] if number else []


def _number(field: Field, following: Sequence[Element], legacy: bool) -> Piece | None:
    letter, width = field
    touches = starts_with_number(following)
    # A closed number ends after its width, even if digits follow.
    is_closed = touches if legacy else is_fixed_width(field)
    if letter == "S":
        shape, is_closed = r"\d{3}" if legacy else rf"\d{{1,{min(width, 6)}}}", False
    elif letter != "y":
        if legacy and touches and width != 2:
            return None
        shape = r"\d\d" if is_closed else r"\d\d?"
    elif width > 4 or (legacy and touches and width != 4):
        return None
    elif legacy:
        # The legacy calendar has other days before 1583.
        shape = r"(?:1[6-9]|[2-9]\d)\d\d"
    else:
        shape, is_closed = r"\d{4}", touches and _has_fixed_digits(following)
    not_before = frozenset() if is_closed else _DIGITS
    return Piece(shape, _SPECIFIERS[letter], _DIGITS | {"-", "+"}, letter.replace("L", "M"), not_before)


def _has_fixed_digits(following: Sequence[Element]) -> bool:
    """Whether all the digits that come next belong to numbers of fixed width, for which a year leaves room."""
    after = next(dropwhile(is_fixed_width, following), " ")
    return isinstance(after, str) and after[0] not in _DIGITS


def _settled(form: tuple[Piece, ...]) -> tuple[Piece, ...] | None:
    """The form, if no piece runs into the next and its fields make one time."""
    letters = [piece.letter for piece in form if piece.letter]
    if not letters or len(set(letters)) < len(letters) or ("H" in letters and {"h", "a"} & set(letters)):
        return None
    if "a" in letters and "h" not in letters:
        return None
    for position, piece in enumerate(form):
        starts = next((later.starts for later in form[position + 1 :] if later.starts), frozenset())
        if piece.not_before & starts:
            return None
    if "a" not in letters:
        # Without AM or PM, Spark reads 12 as midnight and DuckDB as noon.
        return tuple(piece._replace(shape="(?:0[1-9]|1[01])") if piece.letter == "h" else piece for piece in form)
    return form
