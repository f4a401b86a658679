"""Some of the cases of `bench/shapes`. On the peers all would take half an hour, and the deepest plans end Sail."""

from __future__ import annotations

from functools import partial

from bench.shapes.cases import all_cases
from bench.shapes.inputs import make_files, prepare
from bench.workload import Workload

_CHOSEN = {
    "wide": "fetch, fillna, show, to_json, csv, json, pivot",
    "strings": "sort, csv inferred, json inferred",
    "nested": "explode, json inferred, toPandas, parquet",
    "joins": "skewed, band, either key, not in",
    "windows": "top of group, sliding, days, decimal",
    "plans": "case, values, unions distinct",
    "python": "trees, collect, udf",
    "order": "collect_list, dropDuplicates, sampleBy, summary",
}
_CASES = all_cases()
_NAMES = [f"{shape}/{name}" for shape, names in _CHOSEN.items() for name in names.split(", ")]

WORKLOADS = [Workload(f"shapes/{name}", partial(prepare, _CASES[name]), make_files, repeats=1) for name in _NAMES]
