"""The grammar of approximate queries and their samples. `pyrite.approx` gives it its meaning."""

from __future__ import annotations

from pyrite.planner import queries as q
from pyrite.planner.parser.base import BaseParser
from pyrite.planner.parser.lexer import Kind
from pyrite.planner.statements import LibraryCommand

_SECONDS = {"MILLISECOND": 0.001, "SECOND": 1, "MINUTE": 60}


def bound(parser: BaseParser) -> q.LibraryClause:
    """`ERROR WITHIN 5%` or `WITHIN 2 SECONDS`, and perhaps `AT CONFIDENCE 95%`. It has no input yet."""
    if parser.accept("ERROR", "WITHIN"):
        limits = {"error": _share(parser)}
    else:
        parser.expect("WITHIN")
        count, unit = _number(parser), parser.token.key.removesuffix("S")
        if unit not in _SECONDS:
            raise parser.unexpected("MILLISECONDS, SECONDS or MINUTES")
        parser.advance()
        limits = {"seconds": count * _SECONDS[unit]}
    if parser.accept("AT", "CONFIDENCE"):
        limits["confidence"] = _share(parser)
    if parser.at_bound():
        raise parser.error("A query has a bound on its error or on its time, not both.", "PARSE_SYNTAX_ERROR")
    return q.bounded(q.NoTable(), **limits)


def _number(parser: BaseParser) -> float:
    if parser.token.kind is not Kind.NUMBER or parser.token.text[-1].isalpha():
        raise parser.unexpected("a number")
    return float(parser.advance().text)


def _share(parser: BaseParser) -> float:
    number = _number(parser)
    if not parser.accept_any("%", "PERCENT"):
        raise parser.unexpected("%")
    return number / 100


def sample_command(parser: BaseParser) -> LibraryCommand | None:
    """None for a statement of another kind."""
    if parser.accept("SHOW", "SAMPLES"):
        return _command("show", path=parser.path() if parser.accept("ON") else None)
    if parser.accept("DROP", "SAMPLE"):
        return _command("drop", if_exists=parser.accept("IF", "EXISTS"), name=parser.name())
    if not parser.accept("CREATE"):
        return None
    replaces = parser.accept("OR", "REPLACE")
    is_temporary = parser.accept_any("TEMPORARY", "TEMP") is not None
    if not parser.accept("SAMPLE"):
        return None
    if_absent = not replaces and parser.accept("IF", "NOT", "EXISTS")
    name = parser.name()
    parser.expect("ON")
    path = parser.path()
    by = parser.names() if parser.accept("STRATIFIED", "BY") else ()
    share = rows = None
    if parser.accept("SIZE"):
        if parser.peek().key == "ROWS":
            rows = parser.integer()
            parser.advance()
        else:
            share = _share(parser)
    flags = {"replaces": replaces, "is_temporary": is_temporary, "if_absent": if_absent}
    return _command("create", name=name, path=path, by=by, share=share, rows=rows, **flags)


def _command(action: str, /, **arguments: object) -> LibraryCommand:
    return LibraryCommand(f"pyrite.approx.commands:{action}", arguments)
