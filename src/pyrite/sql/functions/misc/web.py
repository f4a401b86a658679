"""URLs."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.native.sql import bound, quote
from pyrite.planner.functions import Apply, define, optional, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, given
from pyrite.sql.functions.strings.lowering import in_python, in_python_or_null, in_python_unless_try

__all__ = ["parse_url", "try_parse_url", "try_url_decode", "url_decode", "url_encode"]

# Most URLs have this form, in which the parts are simply what lies between their delimiters.
_CHARACTER = r"(?:[-\w.!~*'():@&=+$,;/?]|%[0-9a-fA-F]{2})"
_ORDINARY = (
    r"[a-zA-Z][-+.a-zA-Z0-9]*://(?:[a-zA-Z0-9]+(?:-+[a-zA-Z0-9]+)*\.)*[a-zA-Z][a-zA-Z0-9]*(?:-+[a-zA-Z0-9]+)*"
    rf"(?::\d{{1,9}})?(?:[/?]{_CHARACTER}*)?(?:#{_CHARACTER}*)?"
)


def _after(text: str, delimiter: str) -> str:
    return bound(lambda it: f"substr({it}, nullif(instr({it}, {quote(delimiter)}), 0) + {len(delimiter)})", text)


def _before(text: str, delimiter: str) -> str:
    return f"split_part({text}, '{delimiter}', 1)"


def _ordinary_part(url: str, part: str | None) -> str | None:
    located = _before(url, "#")
    authority = f"split_part({_before(located, '?')}, '/', 3)"
    file = f"regexp_replace({located}, '^[^/]*//[^/?]*', '')"
    return {
        "PROTOCOL": _before(url, ":"),
        "AUTHORITY": authority,
        "HOST": _before(authority, ":"),
        "FILE": file,
        "PATH": _before(file, "?"),
        "QUERY": _after(located, "?"),
        "REF": _after(url, "#"),
    }.get(part or "")


def _parse_url(call: Apply, url: str, *others: str) -> str:
    from pyrite.sql.functions.misc.uri import part_of

    exact = (in_python if call.ansi and not call.is_try else in_python_or_null)(part_of, call, url, *others)
    fast = _ordinary_part(url, call.known(1))
    if len(others) == 2:
        key = call.known(2) or ""
        is_simple = call.known(1) == "QUERY" and key.replace("-", "_").isidentifier()
        fast = _before(_after(f"'&' || {fast}", f"&{key}="), "&") if is_simple else None
    if fast is None:
        return exact
    return f"CASE WHEN regexp_full_match({url}, {quote(_ORDINARY)}) THEN {fast} ELSE {exact} END"


def _url_decode(call: Apply, text: str) -> str:
    from pyrite.sql.functions.misc.uri import decoded

    is_well_formed = f"regexp_full_match({text}, '(?:[^%]|%[0-9a-fA-F]{{2}})*')"
    fast = f"CASE WHEN {is_well_formed} THEN TRY(url_decode(replace({text}, '+', ' '))) END"
    return f"coalesce({fast}, {in_python_unless_try(decoded, call, text)})"


for _prefix in ("", "try_"):
    _takes = [t.STRING, t.STRING, optional(t.STRING)]
    define(_prefix + "parse_url", takes=_takes, returns=t.STRING, duckdb=_parse_url, nullable=True)
    define(_prefix + "url_decode", takes=[t.STRING], returns=t.STRING, duckdb=_url_decode, nullable=True)


def parse_url(url: ColumnOrName, partToExtract: ColumnOrName, key: ColumnOrName | None = None) -> Column:
    """A URL's PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF; with `key`, one value of its QUERY."""
    return call("parse_url", url, partToExtract, *given(key))


def try_parse_url(url: ColumnOrName, partToExtract: ColumnOrName, key: ColumnOrName | None = None) -> Column:
    """Like `parse_url`, but NULL for an invalid URL."""
    return call("try_parse_url", url, partToExtract, *given(key))


@scalar(
    takes=[t.STRING],
    returns=t.STRING,
    duckdb="replace(replace(replace(url_encode({0}), '%20', '+'), '%2A', '*'), '~', '%7E')",
    nullable=True,
)
def url_encode(str: ColumnOrName) -> Column:
    """The string as a form sends it: + for a blank, and % escapes for all but letters, digits and `-_.*`."""
    return call("url_encode", str)


def url_decode(str: ColumnOrName) -> Column:
    """The string that `url_encode` was given."""
    return call("url_decode", str)


def try_url_decode(str: ColumnOrName) -> Column:
    """Like `url_decode`, but NULL for a malformed escape."""
    return call("try_url_decode", str)
