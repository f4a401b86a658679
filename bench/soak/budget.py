"""TPC-H from Parquet under small memory budgets, beside the same without one. Each run is a process of its own."""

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

BUDGETS = ("2g", "512m")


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
        tight = {size: pool.submit(_answers, folder, tables, {"spark.pyrite.memory": size}) for size in BUDGETS}
        expected = pool.submit(_answers, folder, tables, {}).result()
    return [
        f"q{number} differs under a budget of {size}"
        for size, answers in tight.items()
        for number, pair in enumerate(zip(answers.result(), expected, strict=True), 1)
        if not agree(*pair, exact=True)
    ]
