"""The directory of cached blocks: where each copy is, what is evicted, and what is replicated."""

from __future__ import annotations

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterable

from pyrite.engine import commands as cmd
from pyrite.engine.dataset import Dataset
from pyrite.engine.levels import StorageLevel
from pyrite.engine.work import Address, Block, BlockId, Keep


class _Memory:
    """The blocks in one host's memory, least recently used first."""

    def __init__(self) -> None:
        self.blocks: OrderedDict[BlockId, Block] = OrderedDict()
        self.by_dataset: Counter[int] = Counter()
        self.used = 0

    def add(self, block: Block) -> None:
        self.blocks[block.id] = block
        self.by_dataset[block.id[0]] += block.size
        self.used += block.size

    def discard(self, id: BlockId) -> None:
        if block := self.blocks.pop(id, None):
            self.used -= block.size
            self.by_dataset[id[0]] -= block.size
            if not self.by_dataset[id[0]]:
                del self.by_dataset[id[0]]


class _Persisted:
    def __init__(self, level: StorageLevel) -> None:
        self.level = level
        self.copies: dict[int, dict[str, Block]] = {}
        """By partition and host."""
        self.sizes: dict[int, int] = {}
        """Also of the blocks that did not fit, so that no task tries in vain again."""
        self.last_reader: dict[int, str] = {}


class Cache:
    """A block never evicts another of its own dataset: a scan of a dataset that does not fit would find none."""

    def __init__(self, capacity: int, hosts: Collection[str], emit: Callable[[cmd.Command], None]) -> None:
        self._capacity = capacity
        self._hosts = hosts
        self._emit = emit
        self._datasets: dict[int, _Persisted] = {}
        self._memory: dict[str, _Memory] = defaultdict(_Memory)
        self._by_address: dict[Address, Block] = {}
        self._readers: Counter[Address] = Counter()
        self._doomed: set[Address] = set()
        self._replicas_made = 0
        self._changed: set[int] = set()

    def __contains__(self, address: Address) -> bool:
        return address in self._by_address or address in self._doomed

    def owner(self, address: Address) -> BlockId | None:
        return block.id if (block := self._by_address.get(address)) else None

    def memory_used(self, host: str) -> int:
        return self._memory[host].used if host in self._memory else 0

    def persist(self, dataset: int, level: StorageLevel) -> None:
        self._datasets.setdefault(dataset, _Persisted(level))

    def unpersist(self, dataset: int) -> None:
        self.clear(dataset)
        self._changed.discard(dataset)
        if self._datasets.pop(dataset, None):
            self._emit(cmd.Report("cache dropped", {"cache": dataset}))

    def report_changes(self) -> None:
        """Tell the observers the sizes of the datasets whose blocks have changed."""
        while self._changed:
            copies = self._datasets[id := self._changed.pop()].copies
            hosts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
            for host, block in (copy for of_partition in copies.values() for copy in of_partition.items()):
                hosts[host][0] += 1
                hosts[host][1 if block.id in self._memory[host].blocks else 2] += block.size
            self._emit(cmd.Report("cache changed", {"cache": id, "cached": len(copies), "hosts": dict(hosts)}))

    def clear(self, dataset: int) -> None:
        if persisted := self._datasets.get(dataset):
            self.remove([_address(block) for copies in persisted.copies.values() for block in copies.values()])

    def has_all(self, dataset: Dataset) -> bool:
        persisted = self._datasets.get(dataset.id)
        return persisted is not None and len(persisted.copies) == dataset.num_partitions

    def has(self, dataset: Dataset, number: int) -> bool:
        persisted = self._datasets.get(dataset.id)
        return persisted is not None and number in persisted.copies

    def holders(self, id: BlockId) -> Collection[str]:
        return self._datasets[id[0]].copies[id[1]].keys()

    def last_reader(self, id: BlockId) -> str | None:
        return self._datasets[id[0]].last_reader.get(id[1])

    def nearest(self, id: BlockId, host: str) -> Block:
        copies = self._datasets[id[0]].copies[id[1]]
        return copies.get(host) or next(iter(copies.values()))

    def keep(self, id: BlockId, host: str) -> Keep | None:
        """How a task on `host` that computes this partition should store it, if at all."""
        persisted = self._datasets.get(id[0])
        if persisted is None:
            return None
        room = self._room(id[0], host)
        fits = persisted.sizes.get(id[1], 1) <= room
        return Keep(room if fits else 0, persisted.level.useDisk) if fits or persisted.level.useDisk else None

    def start_reading(self, address: Address, executor: str) -> None:
        block = self._by_address[address]
        self._readers[address] += 1
        self._datasets[block.id[0]].last_reader[block.id[1]] = executor
        if block.id in (memory := self._memory[address[0]]).blocks:
            memory.blocks.move_to_end(block.id)

    def stop_reading(self, address: Address) -> None:
        self._readers[address] -= 1
        if not self._readers[address]:
            del self._readers[address]
            if address in self._doomed:
                self._doomed.remove(address)
                self._delete(address)

    def add(self, block: Block, executor: str) -> None:
        """Take in a block that a task has written."""
        persisted, number = self._datasets.get(block.id[0]), block.id[1]
        if persisted is not None:
            persisted.sizes[number] = block.size
        if block.address is None:
            return
        if persisted is None or number in persisted.copies:
            self._delete(block.address)
            return
        persisted.last_reader[number] = executor
        self._admit(block)
        self._replicate(block.id)

    def copied(self, source: Block, copy: Block | None) -> None:
        """Take in a replica, or a block that has moved between memory and disk."""
        if copy is None:
            # A block that can't leave the memory for the disk is dropped.
            if source.in_memory and source.id not in self._memory[_address(source)[0]].blocks:
                self.remove([_address(source)])
            return
        host = _address(copy)[0]
        if source.address not in self._by_address:
            self._delete(_address(copy))
        elif host == _address(source)[0]:
            self._replace(source, copy)
        elif host in self.holders(copy.id):
            self._delete(_address(copy))
        else:
            self._admit(copy)

    def lose_host(self, host: str) -> None:
        """Forget its blocks, and replace the replicas among them."""
        lost = [block for address, block in self._by_address.items() if address[0] == host]
        self.remove(map(_address, lost))
        for block in lost:
            self._replicate(block.id, but_not_to=host)

    def remove(self, addresses: Iterable[Address]) -> None:
        for address in addresses:
            if block := self._by_address.pop(address, None):
                self._changed.add(block.id[0])
                copies = self._datasets[block.id[0]].copies
                del copies[block.id[1]][address[0]]
                if not copies[block.id[1]]:
                    del copies[block.id[1]]
                self._memory[address[0]].discard(block.id)
                self._delete(address)

    def _room(self, dataset: int, host: str) -> int:
        if not self._datasets[dataset].level.useMemory:
            return 0
        return self._capacity - self._memory[host].by_dataset[dataset]

    def _register(self, block: Block) -> None:
        self._changed.add(block.id[0])
        self._by_address[_address(block)] = block
        self._datasets[block.id[0]].copies.setdefault(block.id[1], {})[_address(block)[0]] = block

    def _admit(self, block: Block) -> None:
        host = _address(block)[0]
        self._register(block)
        if block.size > self._room(block.id[0], host):
            self._evict(block)
            return
        memory = self._memory[host]
        memory.add(block)
        while memory.used > self._capacity:
            self._evict(next(other for other in memory.blocks.values() if other.id[0] != block.id[0]))
        if not block.in_memory:
            self._emit(cmd.CopyBlock(block, host, True))

    def _evict(self, block: Block) -> None:
        host = _address(block)[0]
        self._changed.add(block.id[0])
        self._memory[host].discard(block.id)
        if not self._datasets[block.id[0]].level.useDisk:
            self.remove([_address(block)])
        elif block.in_memory:
            self._emit(cmd.CopyBlock(block, host, False))

    def _replace(self, old: Block, new: Block) -> None:
        memory = self._memory[_address(old)[0]]
        if new.in_memory != (old.id in memory.blocks):  # It was evicted on its way into the memory.
            self._delete(_address(new))
            return
        del self._by_address[_address(old)]
        self._delete(_address(old))
        self._register(new)
        if new.in_memory:
            memory.blocks[new.id] = new

    def _replicate(self, id: BlockId, but_not_to: str | None = None) -> None:
        level, copies = self._datasets[id[0]].level, self._datasets[id[0]].copies.get(id[1], {})
        if not 0 < len(copies) < level.replication:
            return
        block = next(iter(copies.values()))
        others = [host for host in self._hosts if host not in copies and host != but_not_to]
        for _ in range(min(level.replication - len(copies), len(others))):
            self._replicas_made += 1
            self._emit(cmd.CopyBlock(block, others[self._replicas_made % len(others)], level.useMemory))

    def _delete(self, address: Address) -> None:
        if address in self._readers:
            self._doomed.add(address)
        else:
            self._emit(cmd.DeleteFiles([address]))


def _address(block: Block) -> Address:
    assert block.address is not None
    return block.address
