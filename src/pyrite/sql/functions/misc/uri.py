"""URIs as Java reads them (RFC 2396), which is stricter than `urllib`."""

from __future__ import annotations

import re
from ipaddress import IPv6Address
from urllib.parse import unquote_plus

from pyrite.model.errors import IllegalArgumentException
from pyrite.sql.functions.strings.java_regex import matching

# Characters beyond ASCII need no escape, but for blanks and controls.
_VISIBLE = r"[^\x00-\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"


def _run_of(punctuation: str) -> str:
    return rf"(?:[-\w.!~*'(){punctuation}]|%[0-9a-fA-F]{{2}}|{_VISIBLE})"


_ANY = _run_of(r";/?:@&=+$,\[\]")
_LABEL = "[a-zA-Z0-9](?:[-a-zA-Z0-9]*[a-zA-Z0-9])?"
_OCTET = "0*(?:25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])"
_PARTS = re.compile(
    r"(?:(?P<PROTOCOL>[a-zA-Z][-+.a-zA-Z0-9]*):|(?![^/?#]*:))"
    rf"(?:(?(PROTOCOL)(?=/))(?://(?P<AUTHORITY>[^/?#]++)|//(?=.)|(?!//))"
    rf"(?P<PATH>{_run_of(':@&=+$,;/')}*+)(?:\?(?P<QUERY>{_ANY}*+))?|(?(PROTOCOL)(?!/){_ANY}++|(?!)))"
    rf"(?:#(?P<REF>{_ANY}*+))?",
    re.ASCII,
)
_SERVER = re.compile(
    rf"(?:(?P<USERINFO>{_run_of(';:&=+$,')}*+)@)?"
    rf"(?P<HOST>\[(?P<address>[^]]+)\]|{_OCTET}(?:\.{_OCTET}){{3}}|(?:(?:{_LABEL}\.)+(?=[a-zA-Z]))?{_LABEL}\.?)"
    r"(?::(?P<port>[0-9]*))?",
    re.ASCII,
)
_REGISTRY = re.compile(_run_of("$,;:@&=+") + "++", re.ASCII)


def _server(authority: str) -> dict[str, str | None]:
    """An authority that is no host name, such as one with an underscore, is valid but has no parts."""
    server = _SERVER.fullmatch(authority)
    if server and int(server["port"] or 0) < 2**31:
        if server["address"]:
            IPv6Address(server["address"])
        return {"HOST": server["HOST"], "USERINFO": server["USERINFO"]}
    if not _REGISTRY.fullmatch(authority):
        raise ValueError(authority)
    return {}


def _parts(url: str) -> dict[str, str | None]:
    match = _PARTS.fullmatch(url)
    if match is None:
        raise ValueError(url)
    file = match["PATH"] if match["QUERY"] is None else f"{match['PATH']}?{match['QUERY']}"
    return {**match.groupdict(), "FILE": file, **(_server(match["AUTHORITY"]) if match["AUTHORITY"] else {})}


def part_of(url: str, part: str, key: str | None = None) -> str | None:
    if key is not None and part != "QUERY":
        return None
    try:
        value = _parts(url).get(part)
    except ValueError:
        message = f"{url!r} is not a valid URL. `try_parse_url` gives NULL for such values."
        raise IllegalArgumentException(message, "INVALID_URL") from None
    if key is None or value is None:
        return value
    # As in Spark, the key is a regular expression.
    return next(iter(matching.extract_all(value, f"(&|^){key}=([^&]*)", 2)), None)


def decoded(text: str) -> str:
    if re.search("%(?![0-9a-fA-F]{2})", text):
        message = f"{text!r} has a % without two hexadecimal digits. `try_url_decode` gives NULL for such values."
        raise IllegalArgumentException(message, "CANNOT_DECODE_URL")
    return unquote_plus(text)
