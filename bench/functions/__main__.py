"""Times every function on each engine, checks the answers against Spark's, and prints the ratios, worst first.

The results are kept with the data, and a peer runs only the cases that it has not run before.
"""

from __future__ import annotations

import argparse
import math
import os
import pickle
import re
import statistics
import subprocess
import sys
from contextlib import suppress

from bench.answers import agree
from bench.environments import HOME, ROOT, python_of
from bench.functions import data
from bench.functions.cases import all_cases
from bench.functions.measure import Case, Result

FOLDER = HOME / "data" / "functions"
PEERS = ("spark", "sail")


def kept(engine: str) -> dict[str, Result]:
    results = {}
    with suppress(FileNotFoundError, EOFError), open(FOLDER / f"{engine}.results", "rb") as file:
        while True:
            name, result = pickle.load(file)
            results[name] = Result(*result)
    return results


def measure(engine: str, cases: list[Case], minutes: float) -> None:
    command = [python_of(engine), "-m", "bench.functions.measure", engine, FOLDER, f"{engine}.results", str(minutes)]
    variables = os.environ | {"PYTHONPATH": str(ROOT), "TZ": "UTC"}
    subprocess.run(command, input=pickle.dumps(cases), cwd=FOLDER, env=variables, check=True)


def fault(case: Case, ours: Result, sparks: Result | None) -> str:
    if ours.seconds is None:
        return f"FAILS: {ours.totals}"
    if sparks and sparks.seconds is None:
        return f"SPARK FAILS: {sparks.totals}"
    return "DIFFERS" if sparks and case.has_one_answer and not agree(ours[1:], sparks[1:], exact=True) else ""


def report(cases: list[Case]) -> bool:
    """Returns whether Pyrite finished everything with Spark's answers."""
    ours, theirs = kept("pyrite"), {peer: kept(peer) for peer in PEERS}
    cases = [case for case in cases if case.name in ours]
    ratios: dict[str, dict[str, float]] = {peer: {} for peer in PEERS}
    for peer, results in theirs.items():
        for name in (case.name for case in cases if case.name in results):
            if results[name].seconds and ours[name].seconds:
                ratios[peer][name] = results[name].seconds / ours[name].seconds
    faults = {case.name: fault(case, ours[case.name], theirs["spark"].get(case.name)) for case in cases}
    print(f"Seconds, and how many times faster Pyrite is\n{'pyrite':>7}{'spark':>17}{'sail':>17}")
    for name in sorted(faults, key=lambda name: (ratios["spark"].get(name, 0), -(ours[name].seconds or 0))):
        cells = [
            f"{theirs[peer][name].seconds:.3f} ({ratios[peer][name]:.2f}x)" if name in ratios[peer] else "-"
            for peer in PEERS
        ]
        print(f"{ours[name].seconds or math.nan:7.3f}{cells[0]:>17}{cells[1]:>17}  {name}  {faults[name]}".rstrip())
    for peer, found in ratios.items():
        if found:
            mean, slower = statistics.geometric_mean(found.values()), sum(ratio < 1 for ratio in found.values())
            totals = [sum(results[name].seconds for name in found) for results in (ours, theirs[peer])]
            print(f"{peer}: {len(found)} cases, {totals[0]:.1f} s against {totals[1]:.1f} s, ", end="")
            print(f"geometric mean {mean:.2f}x, Pyrite slower in {slower}")
    return not any(faults.values())


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench.functions", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the calls")
    parser.add_argument("--skip", default="", help="engines not to run, separated by commas")
    parser.add_argument("--again", action="store_true", help="run the peers even where their results are kept")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no case after an engine has run so long")
    args = parser.parse_args()
    cases = [case for case in all_cases() if re.search(args.filter, case.name)]
    data.make(FOLDER)
    for engine in ("pyrite", *PEERS):
        done = {} if engine == "pyrite" or args.again else kept(engine)
        wanted = [case for case in cases if case.name not in done]
        if wanted and engine not in args.skip.split(","):
            measure(engine, wanted, args.minutes)
    return 0 if report(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
