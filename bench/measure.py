"""Runs workloads on one engine, in that engine's environment: `measure ENGINE DATA OUTPUT NAME…`."""

from __future__ import annotations

import pickle
import statistics
import sys
import time
import warnings
from pathlib import Path

from bench import sessions
from bench.answers import Quality
from bench.workload import Job, all_workloads


def _time(job: Job, repeats: int) -> tuple[float, object]:
    """The median of the runs after one to warm up, and the answer."""
    answer = job()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    if isinstance(answer, Quality) and callable(answer.value):
        answer = answer._replace(value=answer.value())
    return statistics.median(seconds), answer


def main() -> None:
    engine, data, output, *names = sys.argv[1:]
    warnings.simplefilter("ignore")
    spark = None
    results = {}
    for workload in (workload for workload in all_workloads() if workload.name in names):
        try:
            if engine in workload.rewrites:
                job = workload.rewrites[engine](Path(data))
            elif workload.needs_session:
                spark = spark or sessions.start(engine, dict(workload.settings), workload.on_cluster)
                job = workload.prepare(spark, Path(data))
            else:
                job = workload.prepare(engine, Path(data))
            # Spark is slow enough for one run to show its time.
            results[workload.name] = _time(job, 1 if engine == "spark" else workload.repeats)
        except Exception as error:
            print(f"{workload.name} failed on {engine}: {str(error)[:300]}", file=sys.stderr)
    Path(output).write_bytes(pickle.dumps(results))


if __name__ == "__main__":
    main()
