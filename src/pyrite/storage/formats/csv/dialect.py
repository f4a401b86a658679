"""How a CSV text is cut into cells."""

from __future__ import annotations

from typing import NamedTuple

from pyrite.storage.formats.line_sink import encoding_of
from pyrite.storage.options import Options

_SEPARATOR_ESCAPES = {"t": "\t", "r": "\r", "b": "\b", "f": "\f", '"': '"', "'": "'", "\\": "\\", "u0000": "\0"}
_STRAY_QUOTE_RULES = ("stop_at_delimiter", "stop_at_closing_quote", "skip_value", "raise_error")


class Dialect(NamedTuple):
    separator: str
    quote: str
    """As in Spark, it is NUL if the user turns quoting off."""
    escapes: tuple[str, ...]
    """What may stand before a quote inside quotes. Of several, the first that suits the file, or else the record."""
    trims_start: bool
    trims_end: bool
    on_stray_quote: str
    multiline: bool | None
    """None lets a cell span lines where that makes its record well formed."""
    line_end: str | None
    comment: str
    encoding: str
    skipped_lines: int
    has_header: bool
    keeps_empty: bool
    """Whether an empty cell is an empty string, as in Hive, and not NULL."""
    is_strict: bool = False
    """Whether text that Spark would garble is refused."""

    @classmethod
    def of(cls, options: Options) -> Dialect:
        """Spark's reading of the options."""
        options.only("unescapedQuoteHandling", *_STRAY_QUOTE_RULES)
        escape = character(options, "escape", "\\")
        options.only("charToEscapeQuoteEscaping", escape, "\0")
        if options.find("lineSep") == "":
            raise options.invalid("lineSep", "it must not be empty.")
        return cls(
            separator_of(options),
            character(options, "quote", '"') or "\0",
            (escape,),
            options.flag("ignoreLeadingWhiteSpace"),
            options.flag("ignoreTrailingWhiteSpace"),
            options.text("unescapedQuoteHandling", _STRAY_QUOTE_RULES[0]).lower(),
            options.flag("multiLine") if "multiLine" in options else None,
            options.find("lineSep"),
            character(options, "comment", ""),
            encoding_of(options),
            options.parsed("skipRows", int, 0),
            options.flag("header"),
            options.flag("keepEmpty"),
        )


def character(options: Options, name: str, default: str) -> str:
    """An option that is one character. NUL, like no character, turns it off."""
    text = options.text(name, default)
    if len(text) > 1:
        raise options.invalid(name, "it must be one character.")
    return text.strip("\0")


def separator_of(options: Options) -> str:
    """It may be spelt with a backslash, as `\\t` is."""
    name = "sep" if "sep" in options else "delimiter"
    rest, separator = options.text(name, ","), ""
    if not rest:
        raise options.invalid(name, "it must not be empty.")
    while "\\" in rest:
        plain, _, rest = rest.partition("\\")
        code = next((code for code in _SEPARATOR_ESCAPES if rest.startswith(code)), None)
        if code is None:
            raise options.invalid(name, "a backslash must be doubled, or be part of \\t, \\r, \\b or \\f.")
        separator, rest = separator + plain + _SEPARATOR_ESCAPES[code], rest.removeprefix(code)
    return separator + rest
