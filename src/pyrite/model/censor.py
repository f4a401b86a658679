"""Hides secrets in all that the event log and the web UI hold: settings, SQL text, plans, errors and URLs.

Those are read by other people and kept for long, so this hides more than an error message does.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from pyrite.model.masking import REDACTED, is_secret
from pyrite.model.secrets import Secrets

_ALSO_SECRET = (
    r"(?i)executorEnv\.|(^|[._-])(auth|authorization|pass|passphrase|cookie|sas)$|connection[._-]?string"
    r"|\..*[.-]key$"  # Not `t.key`, which is a column.
)
_QUOTED = r"""'(?:[^'\\]|\\.|'')*'?|"(?:[^"\\]|\\.|"")*"?"""
# A name, perhaps quoted, and what leads to its value: `a=`, `'a' = `, `"a": `, `a => `, or `a ` and a quote.
_NAME = r"""(?<![\w.-])([\w.-]{3,200}+)['"`]?(?:\s{0,20}(?:=>|=)\s{0,20}|[:,]?\s{1,20}(?=['"])|:(?=['"]))"""
_VALUE = rf"(?s){_QUOTED}|[^\s&;,)]+"
_SET = r"""(?is)\s*SET\s+(?:VAR(?:IABLE)?\s+)?['"`]?([\w.-]+)['"`]?\s*="""
_CIPHER = r"(?i)aes_(?:en|de)crypt\s*\("
# Such a value of `….token.enabled` or `….auth.retries` is no secret, and is common in other text.
_NO_SECRET = r"(?i)true|false|none|\d{0,3}"
_REMEMBERED = 1000


class Censor:
    def __init__(self) -> None:
        self._known: dict[tuple[str, str], None] = {}
        self._secrets = Secrets({})
        self._pattern = ""

    def learn(self, settings: Mapping[str, str]) -> None:
        """Hide the values of the secret ones from now on, wherever they stand."""
        self._pattern = settings.get("spark.redaction.regex", self._pattern)
        new = {
            ("secret" if self._is_secret(key) and "executorEnv." not in key else key, value): None
            for key, value in settings.items()
            if not re.fullmatch(_NO_SECRET, value) and (self._is_secret(key) or "=" in value or "@" in value)
        }
        if not new.keys() <= self._known.keys():
            self._known = dict.fromkeys([*self._known, *new][-_REMEMBERED:])
            self._secrets = Secrets({f"{n}.{key}": value for n, (key, value) in enumerate(self._known)})

    def settings(self, values: Mapping[str, str]) -> dict[str, str]:
        return {key: REDACTED if self._is_secret(key) else self.text(value) for key, value in values.items()}

    def text(self, text: str) -> str:
        if (statement := re.match(_SET, text)) and self._is_secret(statement[1]):
            return statement[0] + REDACTED
        return self._secrets.hide(self._without_named_values(_without_cipher_keys(text)))

    def value(self, value: Any) -> Any:
        """Anything that JSON can hold, with all its text censored."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {key: self.value(item) for key, item in value.items()}
        return [self.value(item) for item in value] if isinstance(value, list | tuple) else value

    def _is_secret(self, name: str) -> bool:
        if is_secret(f".{name}") or re.search(_ALSO_SECRET, name):
            return True
        try:
            return bool(self._pattern and re.search(self._pattern, name))
        except re.error:  # Java's syntax, perhaps. What it was meant to hide is unknown.
            return True

    def _without_named_values(self, text: str) -> str:
        pieces, position = [], 0
        for name in re.finditer(_NAME, text):
            if name.start() < position or text.startswith(REDACTED, name.end()) or not self._is_secret(name[1]):
                continue
            if value := re.compile(_VALUE).match(text, name.end()):
                pieces += [text[position : name.end()], REDACTED]
                position = value.end()
        return "".join([*pieces, text[position:]])


def _without_cipher_keys(text: str) -> str:
    """The key is an argument that no name marks, so all arguments go."""
    pieces, position = [], 0
    while call := re.compile(_CIPHER).search(text, position):
        pieces += [text[position : call.end()], REDACTED]
        depth, position = 1, len(text)
        for token in re.compile(rf"(?s){_QUOTED}|[()]").finditer(text, call.end()):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if not depth:
                position = token.start()
                break
    return "".join([*pieces, text[position:]])
