"""The loops of `grower` over nodes."""

from __future__ import annotations

import numpy as np

from pyrite.arrays.jit import jit
from pyrite.ml.trees.binning import Codes
from pyrite.ml.trees.histogram_kernels import Layout, choose, choose_listed, fill
from pyrite.ml.trees.nodes import Grove, Rules
from pyrite.ml.trees.row_kernels import follow
from pyrite.ml.trees.split_kernels import Scratch, split


@jit
def fill_all(
    histograms: np.ndarray,
    numbers: np.ndarray,
    grove: Grove,
    layout: Layout,
    rules: Rules,
    codes: Codes,
    y: np.ndarray,
    w: np.ndarray,
    entries: np.ndarray,
    ranges: np.ndarray,
) -> None:
    """Add a block to the histograms of these nodes."""
    for slot, number in enumerate(numbers):
        if ranges[number, 0] < ranges[number, 1]:
            choose(layout, rules, grove.nodes[number].key)
            fill(histograms[slot], layout, rules, codes, y, w, entries[ranges[number, 0] : ranges[number, 1]])


@jit
def split_all(
    histograms: np.ndarray, numbers: np.ndarray, grove: Grove, end: int, layout: Layout, rules: Rules, scratch: Scratch
) -> int:
    for slot, number in enumerate(numbers):
        choose(layout, rules, grove.nodes[number].key)
        end = split(histograms[slot], layout, rules, scratch, grove, number, end)
    return end


@jit
def grow_here(
    histogram: np.ndarray,
    grove: Grove,
    start: int,
    end: int,
    layout: Layout,
    rules: Rules,
    scratch: Scratch,
    codes: Codes,
    y: np.ndarray,
    w: np.ndarray,
    entries: np.ndarray,
    ranges: np.ndarray,
    spare: np.ndarray,
) -> tuple[int, int]:
    """Grow nodes whose rows are all in this block, until none is open or the grove is full.

    Returns the first node that it has not looked at, and the grove's new end.
    """
    while start < end <= len(grove.nodes) - 2:
        if grove.nodes[start].is_open:
            own = entries[ranges[start, 0] : ranges[start, 1]]
            if rules.is_sparse and rules.subset == rules.size:
                choose_listed(layout, rules, codes, own)
            else:
                choose(layout, rules, grove.nodes[start].key)
            fill(histogram, layout, rules, codes, y, w, own)
            before, end = end, split(histogram, layout, rules, scratch, grove, start, end)
            follow(grove, before, end, rules, codes, entries, ranges, spare)
        start += 1
    return start, end
