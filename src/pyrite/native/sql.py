"""Building blocks for DuckDB SQL text.

Users' text enters SQL only through `quote` and `identifier`. Two comments mark what DuckDB's text does not show:
`ONCE` an expression that must not be repeated, and `RAISES` one that can fail. A literal that happens to look
like a mark only makes the code more cautious.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable

from pyrite.model.tree import new_id

ONCE = "/*once*/"
RAISES = "/*raises*/"
ERROR_TAG = "pyrite-error:"

# Up to this length, repeating an expression costs less than binding it.
_SHORT = 160
_SHORT_WITHOUT_CALLS = 800
_FEW_LAMBDAS = 3
# A kernel is marked only because it is costly.
_VOLATILE = re.compile(rf"{re.escape(ONCE)}(?!({re.escape(RAISES)})?kernel_)")
_CALL = re.compile(r"\w\(|CASE")
_TOKEN_START, _TOKEN_END = "\x01", "\x02"
_TOKEN = re.compile(f"{_TOKEN_START}[^{_TOKEN_END}]*{_TOKEN_END}")
_PLAIN = re.compile(rf"[\w.]+|\(?-?[\w.]+\)?::\w+|'[^']{{0,40}}'|{_TOKEN.pattern}")


def quote(text: str) -> str:
    """A string literal."""
    literal = "'" + text.replace("'", "''") + "'"
    if _TOKEN_START in text:
        return "(" + literal.replace(_TOKEN_START, "' || chr(1) || '") + ")"
    return literal


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def fail(condition: str, *message: str) -> str:
    """An expression that raises Spark's error `condition`. The message is the concatenation of SQL expressions."""
    return f"error(concat('{ERROR_TAG}{condition}:', {', '.join(message)}))"


def can_raise(sql: str) -> bool:
    return "error(" in sql or RAISES in sql


def is_plain(sql: str) -> bool:
    """Whether it is only a column, a variable or a short literal."""
    return _PLAIN.fullmatch(sql) is not None


def is_repeatable(sql: str) -> bool:
    is_cheap = len(sql) <= _SHORT or (len(sql) <= _SHORT_WITHOUT_CALLS and not _CALL.search(sql))
    return is_cheap and ONCE not in sql and "SELECT " not in sql


def let(body: Callable[..., str], *values: str) -> str:
    """`body(*values)`, where each value is computed once however often the body uses it.

    A value that is used once, or is cheap, is written in place, so `CASE` stays lazy. The others are bound
    through a lambda and computed first. So are values inside `TRY`, whose errors must not be swallowed.
    """
    if all(map(is_plain, values)):
        return body(*values)
    tokens = [v if is_plain(v) else f"{_TOKEN_START}{new_id()}{RAISES * can_raise(v)}{_TOKEN_END}" for v in values]
    sql = body(*tokens)
    uses = Counter(_TOKEN.findall(sql))
    pending = {token: value for token, value in zip(tokens, values, strict=True) if token != value and token in uses}
    tries, loops = "TRY(" in sql, "lambda " in sql
    bound = {
        token for token, value in pending.items() if tries or (not is_repeatable(value) and (loops or uses[token] > 1))
    }
    if bound and not tries and not loops and _is_better_repeated(pending, bound):
        bound = set()
    if bound:
        # DuckDB allows no subquery inside a lambda.
        bound |= {token for token, value in pending.items() if "SELECT " in value}
    variables = {token: variable() for token in pending if token in bound}
    written = pending | variables
    sql = _TOKEN.sub(lambda token: written.get(token[0], token[0]), sql)
    if not variables:
        return sql
    return f"invoke(lambda {', '.join(variables.values())}: {sql}, {', '.join(pending[t] for t in variables)})"


def _is_better_repeated(values: dict[str, str], bound: set[str]) -> bool:
    """DuckDB's planning time doubles with each lambda in another's body, so a smaller value is repeated instead."""
    inside = max((value for token, value in values.items() if token not in bound), key=len, default="")
    if inside.count("lambda ") < _FEW_LAMBDAS:
        return False
    return all(len(values[token]) < len(inside) and not _VOLATILE.search(values[token]) for token in bound)


def bound(body: Callable[..., str], *values: str) -> str:
    """Like `let`, but each value is always computed first. For values that a loop reads at each step."""
    names = [variable() for _ in values]
    return f"invoke(lambda {', '.join(names)}: {body(*names)}, {', '.join(values)})"


def variable() -> str:
    return f"v{new_id()}"


def sql_lambda(body: Callable[..., str], parameters: int = 1, indexed: bool = False) -> str:
    """A DuckDB lambda with fresh parameter names, for `list_transform` and its like.

    If `indexed`, the body also gets the element's position. That costs time, so it is declared only if it is used.
    """
    names = [variable() for _ in range(parameters + indexed)]
    sql = body(*names)
    declared = names if names[-1] in sql else names[:parameters]
    return f"lambda {', '.join(declared)}: {sql}"


def each(items: str, body: Callable[[str], str]) -> str:
    """The list `items`, with `body` applied to each element."""
    return f"list_transform({items}, {sql_lambda(body)})"


def trimmed(function: str, text: str, characters: str) -> str:
    """DuckDB's `trim`, `ltrim` or `rtrim`. Those make a set of the characters anew for each row."""
    run = "[" + "".join(rf"\x{{{ord(character):X}}}" for character in characters) + "]+"
    for pattern in {"ltrim": [f"^{run}"], "rtrim": [f"{run}$"], "trim": [f"^{run}", f"{run}$"]}[function]:
        text = f"regexp_replace({text}, '{pattern}', '')"
    return text


def unless_null(values: Iterable[str], sql: str) -> str:
    """`sql`, or NULL if any of `values` is."""
    return f"CASE WHEN {' AND '.join(f'{value} IS NOT NULL' for value in values)} THEN {sql} END"


def or_else(attempt: str, value: str, otherwise: str) -> str:
    """`attempt`; but where that is NULL and `value` is not, `otherwise`."""
    return f"coalesce({attempt}, {unless_null([value], otherwise)})"
