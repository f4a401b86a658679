"""Many queries in one session, and many sessions in one process. What they hold must stop growing."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import psutil

from bench.soak import work
from bench.soak.work import PROGRAMS, QUERIES, World, start

_READINGS = 10
_WARM_UP = 3
"""So many readings pass while modules are imported and the UI's bounded history fills."""
_QUERIES_PER_PROGRAM = 10


class Held(NamedTuple):
    """By the driver and all its descendants."""

    driver_mb: int
    others_mb: int
    objects: int
    handles: int
    threads: int
    processes: int
    files: int
    disk_kb: int


_SLACK = Held(driver_mb=40, others_mb=40, objects=20_000, handles=8, threads=4, processes=1, files=20, disk_kb=2000)


def _held(folder: Path) -> Held:
    gc.collect()
    driver = psutil.Process()
    everyone = [driver, *driver.children(recursive=True)]
    megabytes, handles, threads, sizes = [], 0, 0, []
    for process in everyone:
        with suppress(psutil.NoSuchProcess):
            megabytes.append(process.memory_info().rss >> 20)
            handles += process.num_fds()
            threads += process.num_threads()
    for parent, folders, files in os.walk(folder):
        with suppress(FileNotFoundError):
            sizes += [0] * len(folders) + [os.path.getsize(os.path.join(parent, name)) for name in files]
    memory = megabytes[0], sum(megabytes[1:]), len(gc.get_objects())
    return Held(*memory, handles, threads, len(everyone), len(sizes), sum(sizes) >> 10)


def _growth(folder: Path, count: int, step: Callable[[int], object]) -> list[str]:
    print(*[f"{name:>10}" for name in ("after", *Held._fields)])
    readings = []
    for n in range(1, count + 1):
        step(n)
        if n * _READINGS // count > len(readings):
            readings.append(_held(folder))
            print(*[f"{value:10,}" for value in (n, *readings[-1])], flush=True)
    changes = zip(Held._fields, readings[_WARM_UP - 1], readings[-1], _SLACK, strict=True)
    return [f"{name} grew from {old:,} to {new:,}" for name, old, new, slack in changes if new > old + slack]


def queries(folder: Path, count: int) -> list[str]:
    short, long = cycle(QUERIES), cycle(PROGRAMS)

    def step(n: int) -> None:
        next(short if n % _QUERIES_PER_PROGRAM else long)(world, n)

    with start(folder) as spark:
        world = World(spark, folder)
        return _growth(folder, count, step)


def sessions(folder: Path, count: int) -> list[str]:
    """Each starts workers, fills both kinds of cache, and then runs two more of the jobs."""
    short, long = cycle(QUERIES), cycle(PROGRAMS)

    def step(n: int) -> None:
        with start(folder) as spark:
            world = World(spark, folder)
            for job in (work.shuffled, work.joined, next(short), next(long)):
                job(world, n)

    return _growth(folder, count, step)
