"""What was computed from what, by id alone, so that it keeps no lineage alive."""

from __future__ import annotations

from collections.abc import Collection


class Provenance:
    """A source is a shuffle or a cached dataset. A reader is a stage or a cached dataset."""

    def __init__(self) -> None:
        self._readers: dict[int, set[int]] = {}
        self._sources: dict[int, set[int]] = {}

    def record(self, sources: Collection[int], readers: Collection[int]) -> None:
        for source in sources:
            self._readers.setdefault(source, set()).update(readers)
        for reader in readers if sources else ():
            self._sources.setdefault(reader, set()).update(sources)

    def readers(self, source: int) -> list[int]:
        return sorted(self._readers.get(source, ()))

    def forget(self, id: int) -> None:
        for source in self._sources.pop(id, ()):
            self._readers[source].discard(id)
        for reader in self._readers.pop(id, ()):
            self._sources[reader].discard(id)
