"""The partitions of a stage that wait for an executor, and delay scheduling among them."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from pyrite.engine.scheduler.slots import Slots


class Preference(NamedTuple):
    places: Collection[str] = ()
    """Where the input is. The task waits a while for one of these."""
    warm: Collection[str] = ()
    """Executors that read the input before. They go first if they are idle, and are not waited for."""


class _Queues(dict[str, OrderedDict[int, None]]):
    """Partitions by place. A place with none has no entry."""

    def add(self, places: Collection[str], partition: int) -> None:
        for place in places:
            self.setdefault(place, OrderedDict())[partition] = None

    def remove(self, places: Collection[str], partition: int) -> None:
        for place in places:
            del self[place][partition]
            if not self[place]:
                del self[place]

    def match(self, slots: Slots) -> tuple[int, str] | None:
        fewer, more = (self, slots.idle_at) if len(self) < len(slots.idle_at) else (slots.idle_at, self)
        for place in filter(more.__contains__, fewer):
            return next(iter(self[place])), slots.pick(place)
        return None


class Pending:
    def __init__(self) -> None:
        self._all: OrderedDict[int, Preference] = OrderedDict()
        self._anywhere: OrderedDict[int, None] = OrderedDict()
        self._local = _Queues()
        self._warm = _Queues()
        self._waiting_since: float | None = None

    def __len__(self) -> int:
        return len(self._all)

    def __iter__(self) -> Iterator[int]:
        return iter(self._all)

    def add(self, partition: int, preference: Preference) -> None:
        if partition in self._all:
            return
        self._all[partition] = preference
        self._local.add(preference.places, partition)
        self._warm.add(preference.warm, partition)
        if not preference.places:
            self._anywhere[partition] = None

    def discard(self, partition: int) -> None:
        if (preference := self._all.pop(partition, None)) is not None:
            self._local.remove(preference.places, partition)
            self._warm.remove(preference.warm, partition)
            self._anywhere.pop(partition, None)

    def choose(self, slots: Slots, now: float, wait: float) -> tuple[int, str] | float:
        """A partition and an idle executor for it, or else the time at which to ask again.

        A partition goes to an executor that it does not prefer only when the stage has been passing executors
        over for `wait` seconds, with no local launch in between.
        """
        if local := self._warm.match(slots) or self._local.match(slots):
            self._waiting_since = None
            return local
        if self._anywhere:
            return next(iter(self._anywhere)), slots.pick(None)
        if self._waiting_since is None:
            self._waiting_since = now
        partition, preference = next(iter(self._all.items()))
        if now < self._waiting_since + wait and any(place in slots for place in preference.places):
            return self._waiting_since + wait
        return partition, slots.pick(None)
