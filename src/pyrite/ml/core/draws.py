"""Random numbers that depend on a seed and a row's position, and not on how the rows are divided into blocks."""

from __future__ import annotations

import numpy as np


def generator(seed: int, *stream: int) -> np.random.Generator:
    """Spark's seeds may be negative. Each `stream`, such as an iteration's number, has numbers of its own."""
    return np.random.Generator(np.random.PCG64([seed % (1 << 64), *stream]))


def uniforms(seed: int, start: int, count: int, *stream: int) -> np.ndarray:
    """One in [0, 1) for each of the rows from position `start`."""
    numbers = generator(seed, *stream)
    numbers.bit_generator.advance(start)  # type: ignore[attr-defined]
    return numbers.random(count)
