"""Which executors exist, where they are, and which are idle. Each runs one task at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping


class Slots:
    """A place is the name of an executor or of a host.

    The executor that was freed last is used first. It is warm, and a back end that starts executors on demand
    starts as few as it can.
    """

    def __init__(self, hosts: Mapping[str, str]) -> None:
        self.host_of: dict[str, str] = {}
        self.hosts: Counter[str] = Counter()
        self.idle: dict[str, None] = {}
        self.idle_at: dict[str, dict[str, None]] = {}
        """The idle executors of each place that has any."""
        for executor in reversed(list(hosts)):
            self.add(executor, hosts[executor])

    def __contains__(self, place: str) -> bool:
        return place in self.host_of or place in self.hosts

    def add(self, executor: str, host: str) -> None:
        self.host_of[executor] = host
        self.hosts[host] += 1
        self.free(executor)

    def remove(self, executor: str) -> None:
        if executor in self.idle:
            self.take(executor)
        if (host := self.host_of.pop(executor, None)) is not None:
            self.hosts[host] -= 1
            if not self.hosts[host]:
                del self.hosts[host]

    def pick(self, place: str | None) -> str:
        """An idle executor at `place`, or anywhere."""
        if place is None:
            # Unlike `reversed`, `popitem` does not scan the entries that were deleted.
            executor, _ = self.idle.popitem()
            self.idle[executor] = None
            return executor
        return next(reversed(self.idle_at[place]))

    def take(self, executor: str) -> None:
        del self.idle[executor]
        for place in dict.fromkeys((executor, self.host_of[executor])):
            del self.idle_at[place][executor]
            if not self.idle_at[place]:
                del self.idle_at[place]

    def free(self, executor: str) -> None:
        if executor in self.host_of:
            self.idle[executor] = None
            for place in (executor, self.host_of[executor]):
                self.idle_at.setdefault(place, {})[executor] = None
