"""Rows as CSV text."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pyrite.model import types as t
from pyrite.native.casts import to_text
from pyrite.native.sql import let, quote, trimmed
from pyrite.storage.formats.csv.dialect import character, separator_of
from pyrite.storage.formats.csv.tokens import BLANKS
from pyrite.storage.formats.csv.values import pattern_of
from pyrite.storage.options import Options

# All that numbers, booleans and dates are spelt with.
_PLAIN_CHARACTERS = re.compile(r"[\w.+-]")


class Printer:
    def __init__(self, options: Options, trims: bool) -> None:
        """`trims` is the default of the options that drop leading and trailing blanks."""
        options.only("locale", "en-US", "en", "en_US", "US")
        self._options = options
        self._separator = separator_of(options)
        self._quote = character(options, "quote", '"') or "\0"
        self._escape = character(options, "escape", "\\")
        doubled = self._escape if self._escape != self._quote else ""
        self._escape_escape = character(options, "charToEscapeQuoteEscaping", doubled)
        self._quotes_all = options.flag("quoteAll")
        self._empty = options.text("emptyValue", '""')
        if self._quotes_all and self._empty != '""':
            self._empty = f"{self._quote}{self._empty}{self._quote}"
        flags = {"ltrim": "ignoreLeadingWhiteSpace", "rtrim": "ignoreTrailingWhiteSpace"}
        self._trims = [function for function, name in flags.items() if options.flag(name, trims)]

    def line(self, kinds: Sequence[t.DataType], values: Sequence[str]) -> str:
        cells = [self._cell(value, kind, n == 0) for n, (value, kind) in enumerate(zip(values, kinds, strict=True))]
        return f"concat({f', {quote(self._separator)}, '.join(cells) or 'NULL'})"

    def _cell(self, value: str, kind: t.DataType, is_first: bool) -> str:
        options = self._options
        pattern = pattern_of(kind, options)
        if pattern or kind in (t.TIMESTAMP, t.TIMESTAMP_NTZ):
            from pyrite.storage.formats.json.settings import time_formats

            text = time_formats(options).format_sql(value, kind)
        else:
            text = to_text(value, kind, options.zone, for_show=kind == t.BINARY, exponents=True)
        is_plain = isinstance(kind, t.NumericType | t.BooleanType | t.DateType) and not pattern
        if not is_plain or self._quotes_all or _PLAIN_CHARACTERS.search(self._separator + self._quote):
            for function in self._trims:
                text = trimmed(function, text, BLANKS[1:])
            text = let(lambda plain: self._quoted(plain, is_first), text)
        null = options.text("nullValue", "")
        null = f"{self._quote}{null}{self._quote}" if self._quotes_all or self._separator in null else null
        return f"coalesce({text}, {quote(null)})" if null else text

    def _quoted(self, text: str, is_first: bool) -> str:
        options, mark = self._options, quote(self._quote)
        escaped = text
        for special, escape in ((self._escape, self._escape_escape), (self._quote, self._escape)):
            if special and escape:
                escaped = f"replace({escaped}, {quote(special)}, {quote(escape + special)})"
        specials = {self._separator, "\n", "\r", options.text("lineSep", "\n")}
        specials |= {self._quote} if options.flag("escapeQuotes", True) else set()
        tests = [f"contains({text}, {quote(special)})" for special in sorted(specials)]
        starts = {self._quote, character(options, "comment", "#") if is_first else ""} - specials - {""}
        tests += [f"starts_with({text}, {quote(start)})" for start in sorted(starts)]
        # A line of nothing but blanks would be skipped by readers.
        tests += [f"(starts_with({text}, ' ') AND trim({text}) = '')"] if is_first else []
        needs_quotes = "true" if self._quotes_all else " OR ".join(tests)
        empty = quote(self._empty)
        return (
            f"CASE WHEN {text} = '' THEN {empty} WHEN {needs_quotes} THEN {mark} || {escaped} || {mark} ELSE {text} END"
        )
