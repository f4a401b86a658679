"""Which stage gets the next idle executor."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping

from pyrite.engine.scheduler.policy import Pool
from pyrite.engine.scheduler.runs import Run

_PLAIN_POOL = Pool()


def first_in_line(runs: Collection[Run], pools: Mapping[str, Pool] | None, busy: Counter[str]) -> Run:
    """The oldest job's stage. With pools, that of the pool with least of its share. `busy` counts tasks by pool."""
    if pools is None:
        return min(runs, key=lambda run: (run.job.id, run.id))

    def rank(run: Run) -> tuple[float | str, ...]:
        name = run.job.pool
        pool = pools.get(name, _PLAIN_POOL)
        satisfied = busy[name] >= pool.min_share
        share = busy[name] / (pool.weight if satisfied else pool.min_share)
        return satisfied, share, name, len(run.running) if pool.fair else 0, run.job.id, run.id

    return min(runs, key=rank)
