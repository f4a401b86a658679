"""Skip-gram training with a hierarchical softmax."""

from __future__ import annotations

import numpy as np

from pyrite.arrays.jit import jit_sums

_SATURATED = 6
_STEPS = 1024
_SIGMOIDS = (1 / (1 + np.exp(-np.linspace(-_SATURATED, _SATURATED, _STEPS + 1)))).astype(np.float32)
_MOST_LEVELS = 128
_WORDS_AT_ONE_RATE = 10_000


@jit_sums
def train(
    starts: np.ndarray,
    words: np.ndarray,
    parents: np.ndarray,
    vectors: np.ndarray,
    forks: np.ndarray,
    window: int,
    first_rate: float,
    decay: float,
    least_rate: float,
    state: int,
) -> None:
    """One pass, which changes the words' `vectors` and those of the tree's `forks`.

    For each word and then each fork, `parents` has twice the number of its fork, plus its side; and -1 for the root.
    The rate falls by `decay` for each word. `state` starts the random widths of the windows.
    """
    size = vectors.shape[1]
    path, pulls = np.zeros(_MOST_LEVELS, np.int64), np.zeros(_MOST_LEVELS, np.float32)
    change = np.zeros(size, np.float32)
    for sentence in range(len(starts) - 1):
        first, end = starts[sentence], starts[sentence + 1]
        rate = np.float32(max(first_rate - decay * (first - first % _WORDS_AT_ONE_RATE), least_rate))
        for middle in range(first, end):
            levels, link = 0, parents[words[middle]]
            while link >= 0:
                path[levels] = link
                levels, link = levels + 1, parents[len(vectors) + link // 2]
            state = state * 6364136223846793005 + 1442695040888963407
            reach = 1 + (state >> 33 & 0x7FFFFFFF) % window
            for neighbour in range(max(middle - reach, first), min(middle + reach + 1, end)):
                if neighbour == middle:
                    continue
                word = words[neighbour]
                # All the products come first, since the processor can then work on several at once.
                for level in range(levels):
                    fork, product = path[level] // 2, np.float32(0)
                    for n in range(size):
                        product += vectors[word, n] * forks[fork, n]
                    pulls[level] = 0
                    if abs(product) < _SATURATED:
                        sigmoid = _SIGMOIDS[int((product + _SATURATED) * (_STEPS / 2 / _SATURATED) + 0.5)]
                        pulls[level] = (np.float32(path[level] & 1) - sigmoid) * rate
                for level in range(levels):
                    fork, pull = path[level] // 2, pulls[level]
                    for n in range(size):
                        weight = forks[fork, n]
                        change[n] += pull * weight
                        forks[fork, n] = weight + pull * vectors[word, n]
                for n in range(size):
                    vectors[word, n] += change[n]
                    change[n] = 0
