"""An RDD's name, and its lineage as text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.engine.dataset import Shuffle
from pyrite.rdd.persistence import LocalCheckpoint

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

T = TypeVar("T")

_MAX_LINES = 1000


def rdd_id(self: RDD[Any]) -> int:
    """A number that no other RDD has."""
    return self._id


def name(self: RDD[Any]) -> str | None:
    return self._name


def set_name(self: RDD[T], name: str) -> RDD[T]:
    self._name = name
    if self.is_cached:
        self.ctx._engine.post_report("cache changed", cache=self._dataset.id, name=str(name))
    return self


def represent(self: RDD[Any]) -> str:
    return f"{self._name} RDD[{self._id}]" if self._name else f"RDD[{self._id}]"


def compiler_notes(rdd: RDD[Any]) -> dict[int, str]:
    """What is compiled in each dataset of the lineage, by its id."""
    from pyrite.rdd.columnar.explaining import notes

    is_compiling = rdd.ctx._compile_mode() != "false"
    return notes(rdd._dataset, {dataset.id for dataset in rdd.ctx._cached}) if is_compiling else {}


def to_debug_string(self: RDD[Any]) -> bytes:
    """The lineage, a dataset a line, as UTF-8. Each `+-` starts a stage, and the brackets hold its partitions."""
    root, compiled = self._dataset, compiler_notes(self)
    lines: list[str] = []
    seen = set()
    unvisited = [(root, "", f"({root.num_partitions}) ")]
    while unvisited and len(lines) < _MAX_LINES:
        dataset, margin, lead = unvisited.pop()
        label = f"{self._name} " if dataset is root and self._name else ""
        level = self.ctx._cached.get(dataset)
        note = "see above" if dataset.id in seen else compiled.get(dataset.id)
        notes = (f" ({note})" if note else "") + (f" [{level}]" if level else "")
        lines.append(f"{lead}{label}{dataset.describe()}{notes}")
        is_last = dataset.id in seen or isinstance(dataset.operator, LocalCheckpoint)
        for dependency in () if is_last else reversed(dataset.dependencies):
            parent = dependency.parent
            if isinstance(dependency, Shuffle):
                unvisited.append((parent, margin + "   ", f"{margin} +-({parent.num_partitions}) "))
            else:
                unvisited.append((parent, margin, f"{margin} |  "))
        seen.add(dataset.id)
    return "\n".join([*lines, "..."] if unvisited else lines).encode()
