"""How values become text in templates. All text is escaped, and censored unless it is `Markup`."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from markupsafe import Markup

from pyrite.ui.application import description

NOTHING = Markup("–")


def duration(seconds: float) -> Markup:
    if seconds >= 3600:
        return Markup(f"{seconds // 3600:.0f} h {seconds % 3600 // 60:.0f} min")
    if seconds >= 60:
        return Markup(f"{seconds // 60:.0f} min {seconds % 60 // 1:.0f} s")
    if seconds >= 1:
        return Markup(f"{seconds:.{1 if seconds >= 10 else 2}f} s")
    return Markup(f"{seconds * 1000:.{1 if 0 < seconds < 0.01 else 0}f} ms")


def size(count: float) -> Markup:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if count < 1024 or unit == "TiB":
            break
        count /= 1024
    return Markup(f"{count:.{0 if unit == 'B' else 1}f} {unit}") if count else NOTHING


def number(count: float) -> Markup:
    return Markup(f"{count:,.0f}" if count >= 10 or count == int(count) else f"{count:.1f}")


def moment(seconds: float) -> Markup:
    return Markup(time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds)))


def configure(environment: Environment, censor: Callable[[str], str]) -> None:
    @pass_context  # Which keeps Jinja from calling it while it compiles.
    def finalize(_: object, value: Any) -> Any:
        return censor(value) if type(value) is str else value

    def brief(text: str, length: int = 90) -> Markup:
        """Censored before it is cut, since a part of a secret would not be recognised."""
        line = " ".join(censor(text).split())
        return Markup.escape(line if len(line) <= length else line[: length - 1] + "…")

    environment.autoescape = environment.trim_blocks = environment.lstrip_blocks = True
    environment.undefined = StrictUndefined
    environment.finalize = finalize
    environment.filters.update(
        duration=duration, size=size, number=number, moment=moment, brief=brief, description=description
    )


def standalone(censor: Callable[[str], str]) -> Environment:
    """The templates, for use outside the server."""
    environment = Environment(loader=PackageLoader("pyrite.ui"))
    configure(environment, censor)
    return environment
