"""Plans and queries as text."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pyrite.model import types as t
from pyrite.model.expressions import Attribute, Expr, Literal, SortOrder
from pyrite.model.tree import Node
from pyrite.native.casts.to_text import literal_text
from pyrite.planner import plans as p
from pyrite.planner import syntax as s
from pyrite.planner.analyzer.naming import shown
from pyrite.planner.queries import Query
from pyrite.storage.source import Source

_MAX_ITEMS = 25
_SPELLINGS = {"not": "!", "isnull": "isNull", "isnotnull": "isNotNull", "isnan": "isNaN"}
_BOOKKEEPING = (
    "positions",
    "extra",
    "hides",
    "opaque",
    "operator",
    "id",
    "is_row_wise",
    "is_stable",
    "small",
    "sorted",
    "order_position",
)

_notes: ContextVar[dict[str, list[str]] | None] = ContextVar("notes", default=None)


def note(title: str, text: str) -> None:
    """For a rule: have `explain` show `text` under `title`. When a query is run, it does nothing."""
    if (notes := _notes.get()) is not None:
        notes.setdefault(title, []).append(text)


@contextmanager
def taking_notes() -> Iterator[dict[str, list[str]]]:
    notes: dict[str, list[str]] = {}
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)


def tree_text(root: Node, max_lines: int | None = None) -> str:
    lines: list[str] = []
    unvisited = [(root, "", "")]
    while unvisited and len(lines) != max_lines:
        node, lead, indent = unvisited.pop()
        lines.append(lead + node_text(node))
        below: list[Node] = [part for part in node.parts(Node) if isinstance(part, p.Plan | Query)]
        below += [subquery.plan for subquery in node.subqueries] if isinstance(node, p.Plan) else []
        for position, child in enumerate(reversed(below)):
            unvisited.append((child, indent + (":- " if position else "+- "), indent + (":  " if position else "   ")))
    return "\n".join([*lines, "…"] if unvisited else lines)


def node_text(node: Node) -> str:
    return " ".join([type(node).__name__, *_details(node)])


def _details(node: Node) -> Iterator[str]:
    describe = shown if isinstance(node, p.Plan) else written
    for name in node._fields:
        value = getattr(node, name)
        is_input = isinstance(value[0] if type(value) is tuple and value else value, p.Plan | Query)
        if is_input or value in (None, (), False, []) or (name in _BOOKKEEPING and not isinstance(value, str)):
            continue
        yield name if value is True else _value(value, describe)


def _value(value: Any, describe: Any) -> str:
    if isinstance(value, Expr):
        return describe(value)
    if isinstance(value, Source):
        return value.describe()
    if not isinstance(value, tuple | list):
        return str(value)
    items = [_value(item, describe) for item in value[:_MAX_ITEMS]]
    return f"[{', '.join(items)}{', …' * (len(value) > _MAX_ITEMS)}]"


def _window(window: s.WindowOf) -> str:
    def bound(offset: Expr | None, side: str) -> str:
        text = f"UNBOUNDED {side}" if offset is None else written(offset)
        return "CURRENT ROW" if text == "0" else text

    keys = {"PARTITION BY": window.partition, "ORDER BY": window.order}
    clauses = [f"{words} {', '.join([written(key) for key in items])}" for words, items in keys.items() if items]
    if frame := window.frame:
        unit = "ROWS" if frame.by_rows else "RANGE"
        clauses.append(f"{unit} BETWEEN {bound(frame.start, 'PRECEDING')} AND {bound(frame.end, 'FOLLOWING')}")
    return window.name or " ".join(clauses)


def written(expr: Expr) -> str:
    """An expression that is not yet resolved, as a `Column` prints it."""
    match expr:
        case s.Name(path):
            return ".".join(t.quote_name(part) if "." in part else part for part in path)
        case s.FrameColumn(column, _, fields):
            return ".".join((column.name, *fields))
        case Attribute():
            return expr.name
        case Literal(str(text)):
            return "'" + text.replace("'", "\\'") + "'"
        case Literal():
            return literal_text(expr.value, expr.type, "UTC")
        case s.Call("when", args):
            texts = [written(arg) for arg in args]
            branches = "".join(
                f"WHEN {test} THEN {value} " for test, value in zip(texts[::2], texts[1::2], strict=False)
            )
            return f"CASE {branches}{f'ELSE {texts[-1]} ' * (len(texts) % 2)}END"
        case s.Call(function, args):
            name = function.lstrip("$") if isinstance(function, str) else function.name
            name = _SPELLINGS.get(name, name)
            return f"{name}({'DISTINCT ' * expr.distinct}{', '.join([written(arg) for arg in args])})"
        case s.As(child, names):
            return f"{written(child)} AS {names[0] if len(names) == 1 else '(' + ', '.join(names) + ')'}"
        case s.CastTo(child, target, is_try):
            return f"{'TRY_' * is_try}CAST({written(child)} AS {t.sql_name(target)})"
        case s.Subscript(child, index):
            return f"{written(child)}[{written(index)}]"
        case s.Star(qualifier):
            return ".".join((*qualifier, "*"))
        case s.Over(function, window):
            return f"{written(function)} OVER ({_window(window)})"
        case SortOrder():
            return f"{written(expr.child)} {expr.direction}"
        case s.Ordinal(position):
            return str(position)
        case s.TypedText(text, target):
            return f"{t.sql_name(target)} {text!r}"
    return f"{type(expr).__name__.removesuffix('Of').lower()}({', '.join([written(c) for c in expr.children])})"
