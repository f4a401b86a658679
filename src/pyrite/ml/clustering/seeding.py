"""The centres that k-means starts from. Rows are drawn by their weight, and their position decides their luck."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pyrite.arrays import Blocks, Place
from pyrite.arrays.blocks import BLOCK_BYTES
from pyrite.arrays.threads import one_blas_thread
from pyrite.ml.clustering.centers import Centers, Nearest, stacked
from pyrite.ml.clustering.lloyd import noted_lengths, totals_of
from pyrite.ml.core import draws
from pyrite.ml.core.examples import Examples
from pyrite.ml.core.vector_arrays import Matrix, dense

_LOCAL_ITERATIONS = 30
_LOCAL_TRIES = 3
_LOCAL_GAIN = 1e-5
_LEAST_ROWS_FOR_EACH_SAMPLED = 16
_LEAST_SAMPLED_FOR_EACH_CENTER = 100


class _Drawn(NamedTuple):
    x: Matrix
    positions: np.ndarray
    keys: np.ndarray

    def best(self, count: int) -> _Drawn:
        kept = np.sort(np.argsort(self.keys)[:count])
        return _Drawn(*[each[kept] for each in self])


def _joined(*parts: _Drawn) -> _Drawn:
    x, positions, keys = zip(*parts, strict=True)
    return _Drawn(stacked(list(x)), np.concatenate(positions), np.concatenate(keys))


def _lottery(block: Examples, place: Place, odds: np.ndarray, count: int, seed: int, step: int) -> _Drawn:
    """The block's entrants for a draw of `count` rows without replacement. The least keys win."""
    with np.errstate(divide="ignore", over="ignore"):
        keys = -np.log(draws.uniforms(seed, place.start, len(odds), step)) / odds
    rows = np.sort(np.argpartition(keys, min(count, len(keys)) - 1)[:count])
    rows = rows[odds[rows] > 0]
    return _Drawn(block.x[rows], rows + place.start, keys[rows])


def _by_weight(block: Examples, place: Place, count: int, seed: int) -> _Drawn:
    return _lottery(block, place, block.w, count, seed, 0)


def _sample(blocks: Blocks[Examples], count: int, seed: int) -> _Drawn:
    return blocks.reduce(_by_weight, lambda *both: _joined(*both).best(count), count, seed, placed=True)


def sampled_rows(blocks: Blocks[Examples], count: int, seed: int) -> Matrix:
    """At most `count`, in their order."""
    return _sample(blocks, count, seed).x


def at_random(blocks: Blocks[Examples], k: int, seed: int) -> np.ndarray:
    """Fewer than `k` if some of the drawn rows are equal."""
    rows = sampled_rows(blocks, k, seed)
    return dense(rows[np.unique(Centers(rows).nearest(rows).labels)])


def _nearest_candidates(block: Examples, place: Place, rounds: list[Centers]) -> Nearest:
    """Among those of all rounds. The notes spare it the rounds that it has seen."""
    seen, best = place.notes.get("seeding", (0, None))
    for number in range(seen, len(rounds)):
        found = rounds[number].nearest(block.x, noted_lengths(block, place))
        if best is not None:
            labels = np.where(found.distances < best.distances, found.labels + sum(map(len, rounds[:number])), best[0])
            found = found._replace(labels=labels, distances=np.minimum(found.distances, best.distances))
        best = found
    place.notes["seeding"] = len(rounds), best
    return best


def _by_distance(block: Examples, place: Place, rounds: list[Centers], count: int, seed: int) -> _Drawn:
    odds = _nearest_candidates(block, place, rounds).distances * block.w
    return _lottery(block, place, odds, count, seed, len(rounds))


def _support(block: Examples, place: Place, rounds: list[Centers]) -> np.ndarray:
    labels = _nearest_candidates(block, place, rounds).labels
    del place.notes["seeding"]
    return np.bincount(labels, block.w, sum(map(len, rounds)))


def in_parallel(blocks: Blocks[Examples], k: int, steps: int, seed: int, is_cosine: bool) -> np.ndarray:
    """k-means||: each step draws 2k candidates that are far from the earlier ones, and the driver clusters them.

    There are fewer than `k` centres only if there are fewer distinct rows. They are numbered in the order of the rows.
    """
    drawn = [_sample(blocks, 1, seed)]
    rounds = [Centers(drawn[0].x)]
    while len(rounds) <= steps or sum(map(len, rounds)) < k:
        new = blocks.reduce(_by_distance, lambda *both: _joined(*both).best(2 * k), rounds, 2 * k, seed, placed=True)
        if not len(new.keys):
            break
        distinct = np.unique(Centers(new.x).nearest(new.x).labels)
        drawn.append(_Drawn(*[each[distinct] for each in new]))
        rounds.append(Centers(drawn[-1].x))
    everyone, weights = _joined(*drawn), blocks.sum(_support, rounds, placed=True)
    order = np.argsort(everyone.positions)
    candidates = Examples(everyone.x[order], np.empty(0), weights[order])
    if len(order) <= k:
        return dense(candidates.x)
    with one_blas_thread():  # The products are many and small.
        centers = _refined(blocks, _of_candidates(candidates, k, seed, is_cosine), seed, is_cosine)
    firsts = np.full(len(centers), len(order))
    np.minimum.at(firsts, Centers(centers).nearest(candidates.x).labels, np.arange(len(order)))
    return centers[np.argsort(firsts)]


def _of_candidates(candidates: Examples, k: int, seed: int, is_cosine: bool) -> np.ndarray:
    """The best of a few runs of k-means, on the few columns of wide vectors that the candidates use."""
    used, draw = np.flatnonzero(abs(candidates.x).sum(axis=0)), draws.generator(seed, 0, 2)
    points = candidates._replace(x=candidates.x[:, used])
    starts = (dense(points.x[_spread_out(points, k, draw)]) for _ in range(_LOCAL_TRIES))
    _, best = min((_clustered(points, start, is_cosine) for start in starts), key=lambda tried: tried[0])
    centers = np.zeros((len(best), candidates.x.shape[1]))
    centers[:, used] = best
    return centers


def _clustered(points: Examples, start: np.ndarray, is_cosine: bool) -> tuple[float, np.ndarray]:
    """The cost and the centres of k-means on a few points."""
    centers, least = start, np.inf
    for _ in range(_LOCAL_ITERATIONS):
        totals, cost = totals_of(points, Centers(centers))
        if cost >= least * (1 - _LOCAL_GAIN):
            break
        centers, least = totals.means(centers, is_cosine), cost
    return least, centers


def _share(block: Examples, place: Place, share: float, seed: int) -> tuple[Matrix, np.ndarray]:
    rows = np.flatnonzero(draws.uniforms(seed, place.start, len(block.w), 0, 1) < share)
    return block.x[rows], block.w[rows]


def _refined(blocks: Blocks[Examples], centers: np.ndarray, seed: int, is_cosine: bool) -> np.ndarray:
    """The first iterations move the centres furthest and so cost most. A sample that fits in a block does as well."""
    count = min(blocks.num_rows // _LEAST_ROWS_FOR_EACH_SAMPLED, BLOCK_BYTES // centers[0].nbytes)
    if count < _LEAST_SAMPLED_FOR_EACH_CENTER * len(centers):
        return centers
    x, weights = zip(*blocks.each(_share, count / blocks.num_rows, seed, placed=True), strict=True)
    return _clustered(Examples(stacked(list(x)), np.empty(0), np.concatenate(weights)), centers, is_cosine)[1]


def _spread_out(points: Examples, k: int, draw: np.random.Generator) -> list[int]:
    """Greedy k-means++: each next row is the best of a few that are drawn by their distance from those before."""
    chosen, odds, least = list[int](), points.w, np.full(len(points.w), np.inf)
    while len(chosen) < k and odds.any():
        rows = draw.choice(len(odds), 2 + int(np.log(k)), p=odds / odds.sum())
        options = np.minimum(least, np.hstack([part for _, part in Centers(points.x[rows]).distances(points.x)]))
        best = int(np.argmin(options @ points.w))
        chosen.append(rows[best])
        least = options[best]
        odds = least * points.w
    return chosen
