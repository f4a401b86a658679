"""Writes a map task's output, reads a reducer's input from wherever it is, and merges small outputs."""

from __future__ import annotations

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import length_hint
from zlib import crc32

import lz4.block

from pyrite.engine import codec, transport
from pyrite.engine.commands import Merge
from pyrite.engine.dataset import Part
from pyrite.engine.failures import LostInput
from pyrite.engine.shuffle_files import REDUCER_BITS, REDUCER_MASK, Entry, Found, Writer, entries_of, look_up
from pyrite.engine.task import Task
from pyrite.engine.work import Address, MapOutput

# A limit, so that the driver's memory does not grow with maps times reducers.
_MAX_LISTED_REDUCERS = 128
# What a reducer asks of all hosts together at one time, and the least that it asks of one.
_BYTES_IN_FLIGHT = 16 << 20
_MIN_REQUEST_BYTES = 64 << 10
_MERGED_AT_ONCE = 16 << 20
_PLAIN = bytes(8)
"""Starts a batch that is not compressed. LZ4 has the length there, which is never zero."""
_SAMPLES, _SAMPLE_BYTES, _MIN_SAMPLED_BYTES = 8, 4 << 10, 256 << 10
_USEFUL_RATIO = 0.95


def write(task: Task, routed: Iterable[tuple[int, codec.Batch]], num_reducers: int, is_measured: bool) -> MapOutput:
    path = task.new_file("shuffle")
    first, routed = codec.peeked(iter(routed))
    if first is None:  # No reducer will look for the file, so none is made.
        return MapOutput((task.site.host, path), 0, 0, (), [] if is_measured else None)
    del first
    origin = task.info.partition << REDUCER_BITS
    rows: Counter[int] = Counter()
    with open(path, "wb") as file:
        writer = Writer(file)
        for reducer, batch in routed:
            if not 0 <= reducer < num_reducers:
                raise IndexError(f"A batch was sent to a reducer outside the {num_reducers} that there are.")
            if is_measured:
                rows[reducer] += length_hint(batch)
            data = _compressed(codec.encode(batch))
            del batch
            writer.add(origin | int(reducer), data, crc32(data))
        size, checksum = writer.finish()
    task.metrics["shuffle_written_bytes"] += size
    is_sparse = len(writer.entries) <= min(num_reducers // 2, _MAX_LISTED_REDUCERS)
    sizes = [(reducer, writer.bytes_for(reducer), count) for reducer, count in rows.items()] if is_measured else None
    return MapOutput((task.site.host, path), size, checksum, tuple(writer.entries) if is_sparse else None, sizes)


def read(task: Task, files: Sequence[Address], part: Part) -> Iterator[codec.Batch]:
    task.metrics["shuffle_fetches"] += len(files)
    for address, crc, data in _from_here(files, part) if transport.link is None else _from_hosts(task, files, part):
        if crc32(data) != crc:
            raise LostInput([address])
        task.metrics["shuffle_read_bytes"] += len(data)
        yield codec.decode(memoryview(data)[len(_PLAIN) :] if data.startswith(_PLAIN) else lz4.block.decompress(data))


def merge(command: Merge, path: str) -> None:
    """Write what the files have for the reducers into one file, where each reducer's batches lie together."""
    step = max(1, len(command.reducers) * _MERGED_AT_ONCE // max(command.size, 1))
    with open(path, "wb") as file:
        writer = Writer(file)
        for start in range(0, len(command.reducers), step):
            part, batches = Part(command.reducers[start : start + step]), []
            for entries, data in _look_up_all(command.files, part, math.inf).values():
                assert data is not None
                for (key, offset, _, crc), batch in zip(entries, data, strict=True):
                    batches.append((key & REDUCER_MASK, key, offset, batch, crc))
            batches.sort()
            for _, key, _, batch, crc in batches:
                writer.add(key, batch, crc)
        writer.finish()


def _compressed(data: bytes) -> bytes:
    """A large batch is left as it is if samples of it hardly shrink."""
    if len(data) >= _MIN_SAMPLED_BYTES:
        step = len(data) // _SAMPLES
        sample = b"".join(data[start : start + _SAMPLE_BYTES] for start in range(step // 2, len(data), step))
        if len(lz4.block.compress(sample)) > len(sample) * _USEFUL_RATIO:
            return _PLAIN + data
    return lz4.block.compress(data)


def _from_here(files: Sequence[Address], part: Part) -> Iterator[tuple[Address, int, bytes]]:
    """On one machine no file is merged, so they are in order already."""
    for address in files:
        try:
            descriptor = os.open(address[1], os.O_RDONLY)
        except FileNotFoundError:
            # All that are missing, so that they are computed again together.
            raise LostInput([address, *(other for other in files if not os.path.exists(other[1]))]) from None
        try:
            if (entries := entries_of(descriptor, part)) is None:
                raise LostInput([address])
            for _, offset, length, crc in entries:
                yield address, crc, os.pread(descriptor, length, offset)
        finally:
            os.close(descriptor)


def _from_hosts(task: Task, files: Sequence[Address], part: Part) -> Iterator[tuple[Address, int, bytes]]:
    """One request to each host brings its index entries and the first batches. The rest follow as they are needed."""
    hosts = {host for host, _ in files}
    share = max(_BYTES_IN_FLIGHT // max(len(hosts), 1), _MIN_REQUEST_BYTES)
    task.metrics["shuffle_remote_lookups"] += len(hosts - {task.site.host})
    batches: list[tuple[Entry, Address, bytes | None]] = []
    for address, (entries, found) in _look_up_all(files, part, share).items():
        batches += zip(entries, repeat(address), found or repeat(None))
    batches.sort()
    left: dict[str, list[transport.Extent]] = defaultdict(list)
    for (_, offset, length, _), (host, path), data in batches:
        if data is None:
            left[host].append((path, offset, length))
        if host != task.site.host:
            task.metrics["shuffle_remote_bytes"] += length
    streams = {host: transport.read_many(host, extents, share) for host, extents in left.items()}
    for entry, address, data in batches:
        yield address, entry[3], next(streams[address[0]]) if data is None else data


def _look_up_all(files: Sequence[Address], part: Part, limit: float) -> dict[Address, Found]:
    paths: dict[str, list[str]] = defaultdict(list)
    for host, path in files:
        paths[host].append(path)
    requests = {host: transport.submit(host, look_up, paths[host], part, limit) for host in paths}
    found: dict[Address, Found] = {}
    for host in sorted(requests, key=lambda host: host != transport.host()):  # Its own while the others answer.
        for path, each in zip(paths[host], requests[host]() or (), strict=False):
            if each is not None:
                found[host, path] = each
    if len(found) < len(files):
        raise LostInput([address for address in files if address not in found])
    return found
