"""Cuts a stream of items into lists. `itertools.batched` needs Python 3.12."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Only the last list may be shorter than `size`, and none is empty."""
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch
