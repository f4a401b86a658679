"""Ten rounds of k-means over cached points: with a worker killed, and with a cache that holds only a part."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench.sessions import CORES
from bench.workload import Job, Workload
from bench.workloads.memory import fresh_context

_POINTS, _DIMENSIONS, _CENTRES, _PARTITIONS = 200_000, 20, 8, 16
_BUDGET = 1 << 30


def make_points(data: Path) -> None:
    import numpy as np

    if not (path := data / "points.txt").exists():
        np.savetxt(path, np.random.default_rng(4).normal(size=(_POINTS, _DIMENSIONS)))


def _parse(line: str) -> Any:
    import numpy as np

    return np.array([float(field) for field in line.split()])


def _sums(centres: Any, is_fatal: bool, points: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    import numpy as np

    from pyrite import TaskContext

    block = np.array(list(points))
    task = TaskContext.get()
    if is_fatal and task.partitionId() == _PARTITIONS // 2 and task.attemptNumber() == 0:
        os.kill(os.getpid(), signal.SIGKILL)
    nearest = ((centres**2).sum(axis=1) - 2 * block @ centres.T).argmin(axis=1)
    for centre in range(len(centres)):
        yield centre, np.append(block[nearest == centre].sum(axis=0), (nearest == centre).sum())


def _k_means(points: Any, fatal_round: int | None) -> list[float]:
    import numpy as np

    centres = np.eye(_CENTRES, _DIMENSIONS)
    for number in range(1, 11):
        sums = points.mapPartitions(partial(_sums, centres, number == fatal_round)).reduceByKey(np.add, CORES)
        centres = np.array([total[:-1] / total[-1] for _, total in sorted(sums.collectAsMap().items())])
    return centres[0].tolist()


def _points(data: Path, cache_bytes: float) -> Any:
    settings = {"spark.pyrite.memory": str(_BUDGET), "spark.memory.storageFraction": str(cache_bytes / _BUDGET)}
    return fresh_context(settings).textFile(str(data / "points.txt"), _PARTITIONS).map(_parse)


def _prepare(share: float, fatal_round: int | None, _: str, data: Path) -> Job:
    points = _points(data, _BUDGET / 2).cache()
    points.count()
    size = points.context.statusTracker().getExecutorInfos()[0].cacheSize
    points = _points(data, share * size * 1.01).cache()
    points.count()
    return lambda: _k_means(points, fatal_round)


def _rebuild(_: str, data: Path) -> Job:
    """What it would take to parse and cache again the partitions that one worker had."""
    points = _points(data, _BUDGET / 2)

    def job() -> None:
        points.context.runJob(points.cache(), lambda _: [], range(_PARTITIONS // CORES))
        points.unpersist(blocking=True)

    return job


def _workload(name: str, prepare: Callable[[str, Path], Job]) -> Workload:
    return Workload(f"recovery/{name}", prepare, make_points, peers=(), needs_session=False)


WORKLOADS = [
    _workload("all cached", partial(_prepare, 1.0, None)),
    _workload("all cached, a worker killed in round 6", partial(_prepare, 1.0, 6)),
    _workload("rebuilding a worker's share of the partitions", _rebuild),
    *(_workload(f"{share}% cached", partial(_prepare, share / 100, None)) for share in (75, 50, 25, 0)),
]
