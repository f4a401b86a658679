"""Cuts a record into cells, as Spark's parser does. An empty cell is None, unless it is in quotes."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from pyrite.model import types as t
from pyrite.model.errors import SparkRuntimeException
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import each, quote, sql_lambda
from pyrite.storage.formats.csv.dialect import Dialect

Cells = list[str | None]

BLANKS = "".join(map(chr, range(33)))
_UNIT = "\x1f"


def _all(pattern: str) -> str:
    """`(?:pattern)*+`, which before Python 3.11.5 can keep the text that a last, failed attempt has looked at."""
    return f"(?>(?:{pattern})*)"


class Grammar:
    """The patterns of a dialect with one escape character."""

    def __init__(self, dialect: Dialect, escape: str) -> None:
        self._dialect, self._escape = dialect, escape
        separator, mark, escape = map(re.escape, (dialect.separator, dialect.quote, escape))
        blanks = _all(rf"(?!{separator})[\x00-\x20]")
        plain = f"[^{separator}]*+" if len(dialect.separator) == 1 else _all(f"(?!{separator}).")
        opening = f"{blanks if dialect.trims_start else ''}{mark}"
        if escape == mark:
            body, self._escaped = f"(?:[^{mark}]++|{mark}{mark})*+", re.compile(f"{mark}({mark})")
        elif escape:
            # `re` finds one character ten times as fast as one of two, so it first tries to leap to the next quote.
            body = f"(?>[^{mark}]*+(?<!{escape})|)(?:[^{mark}{escape}]++|{escape}.?)*+"
            self._escaped = re.compile(f"{escape}([{mark}{escape}])")
        else:
            body, self._escaped = f"[^{mark}]*+", re.compile("((?!))")
        end = f"(?={separator}|\\Z)"
        cell = f"(?:{opening}{body}{mark}{blanks}|(?!{opening}){plain})"
        self.is_complete = re.compile(_all(cell + separator) + cell, re.DOTALL).fullmatch
        exact = f"(?:{opening}(?:[^{mark}{escape}]++|{escape}[{mark}{escape}])*+{mark}{blanks}|(?!{opening}){plain})"
        self._is_exact = re.compile(_all(exact + separator) + exact, re.DOTALL).fullmatch
        self.ends_in_quotes = re.compile(_all(cell + separator) + opening + body, re.DOTALL).fullmatch
        stray = f"{opening}{body}{mark}{plain}"
        if dialect.on_stray_quote == "stop_at_closing_quote":
            stray = f"{opening}.*?(?:{mark}{end}|\\Z)"
        choices = f"({opening})({body})(?:{mark}{blanks}{end}|\\Z)|({stray})|({plain})"
        self._find_cells = re.compile(f"{separator}(?:{choices})", re.DOTALL).findall

    def is_exact(self, record: str) -> bool:
        """Like `is_complete`, and no escape in quotes stands before anything that needs none."""
        return bool(self._is_exact(record) if self._escape in record else self.is_complete(record))

    def split(self, record: str) -> Cells:
        # With a separator in front, an empty first cell is matched like any other.
        found = self._find_cells(self._dialect.separator + record)
        trims = self._dialect.trims_start or self._dialect.trims_end
        cells: Cells = []
        for opening, quoted, stray, plain in found:
            if opening:
                cells.append(self._escaped.sub(r"\1", quoted) if self._escape in quoted else quoted)
            elif stray:
                cells.append(self._with_stray_quote(stray))
            else:
                cells.append((_trimmed(plain, self._dialect) if trims else plain) or None)
        return cells

    def _with_stray_quote(self, cell: str) -> str | None:
        dialect = self._dialect
        if dialect.on_stray_quote == "raise_error":
            raise SparkRuntimeException(f"The cell {cell} has a quote that is not escaped.", "MALFORMED_CSV_RECORD")
        if dialect.on_stray_quote == "stop_at_closing_quote":
            return self._escaped.sub(r"\1", cell.partition(dialect.quote)[2].removesuffix(dialect.quote))
        return None if dialect.on_stray_quote == "skip_value" else _trimmed(cell, dialect)


@lru_cache(maxsize=64)
def grammars(dialect: Dialect) -> list[Grammar]:
    return [Grammar(dialect, escape) for escape in dialect.escapes]


def _trimmed(cell: str, dialect: Dialect) -> str:
    cell = cell.lstrip(BLANKS) if dialect.trims_start else cell
    return cell.rstrip(BLANKS) if dialect.trims_end else cell


def split_record(dialect: Dialect, record: str) -> Cells:
    if dialect.quote not in record:
        return [_trimmed(cell, dialect) or None for cell in record.split(dialect.separator)]
    choices = grammars(dialect)
    if len(choices) == 1 or not ("\\" in record or 2 * dialect.quote in record):
        return choices[0].split(record)
    return next((grammar for grammar in choices if grammar.is_complete(record)), choices[0]).split(record)


def cells_sql(record: str, dialect: Dialect) -> str:
    """`split_record` as SQL. Only a record with an escape or a stray quote goes to Python."""

    def cell(text: str) -> str:
        for function, applies in (("ltrim", dialect.trims_start), ("rtrim", dialect.trims_end)):
            text = f"{function}({text}, {quote(BLANKS[1:])})" if applies else text
        return text if dialect.keeps_empty else f"nullif({text}, '')"

    unquoted = each(f"string_split({record}, {quote(dialect.separator)})", cell)
    quoted = row_kernel(split_record, t.ArrayType(t.STRING), (record, t.STRING), constants=[dialect])
    branches = [f"WHEN NOT contains({record}, {quote(dialect.quote)}) THEN {unquoted}"]
    if len(dialect.separator) == 1 and not (dialect.trims_start or dialect.trims_end):
        branches.append(_simply_quoted(record, dialect, cell))
    return f"CASE {' '.join(branches)} ELSE {quoted} END"


def _simply_quoted(record: str, dialect: Dialect, cell: Callable[[str], str]) -> str:
    """A branch for records whose quoted cells are not empty and have no escape: every other piece is in quotes."""

    def codes(*characters: str) -> str:
        return "".join(f"\\x{{{ord(character):x}}}" for character in characters if character)

    mark, separator = codes(dialect.quote), codes(dialect.separator)
    one = f"(?:{mark}[^{codes(dialect.quote, _UNIT, *dialect.escapes)}]+{mark}|[^{mark}{separator}{codes(_UNIT)}]*)"

    def marked(piece: str, number: str) -> str:
        return (
            f"CASE WHEN {number} % 2 = 1 THEN replace({piece}, {quote(dialect.separator)}, '{_UNIT}') ELSE {piece} END"
        )

    pieces = f"list_transform(string_split({record}, {quote(dialect.quote)}), {sql_lambda(marked, 2)})"
    cells = each(f"string_split(list_aggregate({pieces}, 'string_agg', ''), '{_UNIT}')", cell)
    return f"WHEN regexp_full_match({record}, '{one}(?:{separator}{one})*') THEN {cells}"
