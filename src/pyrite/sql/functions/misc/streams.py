"""The random strings and UUIDs that Spark draws for a seed, for rows in any order."""

from __future__ import annotations

import threading
from copy import deepcopy
from functools import lru_cache
from random import Random
from uuid import UUID

from pyrite.engine.xorshift import XORShiftRandom
from pyrite.native.draws import ALPHABET

_BLOCK = 1024


class _Uuids:
    """Draws a block at a time, and keeps the generator as it was at the start of each."""

    def __init__(self, generator: Random) -> None:
        self._starts = [generator]
        self._lock = threading.Lock()
        self._block = lru_cache(maxsize=32)(self._draw_block)

    def __getitem__(self, position: int) -> str:
        return self._block(position // _BLOCK)[position % _BLOCK]

    def _draw_block(self, wanted: int) -> list[str]:
        with self._lock:
            for number in range(min(wanted, len(self._starts) - 1), wanted + 1):
                generator = deepcopy(self._starts[number])
                values = [_draw_uuid(generator) for _ in range(_BLOCK)]
                self._starts[number + 1 : number + 2] = [generator]
        return values


def scattered_text(length: int, seed: int, _: int, place: int) -> str:
    generator = XORShiftRandom(seed ^ place)
    numbers = [generator.next_bits(32) for _ in range(length)]
    return "".join([ALPHABET[min(number, (1 << 32) - number) % len(ALPHABET)] for number in numbers])


def _draw_uuid(generator: Random) -> str:
    return str(UUID(bytes=b"".join([generator.getrandbits(32).to_bytes(4) for _ in range(4)]), version=4))


@lru_cache(maxsize=64)
def _uuids(seed: int) -> _Uuids:
    from numpy.random import RandomState

    # Python's Mersenne Twister is Spark's, but only NumPy's can be seeded as that is.
    _, words, index, *_ = RandomState(list(divmod(seed % (1 << 64), 1 << 32))).get_state()
    generator = Random()
    generator.setstate((3, (*map(int, words), index), None))
    return _Uuids(generator)


def uuid_at(seed: int, partition: int, position: int) -> str:
    return _uuids(seed + partition)[position]
