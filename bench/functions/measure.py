"""Runs cases on one engine, in that engine's environment. Each result is appended to a file as soon as it is known.

A case runs twice. On a sample it gives a hash of all its values, which also warms the engine up. On the whole table
it is timed, with totals that cost little: counts, sums, lengths and maxima.
"""

from __future__ import annotations

import pickle
import re
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from bench import sessions
from bench.functions.data import CACHED

_SETTINGS = {"spark.sql.timeType.enabled": "true"}
_WARM_UP = "SELECT g, max(s), sum(d), sum(size(ints)) FROM t GROUP BY g"


class Case(NamedTuple):
    name: str
    query: str
    zone: str
    size: str
    has_one_answer: bool


class Result(NamedTuple):
    seconds: float | None
    """None if it failed. Then `totals` is the error's text."""
    totals: Any
    digest: Any = None


def totals(value: str, kind: Any) -> list[str]:
    """Aggregates that need all of a value to be computed."""
    name = kind.typeName()
    if name == "struct":
        return [total for field in kind for total in totals(f"{value}.`{field.name}`", field.dataType)]
    if name == "array":
        return [f"sum(size({value}))", *totals(f"get({value}, 0)", kind.elementType)]
    if name == "map":
        return [f"sum(size({value}))", *totals(f"get(map_values({value}), 0)", kind.valueType)]
    if name in ("byte", "short", "integer", "long"):
        return [f"count({value})", f"sum({value} % 1000003)"]
    if name in ("float", "double"):
        return [f"count({value})", f"sum(if(abs({value}) < 1e30, abs({value}), 0))"]
    if name in ("string", "binary"):
        return [f"sum(octet_length({value}))", f"hex(max({value}))"]
    if name == "boolean":
        return [f"count({value})", f"count_if({value})"]
    if name == "variant":
        return [f"count_if(is_variant_null({value}))", f"count({value})"]
    if name in ("interval", "calendarinterval", "void"):
        return [f"count({value})"]
    return [f"count({value})", f"string(min({value}))", f"string(max({value}))"]


def digest(value: str, kind: Any) -> list[str]:
    """The last digits of a floating-point result may differ, so its totals stand for it."""
    if kind.typeName() in ("float", "double"):
        return totals(value, kind)
    return [f"sum(xxhash64({value if kind.typeName() == 'binary' else f'string({value})'}) % 1000000007)"]


class Runner:
    def __init__(self, engine: str, folder: Path) -> None:
        self._engine, self._folder = engine, folder
        self._spark = sessions.start(engine, _SETTINGS)
        self._table = cache(self._new_table)
        for _ in range(3):
            self._query(Case("", _WARM_UP, "UTC", "all", True), "all").collect()

    def run(self, case: Case) -> Result:
        self._spark.conf.set("spark.sql.session.timeZone", case.zone)
        try:
            sample = self._query(case, "sample")
            hashed = _sums(sample, totals if self._engine == "sail" else digest)
            whole = self._query(case, case.size)
            start = time.perf_counter()
            answer = _sums(whole, totals)
            return Result(time.perf_counter() - start, answer, (sample.schema.simpleString(), hashed))
        except Exception as error:
            return Result(None, str(error)[:200])

    def _query(self, case: Case, size: str) -> Any:
        cached = tuple(name for name in CACHED if re.search(rf"(?<![.'])\b{name}\b", case.query))
        self._table(size, cached).createOrReplaceTempView("t")
        frame = self._spark.sql(case.query)
        return frame.toDF(*[f"x{n}" for n in range(len(frame.columns))])

    def _new_table(self, size: str, cached: tuple[str, ...]) -> Any:
        if not cached:
            return self._spark.read.parquet(str(self._folder / size))
        if self._engine == "sail":
            raise NotImplementedError("Sail has no cache.")
        computed = [f"{CACHED[name]} AS {name}" for name in cached]
        table = self._table(size, ()).selectExpr("g", "n", "u", "w", "path", "dt", "ts", *computed).cache()
        table.count()
        return table


def _sums(frame: Any, aggregates: Any) -> tuple[Any, ...]:
    columns = [sql for field in frame.schema for sql in aggregates(field.name, field.dataType)]
    return tuple(frame.selectExpr(*[f"{sql} AS y{n}" for n, sql in enumerate(columns)]).collect()[0])


def main(engine: str, folder: str, output: str, minutes: str) -> None:
    deadline = time.monotonic() + 60 * float(minutes)
    cases = pickle.load(sys.stdin.buffer)
    runner = Runner(engine, Path(folder))
    with open(output, "ab", buffering=0) as results:
        for case in cases:
            if time.monotonic() < deadline:
                results.write(pickle.dumps((case.name, tuple(runner.run(case)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
