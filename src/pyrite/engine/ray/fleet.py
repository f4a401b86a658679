"""Asks Ray for executors as the demand grows, and gives them back when it falls.

An executor is not tied to a node, so one that Ray can't place is what makes its autoscaler add a node. The
scheduler hears of an executor only once it is up.
"""

from __future__ import annotations

import itertools
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayTaskError

from pyrite.engine import config
from pyrite.engine import events as ev
from pyrite.engine.ray import settings as names
from pyrite.engine.ray.calls import Calls
from pyrite.engine.ray.executor import VERSIONS, Executor, Identity
from pyrite.engine.ray.nodes import Node, Nodes
from pyrite.engine.work import Environment
from pyrite.model.errors import SparkRuntimeException

# A request for more cores than the cluster had is taken back this long after the demand has gone.
_SURPLUS_SECONDS = 3
_WARNING_SECONDS = 30
_MAX_FAILED_STARTS = 3


class Member:
    """An executor, from the request for it."""

    def __init__(self, name: str, actor: Any) -> None:
        self.name = name
        self.actor = actor
        self.node: Node | None = None
        self.pid = 0
        self.is_up = False
        self.task: int | None = None
        self.idle_since = time.monotonic()
        self.environment: Environment | None = None
        self.files_told = 0
        self.withdrawn: list[tuple[str, bool]] = []
        self.resume: Callable[[Any], object] | None = None
        """Set while its task waits at a barrier."""
        self.is_interrupted = False


class Fleet:
    def __init__(
        self,
        calls: Calls,
        nodes: Nodes,
        settings: Mapping[str, str],
        cores: int,
        settle: Callable[[Member, Node], Any],
        emit: Callable[[ev.Event], None],
    ) -> None:
        """`cores` is what the cluster has now. `settle` starts the call that tells an executor about its node."""
        self.members: dict[str, Member] = {}
        self.up = 0
        self.least, self.most = names.core_limits(settings)
        self._idle_seconds = names.IDLE_TIMEOUT.get(settings)
        self._calls = calls
        self._nodes = nodes
        self._cores = cores
        self._settle = settle
        self._emit = emit
        self._numbers = itertools.count()
        self._failed_starts = 0
        self._paused_until = 0.0
        self._starved_since: float | None = None
        self._variables = config.executor_variables(settings)
        environment = {"env_vars": names.ACTOR_VARIABLES | self._variables}
        self._class = ray.remote(
            num_cpus=1, scheduling_strategy="SPREAD", runtime_env=environment, enable_task_events=False
        )(Executor)

    def grow(self, demand: int) -> None:
        """Past the cores that the cluster had, the requests double as they are met."""
        wanted = max(self.least, min(demand, self.most or demand, max(self._cores, 2 * self.up, 1)))
        while len(self.members) < wanted and time.monotonic() >= self._paused_until:
            member = Member(str(next(self._numbers)), self._class.remote(self._variables))
            self.members[member.name] = member
            self._calls.then(member.actor.identify.remote(), partial(self._placed, member), partial(self._fail, member))

    def shrink(self, demand: int, now: float) -> None:
        """Release what has been idle for long: executors, and then the nodes that have no files either."""
        for member in sorted(self.members.values(), key=lambda member: member.is_up):
            is_surplus = member.node is None and len(self.members) > self._cores
            if len(self.members) <= max(demand, self.least) or member.task is not None:
                member.idle_since = now
            elif now - member.idle_since > (_SURPLUS_SECONDS if is_surplus else self._idle_seconds):
                self.retire(member, "it was released", blames_task=False)
            if member.node:
                member.node.last_used = now
        for node in self._nodes.by_host.values():
            if node.folders and now - node.last_used > self._idle_seconds:
                self._nodes.release_if_empty(node)

    def warn_if_starved(self, is_starved: bool, now: float) -> None:
        self._starved_since = (self._starved_since or now) if is_starved else None
        if self._starved_since and now - self._starved_since > _WARNING_SECONDS:
            print("A job is waiting for Ray to free or add cores for its executors.", file=sys.stderr)
            self._starved_since = now

    def retire(self, member: Member, reason: str, blames_task: bool) -> None:
        if self.members.pop(member.name, None) is None:
            return
        self._calls.aside(ray.kill, member.actor)
        if member.is_up:
            self.up -= 1
            self._emit(ev.ExecutorLost(member.name, reason, replaced=False, blames_task=blames_task))

    def node_is_ready(self, node: Node) -> None:
        for member in self.members.values():
            if member.node is node:
                self._set_up(member, node)

    def node_is_lost(self, node: Node, reason: str) -> None:
        """The idle executors go first, so that no task is tried again on them."""
        gone = [member for member in self.members.values() if member.node is node]
        for member in sorted(gone, key=lambda member: member.task is not None):
            self.retire(member, reason, blames_task=False)
        if node.folders is None:
            self._count_failed_start(reason)

    def _placed(self, member: Member, identity: Identity) -> None:
        if identity.versions != VERSIONS:
            message = f"The node {identity.ip} has {identity.versions}, and the driver {VERSIONS}."
            raise SparkRuntimeException(message, "CLUSTER_VERSION")
        if member.name in self.members:
            member.node, member.pid = self._nodes.at(identity.node, identity.ip), identity.pid
            member.node.last_used = time.monotonic()
            if member.node.folders:
                self._set_up(member, member.node)

    def _set_up(self, member: Member, node: Node) -> None:
        def done(_: object) -> None:
            if member.name in self.members:
                member.is_up, member.idle_since = True, time.monotonic()
                self.up += 1
                self._failed_starts = 0
                self._emit(ev.ExecutorAdded(member.name, node.host))

        self._calls.then(self._settle(member, node), done, partial(self._fail, member))

    def _fail(self, member: Member, error: BaseException) -> None:
        if member.name in self.members:
            self.retire(member, "it did not start", blames_task=False)
            self._count_failed_start(str(error.cause if isinstance(error, RayTaskError) else error))

    def _count_failed_start(self, reason: str) -> None:
        """While other nodes work, one that can't start executors is tried ever more rarely."""
        self._failed_starts += 1
        rounds = self._failed_starts / max(self._cores, 1)
        self._paused_until = time.monotonic() + min(rounds**2 / 4, _WARNING_SECONDS)
        if self.up and self._failed_starts == _MAX_FAILED_STARTS:
            print(f"Some executors fail to start. Last, {reason}", file=sys.stderr)
        if not self.up and rounds >= _MAX_FAILED_STARTS:
            message = f"No executor could be started. Each node needs the driver's version of Pyrite. Last, {reason}"
            raise SparkRuntimeException(message, "CLUSTER_VERSION" if "pyrite" in reason else None)
