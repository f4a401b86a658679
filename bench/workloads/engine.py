"""What the engine itself costs. With 1,000 tasks, the seconds are the milliseconds that a task takes."""

from __future__ import annotations

from collections import deque
from pathlib import Path
from typing import Any

from bench.workload import Job, Workload

_NODES, _PLACEMENTS = 1000, 100_000


def empty_tasks(spark: Any, _: Path) -> Job:
    return spark.sparkContext.parallelize(range(0), 1000).count


def tasks_one_by_one(spark: Any, _: Path) -> Job:
    empty = spark.sparkContext.parallelize(range(0), 1)
    return lambda: sum(empty.count() for _ in range(1000))


def placements(*_: object) -> Job:
    """The scheduler alone, with simulated executors that answer at once. Each task prefers one node."""
    from pyrite.engine import commands, events
    from pyrite.engine.dataset import Dataset
    from pyrite.engine.scheduler import Policy, Scheduler
    from pyrite.engine.stage import Stage

    hosts = {f"executor{n}": f"node{n // 4}" for n in range(4 * _NODES)}
    dataset = Dataset(None, _PLACEMENTS, locations=[[f"node{n % _NODES}"] for n in range(_PLACEMENTS)])

    def job() -> int:
        scheduler = Scheduler(hosts, "node0", Policy())
        queue = deque([events.JobSubmitted(0, Stage(dataset), range(_PLACEMENTS))])
        placed = 0
        while queue:
            for command in scheduler.handle(queue.popleft(), 0.0):
                if isinstance(command, commands.Launch):
                    placed += 1
                    queue.append(events.TaskDone(command.work.info.task, []))
        return placed

    return job


WORKLOADS = [
    Workload("engine/1,000 empty tasks in one job", empty_tasks, peers=()),
    Workload("engine/1,000 jobs of one empty task", tasks_one_by_one, peers=()),
    Workload("engine/placing 100,000 tasks on 1,000 nodes", placements, peers=(), needs_session=False),
]
