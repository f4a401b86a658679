"""What the check finds, and where."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from pyrite.check.advice import advice_for
from pyrite.model.masking import masked

_IGNORE = re.compile(r"(#|--)\s*pyrite:\s*ignore")

Definition = tuple[str, str]
"""A kind of thing that a program can define, such as `function`, and a name in lower case."""


class Place(NamedTuple):
    path: Path
    cell: int = 0
    """In a notebook, counted from 1."""
    line: int = 1

    def below(self, lines: int) -> Place:
        return self._replace(line=self.line + lines)

    def __str__(self) -> str:
        return f"{self.path}:{f'cell {self.cell}:' if self.cell else ''}{self.line}"


class Finding(NamedTuple):
    place: Place
    problem: str
    advice: str


class Report:
    def __init__(self) -> None:
        self.defined: set[Definition] = set()
        self._found: dict[Finding, Definition | None] = {}
        self._ignored: set[Place] = set()

    def add(self, place: Place, problem: str, advice: str = "", unless: Definition | None = None) -> None:
        """It does not count if some file defines `unless`. `advice` is for when none is known for its family."""
        problem = masked(problem.partition("\n")[0])
        self._found[Finding(place, problem, advice_for(problem) or advice or _LAST_RESORT)] = unless

    def note_ignored(self, text: str, start: Place) -> None:
        self._ignored |= {start.below(n) for n, line in enumerate(text.split("\n")) if _IGNORE.search(line)}

    def findings(self) -> list[Finding]:
        found = [finding for finding, unless in self._found.items() if unless not in self.defined]
        return sorted(finding for finding in found if finding.place not in self._ignored)


_LAST_RESORT = "Do without it, or keep this step on Spark and exchange its result as Parquet."
