"""Runs the cases on Pyrite at a tenth of their size and at the whole, and lists those whose time grows most."""

from __future__ import annotations

import argparse
import re
import time

from rich.console import Console
from rich.table import Table

from bench import sessions
from bench.environments import HOME
from bench.shapes.cases import all_cases
from bench.shapes.inputs import make_files, prepare

_SCALES = (0.1, 1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.shapes", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the cases' names")
    pattern, data = parser.parse_args().filter, HOME / "data"
    for scale in _SCALES:
        make_files(data, scale)
    spark = sessions.start("pyrite", {})

    def seconds(text: str, scale: float) -> float:
        job = prepare(text, spark, data, scale)
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    rows = []
    for name, text in all_cases().items():
        if re.search(pattern, name):
            _, small, large = (seconds(text, scale) for scale in (_SCALES[0], *_SCALES))
            rows.append((large / small, name, small, large))
    table = Table("case", "a tenth", "whole", "growth", caption="Seconds")
    for growth, name, small, large in sorted(rows):
        table.add_row(name, f"{small:.3f}", f"{large:.3f}", f"{growth:.1f}x")
    Console(width=140).print(table)


if __name__ == "__main__":
    main()
