"""Murmur3 and xxHash64 of any number of pieces of bytes. Each piece changes the state of its row, in order."""

from __future__ import annotations

import numpy as np

from pyrite.native.loops import Loop

Array = np.ndarray

PRIMES = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
_P1, _P2, _P3, _P4, _P5 = map(np.uint64, PRIMES)
_WORD = 0xFFFFFFFF


@Loop
def murmur3(data: Array, starts: Array, ends: Array, rows: Array, is_standard: bool, states: Array) -> None:
    """Unlike the standard, Spark's SQL mixes in each of the last bytes as a word of its own, with its sign."""

    def scrambled(word: int) -> int:
        word = word * 0xCC9E2D51 & _WORD
        return (word << 15 | word >> 17) * 0x1B873593 & _WORD

    def mixed(state: int, word: int) -> int:
        state ^= scrambled(word)
        return (state << 13 | state >> 19) * 5 + 0xE6546B64 & _WORD

    for piece in range(len(rows)):
        state, place, end = states[rows[piece]] & _WORD, starts[piece], ends[piece]
        while place + 4 <= end:
            state = mixed(state, data[place] | data[place + 1] << 8 | data[place + 2] << 16 | data[place + 3] << 24)
            place += 4
        tail = 0
        for last in range(place, end):
            tail += data[last] * (1 << 8 * (last - place))
            state = state if is_standard else mixed(state, (data[last] ^ 0x80) - 0x80 & _WORD)
        state ^= (scrambled(tail) if is_standard else 0) ^ end - starts[piece]
        state = (state ^ state >> 16) * 0x85EBCA6B & _WORD
        state = (state ^ state >> 13) * 0xC2B2AE35 & _WORD
        states[rows[piece]] = state ^ state >> 16


@Loop
def xxhash64(data: Array, starts: Array, ends: Array, rows: Array, states: Array) -> None:
    def word(place: int, size: int) -> np.uint64:
        number = np.uint64(0)
        for n in range(size):
            number |= np.uint64(data[place + n]) << np.uint64(8 * n)
        return number

    def rotated(number: np.uint64, bits: int) -> np.uint64:
        return number << np.uint64(bits) | number >> np.uint64(64 - bits)

    def stirred(lane: np.uint64, number: np.uint64) -> np.uint64:
        return rotated(lane + number * _P2, 31) * _P1

    zero = np.uint64(0)
    for piece in range(len(rows)):
        seed, place, end = np.uint64(states[rows[piece]]), starts[piece], ends[piece]
        state = seed + _P5
        if end - place >= 32:
            a, b, c, d = seed + _P1 + _P2, seed + _P2, seed, seed - _P1
            while place + 32 <= end:
                a, b = stirred(a, word(place, 8)), stirred(b, word(place + 8, 8))
                c, d = stirred(c, word(place + 16, 8)), stirred(d, word(place + 24, 8))
                place += 32
            state = rotated(a, 1) + rotated(b, 7) + rotated(c, 12) + rotated(d, 18)
            for lane in (a, b, c, d):
                state = (state ^ stirred(zero, lane)) * _P1 + _P4
        state += np.uint64(end - starts[piece])
        while place + 8 <= end:
            state = rotated(state ^ stirred(zero, word(place, 8)), 27) * _P1 + _P4
            place += 8
        if place + 4 <= end:
            state = rotated(state ^ word(place, 4) * _P1, 23) * _P2 + _P3
            place += 4
        for last in range(place, end):
            state = rotated(state ^ word(last, 1) * _P5, 11) * _P1
        state = (state ^ state >> np.uint64(33)) * _P2
        state = (state ^ state >> np.uint64(29)) * _P3
        states[rows[piece]] = state ^ state >> np.uint64(32)
