"""A run of narrow RDD operators, kept as data and fused into plain loops when it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from pyrite.engine.dataset import Partition
from pyrite.engine.failures import GENERATED_FILE

# Python refuses more than 20 nested blocks.
_MAX_NESTED_LOOPS = 15


class Kind(Enum):
    """What a step does. The value is its code: `r` is the record, `{f}` the function, and a `for` opens a block."""

    MAP = "r = {f}(r)"
    FILTER = "if not {f}(r): continue"
    FLAT_MAP = "for r in {f}(r):"
    KEY_BY = "r = ({f}(r), r)"
    KEYS = "r = r[0]"
    VALUES = "r = r[1]"
    MAP_VALUES = "r = (r[0], {f}(r[1]))"
    FLAT_MAP_VALUES = "k{n} = r[0]\nfor r in {f}(r[1]):\nr = (k{n}, r)"
    COMBINE = "combine"
    """Folds the values of each key. Its function is a `Combiner`."""
    PARTITION = "partition"
    """Its function takes the partition's number and records, and returns an iterable."""


class Combiner(NamedTuple):
    create: Callable[[Any], Any] | None
    """Makes a key's state from its first value; None to take the value itself."""
    merge: Callable[[Any, Any], Any]


class Step(NamedTuple):
    kind: Kind
    function: Any = None


class Pipeline(NamedTuple):
    """The operator that applies `steps` to its one input."""

    steps: Sequence[Step]

    def compute(self, partition: Partition) -> Iterator[Any]:
        records: Iterator[Any] = partition.inputs[0]()
        run: list[Step] = []
        loops = 0
        for step in self.steps:
            if step.kind is not Kind.PARTITION:
                run.append(step)
                loops += step.kind in (Kind.FLAT_MAP, Kind.FLAT_MAP_VALUES)
            if step.kind in (Kind.PARTITION, Kind.COMBINE) or loops == _MAX_NESTED_LOOPS:
                records, run, loops = _apply(run, records), [], 0
            if step.kind is Kind.PARTITION:
                records = iter(step.function(partition.number, records))
        return _apply(run, records)


def _apply(run: Sequence[Step], records: Iterator[Any]) -> Iterator[Any]:
    if not run:
        return records
    loop = _fused_loop(tuple(step.kind for step in run))
    return loop(records, [step.function for step in run])


_COMBINE_BODY = """\
key, value = r
if key in states: states[key] = merge(states[key], value)
else: states[key] = value if create is None else create(value)"""


@lru_cache(maxsize=256)
def _fused_loop(kinds: tuple[Kind, ...]) -> Callable[[Iterable[Any], Sequence[Any]], Iterator[Any]]:
    """One generator for the whole run.

    It is about twice as fast as a generator per step. And unlike `map`, it turns a `StopIteration` in the
    user's function into an error, where `map` would silently drop the rest of the partition.
    """
    combines = kinds[-1] is Kind.COMBINE
    names = [f"f{n}" for n in range(len(kinds))]
    lines = ["def loop(records, functions):", f" {', '.join(names)}, = functions"]
    if combines:
        lines += [f" create, merge = {names[-1]}", " states = {}"]
    lines.append(" for r in records:")
    depth = 2
    for n, kind in enumerate(kinds):
        code = _COMBINE_BODY if kind is Kind.COMBINE else kind.value.format(f=names[n], n=n)
        for line in code.split("\n"):
            lines.append(" " * depth + line)
            depth += line.startswith("for ")
    lines.append(" yield from states.items()" if combines else " " * depth + "yield r")
    scope: dict[str, Any] = {}
    exec(compile("\n".join(lines), GENERATED_FILE, "exec"), scope)
    return scope["loop"]
