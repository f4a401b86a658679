"""A run of narrow RDD operators, kept as data and fused into plain loops when it runs."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache, partial
from typing import Any, NamedTuple

from pyrite.engine.codec import Batched, Packed, batches_of, peeked
from pyrite.engine.dataset import Dataset, Narrow, Partition
from pyrite.engine.failures import GENERATED_FILE
from pyrite.rdd.columnar import sources
from pyrite.rdd.summaries import Head

# Python refuses more than 20 nested blocks.
_MAX_NESTED_LOOPS = 15
_MAX_STEPS = 100


class Kind(Enum):
    """What a step does with its function."""

    MAP = auto()
    FILTER = auto()
    FLAT_MAP = auto()
    KEY_BY = auto()
    KEYS = auto()
    VALUES = auto()
    MAP_VALUES = auto()
    FLAT_MAP_VALUES = auto()
    COUNT = auto()
    """Yields the number of records."""
    REDUCE = auto()
    """Yields the records merged into one, unless there are none."""
    COMBINE = auto()
    """Folds the values of each key with a `Combiner`. A key comes out more than once if memory runs short."""
    PARTITION = auto()
    """Its function takes the partition's number and records, and returns an iterable."""
    BARRIER = auto()
    """The same, in tasks that all run at the same time."""


class Combiner(NamedTuple):
    create: Callable[[Any], Any] | None
    """Makes a key's state from its first value; None to take the value itself."""
    merge: Callable[[Any, Any], Any]


class Step(NamedTuple):
    kind: Kind
    function: Any = None


# `r` is the record, `{f}` the step's function, and a `for` opens a block.
_CODE = {
    Kind.MAP: "r = {f}(r)",
    Kind.FILTER: "if not {f}(r): continue",
    Kind.FLAT_MAP: "for r in {f}(r):",
    Kind.KEY_BY: "r = ({f}(r), r)",
    Kind.KEYS: "r = r[0]",
    Kind.VALUES: "r = r[1]",
    Kind.MAP_VALUES: "r = (r[0], {f}(r[1]))",
    Kind.FLAT_MAP_VALUES: "k{n} = r[0]\nfor r in {f}(r[1]):\nr = (k{n}, r)",
}
_WHOLE = (Kind.PARTITION, Kind.BARRIER)


class _Ending(NamedTuple):
    """The code before a loop, at its heart, and after it. `{merged}` is `state` merged with `value`."""

    before: str
    body: str
    after: str


_YIELD = _Ending("", "yield r", "")
_ENDINGS = {
    Kind.COUNT: _Ending("count = 0", "count += 1", "yield count"),
    Kind.REDUCE: _Ending(
        "merge = last; state = absent = object()",
        "value = r\nstate = value if state is absent else {merged}",
        "if state is not absent: yield state",
    ),
    # It pauses with the latest key whenever the table wants to check its size.
    Kind.COMBINE: _Ending(
        "create, merge = last; states, most = table.states, table.most_keys; get = states.get; key = absent = object()",
        """key, value = r
state = get(key, absent)
if state is not absent: states[key] = {merged}
else:
 states[key] = value if create is None else create(value)
 if len(states) > most: yield key; most = table.most_keys""",
        "yield key",
    ),
}


class Pipeline(NamedTuple):
    """The operator that applies `steps` to its one input. Where that starts with a packed batch, they are compiled."""

    steps: Sequence[Step]
    compile_mode: str

    def compute(self, partition: Partition) -> Iterator[Any]:
        records = partition.inputs[0]()
        if type(records) is Batched and self.may_compile():
            first, batches = peeked(batches_of(records))
            if isinstance(first, Packed):
                from pyrite.rdd.columnar.planning import run

                return run(self.steps, self.compile_mode, partition.number, first, batches)
            records = Batched.of(batches)
        return interpreted(self.steps, partition.number, records)

    def outline(self) -> str:
        return ", ".join(map(_describe_step, self.steps))

    def may_compile(self) -> bool:
        """A few first records are not worth it, unless all records must be read to find them."""
        *earlier, last = self.steps
        return not (isinstance(last.function, Head) and all(step.kind in _CODE for step in earlier))

    def pack(self, records: Iterator[Any]) -> Iterator[Any]:
        return records if self.compile_mode == "false" else sources.for_cache(records, self.compile_mode)


def _describe_step(step: Step) -> str:
    if step.function is None:
        return step.kind.name.lower()
    try:
        function = getattr(step.function, "func", step.function)
        name = getattr(function, "__name__", type(function).__name__).lstrip("_")
    except Exception:  # This runs in the scheduler's thread, and a user's object may have any `__getattr__`.
        name = type(step.function).__name__
    return f"{step.kind.name.lower()}({name})"


def interpreted(steps: Sequence[Step], number: int, records: Iterator[Any]) -> Iterator[Any]:
    run: list[Step] = []
    loops = 0
    for step in steps:
        if step.kind in _WHOLE:
            records = _call_with_all(step.function, number, _apply(run, records))
            run, loops = [], 0
            continue
        if step.kind is Kind.COMBINE and step.function.create is not None and loops:
            # Such states may grow with each value, and the table counts only the records that enter the loop.
            records, run, loops = _apply(run, records), [], 0
        run.append(step)
        loops += step.kind in (Kind.FLAT_MAP, Kind.FLAT_MAP_VALUES)
        if step.kind in _ENDINGS or loops == _MAX_NESTED_LOOPS:
            records, run, loops = _apply(run, records), [], 0
    return _apply(run, records)


def pipelined(source: Dataset, steps: Sequence[Step], partitioner: object, compile_mode: str) -> Dataset:
    """The dataset that applies the steps to `source`. Very many steps make a chain of datasets."""
    for start in range(0, len(steps), _MAX_STEPS):
        part = tuple(steps[start : start + _MAX_STEPS])
        source = Dataset(
            Pipeline(part, compile_mode),
            source.num_partitions,
            [Narrow(source)],
            partitioner=partitioner if start + _MAX_STEPS >= len(steps) else None,
            barrier=any(step.kind is Kind.BARRIER for step in part),
            nesting=1 + sum(step.kind not in _CODE for step in part),
        )
    return source


def _call_with_all(function: Callable[[int, Any], Any], number: int, records: Iterator[Any]) -> Iterator[Any]:
    try:
        return iter(function(number, records))
    except StopIteration as error:
        raise RuntimeError("A function of a partition raised StopIteration.") from error


def _apply(run: Sequence[Step], records: Iterator[Any]) -> Iterator[Any]:
    if not run:
        return records
    if run[-1].kind is Kind.COMBINE:
        from pyrite.rdd.combining import combine_partly

        return combine_partly(loop_of(run), records)
    return loop_of(run)(records)


def loop_of(run: Sequence[Step]) -> Callable[..., Iterator[Any]]:
    """A generator function of the records, and for `COMBINE` also of a table, that runs the steps."""
    last = run[-1].function
    adds = (last.merge if run[-1].kind is Kind.COMBINE else last) is operator.add
    return partial(_compile(tuple(step.kind for step in run), adds), [step.function for step in run])


@lru_cache(maxsize=256)
def _compile(kinds: tuple[Kind, ...], adds: bool) -> Callable[..., Iterator[Any]]:
    """One generator for the whole run.

    It is about twice as fast as a generator per step. And unlike `map`, it turns a `StopIteration` in the
    user's function into an error, where `map` would silently drop the rest of the partition.
    """
    ending = _ENDINGS.get(kinds[-1], _YIELD)
    names = [f"f{n}" for n in range(len(kinds))]
    lines = ["def loop(functions, records, table=None):", f" {', '.join(names)}, = functions; last = {names[-1]}"]
    lines += [f" {ending.before}", " for r in records:"]
    code = [_CODE[kind].format(f=names[n], n=n) for n, kind in enumerate(kinds) if kind in _CODE]
    code.append(ending.body.format(merged="state + value" if adds else "merge(state, value)"))
    depth = 2
    for line in "\n".join(code).split("\n"):
        lines.append(" " * depth + line)
        depth += line.startswith("for ")
    lines.append(f" {ending.after}")
    scope: dict[str, Any] = {}
    exec(compile("\n".join(lines), GENERATED_FILE, "exec"), scope)
    return scope["loop"]
