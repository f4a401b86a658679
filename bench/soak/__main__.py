"""Runs Pyrite hard. It fails if an answer differs or something that is held keeps growing."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench.soak import budget, leaks, threads

PARTS = {
    "threads": (threads.run, 20),
    "queries": (leaks.queries, 10_000),
    "sessions": (leaks.sessions, 200),
    "budget": (budget.run, 10),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("size", type=int, nargs="?", help="rounds, queries, sessions or the scale factor")
    options = parser.parse_args()
    run, size = PARTS[options.part]
    with tempfile.TemporaryDirectory(prefix="soak-") as folder:
        faults = run(Path(folder), options.size or size)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
