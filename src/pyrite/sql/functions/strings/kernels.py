"""The kernels that go through text a character at a time. Each takes and gives Arrow arrays."""

from __future__ import annotations

from unicodedata import category

import numpy as np
import pyarrow as pa

from pyrite.model.errors import SparkRuntimeException
from pyrite.native.buffers import as_arrow, slots, validity
from pyrite.native.loops import Loop, from_bytes, units

Array = np.ndarray

_BASE_32 = np.frombuffer(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", np.uint8)
_PADDING, _ZERO, _LETTER_A = b"=0A"
# The sound of each letter. H and W have none, and do not separate equal sounds as vowels do.
_SOUNDS = np.frombuffer(b"0123012-02245501262301-202", np.uint8)
_SILENT = ord("-")


def jaro_winkler(left: pa.Array, right: pa.Array) -> pa.Array:
    """Spark compares UTF-16 units."""
    (a, a_offsets), (b, b_offsets) = units(left, 16), units(right, 16)
    result = np.zeros(len(left))
    _jaro_winkler(a, a_offsets, b, b_offsets, result)
    return as_arrow(result, validity(left) & validity(right))


@Loop
def _jaro_winkler(left: Array, left_offsets: Array, right: Array, right_offsets: Array, result: Array) -> None:
    for row in range(len(result)):
        short = left[left_offsets[row] : left_offsets[row + 1]]
        long = right[right_offsets[row] : right_offsets[row + 1]]
        if len(short) > len(long):
            short, long = long, short
        reach = max(len(long) // 2 - 1, 0)
        # Whether each unit of the long text is taken, followed by the units that took them.
        state, matches = np.zeros(len(long) + len(short), np.int32), 0
        for place in range(len(short)):
            for other in range(max(place - reach, 0), min(place + reach + 1, len(long))):
                if long[other] == short[place] and not state[other]:
                    state[other], state[len(long) + matches] = 1, short[place]
                    matches += 1
                    break
        if not matches:
            result[row] = 0.0 if len(long) else 1.0
            continue
        seen = misplaced = prefix = 0
        for other in range(len(long)):
            if state[other]:
                misplaced += 1 if state[len(long) + seen] != long[other] else 0
                seen += 1
        while prefix < min(len(short), 4) and short[prefix] == long[prefix]:
            prefix += 1
        jaro = (matches / len(short) + matches / len(long) + (matches - misplaced / 2) / matches) / 3
        result[row] = jaro + 0.1 * prefix * (1 - jaro)


def soundex(texts: pa.Array) -> pa.Array:
    """For texts that start with an ASCII letter."""
    codes = np.full(4 * len(texts), _ZERO, np.uint8)
    _soundex(*units(texts), codes)
    return from_bytes(pa.string(), codes, 4 * np.arange(len(texts) + 1), validity(texts))


@Loop
def _soundex(data: Array, offsets: Array, codes: Array) -> None:
    for row in range(len(offsets) - 1):
        size, last = 0, _ZERO
        for byte in data[offsets[row] : offsets[row + 1]]:
            capital = byte & 0xDF
            sound = _SOUNDS[capital - _LETTER_A] if _LETTER_A <= capital < _LETTER_A + 26 else _ZERO
            if size == 0 or (sound != _SILENT and sound != _ZERO and sound != last):
                codes[4 * row + size] = sound if size else capital
                size += 1
                if size == 4:
                    break
            if sound != _SILENT:
                last = sound


def has_check_digit(texts: pa.Array) -> pa.Array:
    """Luhn's test. The digits may be of any script."""
    data, offsets = units(texts, 32)
    digits = np.zeros(data.max(initial=0) + 1, np.int64)
    for code in np.flatnonzero(np.bincount(data)):
        digits[code] = int(chr(code)) if chr(code).isdecimal() else -1
    passes = np.zeros(len(texts), bool)
    _luhn(digits[data], offsets, passes)
    return as_arrow(passes, validity(texts))


@Loop
def _luhn(digits: Array, offsets: Array, passes: Array) -> None:
    for row in range(len(passes)):
        total, end = 0, offsets[row + 1]
        for place in range(offsets[row], end):
            if digits[place] < 0:
                break
            value = digits[place] * (2 - (end - place) % 2)
            total += value // 10 + value % 10
        else:
            passes[row] = end > offsets[row] and total % 10 == 0


def masked(upper: str | None, lower: str | None, digit: str | None, other: str | None, texts: pa.Array) -> pa.Array:
    data, offsets = units(texts, 32)
    by_category, table = {"Lu": upper, "Ll": lower, "Nd": digit}, np.zeros(data.max(initial=0) + 1, np.uint32)
    for code in np.flatnonzero(np.bincount(data)):
        table[code] = ord(by_category.get(category(chr(code)), other) or chr(code))
    result = table.take(data)
    encoded = np.frombuffer(str(result.data, "utf-32-le").encode(), np.uint8)
    extra_bytes = sum(np.searchsorted(np.flatnonzero(result >= limit), offsets) for limit in (0x80, 0x800, 0x10000))
    return from_bytes(pa.string(), encoded, offsets + extra_bytes, validity(texts))


def nth_occurrence(texts: pa.Array, needles: pa.Array, starts: pa.Array, occurrences: pa.Array) -> pa.Array:
    is_valid = validity(texts) & validity(needles) & validity(starts) & validity(occurrences)
    wanted = slots(occurrences, np.int32).astype(np.int64)
    if (invalid := wanted[is_valid & (wanted < 1)]).size:
        message = f"`instr` counts occurrences from 1, so there is no occurrence {invalid[0]}."
        raise SparkRuntimeException(message, "INVALID_PARAMETER_VALUE.OCCURRENCE")
    result = np.zeros(len(texts), np.int32)
    _nth_occurrence(*units(texts, 32), *units(needles, 32), slots(starts, np.int32).astype(np.int64), wanted, result)
    return as_arrow(result, is_valid)


@Loop
def _nth_occurrence(
    texts: Array, offsets: Array, needles: Array, needle_offsets: Array, starts: Array, wanted: Array, result: Array
) -> None:
    for row in range(len(result)):
        text, needle = texts[offsets[row] : offsets[row + 1]], needles[needle_offsets[row] : needle_offsets[row + 1]]
        start, last, left = starts[row], len(text) - len(needle), wanted[row]
        if len(needle) == 0 or start == 0:
            result[row] = 0 if len(needle) else 1
            continue
        for place in range(start - 1, last + 1, 1) if start > 0 else range(min(len(text) + start, last), -1, -1):
            same = 0
            while same < len(needle) and text[place + same] == needle[same]:
                same += 1
            if same == len(needle):
                left -= 1
                if left == 0:
                    result[row] = place + 1
                    break


def to_base32(values: pa.Array) -> pa.Array:
    data, offsets = units(values)
    starts = np.concatenate([[0], np.cumsum((np.diff(offsets) + 4) // 5 * 8)])
    digits = np.full(starts[-1], _PADDING, np.uint8)
    _to_base32(data, offsets, starts, digits)
    return from_bytes(pa.string(), digits, starts, validity(values))


@Loop
def _to_base32(data: Array, offsets: Array, starts: Array, digits: Array) -> None:
    for row in range(len(offsets) - 1):
        bits, count, place = 0, 0, starts[row]
        for byte in data[offsets[row] : offsets[row + 1]]:
            bits, count = (bits & 0xFF) * 256 + byte, count + 8
            while count >= 5:
                count -= 5
                digits[place] = _BASE_32[bits >> count & 31]
                place += 1
        if count:
            digits[place] = _BASE_32[bits << 5 - count & 31]


def from_base32(texts: pa.Array) -> pa.Array:
    """Other characters are skipped. Bits that fill no byte are dropped, but for a last digit that stands alone."""
    data, offsets = units(texts)
    values = np.full(256, -1)
    values[_BASE_32 | 0x20] = values[_BASE_32] = np.arange(32)
    result, ends = np.empty(len(data), np.uint8), np.zeros_like(offsets)
    _from_base32(data, offsets, values, result, ends)
    return from_bytes(pa.binary(), result, ends, validity(texts))


@Loop
def _from_base32(data: Array, offsets: Array, values: Array, result: Array, ends: Array) -> None:
    place = 0
    for row in range(len(offsets) - 1):
        bits = count = 0
        for byte in data[offsets[row] : offsets[row + 1]]:
            if byte == _PADDING:
                break
            if values[byte] >= 0:
                bits, count = (bits & 0xFF) * 32 + values[byte], count + 5
            if count >= 8:
                count -= 8
                result[place] = bits >> count & 0xFF
                place += 1
        if count == 5:
            result[place] = bits >> 2 & 7
            place += 1
        ends[row + 1] = place
