"""Where the output of each map task is."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pyrite.engine.dataset import Shuffle
from pyrite.engine.work import Address, MapOutput


class _Outputs:
    def __init__(self) -> None:
        self.present: dict[int, MapOutput] = {}
        self.files: list[Address] | None = None
        self.checksums: dict[int, int] = {}
        """Also of the outputs that were lost, to compare with their replacements."""
        self.counted: set[int] = set()
        """The partitions whose accumulator updates have been applied."""


class MapOutputs:
    def __init__(self) -> None:
        self._shuffles: dict[int, _Outputs] = defaultdict(_Outputs)
        self._owners: dict[Address, tuple[int, int]] = {}
        self.versions: dict[int, int] = {}
        """How many times each shuffle's content has changed, for those where it has."""

    def __contains__(self, address: Address) -> bool:
        return address in self._owners

    def owner(self, address: Address) -> tuple[int, int] | None:
        """The shuffle and the partition whose output is there."""
        return self._owners.get(address)

    def knows(self, id: int) -> bool:
        return id in self._shuffles

    def missing(self, shuffle: Shuffle) -> list[int]:
        present = self._shuffles[shuffle.id].present
        return [number for number in range(shuffle.parent.num_partitions) if number not in present]

    def files(self, shuffle: Shuffle) -> Sequence[Address] | None:
        """The files in the order of the map partitions, or None unless all are there."""
        outputs, count = self._shuffles[shuffle.id], shuffle.parent.num_partitions
        if outputs.files is None and len(outputs.present) == count:
            outputs.files = [outputs.present[number].address for number in range(count)]
        return outputs.files

    def add(self, shuffle: int, partition: int, output: MapOutput) -> bool:
        """Returns whether the output replaces one that was different."""
        outputs = self._shuffles[shuffle]
        changed = outputs.checksums.get(partition, output.checksum) != output.checksum
        outputs.present[partition] = output
        outputs.checksums[partition] = output.checksum
        self._owners[output.address] = shuffle, partition
        if changed:
            self.versions[shuffle] = self.versions.get(shuffle, 0) + 1
        return changed

    def counted(self, shuffle: int) -> set[int]:
        return self._shuffles[shuffle].counted

    def was_complete(self, shuffle: Shuffle) -> bool:
        return len(self._shuffles[shuffle.id].checksums) == shuffle.parent.num_partitions

    def of_shuffle(self, shuffle: int) -> list[Address]:
        outputs = self._shuffles.get(shuffle)
        return [output.address for output in outputs.present.values()] if outputs else []

    def on_host(self, host: str) -> list[Address]:
        return [address for address in self._owners if address[0] == host]

    def remove(self, addresses: Iterable[Address]) -> list[tuple[int, int]]:
        """Returns the shuffle and the partition of each address that was known."""
        removed = [self._owners.pop(address) for address in addresses if address in self._owners]
        for shuffle, partition in removed:
            del self._shuffles[shuffle].present[partition]
            self._shuffles[shuffle].files = None
        return removed

    def forget(self, shuffle: int) -> None:
        self._shuffles.pop(shuffle, None)
        self.versions.pop(shuffle, None)
