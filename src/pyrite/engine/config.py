"""The engine's settings, and how the one memory budget is divided."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from pyrite.engine.scheduler import Policy, Pool, Speculation
from pyrite.engine.status import Retained
from pyrite.model.errors import IllegalArgumentException, not_implemented
from pyrite.model.settings import Setting, boolean, byte_size, positive_int

_UNIT_SECONDS = {"us": 1e-6, "ms": 1e-3, "": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_DEFAULT_SHARE_OF_MACHINE = 0.7
_ENV_PREFIX = "spark.executorEnv."
_MIN_TASK_MEMORY = 1 << 20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def seconds(text: str) -> float:
    match = re.fullmatch(r"(\d+)\s*([a-z]*)", text.strip().lower())
    if not match or match[2] not in _UNIT_SECONDS:
        raise ValueError("it must be a time such as 100ms or 3s.")
    return int(match[1]) * _UNIT_SECONDS[match[2]]


def _fraction(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ValueError("it must be between 0 and 1.")
    return float(text)


def _is_fair(text: str) -> bool:
    if text.strip().upper() not in ("FIFO", "FAIR"):
        raise ValueError("it must be FIFO or FAIR.")
    return text.strip().upper() == "FAIR"


def _read_pools(path: str) -> dict[str, Pool]:
    from xml.etree import ElementTree

    try:
        elements = ElementTree.parse(path.removeprefix("file:")).iter("pool")
    except (OSError, ElementTree.ParseError) as error:
        raise ValueError(error) from None
    return {
        pool.get("name", ""): Pool(
            positive_int(pool.findtext("weight", "1")),
            int(pool.findtext("minShare", "0")),
            _is_fair(pool.findtext("schedulingMode", "FIFO")),
        )
        for pool in elements
    }


LOCAL_DIR = Setting("spark.local.dir", None, lambda folders: folders.split(",")[0])
MEMORY = Setting("spark.pyrite.memory", None, byte_size)
STORAGE_FRACTION = Setting("spark.memory.storageFraction", "0.5", _fraction)
MAX_FAILURES = Setting("spark.task.maxFailures", "1", positive_int)
LOCALITY_WAIT = Setting("spark.locality.wait", "3s", seconds)
FAIR = Setting("spark.scheduler.mode", "FIFO", _is_fair)
POOLS = Setting("spark.scheduler.allocation.file", None, _read_pools)
SPECULATION = Setting("spark.speculation", "false", boolean)
SPECULATION_QUANTILE = Setting("spark.speculation.quantile", "0.9", _fraction)
SPECULATION_MULTIPLIER = Setting("spark.speculation.multiplier", "3", float)
SPECULATION_MIN_TIME = Setting("spark.speculation.minTaskRuntime", "100ms", seconds)
SHOW_PROGRESS = Setting("spark.ui.showConsoleProgress", "true", boolean)
RETAINED_JOBS = Setting("spark.ui.retainedJobs", "1000", positive_int)
RETAINED_TASKS = Setting("spark.ui.retainedTasks", "200000", positive_int)
RETAINED_QUERIES = Setting("spark.sql.ui.retainedExecutions", "1000", positive_int)
RETAINED_BATCHES = Setting("spark.streaming.ui.retainedBatches", "1000", positive_int)
EVENT_LOG = Setting("spark.eventLog.enabled", "false", boolean)
EVENT_LOG_DIR = Setting("spark.eventLog.dir", "/tmp/spark-events", str)


def retained(settings: Mapping[str, str]) -> Retained:
    limits = RETAINED_JOBS, RETAINED_TASKS, RETAINED_QUERIES, RETAINED_BATCHES
    jobs, tasks, queries, batches = (limit.get(settings) for limit in limits)
    return Retained(jobs, tasks, queries, batches, others=100)


def is_cluster(master: str) -> bool:
    return master == "ray" or master.startswith(("ray://", "local-cluster"))


def executor_variables(settings: Mapping[str, str]) -> dict[str, str]:
    """NumPy's libraries get one thread each, since there is already an executor per core."""
    given = {key.removeprefix(_ENV_PREFIX): value for key, value in settings.items() if key.startswith(_ENV_PREFIX)}
    return {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1"), "PYTHONHASHSEED": "0", **given}


def machine_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parse_master(master: str) -> tuple[int, int | None]:
    """The number of cores, and that of attempts per task if it is given."""
    match = re.fullmatch(r"local(?:\[\s*(\*|[1-9]\d*)\s*(?:,\s*([1-9]\d*)\s*)?\])?", master)
    if match is None:
        if master.startswith("local"):
            raise IllegalArgumentException(f"The master {master!r} is not local, local[n], local[*] or local[n,f].")
        raise not_implemented(f"the master {master!r}; use local[*] or ray://host:port")
    cores = machine_cores() if match[1] == "*" else int(match[1] or 1)
    return cores, int(match[2]) if match[2] else None


class Budget(NamedTuple):
    """In bytes. The shares are fixed, so that where a task spills does not depend on what else is running."""

    total: int
    cache: int
    task: int

    @classmethod
    def of(cls, settings: Mapping[str, str], cores: int, default: int | None = None) -> Budget:
        total = MEMORY.find(settings) or default or int(_machine_memory() * _DEFAULT_SHARE_OF_MACHINE)
        cache = int(total * STORAGE_FRACTION.get(settings))
        return cls(total, cache, max((total - cache) // cores, _MIN_TASK_MEMORY))


def _machine_memory() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError), open(path, "rb") as file:
            limits.append(int(file.read()))
    return min(limits)


def policy_of(settings: Mapping[str, str], max_failures: int | None, budget: Budget) -> Policy:
    speculation = None
    if SPECULATION.get(settings):
        quantile, multiplier = SPECULATION_QUANTILE.get(settings), SPECULATION_MULTIPLIER.get(settings)
        speculation = Speculation(quantile, multiplier, SPECULATION_MIN_TIME.get(settings))
    return Policy(
        max_failures=max_failures or MAX_FAILURES.get(settings),
        locality_wait=LOCALITY_WAIT.get(settings),
        speculation=speculation,
        pools=(POOLS.find(settings) or {}) if FAIR.get(settings) else None,
        cache_bytes=budget.cache,
    )
