"""From the start of a process to its first result."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from bench.workload import Job, Workload

# It leaves at once after printing, so that no engine's shutdown is timed.
_PROGRAM = """
import os, sys
from bench import sessions
spark = sessions.start(sys.argv[1], {})
frame = spark.createDataFrame([("a", 1), ("b", 2), ("a", 3)], ["key", "value"])
print(sorted(tuple(row) for row in frame.groupBy("key").sum("value").collect()), flush=True)
os._exit(0)
"""


def _first_result(engine: str, _: Path) -> Job:
    def job() -> bytes:
        command = [sys.executable, "-W", "ignore", "-c", _PROGRAM, engine]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            return process.stdout.readline()

    return job


WORKLOADS = [Workload("start/first result", _first_result, needs_session=False, repeats=9)]
