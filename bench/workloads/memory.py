"""Sorts and groups of once and of ten times the memory budget. Each run prints its memory and time per record."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import Any

from bench.sessions import CORES
from bench.workload import Job, Workload
from bench.workloads import rdd_steps as steps

_BUDGET = 64 << 20
_RECORD_BYTES = 100


def fresh_context(settings: dict[str, str]) -> Any:
    from pyrite import SparkConf, SparkContext

    SparkContext.getOrCreate().stop()
    return SparkContext(f"local[{CORES}]", conf=SparkConf().setAll(settings.items()))


def _records(count: int, keys: int, hot_share: float, seed: int) -> Iterator[tuple[int, bytes]]:
    """A key of 8 bytes and a value that does not compress. The key 0 has `hot_share` of the records."""
    random = Random(seed)
    for _ in range(count):
        yield 0 if random.random() < hot_share else int(random.random() * keys), random.randbytes(_RECORD_BYTES - 8)


def _sort(pairs: Any) -> int:
    return steps.overall(pairs.sortByKey().mapPartitions(steps.outline).collect())[0]


def _group(pairs: Any) -> int:
    return pairs.groupByKey().map(lambda group: sum(1 for _ in group[1])).sum()


def _peak_growth(run: Callable[[], None]) -> int:
    """The most by which the summed resident memory of all processes rises during `run`."""
    import psutil

    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    readings = []
    done = threading.Event()

    def watch() -> None:
        while not readings or not done.wait(0.02):
            readings.append(sum(process.memory_info().rss for process in processes))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        run()
    finally:
        done.set()
        watcher.join()
    return max(readings) - readings[0]


def _prepare(operation: Callable[[Any], int], times: int, hot_share: float, name: str, *_: object) -> Job:
    def run(context: Any, count: int) -> None:
        generate = partial(_records, count // steps.PARTITIONS, count // 10, hot_share)
        pairs = context.parallelize(range(steps.PARTITIONS), steps.PARTITIONS).flatMap(generate)
        assert operation(pairs) == count - count % steps.PARTITIONS

    def job() -> None:
        context, count = fresh_context({"spark.pyrite.memory": str(_BUDGET)}), times * _BUDGET // _RECORD_BYTES
        run(context, 100)  # Idle workers, with their modules loaded.
        start = time.perf_counter()
        growth = _peak_growth(lambda: run(context, count))
        each = (time.perf_counter() - start) / count
        print(f"{name}: {growth / _BUDGET:.2f}x the budget above idle, {each * 1e6:.2f} µs a record", flush=True)

    return job


WORKLOADS = [
    Workload(f"memory/{name}", partial(_prepare, *case, name), peers=(), needs_session=False, repeats=1)
    for name, case in {
        "sort 1x": (_sort, 1, 0.0),
        "sort 10x": (_sort, 10, 0.0),
        "sort 10x with a hot key": (_sort, 10, 0.5),
        "group 1x": (_group, 1, 0.0),
        "group 10x": (_group, 10, 0.0),
        "group 10x with a hot key": (_group, 10, 0.5),
    }.items()
]
