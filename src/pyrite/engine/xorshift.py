"""Spark's random number generator, for results that users can compare with Spark's bit for bit."""

from __future__ import annotations

_MASK_32 = (1 << 32) - 1
_MASK_64 = (1 << 64) - 1
_ARRAY_SEED = 0x3C074A61


class XORShiftRandom:
    """Marsaglia's 64-bit xorshift behind `java.util.Random`'s methods. The seed is hashed first."""

    def __init__(self, seed: int) -> None:
        words = (seed & _MASK_64).to_bytes(8, "big")
        low = _murmur3(words, _ARRAY_SEED)
        self.state = _murmur3(words, low) << 32 | low

    def next_bits(self, bits: int) -> int:
        state = self.state
        state ^= (state << 21) & _MASK_64
        state ^= state >> 35
        self.state = state = state ^ (state << 4) & _MASK_64
        return state & ((1 << bits) - 1)

    def next_int(self, bound: int) -> int:
        """Uniform in `range(bound)`."""
        if bound & (bound - 1) == 0:
            return bound * self.next_bits(31) >> 31
        while True:
            bits = self.next_bits(31)
            if bits - bits % bound + bound - 1 < 1 << 31:
                return bits % bound

    def next_double(self) -> float:
        """Uniform in [0, 1)."""
        return ((self.next_bits(26) << 27) + self.next_bits(27)) / (1 << 53)


def _murmur3(data: bytes, seed: int) -> int:
    """The 32-bit MurmurHash3 of whole words."""
    state = seed
    for start in range(0, len(data), 4):
        word = int.from_bytes(data[start : start + 4], "little") * 0xCC9E2D51 & _MASK_32
        state ^= _rotate(word, 15) * 0x1B873593 & _MASK_32
        state = (_rotate(state, 13) * 5 + 0xE6546B64) & _MASK_32
    state ^= len(data)
    state = (state ^ state >> 16) * 0x85EBCA6B & _MASK_32
    state = (state ^ state >> 13) * 0xC2B2AE35 & _MASK_32
    return state ^ state >> 16


def _rotate(word: int, bits: int) -> int:
    return (word << bits | word >> 32 - bits) & _MASK_32
