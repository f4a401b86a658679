"""Grows trees on binned blocks.

While nodes are large, each level is one pass, which adds up their histograms over all blocks. Deep down a node's
histograms would outweigh its rows. There the rows are brought together, and one task grows the whole subtree. Data
that is one block is grown in that way from the start.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from pyrite.arrays import Place
from pyrite.arrays.jit import read_only
from pyrite.ml.trees import grow_kernels as kernels
from pyrite.ml.trees.binning import Binned, Codes
from pyrite.ml.trees.histogram_kernels import Layout
from pyrite.ml.trees.nodes import NODE, NOISE, TIMES_BITS, Grove, Rules
from pyrite.ml.trees.row_kernels import draw, follow, key_of
from pyrite.ml.trees.split_kernels import Scratch
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.tree import new_id
from pyrite.storage.formats import arrays

_LOCAL_BYTES = 4 << 20
"""Of the rows that one task grows subtrees on. Histograms that are smaller than this are not worth a shuffle."""
_LOCAL_TASKS = 8, 256
"""The fewest and the most."""
_MOST_HISTOGRAM_BYTES = 2 << 30


class Targets(Protocol):
    """What the trees are to predict for the rows of a block."""

    def __call__(self, block: Binned, place: Place) -> np.ndarray: ...


def labels(block: Binned, place: Place) -> np.ndarray:
    return block.y


class Sampling(NamedTuple):
    """How often a tree draws each row."""

    steps: np.ndarray
    """The chance of none, of at most one, and so on."""
    lists_all: bool = False
    """Whether the rows that are not drawn are sorted into leaves too."""

    @classmethod
    def of(cls, rate: float, with_replacement: bool) -> Sampling:
        if not with_replacement:
            return cls(np.array([1.0 - rate]))
        return cls(np.cumsum([math.exp(-rate) * rate**times / math.factorial(times) for times in range(12)]))


class Growth(NamedTuple):
    """A grove so far, and all that a block needs to sort its rows into it."""

    id: int
    grove: Grove
    roots: int
    rules: Rules
    sampling: Sampling

    def sorting(self, block: Binned, place: Place) -> Sorting:
        """It goes on from the last pass, if that is noted."""
        sorting = place.notes.get("sorting")
        if sorting is None or sorting.id != self.id:
            sorting = place.notes["sorting"] = self.drawn(block, place)
        if (end := len(self.grove.nodes)) > (start := len(sorting.ranges)):
            sorting.ranges = np.concatenate([sorting.ranges, np.empty((end - start, 2), np.int64)])
            rows = sorting.entries, sorting.ranges, np.empty(len(block.y), np.uint32)
            follow(self.grove, start, end, self.rules, block.codes, *rows)
        return sorting

    def drawn(self, block: Binned, place: Place) -> Sorting:
        entries, ranges = np.empty(self.roots * len(block.y), np.uint32), np.empty((self.roots, 2), np.int64)
        roots = self.grove.nodes[: self.roots]
        draw(roots, place.start, read_only(block.is_held_out), *self.sampling, entries, ranges)
        return Sorting(self.id, entries, ranges)


class Sorting:
    """The rows of a block, by the nodes of a growth that they have reached."""

    def __init__(self, id: int, entries: np.ndarray, ranges: np.ndarray) -> None:
        self.id = id
        self.entries = entries
        self.ranges = ranges

    @property
    def nbytes(self) -> int:
        return self.entries.nbytes + self.ranges.nbytes


class Grower:
    """For one fit. `memory` is the most bytes of histograms that a pass may fill, unless one alone is larger."""

    def __init__(self, rules: Rules, sampling: Sampling, seed: int, row_bytes: float, memory: int) -> None:
        self.rules = rules
        self._sampling = sampling
        self._seed = seed % (1 << 64)
        self._row_bytes = row_bytes
        self._cells = 1 + int(np.sort(rules.features["width"])[::-1][: rules.subset].sum())
        self._histogram_bytes = self._cells * rules.num_stats * 8
        self._most_histograms = max(memory // self._histogram_bytes, 1)
        if self._histogram_bytes > _MOST_HISTOGRAM_BYTES:
            message = f"A node would need {self._histogram_bytes >> 20} MB for its statistics, and the limit is 2048."
            raise IllegalArgumentException(f"{message} Use fewer features, classes or bins.")
        categorical = rules.features["width"][rules.features["kind"] > 0]
        self._set_bytes = -(-int(categorical.max(initial=0)) // 8)

    def grow(self, blocks: Any, trees: range, targets: Targets) -> Growth:
        """The trees of these numbers. `blocks` is `Blocks`, or what `in_hand` gives."""
        count = len(trees)
        stats, sets = np.zeros((count, self.rules.num_stats)), np.zeros((count, self._set_bytes), np.uint8)
        roots = Grove(np.zeros(count, NODE), stats, sets)
        roots.nodes["key"] = [key_of(np.uint64(self._seed), np.uint64(tree)) for tree in trees]
        roots.nodes["tree"], roots.nodes["is_open"] = trees, True
        growth = Growth(new_id(), roots, count, self.rules, self._sampling)
        if not isinstance(blocks, InHand):
            return self._by_levels(blocks, growth, targets)
        block, place = blocks
        y = targets(block, place)
        sorting = place.notes["sorting"] = growth.drawn(block, place)
        return growth._replace(grove=self._here.grow(roots, block.codes, y, block.w, sorting))

    @cached_property
    def _here(self) -> _Local:
        return _Local(self.rules, self._cells)

    def _by_levels(self, blocks: Any, growth: Growth, targets: Targets) -> Growth:
        level, above = np.arange(growth.roots), None
        while len(level):
            start = len(growth.grove.nodes)
            if 2 * len(level) > self._most_histograms or self.rules.subset < self.rules.size:
                for first in range(0, len(level), self._most_histograms):
                    some = level[first : first + self._most_histograms]
                    growth = self._split(growth, some, self._filled(blocks, growth, some, targets))
                above = None
            else:
                histograms = self._subtracted(blocks, growth, level, above, targets)
                growth, above = self._split(growth, level, histograms.copy()), (level, histograms)
            level = start + growth.grove.nodes["is_open"][start:].nonzero()[0]
            level = level[~self._is_for_one_task(growth.grove.part(level))]
        return self._with_subtrees(blocks, growth, targets) if growth.grove.nodes["is_open"].any() else growth

    def _filled(self, blocks: Any, growth: Growth, numbers: np.ndarray, targets: Targets) -> np.ndarray:
        total, *others = blocks.by_task(_histograms, _without_stats(growth), numbers, self._cells, targets)
        for other in others:
            total += other
        return total

    def _subtracted(self, blocks: Any, growth: Growth, level: np.ndarray, above: Any, targets: Targets) -> np.ndarray:
        """The histograms of a level. Those of the level above spare it the rows of each pair's larger node."""
        if above is None:
            return self._filled(blocks, growth, level, targets)
        nodes, rows = growth.grove.nodes, growth.grove.stats[:, 0]
        parents, pair = np.unique(nodes["parent"][level], return_inverse=True)
        lefts = nodes["left"][parents].astype(np.int64)
        smaller = lefts + (rows[lefts + 1] < rows[lefts])
        histograms = self._filled(blocks, growth, smaller, targets)[pair]
        is_larger = level != smaller[pair]
        wholes = above[1][np.searchsorted(above[0], parents[pair[is_larger]])]
        rest = wholes - histograms[is_larger]
        histograms[is_larger] = np.where((np.abs(rest) <= NOISE * np.abs(wholes)) | (rest[..., :1] == 0), 0, rest)
        return histograms

    def _split(self, growth: Growth, numbers: np.ndarray, histograms: np.ndarray) -> Growth:
        end, rules = len(growth.grove.nodes), self.rules
        grove = growth.grove.enlarged(end + 2 * len(numbers))
        end = kernels.split_all(histograms, numbers, grove, end, Layout.of(rules), rules, Scratch.of(rules))
        return growth._replace(grove=grove.part(slice(end)))

    def _is_for_one_task(self, level: Grove) -> np.ndarray:
        """Which nodes have few rows, and more bytes in the histograms below them than in those rows."""
        rows = level.stats[:, 0]
        below = np.minimum(2.0 ** (self.rules.max_depth - level.nodes["depth"]) - 1, rows / 2) * self._histogram_bytes
        is_small = rows * self._row_bytes <= np.minimum(2 * below, max(_LOCAL_BYTES, 4 * self._histogram_bytes))
        return is_small & (below[is_small].sum() > _LOCAL_BYTES)

    def _with_subtrees(self, blocks: Any, growth: Growth, targets: Targets) -> Growth:
        """Finish the nodes that are still open."""
        (numbers,) = growth.grove.nodes["is_open"].nonzero()
        before = arrays.offsets_of(growth.grove.stats[numbers, 0] * self._row_bytes)
        share = before[-1] / np.clip(before[-1] / _LOCAL_BYTES, *_LOCAL_TASKS)
        groups = np.split(numbers, np.flatnonzero(np.diff(before[:-1] // share)) + 1)
        join = partial(_subtrees, [growth.grove.part(group) for group in groups], self.rules, self._cells)
        with (
            blocks.map(_pieces, _without_stats(growth), groups, targets, placed=True) as pieces,
            pieces.regroup(enumerate, len(groups), join) as grown,
        ):
            subtrees = grown.each(Grove._make)
        return growth._replace(grove=_grafted(growth.grove, groups, subtrees))


class InHand(NamedTuple):
    """Stands for `Blocks` inside the task that has their only block."""

    block: Binned
    place: Place

    def sum(self, function: Callable[..., Any], *args: Any, placed: bool) -> Any:
        return function(self.block, self.place, *args)


def in_hand(blocks: Any, work: Callable[[Any], Any]) -> Any:
    """`work(blocks)`. If they are one block, all of it runs where that is, and no pass costs a job."""
    if len(blocks) > 1:
        return work(blocks)
    return blocks.each(lambda block, place: work(InHand(block, place)), placed=True)[0]


def _without_stats(growth: Growth) -> Growth:
    """To send to the blocks."""
    return growth._replace(grove=growth.grove._replace(stats=np.empty((0, 0))))


def _blank(*shape: int) -> np.ndarray:
    """Histograms whose cells don't straddle the lines of the processor's cache."""
    memory = np.zeros(math.prod(shape) + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + math.prod(shape)].reshape(shape)


def _histograms(
    visits: Iterator[tuple[Binned, Place]], growth: Growth, numbers: np.ndarray, cells: int, targets: Targets
) -> np.ndarray:
    rules = growth.rules
    histograms, layout = _blank(len(numbers), cells, rules.num_stats), Layout.of(rules)
    for block, place in visits:
        y = read_only(targets(block, place))
        sorting = growth.sorting(block, place)
        kernels.fill_all(
            histograms, numbers, growth.grove, layout, rules, block.codes, y, block.w, sorting.entries, sorting.ranges
        )
    return histograms


class _Local:
    """Grows nodes whose rows are all at hand. One thread may use it, any number of times."""

    def __init__(self, rules: Rules, cells: int) -> None:
        self._rules = rules
        self._histogram = _blank(cells, rules.num_stats)
        self._layout = Layout.of(rules)
        self._scratch = Scratch.of(rules)

    def grow(self, grove: Grove, codes: Codes, y: np.ndarray, w: np.ndarray, sorting: Sorting) -> Grove:
        start, end = 0, len(grove.nodes)
        length = min(end << min(self._rules.max_depth + 1, 7), 2 * len(sorting.entries) + end) + 2
        y, w, spare = read_only(y), read_only(w), np.empty(len(y), np.uint32)
        while start < end:
            grove = grove.enlarged(length)
            ranges = np.concatenate([sorting.ranges, np.empty((length - end, 2), np.int64)])
            rows = codes, y, w, sorting.entries, ranges, spare
            start, end = kernels.grow_here(
                self._histogram, grove, start, end, self._layout, self._rules, self._scratch, *rows
            )
            sorting.ranges, length = ranges[:end], 3 * length
        return grove.part(slice(end))


class _Piece(NamedTuple):
    """The rows that one block has of some nodes, node by node."""

    rows: Binned
    times: np.ndarray
    counts: np.ndarray


def _pieces(block: Binned, place: Place, growth: Growth, groups: list[np.ndarray], targets: Targets) -> list[_Piece]:
    labelled = block._replace(y=targets(block, place))
    sorting, pieces = growth.sorting(block, place), []
    for group in groups:
        starts, ends = sorting.ranges[group].T
        entries = sorting.entries[arrays.ranges(starts, ends - starts)]
        times = (entries % (1 << TIMES_BITS)).astype(np.uint8)
        pieces.append(_Piece(labelled.take(entries >> TIMES_BITS), times, ends - starts))
    return pieces


def _subtrees(roots: list[Grove], rules: Rules, cells: int, number: int, pieces: list[_Piece]) -> Grove:
    rows, counts = Binned.joined([piece.rows for piece in pieces]), np.array([piece.counts for piece in pieces])
    times = np.concatenate([piece.times for piece in pieces])
    starts = arrays.offsets_of(counts.ravel())[:-1].reshape(counts.shape)
    by_node, ends = arrays.ranges(starts.T.ravel(), counts.T.ravel()), arrays.offsets_of(counts.sum(axis=0))
    entries = (by_node << TIMES_BITS | times[by_node]).astype(np.uint32)
    sorting = Sorting(0, entries, np.stack([ends[:-1], ends[1:]], axis=1))
    return _Local(rules, cells).grow(roots[number], rows.codes, rows.y, rows.w, sorting)


def _grafted(grove: Grove, groups: list[np.ndarray], subtrees: list[Grove]) -> Grove:
    """The roots of the subtrees take the places of the nodes that they were made from."""
    whole = Grove.joined([grove, *subtrees])
    starts = arrays.offsets_of(np.array([len(each.nodes) for each in (grove, *subtrees)]))
    roots, numbers = arrays.ranges(starts[1:-1], np.array(list(map(len, groups)))), np.concatenate(groups)
    whole.nodes["parent"][roots] = whole.nodes["parent"][numbers]
    for array in whole:
        array[numbers] = array[roots]
    kept = np.delete(np.arange(starts[-1]), roots)
    places = np.zeros(starts[-1], np.int32)
    places[kept], places[roots] = np.arange(len(kept)), numbers
    whole = whole.part(kept)
    for link in ("parent", "left"):
        whole.nodes[link] = places[whole.nodes[link]]
    return whole
