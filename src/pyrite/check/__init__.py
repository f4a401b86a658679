"""`pyrite check`: finds what a program uses and Pyrite lacks, without running it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from pyrite.check import sources
from pyrite.check.findings import Finding, Report
from pyrite.check.python import Module
from pyrite.check.sql import check_script


def check(files: Iterable[Path]) -> list[Finding]:
    """The files count as one program: a function that one of them registers is known in all."""
    report = Report()
    for path in files:
        module = Module(report, is_notebook=path.suffix.lower() == ".ipynb")
        for piece in sources.pieces(path, report):
            if piece.language == "sql":
                check_script(piece.text, piece.place, report)
            else:
                module.read(piece.text, piece.place)
        module.finish()
    return report.findings()
