"""TPC-H from Parquet under a small memory budget, beside the same without one. Each run is a process of its own."""

from __future__ import annotations

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from bench import sessions
from bench.answers import agree
from bench.workloads import tpch

BUDGET = "2g"


def _peak_mb() -> int:
    """The most that this process has had resident, as the kernel counts it."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def _answers(folder: Path, tables: Path, settings: dict[str, str]) -> list[Any]:
    answers = []
    with sessions.start("pyrite", {"spark.local.dir": str(folder)} | settings) as spark:
        for number in range(1, 23):
            answers.append(tpch.on_spark(number, spark, tables.parent, folder=tables.name)())
            print(f"q{number}: {_peak_mb():,}", end="  ", flush=True)
    print(f"\nPeak with {settings or 'the default budget'}: {_peak_mb():,} MB", flush=True)
    return answers


def run(folder: Path, scale: int) -> list[str]:
    tables = tpch.at_scale(scale)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        tight = pool.submit(_answers, folder, tables, {"spark.pyrite.memory": BUDGET}).result()
        ample = pool.submit(_answers, folder, tables, {}).result()
    pairs = enumerate(zip(tight, ample, strict=True), 1)
    return [f"q{number} differs under the budget" for number, pair in pairs if not agree(*pair, exact=True)]
