"""SQL that writes dates and times by a pattern. Unusual years and fields go to the kernel."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby

from pyrite.model import datetimes
from pyrite.model import types as t
from pyrite.native import zones
from pyrite.native.kernels import distinct_kernel, row_kernel
from pyrite.native.patterns.names import names_of
from pyrite.native.patterns.printing import format_value, printed_elements, zone_text
from pyrite.native.patterns.syntax import ZONE_LETTERS, Field
from pyrite.native.sql import bound, let, quote

_SPECIFIERS = {
    "y": ("%Y", "%y", "%Y", "%Y"),
    "M": ("%-m", "%m", "%b", "%B"),
    "L": ("%-m", "%m", "%b", "%B"),
    "d": ("%-d", "%d"),
    "D": ("%-j", None, "%j"),
    "E": ("%a", "%a", "%a", "%A"),
    "a": ("%p",),
    "H": ("%-H", "%H"),
    "h": ("%-I", "%I"),
    "m": ("%-M", "%M"),
    "s": ("%-S", "%S"),
    "S": (None, None, "%g"),
    "u": ("%u",),
}
_NUMBERS = {
    "y": "year({0})",
    "D": "dayofyear({0})",
    "G": "era({0})",
    "Q": "quarter({0})",
    "q": "quarter({0})",
    "K": "hour({0}) % 12",
    "k": "(hour({0}) + 23) % 24 + 1",
}
# For patterns from a column: the fields that are computed for each row, whichever of them its pattern has.
_COMMON = (
    "%Y",
    "%y",
    "%-m",
    "%m",
    "%b",
    "%B",
    "%-d",
    "%d",
    "%a",
    "%A",
    "%p",
    "%-H",
    "%H",
    "%-I",
    "%I",
    "%M",
    "%S",
    "%g",
)
_USUAL = "{0} >= TIMESTAMP '1583-01-01' AND {0} < TIMESTAMP '10000-01-01'"


def format_sql(value: str, kind: t.DataType, pattern: str, zone: str, policy: str = "CORRECTED") -> str:
    """SQL for the text of `value`, a date, a timestamp or a time.

    `policy` is the value of spark.sql.legacy.timeParserPolicy. A bad pattern raises Spark's error at once.
    """
    legacy = policy == "LEGACY"
    elements = printed_elements(pattern, kind, legacy)

    def with_local(original: str, local: str) -> str:
        exact = row_kernel(format_value, t.STRING, (original, kind), constants=(kind, zone, legacy, pattern))
        parts: list[str | None] = []
        for is_plain, run in groupby(elements, lambda element: _specifier(element) is not None):
            if is_plain:
                parts.append(f"strftime({local}, {quote(''.join(filter(None, map(_specifier, run))))})")
            else:
                parts += [_field_sql(field, original, local, zone, legacy) for field in run if isinstance(field, Field)]
        if not parts or None in parts:
            return exact
        return f"coalesce(CASE WHEN {_USUAL.format(local)} THEN {' || '.join(filter(None, parts))} END, {exact})"

    return _with_local(with_local, value, kind, zone)


def format_each_sql(value: str, kind: t.DataType, pattern: str, zone: str, policy: str) -> str:
    """Like `format_sql`, where `pattern` is SQL that is cheap to repeat. `strftime` takes only constants."""
    legacy = policy == "LEGACY"

    def with_local(original: str, local: str) -> str:
        def laid_out(fields: str) -> str:
            layout = distinct_kernel(_layout, t.STRING, (pattern, t.STRING), constants=(kind, legacy))
            return f"format({layout}, {', '.join(f'{fields}[{n + 1}]' for n in range(len(_COMMON)))})"

        usual = bound(laid_out, f"string_split(strftime({local}, '{' '.join(_COMMON)}'), ' ')")
        exact = row_kernel(
            format_value, t.STRING, (pattern, t.STRING), (original, kind), constants=(kind, zone, legacy)
        )
        return f"coalesce(CASE WHEN {_USUAL.format(local)} THEN {usual} END, {exact})"

    return _with_local(with_local, value, kind, zone)


def _layout(kind: t.DataType, legacy: bool, pattern: str) -> str | None:
    """For DuckDB's `format`. None if the pattern has a field that is not common."""
    pieces = []
    for element in printed_elements(pattern, kind, legacy):
        if isinstance(element, str):
            pieces.append(element.replace("{", "{{").replace("}", "}}"))
        elif (specifier := _specifier(element)) in _COMMON:
            pieces.append(f"{{{_COMMON.index(specifier)}}}")
        else:
            return None
    return "".join(pieces)


def _with_local(text: Callable[[str, str], str], value: str, kind: t.DataType, zone: str) -> str:
    """`text` gets the value, and its wall-clock time."""

    def body(original: str) -> str:
        if isinstance(kind, t.TimestampType):
            local = zones.to_local(original, zone)
        else:
            local = f"(DATE '1970-01-01' + {original})" if isinstance(kind, t.TimeType) else original
        return let(lambda cheap: text(original, cheap), local)

    return let(body, value)


def _specifier(element: str | Field) -> str | None:
    if isinstance(element, str):
        return element.replace("%", "%%")
    by_width = _SPECIFIERS.get(element.letter, ())
    return by_width[element.width - 1] if element.width <= len(by_width) else None


def _field_sql(field: Field, instant: str, local: str, zone: str, legacy: bool) -> str | None:
    """For the fields that `strftime` lacks. The SQL is NULL for a value that it can't write."""
    letter, width = field
    if letter in ZONE_LETTERS:
        return _zone_sql(field, instant, local, zone, legacy)
    if letter == "S" and not legacy:
        return f"rpad(strftime({local}, '%f'), {width}, '0')"
    if letter not in _NUMBERS or legacy:
        return None
    number = _NUMBERS[letter].format(local)
    if field.is_number:
        return f"printf('%0{width}d', {number})"
    return f"CASE {number} {' '.join(f'WHEN {n} THEN {quote(name)}' for n, name in names_of(field).items())} END"


def _zone_sql(field: Field, instant: str, local: str, zone: str, legacy: bool) -> str:
    """Picks the text by the offset, among those that the zone has had of late."""
    samples = [datetimes.days_of(year, month, 15) * datetimes.DAY for year in (2018, 2025) for month in (1, 7)]
    texts = {datetimes.to_local(sample, zone) - sample: zone_text(field, zone, sample, legacy) for sample in samples}
    branches = " ".join(f"WHEN {offset} THEN {quote(text)}" for offset, text in texts.items())
    return f"CASE epoch_us({local}) - epoch_us({instant}) {branches} END"
