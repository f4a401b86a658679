"""Batches of a large input. They are records to the interpreter, and become columns only if a compiled step asks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from pyrite.compiler import settings as compiler_settings
from pyrite.engine import task
from pyrite.engine.codec import Batched, Packed, batches_of, decode_records, peeked
from pyrite.engine.dataset import Operator, Partition
from pyrite.engine.memory import measured

if TYPE_CHECKING:
    import pyarrow as pa

    from pyrite.compiler.shapes import Shape
    from pyrite.model.types import StructType
    from pyrite.planner.plans import Plan
    from pyrite.rdd.columnar.columns import Columns

BATCH_RECORDS = 1 << 17
_MOST_BATCH_BYTES = 8 << 20
# A worker takes about 0.2 s to import the libraries, and 2 ms to plan a statement.
_LEAST_BYTES = 8 << 20
_LEAST_PARTITION_BYTES = 128 << 10
BYTES_PER_RECORD = 16
_SAMPLE = 200
_LEAST_CACHED_RECORDS = 20_000


def pays(mode: str, size: int, partitions: int) -> bool:
    """Whether an input of so many bytes is worth compiling for."""
    is_large = size >= max(_LEAST_BYTES, partitions * _LEAST_PARTITION_BYTES)
    return mode == "always" or (mode == "true" and is_large)


def batch_bytes() -> int:
    """The size of a batch. Working on one takes several times that."""
    running = task.current()
    return _MOST_BATCH_BYTES if running is None else min(_MOST_BATCH_BYTES, running.site.task_memory // 16)


class Convertible(Packed):
    """A batch whose records may fit in columns."""

    def shape(self) -> Shape | None:
        """Its likely shape, if that can be told at little cost."""
        return self.columns.shape if self.columns else None

    @cached_property
    def columns(self) -> Columns | None:
        raise NotImplementedError

    def for_storage(self) -> Packed | None:
        return self.columns


class Lines(Convertible):
    def __init__(self, chunks: Sequence[bytes]) -> None:
        """Each line of the chunks ends in LF."""
        self._chunks = chunks

    def __iter__(self) -> Iterator[str]:
        from pyrite.storage.lines import decoded_lines

        return chain.from_iterable(map(decoded_lines, self._chunks))

    def shape(self) -> Shape:
        from pyrite.compiler.shapes import Atom
        from pyrite.model.types import STRING

        return Atom(STRING)

    @cached_property
    def columns(self) -> Columns | None:
        from pyrite.rdd.columnar.conversion import from_lines

        return from_lines(b"".join(self._chunks))


class PackedLines:
    """The operator that reads a `LineSplit` of a large input."""

    def compute(self, partition: Partition) -> Iterator[str]:
        from pyrite.storage.lines import read_text_chunks

        return Batched.of(map(Lines, _gathered((chunk, len(chunk)) for chunk in read_text_chunks(partition.split))))


class Numbers(Convertible):
    def __init__(self, values: range) -> None:
        self._values = values

    def __iter__(self) -> Iterator[int]:
        return iter(self._values)

    @cached_property
    def columns(self) -> Columns | None:
        from pyrite.rdd.columnar.conversion import from_range

        return from_range(self._values)


class Objects(Convertible):
    """Python's objects. Converting them costs about as much as interpreting a simple function."""

    def __init__(self, records: list[Any]) -> None:
        self.records = records

    def __iter__(self) -> Iterator[Any]:
        return iter(self.records)

    def shape(self) -> Shape | None:
        from pyrite.rdd.columnar.conversion import from_records

        sample = from_records(self.records[:: len(self.records) // _SAMPLE + 1])
        return sample.shape if sample else None

    @cached_property
    def columns(self) -> Columns | None:
        from pyrite.rdd.columnar.conversion import from_records

        return from_records(self.records)


def objects(records: Iterable[Any]) -> Iterator[Objects]:
    pieces = ((list(piece), size) for piece, size in measured(records))
    return (Objects(list(chain.from_iterable(group))) for group in _gathered(pieces))


class PackedCollection:
    """Like `Collection`, for a large one."""

    def compute(self, partition: Partition) -> Iterator[Any]:
        if not isinstance(values := partition.split, range):
            return Batched.of(objects(decode_records(values)))
        return Batched.of(Numbers(values[at : at + BATCH_RECORDS]) for at in range(0, len(values), BATCH_RECORDS))


def for_cache(records: Iterator[Any], mode: str) -> Iterator[Any]:
    """What the interpreter made, to be stored as columns if there is much of it and it fits."""
    first, batches = peeked(batches_of(records))
    return Batched.of(batches if isinstance(first, Packed) else _packed_if_large(chain.from_iterable(batches), mode))


def _packed_if_large(records: Iterator[Any], mode: str) -> Iterator[Iterable[Any]]:
    first, batches = peeked(objects(records))
    if first and (len(first.records) >= _LEAST_CACHED_RECORDS or mode == "always" or _holds_arrays(first.records)):
        return batches if first.columns else map(iter, batches)
    return map(iter, batches)


def _holds_arrays(records: list[Any]) -> bool:
    first = records[0]
    parts = first if isinstance(first, tuple) else (first,)
    return len(records) >= _LEAST_CACHED_RECORDS // 20 and any(type(part).__name__ == "ndarray" for part in parts)


class Rows(Convertible):
    def __init__(self, batches: Sequence[pa.RecordBatch], schema: StructType) -> None:
        self._batches = batches
        self._schema = schema

    def __iter__(self) -> Iterator[Any]:
        from pyrite.native.rows import rows_of

        return chain.from_iterable(rows_of(batch, self._schema) for batch in self._batches)

    @cached_property
    def columns(self) -> Columns | None:
        from pyrite.native.batches import joined
        from pyrite.rdd.columnar.conversion import from_rows

        return from_rows(joined(self._batches), self._schema)


class PackedRows(NamedTuple):
    """The operator that gives a large DataFrame's rows. The first batch does not wait for more, so as to come soon."""

    schema: StructType

    def compute(self, partition: Partition) -> Iterator[Any]:
        batches = filter(len, partition.inputs[0]())
        sized = ((batch, batch.nbytes if n else _MOST_BATCH_BYTES) for n, batch in enumerate(batches))
        return Batched.of(Rows(group, self.schema) for group in _gathered(sized))


def rows_operator(plan: Plan, schema: StructType, settings: Mapping[str, str]) -> Operator:
    """The operator that turns a plan's batches into Rows."""
    from pyrite.native.convert.rdds import ArrowToRows
    from pyrite.planner.plans import Scan

    sizes = [node.source.size for node in plan.walk() if isinstance(node, Scan)]
    size = 0 if plan.is_small else sum(size or 0 for size in sizes)
    return PackedRows(schema) if pays(compiler_settings.mode(settings), size, 1) else ArrowToRows(schema)


def _gathered(pieces: Iterable[tuple[Any, int]]) -> Iterator[list[Any]]:
    """Pieces, each with its size, in groups of a batch's size."""
    group, held, most = [], 0, batch_bytes()
    for piece, size in pieces:
        group.append(piece)
        held += size
        if held >= most:
            yield group
            group, held = [], 0
    if group:
        yield group
