"""The order in which Spark goes through a dict's keys, which is that of the columns of `agg({...})`.

Programs name those columns by position, with `toDF` or `row[0]`, so another order would mislabel their values.
On its way into Spark a dict becomes a hash table, and then, if it has more than four keys, a hash trie.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator

_WORD = 0xFFFFFFFF
_BITS_PER_LEVEL = 5


def in_spark_order(keys: Iterable[str]) -> list[str]:
    hashes = {key: _string_hash(key) for key in keys}
    buckets = 16
    while len(hashes) > buckets * 3 // 4:
        buckets *= 2
    in_table = sorted(hashes, key=lambda key: (hashes[key] ^ hashes[key] >> 16) % buckets)
    if len(in_table) <= 4:
        return in_table
    return list(_walk_trie({key: _mixed(hashes[key]) for key in in_table}))


def _string_hash(text: str) -> int:
    code = 0
    for (unit,) in struct.iter_unpack(">H", text.encode("utf-16-be")):
        code = (31 * code + unit) & _WORD
    return code


def _mixed(code: int) -> int:
    code = (code + ~(code << 9)) & _WORD
    code ^= code >> 14
    code = (code + (code << 4)) & _WORD
    return code ^ code >> 10


def _walk_trie(hashes: dict[str, int]) -> Iterator[str]:
    """A node gives the keys that have a slot to themselves, and then its children. Each level uses the lowest bits."""
    if len(set(hashes.values())) == 1:
        yield from hashes
        return
    slots: dict[int, dict[str, int]] = {}
    for key, code in hashes.items():
        rest, slot = divmod(code, 1 << _BITS_PER_LEVEL)
        slots.setdefault(slot, {})[key] = rest
    for slot in sorted(slots, key=lambda slot: (len(slots[slot]) > 1, slot)):
        yield from _walk_trie(slots[slot])
