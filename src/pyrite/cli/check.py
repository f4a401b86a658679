"""`pyrite check`: lists what a program uses and Pyrite lacks."""

from __future__ import annotations

import argparse
import sys

_MISUSED = 2


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The status is 1 if it finds anything. A comment `pyrite: ignore` silences its line."
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a .py, .ipynb or .sql file, or a folder of them")


def run(options: argparse.Namespace) -> int:
    from pathlib import Path

    from pyrite.check import check
    from pyrite.check.sources import SUFFIXES, files_in

    try:
        files = files_in([Path(path) for path in options.paths])
        if not files:
            raise FileNotFoundError(f"found no file to check ({', '.join(SUFFIXES)})")
    except OSError as error:
        print(f"pyrite: {error}", file=sys.stderr)
        return _MISUSED
    findings = check(files)
    for place, problem, advice in findings:
        print(f"{place}: {problem}\n    {advice}")
    checked = f"{len(files)} file{'s' * (len(files) != 1)}"
    print(f"{len(findings)} to look at in {checked}." if findings else f"Found nothing that Pyrite lacks in {checked}.")
    return int(bool(findings))
