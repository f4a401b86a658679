"""From the start of a process to the predictions of a tiny model. A `first` run has no compiled kernels on disk."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.workload import Job, Workload

MODELS = {
    "logistic": "classification.LogisticRegression",
    "forest": "classification.RandomForestClassifier",
}


def _prepare(model: str, is_first: bool, engine: str, _: Path) -> Job:
    def job() -> bytes:
        command = [sys.executable, "-W", "ignore", "-m", "bench.first_model", engine, MODELS[model]]
        with tempfile.TemporaryDirectory() as empty:
            variables = os.environ | ({"NUMBA_CACHE_DIR": empty} if is_first else {})
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=variables) as process:
                result = process.stdout.readline()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return result

    return job


WORKLOADS = [
    Workload(
        f"ml-start/{model}{' first' * is_first}",
        partial(_prepare, model, is_first),
        peers=() if is_first else ("spark",),
        needs_session=False,
        repeats=1 if is_first else 3,
    )
    for model, is_first in [("logistic", False), ("forest", False), ("forest", True)]
]
