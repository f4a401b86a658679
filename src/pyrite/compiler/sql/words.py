"""`split()` with no separator."""

from __future__ import annotations

import operator
from functools import partial
from typing import Any

from pyrite.compiler.sql import terms
from pyrite.compiler.sql.operations import operation
from pyrite.compiler.sql.strings import IS_ASCII, WHITESPACE
from pyrite.compiler.sql.symbols import LENGTH, Scalar, boolean, term_of, texts
from pyrite.compiler.sql.terms import exact

_MAX_COUNTED = 50
_HAS_CONTROL_SPACE = " OR ".join(f"contains({{0}}, chr({ord(space)}))" for space in WHITESPACE if space < " ")
_HAS_WIDE_SPACE = f"regexp_matches({{0}}, '[{WHITESPACE.partition(' ')[2]}]')"
_HAS_OTHER_SPACE = f"{_HAS_CONTROL_SPACE} OR CASE WHEN {IS_ASCII} THEN false ELSE {_HAS_WIDE_SPACE} END"
# The regular expression that finds words is slow, so text with only spaces is cut at those.
_AT_SPACES = "list_filter(string_split({0}, ' '), lambda word: word <> '')"
_WORDS = f"CASE WHEN {_HAS_OTHER_SPACE} THEN regexp_extract_all({{0}}, {{1}}) ELSE {_AT_SPACES} END"


@operation("split", str, type(None))
def _words(value: Any, /, sep: Any = None) -> Any:
    return texts(exact(_WORDS, term_of(value), term_of(f"[^{WHITESPACE}]+"))) if sep is None else NotImplemented


def _compare_count(excess: int, is_more: bool, count: Any, limit: Any) -> Any:
    """Whether there are so many words can be told without making them."""
    is_count = isinstance(count, Scalar) and count.term.template == LENGTH and count.term.args[0].template == _WORDS
    if not is_count or type(limit) is not int or not 0 < limit + excess <= _MAX_COUNTED:
        return NotImplemented
    space, other = f"[{WHITESPACE}]", f"[^{WHITESPACE}]"
    pattern = term_of(f"^{space}*(?:{other}+{space}+){{{limit + excess - 1}}}{other}")
    has_enough = exact("regexp_matches({0}, {1})", count.term.args[0].args[0], pattern)
    return boolean(has_enough if is_more else terms.negation(has_enough))


for _function, _excess, _is_more in [
    (operator.gt, 1, True),
    (operator.ge, 0, True),
    (operator.lt, 0, False),
    (operator.le, 1, False),
]:
    operation(_function, int, int, is_shortcut=True)(partial(_compare_count, _excess, _is_more))
