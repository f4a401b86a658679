"""Times each workload on each engine, checks that the answers agree, and prints the ratios."""

from __future__ import annotations

import argparse
import compileall
import os
import pickle
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.table import Table

from bench.answers import Quality, agree
from bench.environments import HOME, ROOT, python_of
from bench.workload import Workload, all_workloads

DATA = HOME / "data"
KEPT = HOME / "results"
Results = dict[str, tuple[float, object]]
_WORST = 15


def measure(engine: str, workloads: list[Workload]) -> Results:
    names = [workload.name for workload in workloads]
    variables = os.environ | {"PYTHONPATH": str(ROOT), "TZ": "UTC"}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "results")
        command = [python_of(engine), "-m", "bench.measure", engine, DATA, output, *names]
        subprocess.run(command, cwd=folder, env=variables, check=True)
        return pickle.loads(output.read_bytes())


def results_of(engine: str, workloads: list[Workload], reuse: bool) -> Results:
    """Measures the workloads and keeps the results. With `reuse`, only those that have no kept result are run."""
    files = {workload.name: KEPT / engine / f"{workload.name}.pickle" for workload in workloads}
    results = {name: pickle.loads(file.read_bytes()) for name, file in files.items() if reuse and file.exists()}
    wanted = [workload for workload in workloads if engine in workload.engines and workload.name not in results]
    for name, result in (measure(engine, wanted) if wanted else {}).items():
        files[name].parent.mkdir(parents=True, exist_ok=True)
        files[name].write_bytes(pickle.dumps(result))
        results[name] = result
    return results


def report(group: str, workloads: list[Workload], results: dict[str, Results]) -> bool:
    """Print a group's table. Returns whether Pyrite finished everything and agreed with the reference."""
    ours = results["pyrite"]
    peers = {engine: theirs for engine, theirs in results.items() if engine != "pyrite"}
    table = Table(group, "pyrite", *peers, caption="Seconds, and how many times faster Pyrite is")
    pairs: dict[str, list[tuple[float, float]]] = {peer: [] for peer in peers}
    sound = len(ours) == len(workloads)
    for name, (seconds, answer) in ours.items():
        cells = []
        for peer, theirs in peers.items():
            if name not in theirs:
                cells.append("-")
                continue
            their_seconds, their_answer = theirs[name]
            same = agree(answer, their_answer, exact=peer == "spark")
            # Spark is the reference. Another peer's difference counts only where Spark did not run.
            sound &= same or (peer != "spark" and name in results.get("spark", ()))
            pairs[peer].append((seconds, their_seconds))
            remarks = _quality(their_answer) + ("" if same else " DIFFERS")
            cells.append(f"{their_seconds:.3f} ({their_seconds / seconds:.2f}x){remarks}")
        table.add_row(name.partition("/")[2], f"{seconds:.3f}{_quality(answer)}", *cells)
    if len(ours) > 1:
        table.add_section()
        table.add_row("total", f"{sum(seconds for seconds, _ in ours.values()):.3f}", *map(_total, pairs.values()))
        table.add_row("geometric mean", "", *map(_geometric_mean, pairs.values()))
    Console(width=140).print(table)
    return sound


def report_worst(title: str, results: dict[str, Results], peers: Collection[str]) -> None:
    """Print the cases in which Pyrite does worst against the fastest of these peers."""
    cases = []
    for name, (seconds, _) in results["pyrite"].items():
        if times := [(results[peer][name][0], peer) for peer in peers if name in results[peer]]:
            fastest, peer = min(times)
            cases.append((fastest / seconds, name, seconds, peer))
    table = Table(title, "pyrite", "peer", "ratio")
    for ratio, name, seconds, peer in sorted(cases)[:_WORST]:
        table.add_row(name, f"{seconds:.3f}", peer, f"{ratio:.2f}x")
    if len(cases) > 1:
        Console(width=140).print(table)


def _quality(answer: object) -> str:
    return f", quality {answer.value:.4f}" if isinstance(answer, Quality) else ""


def _total(pairs: list[tuple[float, float]]) -> str:
    """A peer's total over the cases that it finished, against Pyrite's over the same."""
    if not pairs:
        return "-"
    ours, theirs = map(sum, zip(*pairs, strict=True))
    return f"{theirs:.3f} ({theirs / ours:.2f}x)"


def _geometric_mean(pairs: list[tuple[float, float]]) -> str:
    return f"{statistics.geometric_mean(theirs / ours for ours, theirs in pairs):.2f}x" if pairs else "-"


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the workloads' names")
    parser.add_argument("--skip", default="", help="engines to leave out, separated by commas")
    parser.add_argument("--reuse", default="", help="engines whose last results stand, separated by commas")
    parser.add_argument("--prepare", action="store_true", help="only install the peers and make the data")
    args = parser.parse_args()
    chosen = [workload for workload in all_workloads() if re.search(args.filter, workload.name)]
    if not chosen:
        parser.error(f"no workload matches {args.filter!r}")
    compileall.compile_dir(ROOT / "src", quiet=1)
    DATA.mkdir(parents=True, exist_ok=True)
    sound = True
    everything: dict[str, Results] = defaultdict(dict)
    for group, members in groupby(chosen, key=lambda workload: workload.group):
        workloads = list(members)
        wanted = dict.fromkeys(engine for workload in workloads for engine in workload.engines)
        engines = [engine for engine in wanted if engine == "pyrite" or engine not in args.skip.split(",")]
        for engine in engines:
            python_of(engine)
        for make_data in {workload.make_data for workload in workloads} - {None}:
            make_data(DATA)
        if not args.prepare:
            results = {engine: results_of(engine, workloads, engine in args.reuse.split(",")) for engine in engines}
            sound &= report(group, workloads, results)
            for engine, of_group in results.items():
                everything[engine] |= {name: (seconds, None) for name, (seconds, _) in of_group.items()}
    if len({workload.group for workload in chosen}) > 1:
        peers = set(everything) - {"pyrite"}
        report_worst("Worst against the fastest peer", everything, peers)
        report_worst("Worst against Spark", everything, peers & {"spark"})
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
