"""Where the output of each map task is."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pyrite.engine.dataset import Shuffle
from pyrite.engine.work import Address, MapOutput


class Files:
    """The files of a complete shuffle."""

    def __init__(self, outputs: Sequence[MapOutput]) -> None:
        self._addresses = [output.address for output in outputs]
        self._for_all = [number for number, output in enumerate(outputs) if output.reducers is None]
        self._for_some: dict[int, list[int]] = defaultdict(list)
        for number, output in enumerate(outputs):
            for reducer in output.reducers or ():
                self._for_some[reducer].append(number)

    def of(self, reducer: int) -> Sequence[Address]:
        """Those that may hold something for the reducer, in the order of the map partitions."""
        if len(self._for_all) == len(self._addresses):
            return self._addresses
        return [self._addresses[number] for number in sorted(self._for_all + self._for_some.get(reducer, []))]


class _Outputs:
    def __init__(self) -> None:
        self.present: dict[int, MapOutput] = {}
        self.files: Files | None = None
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

    def files(self, shuffle: Shuffle) -> Files | None:
        """None unless all outputs are there."""
        outputs, count = self._shuffles[shuffle.id], shuffle.parent.num_partitions
        if outputs.files is None and len(outputs.present) == count:
            outputs.files = Files([outputs.present[number] for number in range(count)])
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
