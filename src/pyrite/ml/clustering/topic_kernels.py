"""Each document's topics, with the topics held still."""

from __future__ import annotations

import math

import numpy as np

from pyrite.arrays.jit import jit, jit_sums

_SETTLED = 1e-3
_MOST_ROUNDS = 1000
_TINY = 1e-100


@jit
def _digamma(x: float) -> float:
    shift = 0.0
    while x < 6:
        shift += 1 / x
        x += 1
    y = 1 / (x * x)
    return math.log(x) - shift - 0.5 / x - y * (1 / 12 - y * (1 / 120 - y * (1 / 252 - y / 240)))


@jit_sums
def infer(
    starts: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    topics: np.ndarray,
    prior: np.ndarray,
    is_variational: bool,
    mixes: np.ndarray,
    credits: np.ndarray,
) -> float:
    """Share each term's count among the topics, by their weight for the term and for the document, until that settles.

    `topics` has a row of weights for each term. `mixes` gets the prior plus the shares of each document. A topic's
    weight in a document is exp(digamma(mix)) over that of the sum; unless it `is_variational`, the mix over the sum.
    `credits`, unless it has no rows, gains each term's shares. The result is the sum over all tokens of the logarithm
    of the weight that was shared.
    """
    k = len(prior)
    weights, pulls, score = np.zeros(k), np.zeros(k), 0.0
    for document in range(len(starts) - 1):
        mix, length, change = mixes[document], 0.0, np.inf
        for n in range(starts[document], starts[document + 1]):
            length += counts[n]
        whole = length
        for topic in range(k):
            mix[topic] = prior[topic] + length / k
            whole += prior[topic]
        log_whole = _digamma(whole) if is_variational else math.log(whole)
        for step in range(_MOST_ROUNDS):
            is_last = change <= _SETTLED * k or step == _MOST_ROUNDS - 1
            # With many topics all weights may be too small for a double, so they are taken relative to the largest.
            largest = 0.0
            for topic in range(k):
                largest = max(largest, mix[topic])
            log_scale = _digamma(largest) if is_variational else 0.0
            for topic in range(k):
                weights[topic] = math.exp(_digamma(mix[topic]) - log_scale) if is_variational else mix[topic]
                pulls[topic] = 0.0
            for n in range(starts[document], starts[document + 1]):
                term, total = terms[n], _TINY
                for topic in range(k):
                    total += topics[term, topic] * weights[topic]
                share = counts[n] / total
                for topic in range(k):
                    pulls[topic] += topics[term, topic] * share
                if is_last:
                    score += counts[n] * (math.log(total) + log_scale - log_whole)
                    for topic in range(k if len(credits) else 0):
                        credits[term, topic] += topics[term, topic] * weights[topic] * share
            if is_last:
                break
            change = 0.0
            for topic in range(k):
                value = prior[topic] + weights[topic] * pulls[topic]
                change += abs(value - mix[topic])
                mix[topic] = value
    return score
