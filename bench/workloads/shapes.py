"""The cases of `bench/shapes`."""

from __future__ import annotations

from functools import partial

from bench.shapes.cases import all_cases
from bench.shapes.inputs import make_files, prepare
from bench.workload import Workload

WORKLOADS = [
    Workload(f"shapes-{name}", partial(prepare, text), make_files, repeats=1) for name, text in all_cases().items()
]
