"""The formulas of R: `~`, `.`, `+`, `-`, `:`, `*`, `^`, brackets, and 0 or 1 for the intercept."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from pyrite.model.errors import IllegalArgumentException

_TOKEN = re.compile(r"`[^`]+`|(?:[^\W\d]|\.[^\W\d])[\w.]*|\d+|\S")
_NAME = re.compile(r"`.+`|[^\W\d].*|\..+", re.DOTALL)
_MOST_DEPTH = 100
_MOST_TERMS = 1_000_000


class Formula(NamedTuple):
    label: str
    """Empty if there is none."""
    terms: list[list[str]]
    """Each is the columns whose interaction it is."""
    has_intercept: bool


class _Term(NamedTuple):
    factors: tuple[str, ...] | bool
    """Columns; or whether there is an intercept."""
    is_added: bool = True


def parse(text: str, columns: Sequence[str]) -> Formula:
    """`.` stands for those of the `columns` that are not the label."""
    parser = _Parser(text, columns)
    return Formula(parser.label, *_resolved(parser.formula()))


def _resolved(written: Sequence[_Term]) -> tuple[list[list[str]], bool]:
    """What is left after the removals, without repeats, and whether there is an intercept."""
    terms, has_intercept = dict[frozenset[str], list[str]](), True
    for factors, is_added in written:
        if isinstance(factors, bool):
            has_intercept = factors == is_added
        elif is_added:
            terms.setdefault(frozenset(factors), list(factors))
        else:
            terms.pop(frozenset(factors), None)
    return list(terms.values()), has_intercept


class _Parser:
    def __init__(self, text: str, columns: Sequence[str]) -> None:
        self._text = text
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        self._depth = 0
        self.label = self._name() or ""
        self._dot = [_Term((column,)) for column in columns if column != self.label]

    def formula(self) -> list[_Term]:
        self._expect("~", "`~`")
        terms = self._sum()
        self._expect("", "an operator")
        return terms

    def _fault(self, fault: str) -> IllegalArgumentException:
        return IllegalArgumentException(f"The formula {self._text!r} {fault}.")

    def _accept(self, token: str) -> bool:
        if found := self._tokens[-1] == token:
            self._tokens.pop()
        return found

    def _expect(self, token: str, wanted: str) -> None:
        if not self._accept(token):
            raise self._needs(wanted)

    def _needs(self, wanted: str) -> IllegalArgumentException:
        return self._fault(
            f"needs {wanted} " + (f"in place of `{self._tokens[-1]}`" if self._tokens[-1] else "at its end")
        )

    def _name(self) -> str | None:
        return self._tokens.pop().strip("`") if _NAME.fullmatch(self._tokens[-1]) else None

    def _sum(self) -> list[_Term]:
        terms = [] if self._tokens[-1] == "-" else self._chain("*", self._interaction, self._crossed)
        while (is_plus := self._accept("+")) or self._accept("-"):
            more = self._chain("*", self._interaction, self._crossed)
            terms += [term._replace(is_added=term.is_added == is_plus) for term in more]
        return terms

    def _chain(
        self, operator: str, operand: Callable[[], list[_Term]], combine: Callable[..., list[_Term]]
    ) -> list[_Term]:
        terms = operand()
        while self._accept(operator):
            terms = combine(terms, operand())
        return terms

    def _interaction(self) -> list[_Term]:
        return self._chain(":", self._power, self._interacted)

    def _power(self) -> list[_Term]:
        terms = base = self._atom()
        if self._accept("^"):
            if not re.fullmatch("[1-9][0-9]{0,8}", self._tokens[-1]):
                raise self._needs("a power")
            for _ in range(min(int(self._tokens.pop()), len(base)) - 1):
                terms = self._crossed(terms, base)
        return terms

    def _atom(self) -> list[_Term]:
        if (name := self._name()) is not None:
            return [_Term((name,))]
        if self._accept("."):
            return list(self._dot)
        if self._tokens[-1] in ("0", "1"):
            return [_Term(self._tokens.pop() == "1")]
        self._expect("(", "a term")
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise self._fault(f"has brackets more than {_MOST_DEPTH} deep")
        terms = self._sum()
        self._expect(")", "`)`")
        self._depth -= 1
        return terms

    def _crossed(self, lefts: list[_Term], rights: list[_Term]) -> list[_Term]:
        return lefts + rights + self._interacted(lefts, rights)

    def _interacted(self, lefts: list[_Term], rights: list[_Term]) -> list[_Term]:
        sides = [_resolved(terms)[0] for terms in (lefts, rights)]
        if len(sides[0]) * len(sides[1]) > _MOST_TERMS:
            raise self._fault(f"has more than {_MOST_TERMS} terms")
        products = [tuple(dict.fromkeys(left + right)) for left, right in product(*sides)]
        return list(map(_Term, sorted(products, key=len) if self._dot in (lefts, rights) else products))
