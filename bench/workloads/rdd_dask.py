"""The RDD programs on Dask bags, with a warm cluster of one process a core."""

from __future__ import annotations

import functools
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable
from operator import add, itemgetter
from pathlib import Path
from typing import Any

from bench.sessions import CORES
from bench.workload import Job
from bench.workloads import rdd_steps as steps


@functools.cache
def _bags() -> Any:
    import dask.bag
    from distributed import Client

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50, "memory_limit": None}
    dask.bag.client = Client(n_workers=CORES, threads_per_worker=1, **options)
    return dask.bag


def _lines(path: Path) -> Any:
    return _bags().read_text(path, blocksize=path.stat().st_size // steps.PARTITIONS + 1).str.rstrip("\n")


def _exchange(pairs: Any, place: Callable[[Any], int], finish: Callable[[Iterable[Any]], list[Any]]) -> Any:
    """Partition pairs by `place(key)`, and `finish` each part. A bag's own `groupby` takes many times as long.

    Only bytes pass between the workers, since Dask would inspect a list of pairs item by item.
    """
    from dask import delayed

    def split(part: Iterable[Any]) -> list[bytes]:
        buckets: list[list[Any]] = [[] for _ in range(steps.PARTITIONS)]
        for pair in part:
            buckets[place(pair[0])].append(pair)
        return [pickle.dumps(bucket) for bucket in buckets]

    def gather(buckets: list[bytes]) -> list[Any]:
        return finish(pair for bucket in buckets for pair in pickle.loads(bucket))

    sent = pairs.map_partitions(split).to_delayed()
    return _bags().from_delayed([delayed(gather)([part[n] for part in sent]) for n in range(steps.PARTITIONS)])


def _grouped(pairs: Iterable[Any]) -> list[Any]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return list(groups.items())


def word_count(data: Path) -> Job:
    lines = _lines(data / "words.txt")
    return lambda: sorted(lines.map(lambda line: line.split(" ")).flatten().frequencies().compute())


def log_mining(data: Path) -> Job:
    lines = _lines(data / "server.log").persist()

    def job() -> list[Any]:
        errors = lines.filter(lambda line: line.startswith("ERROR"))
        counts = [errors.filter(lambda line, name=name: name in line).count().compute() for name in steps.SERVICES[:3]]
        slowest = errors.filter(lambda line: "mysql" in line).map(lambda line: int(line.split("\t")[3])).max()
        return [errors.count().compute(), *counts, slowest.compute()]

    return job


def page_rank(data: Path) -> Job:
    """A bag joins only with a bag of one partition, which is what `foldby` gives."""
    key = itemgetter(0)

    def job() -> list[tuple[str, float]]:
        edges = _lines(data / "links.txt").map(steps.parse_link)
        links = _exchange(edges, lambda page: int(page[4:]) % steps.PARTITIONS, _grouped).persist()
        ranks = links.map(lambda page: (page[0], 1.0)).repartition(npartitions=1)
        for _ in range(steps.PAGE_RANK_ROUNDS):
            shares = links.join(ranks, key).map(lambda pair: list(steps.shares(pair[1][1], pair[0][1]))).flatten()
            sums = shares.foldby(key, lambda total, share: total + share[1], 0.0, add, 0.0)
            ranks = sums.map(lambda page: (page[0], 0.15 + 0.85 * page[1])).persist()
        return ranks.topk(10, key=itemgetter(1)).compute()

    return job


def gradient_descent(_: Path) -> Job:
    seeds = _bags().from_sequence(range(steps.PARTITIONS), npartitions=steps.PARTITIONS)
    points = seeds.map(steps.points).flatten().persist()
    return lambda: steps.descend(lambda w: points.map(lambda point: steps.gradient(w, point)).fold(add).compute())


def sort_by_key(data: Path) -> Job:
    """A bag has no sort. This partitions by ranges of keys, given in advance, and sorts each range."""
    pairs = _lines(data / "records.txt").map(steps.parse_record)

    def job() -> list[Any]:
        outlines = _exchange(
            pairs,
            lambda key: (ord(key[0]) - ord("a")) * steps.PARTITIONS // 26,
            lambda part: list(steps.outline(sorted(part, key=itemgetter(0)))),
        )
        return steps.overall(outlines.compute())

    return job


def tiny_jobs(_: Path) -> Job:
    numbers = _bags().from_sequence(range(100), npartitions=CORES)
    return lambda: [numbers.map(lambda n, step=step: n + step).sum().compute() for step in range(steps.TINY_JOBS)]


WORKLOADS: list[Any] = []
