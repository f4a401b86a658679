"""Eight threads run all kinds of job in one session. Their answers must be those that one thread gets."""

from __future__ import annotations

import random
import sys
import traceback
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from bench.answers import agree
from bench.soak.work import PROGRAMS, QUERIES, Job, World, start
from pyrite.sql import SparkSession

THREADS = 8
_PAGES = ("jobs", "stages", "sql", "storage", "executors", "streaming")
_SECONDS_PER_PAGE = 0.5


def _answer(world: World, call: tuple[Job, int]) -> Any:
    job, n = call
    try:
        return job(world, n)
    except Exception:
        return RuntimeError(traceback.format_exc())


def _appended(world: World, n: int) -> Any:
    """All threads add to the same folders. It is not among the common jobs, since it leaves its files."""
    counts = []
    for format in ("parquet", "delta"):
        world.spark.range(n, n + 1).write.save(path := str(world.folder / format), format, "append")
        counts.append(world.spark.read.load(path, format).where(f"id = {n}").count())
    return counts


def _browse(spark: SparkSession, answers: list[Future[Any]]) -> None:
    """Read the session's web UI for as long as the jobs run. A page that fails raises an error."""
    context, opener = spark.sparkContext, build_opener(ProxyHandler({}))
    for page in cycle(_PAGES):
        opener.open(f"{context.uiWebUrl}/app/{context.applicationId}/{page}").close()
        if not wait(answers, _SECONDS_PER_PAGE).not_done:
            return


def run(folder: Path, rounds: int) -> list[str]:
    jobs = [*QUERIES, *PROGRAMS, _appended]
    # First all threads do the same kind at once, which is when they share the most. Then the kinds are mixed.
    alike = [(job, n) for job in jobs for n in range(THREADS)]
    mixed = [(job, THREADS + n) for job in jobs for n in range(rounds)]
    random.Random(0).shuffle(mixed)
    calls = alike + mixed
    sys.setswitchinterval(1e-4)  # So that threads are stopped at more places.
    with start(own := folder / "threads") as spark, ThreadPoolExecutor(THREADS) as pool:
        world = World(spark, own)
        futures = [pool.submit(_answer, world, call) for call in calls]
        _browse(spark, futures)
        answers = [future.result() for future in futures]
    with start(own := folder / "alone") as spark:
        expected = list(map(partial(_answer, World(spark, own)), calls))
    faults = [
        f"{job.__name__}({n}) gave {ours}\nIn one thread: {alone}"
        for (job, n), ours, alone in zip(calls, answers, expected, strict=True)
        if not agree(ours, alone, exact=True)
    ]
    print(f"{len(calls):,} jobs of {len(jobs)} kinds in {THREADS} threads: {len(faults)} differ from one thread's")
    return faults
