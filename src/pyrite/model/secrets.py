"""Keeps passwords and keys out of plans and errors."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote_plus

from pyrite.model import errors
from pyrite.model.masking import REDACTED, is_secret, masked

_BEFORE_HOST = r"://[^/:@?]*:(?!\d+[/?;,])(.*)@"
_PARAMETER = r"[?&;]([\w.-]+)=([^&]*)"
_SHORT = 12


class Secrets:
    """The secret values among some options. Unlike what `masking` knows, they travel with a task, and may be short."""

    def __init__(self, options: Mapping[str, str]) -> None:
        parameters = [pair for value in options.values() for pair in re.findall(_PARAMETER, value)]
        found = {value for name, value in [*options.items(), *parameters] if is_secret(f".{name}")}
        found.update(password for value in options.values() for password in re.findall(_BEFORE_HOST, value))
        forms = {form for value in found for form in _forms(value) if form.strip()}
        # A short password may well be a part of an ordinary word.
        self._pattern = "|".join(
            rf"(?<![^\W_]){re.escape(form)}(?![^\W_])" if len(form) < _SHORT else re.escape(form)
            for form in sorted(forms, key=len, reverse=True)
        )

    def hide(self, text: str) -> str:
        return masked(re.sub(f"{re.escape(REDACTED)}|{self._pattern}", REDACTED, text) if self._pattern else text)

    def guard(self, subject: str) -> _Guard:
        """A context that raises whatever fails in it as an error of Spark's, with no secret and no cause."""
        return _Guard(self, subject)


def _forms(secret: str) -> list[str]:
    """As it is, as a URL has it or means it, and as `repr` prints it."""
    return [secret, unquote_plus(secret), quote(secret, safe=""), repr(secret)[1:-1]]


class _Guard(NamedTuple):
    secrets: Secrets
    subject: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not isinstance(error, Exception):
            return
        if isinstance(error, errors.PySparkException) and type(error).__module__ == errors.__name__:
            clean = type(error)(self.secrets.hide(error._message), error.getCondition())
        else:
            message = f"The data source {self.subject} failed. {type(error).__name__}: {error}"
            clean = errors.SparkRuntimeException(self.secrets.hide(message), "DATA_SOURCE_EXTERNAL_ERROR")
        try:
            raise clean
        finally:
            clean.__context__ = None
