"""What was computed from what, by id alone, so that it keeps no lineage alive."""

from __future__ import annotations

from collections.abc import Collection


class Provenance:
    """A source is a shuffle or a cached dataset. A reader is a stage or a cached dataset."""

    def __init__(self) -> None:
        self._readers: dict[int, set[int]] = {}
        self._sources: dict[int, set[int]] = {}

    def record(self, sources: Collection[int], readers: Collection[int]) -> None:
        """Note that the readers may derive from the sources.

        Nothing derives from what was made after it. To assume so could make a stage roll itself back forever.
        """
        for reader in readers:
            for source in sources:
                if source < reader:
                    self._readers.setdefault(source, set()).add(reader)
                    self._sources.setdefault(reader, set()).add(source)

    def readers(self, source: int) -> list[int]:
        return sorted(self._readers.get(source, ()))

    def forget(self, id: int) -> None:
        for source in self._sources.pop(id, ()):
            self._readers[source].discard(id)
        for reader in self._readers.pop(id, ()):
            self._sources[reader].discard(id)
