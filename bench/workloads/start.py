"""From the start of a process to its first result."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from bench.workload import Job, Workload


def _first_result(engine: str, _: Path) -> Job:
    def job() -> bytes:
        command = [sys.executable, "-W", "ignore", "-m", "bench.first_result", engine]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            result = process.stdout.readline()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return result

    return job


WORKLOADS = [Workload("start/first result", _first_result, needs_session=False, repeats=9)]
